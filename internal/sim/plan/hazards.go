package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/evict"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// hazards names what no spare node gets round: a budget that allows nothing, a pod with no controller, and a local volume.
func (p *Planner) hazards(ctx context.Context) (sentences []string, _ error) {
	var bare, local []string
	blocked := map[string][]string{}
	err := sim.Runner{Session: p.Session}.Do(ctx, func(r *sim.Run) error {
		type owner struct {
			namespace string
			workload.Owner
		}
		evacuation, refusals := evict.FollowVictims(r), map[owner]string{}
		for _, node := range p.Nodes {
			for _, pv := range p.localVolumes()[node.Name] {
				local = append(local, pv.Name+" on "+node.Name)
			}
			for _, info := range r.State.Node(node.Name).GetPods() {
				pod := info.GetPod()
				key := owner{pod.Namespace, workload.OwnerOf(pod)}
				if !workload.Moves(pod) {
					continue
				} else if key.Name == "" && evacuation.ControllerOf(pod) == nil {
					bare = append(bare, store.Name(pod))
				}
				// The pods of one owner have the same budgets.
				if _, known := refusals[key]; !known || key.Name == "" {
					refusals[key] = evacuation.Refusal(pod)
				}
				if why := refusals[key]; why != "" {
					why = "In namespace " + pod.Namespace + ", " + why
					blocked[why] = xslices.AppendNew(blocked[why], node.Name)
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	for _, why := range slices.Sorted(maps.Keys(blocked)) {
		sentences = append(sentences, fmt.Sprintf("%s, so %s cannot be drained.", why, prose.Few(blocked[why])))
	}
	if slices.Sort(bare); len(bare) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s no controller: kubectl drain stops at such a pod, and with --force it is lost.", prose.Few(bare), prose.Pick(len(bare), "has", "have")))
	}
	if len(local) > 0 {
		sentences = append(sentences, fmt.Sprintf("A new node would lack the local %s %s.", prose.Pick(len(local), "volume", "volumes"), prose.Few(local)))
	}
	return sentences, err
}

// localVolumes has, by node, the bound volumes whose affinity names it.
func (p *Planner) localVolumes() map[string][]*v1.PersistentVolume {
	if p.local != nil {
		return p.local
	}
	named := map[string]*v1.Node{}
	for _, node := range p.Nodes {
		named[node.Name], named[cmp.Or(node.Labels[v1.LabelHostname], node.Name)] = node, node
	}
	p.local = map[string][]*v1.PersistentVolume{}
	for pv := range store.All[*v1.PersistentVolume](p.Session.State().Objects()) {
		if pv.Spec.ClaimRef == nil || pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
			continue
		}
		for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
			for _, r := range term.MatchExpressions {
				if r.Operator == v1.NodeSelectorOpIn && len(r.Values) == 1 && named[r.Values[0]] != nil && named[r.Values[0]].Labels[r.Key] == r.Values[0] {
					name := named[r.Values[0]].Name
					p.local[name] = xslices.AppendNew(p.local[name], pv)
				}
			}
		}
	}
	return p.local
}
