// Package capacity has the rules about new nodes: which pools would help, and why an autoscaler adds none.
package capacity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

var poolReasons = map[string]string{
	PoolTooSmall:   "would be too small for it",
	PoolTainted:    "would have a taint that it does not tolerate",
	PoolLacksLabel: "would lack a label that it needs",
	PoolWrongZone:  "would be in the wrong zone",
}

// ScaleUp says whether new nodes would take the pod, and why an autoscaler adds none.
func ScaleUp(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if !s.HasVerdict(simulate.Unschedulable) || s.NoPools && !s.Autoscaled() || remedy.NoNodeHasNetwork(s) {
		return nil, nil
	}
	if err := s.SimulateScaleUp(ctx); err != nil {
		return nil, err
	}
	left := s.AfterScaleUp()
	if left == nil {
		return awaitingNodes(s).AsList(), nil
	}
	answers, err := poolAnswers(ctx, left)
	if len(answers) == 0 {
		return nil, err
	}
	diagnoses := fromAutoscalers(left, answers)
	plain := xslices.Filter(answers, func(o poolAnswer) bool { return o.Code == "" && o.possible == nil && o.Reason != PoolUnknown })
	if len(plain) > 0 && !s.NoPools {
		diagnoses = append(diagnoses, fromPlainPools(left, plain, len(plain) == len(answers)))
	}
	if left != s && len(diagnoses) > 0 && diagnoses[0].Rank == diagnose.RankSupply {
		diagnoses[0].Summary = fmt.Sprintf("%s, and %s %s then left. %s", prose.Sentence(layout.NewNodes(s.AfterScaling.NewNodes)),
			prose.Count(left.Unplaced(), "pod"), prose.Pick(left.Unplaced(), "is", "are"), diagnoses[0].Summary)
		if diagnoses[0].Common == "" {
			// The subjects that share the cause share that whole sentence.
			added := xslices.Map(s.AfterScaling.NewNodes, func(n simulate.NewNode) string { return n.Group + " " + n.InstanceType })
			diagnoses[0] = diagnoses[0].AlsoKeyed(append(added, strconv.Itoa(left.Unplaced()))...)
		}
	}
	return diagnoses, nil
}

// fromAutoscalers reports the groups that come nearest to adding a node. Of the others it keeps only the remedies.
func fromAutoscalers(s *diagnose.PodContext, answers []poolAnswer) (diagnoses []diagnose.Diagnosis) {
	const maxReported = 3
	if i := slices.IndexFunc(answers, func(o poolAnswer) bool { return o.possible != nil }); i >= 0 && s.Autoscaled() {
		return noNodeAdded(s, answers[i].possible).AsList()
	} else if i >= 0 {
		return diagnose.Found("ScaleUpHelps", diagnose.RankNote, "%s for it.", prose.Sentence(answers[i].possible.String())).AsList()
	}
	// A mistake in the pod, or a claim that cannot bind, is the cause whatever the pools allow.
	mistaken := slices.ContainsFunc(s.Findings(), func(d diagnose.Diagnosis) bool {
		return d.Severity == diagnose.SeverityCause && d.Rank <= diagnose.RankMistake && d.Code != "LabelOnNoNode" && d.Code != "NearestNodes" &&
			d.Code != "VolumeUnreachable" &&
			d.Code != "SpreadHeldDown"
	})
	byObstacles := func(a, b poolAnswer) int { return cmp.Compare(a.obstacles, b.obstacles) }
	for _, o := range slices.SortedStableFunc(slices.Values(answers), byObstacles) {
		switch d := o.Diagnosis; {
		case d.Code == "":
		case len(diagnoses) >= maxReported:
			diagnoses = append(diagnoses, diagnose.Diagnosis{WholePlans: d.WholePlans})
		default:
			if mistaken || len(diagnoses) > 0 && diagnoses[0].Code == "PoolUnseen" {
				d.Rank = diagnose.RankSecondary
			}
			d.NeedsRepair = d.NeedsRepair && len(diagnoses) == 0
			diagnoses = append(diagnoses, d)
		}
	}
	return diagnoses
}

// fromPlainPools reports the pools that a person scales. all is set if there are no others.
func fromPlainPools(s *diagnose.PodContext, report []poolAnswer, all bool) diagnose.Diagnosis {
	var helpful, useless []string
	byReason, explained := map[string][]string{}, 0
	for _, entry := range report {
		place := (&pools.Pool{Label: entry.Label, Name: entry.Name}).Place()
		if entry.Helps && entry.Label == "" && len(entry.Zones) == 1 && entry.Pool.Nodes > 1 {
			helpful = append(helpful, place+", in zone "+entry.Zones[0]+",")
		} else if entry.Helps {
			helpful = append(helpful, place)
		} else if why := poolReasons[entry.Reason]; why != "" {
			byReason[why], explained = append(byReason[why], place), explained+1
		}
	}
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		useless = append(useless, fmt.Sprintf("%s %s %s", prose.Pick(len(useless)+1, "a new node", "one"), prose.AnyOf(byReason[why]), why))
	}
	d := diagnose.Found("ScaleUpCannotHelp", diagnose.RankNote, "Scaling up an existing pool cannot help: %s.", prose.Few(useless))
	switch {
	case len(helpful) > 0:
		d = diagnose.Found("ScaleUpHelps", diagnose.RankNote, "A new node %s would take it.", prose.AnyOf(helpful))
		d.WholePlans = func() []fix.Plan {
			return growPools(s, xslices.Filter(poolsOf(s.ClusterContext), func(p *pools.Pool) bool { return len(groupsOf(s, p)) == 0 }), "")
		}
		return d
	case !all:
		return diagnose.Diagnosis{}
	case report[0].Reason == PoolDaemonSetPod:
		d = diagnose.Found("ScaleUpCannotHelp", diagnose.RankNote, "Adding nodes cannot help: %s.", report[0].Detail)
	case explained < len(report):
		d = diagnose.Found("ScaleUpCannotHelp", diagnose.RankNote, "Scaling up alone cannot help: a new node would be rejected too.")
	}
	d.WholePlans = func() []fix.Plan { return newPoolPlans(s) }
	return d
}

