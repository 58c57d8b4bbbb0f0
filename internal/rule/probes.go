package rule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// trialNode is a new node of one pool in one zone, and what the stuck pod makes of it.
type trialNode struct {
	pool  *pools.Pool
	model *v1.Node
	// Class has the new node and its blockers.
	NodeSet
	published, daemons []store.Object
}

const trialNodePrefix = "podfit-probe-"

// newTrialNodes makes the new nodes, which are the same for every subject.
func newTrialNodes(s *ClusterContext) []trialNode {
	objects := (*store.Contents)(s.outcome.Subjects[0].After).Objects()
	var probes []trialNode
	for _, pool := range s.pools() {
		for _, model := range where(pool.Models, func(model *v1.Node) bool { return !s.inLostZone(model) }) {
			node, published := pools.NewNode(objects, model, trialNodePrefix+strconv.Itoa(len(probes)))
			daemons := pools.Daemons(objects, s.podsOn()[model.Name], node)
			probes = append(probes, trialNode{pool, model, NodeSet{node: node}, published, daemons})
		}
	}
	return probes
}

// trialNodesOf adds a node to every pool in every zone at once, and judges the stuck pod again.
func trialNodesOf(ctx context.Context, s *PodContext) ([]*trialNode, error) {
	if s.probed != nil || len(s.blankProbes()) == 0 || s.traits().PerNode || awaitsVictims(s) {
		return s.probed, nil
	}
	var probes []*trialNode
	for _, blank := range s.blankProbes() {
		probes = append(probes, &blank)
	}
	matrix, err := trialMatrix(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("trying new nodes for %s: %w", store.Describe(s.pod), err)
	}
	for _, p := range probes {
		i, _ := slices.BinarySearchFunc(matrix, p.node.Name, func(row simulate.Row, name string) int {
			return strings.Compare(row.Node, name)
		})
		p.rejections = rejectionsOf(&matrix[i])
	}
	s.probed = probes
	return probes, nil
}

// withTrialNodes returns a simulator for the scene's cluster with the probes added.
func withTrialNodes(s *PodContext) (*simulate.Simulator, error) {
	return cached(s.ClusterContext, s.objects.ID(), func() func() (*simulate.Simulator, error) {
		var added []runtime.Object
		for _, blank := range s.blankProbes() {
			for _, obj := range slices.Concat([]store.Object{blank.node}, blank.published, blank.daemons) {
				added = append(added, obj)
			}
		}
		sim, err := fix.Derive(s.sim, s.subject.After, added, nil)
		return func() (*simulate.Simulator, error) { return sim, err }
	})()
}

// trialMatrix has rejections only in the rows of the probes.
func trialMatrix(ctx context.Context, s *PodContext) ([]simulate.Row, error) {
	sim, err := withTrialNodes(s)
	if err != nil {
		return nil, err
	}
	pod := simulate.Ref{Kind: "Pod", Namespace: s.pod.Namespace, Name: s.pod.Name}
	economy := session.Economy{Options: engine.Options{OnlyNodes: trialNodePrefix}, NoRecords: true, NoGangs: true}
	outcome, err := fix.Sparing(sim, economy).Inspect(ctx, pod)
	if err != nil {
		return nil, err
	}
	return outcome.Subjects[0].Pods[0].Matrix, nil
}

// The values of Pool.Reason.
const (
	PoolTooSmall     = "TooSmall"
	PoolTainted      = "Tainted"
	PoolLacksLabel   = "LacksLabel"
	PoolWrongZone    = "WrongZone"
	PoolDaemonSetPod = "DaemonSetPod"
	PoolOtherRule    = "OtherRule"
	PoolAtLimit      = "AtLimit"
	PoolHalted       = "Halted"
	PoolUnknown      = "Unknown"
)

// Pool is an explain.Pool.
type Pool struct {
	Name, Label              string
	Nodes                    int
	Helps                    bool
	Zones                    []string
	Reason, Detail           string
	Autoscaler, InstanceType string
}

// poolReport answers, for each pool, whether scaling it up would help.
func poolReport(ctx context.Context, s *PodContext) (report []Pool, err error) {
	if s.NoPools {
		return nil, nil
	}
	offers, err := poolAnswers(ctx, cmp.Or(s.afterScaleUp(), s))
	for _, o := range offers {
		report = append(report, o.Pool)
	}
	return report, err
}

// poolAnswers has the NodePools, the pools of which a node or a template shows what they are like, and the rest.
func poolAnswers(ctx context.Context, s *PodContext) ([]poolAnswer, error) {
	if s.ownOffers != nil || !s.hasVerdict(simulate.Unschedulable) {
		return s.ownOffers, nil
	}
	probes, err := trialNodesOf(ctx, s)
	if err != nil {
		return nil, err
	}
	report, err := nodePoolAnswers(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, pool := range s.pools() {
		entry := Pool{Name: pool.Name, Label: pool.Label, Nodes: pool.Size}
		own := where(probes, func(p *trialNode) bool { return p.pool == pool })
		if s.traits().PerNode {
			entry.Reason, entry.Detail = PoolDaemonSetPod, "a "+s.subject.Kind+" pod can run only on its own node"
		} else if len(own) == 0 {
			continue
		}
		for _, p := range own {
			entry.Helps = entry.Helps || len(p.rejections) == 0
			if zone := pools.Zone(p.node); len(p.rejections) == 0 && zone != "" {
				entry.Zones = append(entry.Zones, zone)
			}
		}
		if len(own) > 0 && !entry.Helps {
			nearest := slices.MinFunc(own, func(a, b *trialNode) int { return cmp.Compare(len(a.rejections), len(b.rejections)) })
			entry.Reason = poolReason(nearest.rejections[0])
			entry.Detail = strings.ReplaceAll(nearest.rejections[0].String(), nearest.node.Name, "a new name")
		}
		report = append(report, underAutoscaler(s, pool, entry))
	}
	if !s.traits().PerNode {
		report = append(report, unknownGroupAnswers(s)...)
	}
	s.ownOffers = report
	return report, nil
}

func poolReason(b rejection) string {
	zonal := func(key string) bool { return strings.HasSuffix(key, "zone") }
	switch {
	case b.Shortage != nil:
		return PoolTooSmall
	case len(b.Taints) > 0:
		return PoolTainted
	case len(b.Labels) > 0 && !zonal(b.Labels[0].Key), len(b.Spread) > 0 && b.Spread[0].MissingLabel:
		return PoolLacksLabel
	case len(b.Labels) > 0,
		len(b.Spread) > 0 && zonal(b.Spread[0].TopologyKey),
		len(b.Affinity) > 0 && zonal(b.Affinity[0].TopologyKey),
		len(b.Claims) > 0 && len(b.Claims[0].Labels) > 0 && zonal(b.Claims[0].Labels[0].Key):
		return PoolWrongZone
	}
	return PoolOtherRule
}
