package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/engine"
	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// probe is a new node of one pool in one zone, and what the stuck pod makes of it.
type probe struct {
	pool  *pools.Pool
	model *v1.Node
	// class has the new node and its blockers.
	class
	published, daemons []store.Object
}

// newProbes makes the new nodes, which are the same for every subject.
func (s *survey) newProbes() []probe {
	objects := (*store.Contents)(s.outcome.Subjects[0].After).Objects()
	var probes []probe
	for _, pool := range s.pools() {
		for _, model := range pool.Models {
			node, published := pools.NewNode(objects, model, fmt.Sprintf("podfit-probe-%d", len(probes)))
			probes = append(probes, probe{pool, model, class{node: node}, published, pools.Daemons(objects, s.podsOn()[model.Name], node)})
		}
	}
	return probes
}

// probes adds a node to every pool in every zone at once, and judges the stuck pod again.
func (b *blockage) probes(ctx context.Context) []*probe {
	if b.probed != nil || b.result == nil || b.result.Verdict != simulate.Unschedulable || b.subject.Kind == "DaemonSet" || b.awaitsVictims() {
		return b.probed
	}
	b.probed = []*probe{}
	var probes []*probe
	var added []runtime.Object
	for _, blank := range b.blankProbes() {
		probes, added = append(probes, &blank), append(added, blank.node)
		for _, obj := range slices.Concat(blank.published, blank.daemons) {
			added = append(added, obj)
		}
	}
	// Pools are an extra: if they cannot be simulated, the report goes without.
	sim, err := derive(b.sim, b.subject.After, added, nil)
	if err != nil {
		return b.probed
	}
	outcome, err := sim.Inspect(engine.Economy{NoPostFilter: true}.In(ctx), simulate.Ref{Kind: "Pod", Namespace: b.pod.Namespace, Name: b.pod.Name})
	if err != nil {
		return b.probed
	}
	matrix := outcome.Subjects[0].Pods[0].Matrix
	for _, p := range probes {
		i, _ := slices.BinarySearchFunc(matrix, p.node.Name, func(row simulate.Row, name string) int { return strings.Compare(row.Node, name) })
		p.blockers = blockersOf(&matrix[i])
	}
	b.probed = probes
	return probes
}

// poolReport answers, for each pool, whether scaling it up would help.
func (b *blockage) poolReport(ctx context.Context) []Pool {
	if b.result == nil || b.result.Verdict != simulate.Unschedulable {
		return nil
	}
	var report []Pool
	for _, pool := range b.pools() {
		entry := Pool{Name: pool.Name, Label: pool.Label, Nodes: pool.Size}
		var nearest *probe
		for _, p := range b.probes(ctx) {
			if p.pool == pool && (nearest == nil || len(p.blockers) < len(nearest.blockers)) {
				nearest = p
			}
			if zone := pools.Zone(p.node); p.pool == pool && len(p.blockers) == 0 && zone != "" {
				entry.Zones = append(entry.Zones, zone)
			}
		}
		switch {
		case b.subject.Kind == "DaemonSet":
			entry.Reason, entry.Detail = "DaemonSetPod", "a DaemonSet pod can run only on its own node"
		case nearest == nil:
			continue
		case len(nearest.blockers) == 0:
			entry.Helps = true
		default:
			entry.Reason, entry.Detail = poolReason(nearest.blockers[0]), strings.ReplaceAll(nearest.blockers[0].String(), nearest.node.Name, "a new name")
		}
		report = append(report, entry)
	}
	return report
}

func poolReason(x blocker) string {
	zonal := func(key string) bool { return strings.HasSuffix(key, "zone") }
	switch {
	case x.Shortage != nil:
		return "TooSmall"
	case len(x.Taints) > 0:
		return "Tainted"
	case len(x.Labels) > 0 && !zonal(x.Labels[0].Key), len(x.Spread) > 0 && x.Spread[0].MissingLabel:
		return "LacksLabel"
	case len(x.Labels) > 0, len(x.Spread) > 0 && zonal(x.Spread[0].TopologyKey), len(x.Affinity) > 0 && zonal(x.Affinity[0].TopologyKey),
		len(x.Claims) > 0 && len(x.Claims[0].Labels) > 0 && zonal(x.Claims[0].Labels[0].Key):
		return "WrongZone"
	}
	return "OtherRule"
}

var poolReasons = map[string]string{
	"TooSmall": "would have too little for it", "Tainted": "would be tainted", "LacksLabel": "would lack a label that it needs",
	"WrongZone": "would be in the wrong zone", "OtherRule": "would be rejected too",
}

func poolFinding(report []Pool) []cause {
	if len(report) == 0 {
		return nil
	}
	var helpful, useless []string
	for _, entry := range report {
		place := (&pools.Pool{Label: entry.Label, Name: entry.Name}).Place()
		if entry.Helps {
			helpful = append(helpful, place)
		} else if entry.Reason != "OtherRule" {
			useless = append(useless, fmt.Sprintf("one %s %s", place, poolReasons[entry.Reason]))
		}
	}
	switch {
	case len(helpful) > 0:
		return []cause{found(ScaleUpHelps, rankNote, "A new node %s would take it.", strings.Replace(prose.Few(helpful), " and ", " or ", 1))}
	case report[0].Reason == "DaemonSetPod":
		return []cause{found(ScaleUpCannotHelp, rankNote, "Adding nodes cannot help: %s.", report[0].Detail)}
	case len(useless) < len(report):
		return []cause{found(ScaleUpCannotHelp, rankNote, "Scaling up alone cannot help: a new node would be rejected too.")}
	}
	return []cause{found(ScaleUpCannotHelp, rankNote, "Scaling up an existing pool cannot help: a new node%s.", strings.TrimPrefix(prose.Few(useless), "one"))}
}