// growPools proposes to grow each of some pools that helps. how follows the pool's name.
func growPools(s *diagnose.PodContext, candidates []*pools.Pool, how string) []fix.Plan {
	const mostPools = 3
	var plans []fix.Plan
	for _, pool := range candidates {
		zones := xslices.Filter(triedNodes(s), func(p *trialNode) bool { return p.pool == pool && len(p.Rejections) == 0 })
		if len(zones) == 0 || len(plans) == mostPools {
			continue
		}
		var plan fix.Plan
		names := pools.FreshNames(s.Objects, pool.Name, nodesNeeded(s, zones[0].Node, zones[0].daemons))
		// A node that is in no named pool is named after its model.
		ofModel := xslices.Map(zones, func(p *trialNode) []string { return pools.FreshNames(s.Objects, p.model.Name, len(names)/len(zones)+1) })
		for i, name := range names {
			p := zones[i%len(zones)]
			growth := fix.Growth{Model: pool.Label + "=" + pool.Name, Place: "to pool " + pool.Name}
			if pool.Label == "" {
				growth, name = fix.Growth{Model: p.model.Name, Place: "like " + p.model.Name}, ofModel[i%len(zones)][i/len(zones)]
			}
			growth.Place += how
			plan = append(plan, addNode(s, p, name, fix.CostNode, growth, func(*v1.Node) {}))
		}
		plans = append(plans, plan)
	}
	return plans
}

// nodesNeeded estimates how many new nodes of a kind take all the pods that wait for the same cause.
func nodesNeeded(s *diagnose.PodContext, node *v1.Node, daemons []store.Object) int {
	const mostNodes = 5000 // which is as many as Kubernetes supports
	// Replicas that must be apart need a node each, and may share those with other workloads.
	apart, shares := 1, 0.0
	for _, other := range s.WithSameCause() {
		repelsItself := func(t v1.PodAffinityTerm) bool { return diagnose.Selects(t, other.Pod) }
		if other.Pod.Spec.HostNetwork || slices.ContainsFunc(*diagnose.PodTerms(&other.Pod.Spec, predicates.OwnAntiAffinity), repelsItself) {
			apart = max(apart, other.Unplaced())
		}
		shares += float64(other.Unplaced()) / float64(replicasPerNode(other.Pod, node, daemons))
	}
	return min(mostNodes, max(apart, int(math.Ceil(shares-1e-9))))
}

func replicasPerNode(pod *v1.Pod, node *v1.Node, daemons []store.Object) int64 {
	requestsOf := func(pod *v1.Pod) v1.ResourceList {
		return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	}
	perNode := node.Status.Allocatable.Pods().Value() - int64(len(daemons))
	for name, each := range requestsOf(pod) {
		free := units.Of(name, node.Status.Allocatable[name])
		for _, daemon := range daemons {
			free -= units.Of(name, requestsOf(daemon.(*v1.Pod))[name])
		}
		if units := units.Of(name, each); units > 0 {
			perNode = min(perNode, free/units)
		}
	}
	return max(1, perNode)
}

// addNode returns the step that adds a node like a trial node.
func addNode(s *diagnose.PodContext, p *trialNode, name string, cost fix.Cost, growth fix.Growth, adjust func(*v1.Node)) fix.Step {
	node, published := pools.NewNode(s.Objects, p.model, name)
	adjust(node)
	growth.Zone = pools.Zone(node)
	step := fix.AddNode(cost, node.Name, growth).Doing(fix.Creating(node))
	if faults := xslices.Filter(p.model.Spec.Taints, isNodeFault); len(faults) > 0 {
		step = step.Warning("%s is %s. This takes a new node to come up healthy.", p.model.Name, convention.LifecycleOf(faults[0]).State())
	}
	for _, obj := range slices.Concat(published, pools.Daemons(s.Objects, s.PodsOn()[p.model.Name], node)) {
		// What the pod cannot run without is listed. The rest arrives by itself and only takes room away.
		if kind := store.KindOf(obj).Kind; kind == "ResourceSlice" || kind == "CSINode" && needsCSINode(s) {
			step = step.Doing(fix.Creating(obj))
		} else {
			step = step.Doing(fix.Implying(obj))
		}
	}
	return step
}

// isNodeFault reports whether a taint stands for a fault that the next node may have too.
func isNodeFault(taint v1.Taint) bool {
	stage := convention.LifecycleOf(taint).Stage
	return stage == convention.Unhealthy || stage == convention.Starting
}

func needsCSINode(s *diagnose.PodContext) bool {
	for driver := range store.All[*storagev1.CSIDriver](s.Objects) {
		if ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false) {
			return len(volumes.Claims(s.Objects, s.Pod)) > 0
		}
	}
	return false
}
