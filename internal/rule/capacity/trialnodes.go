package capacity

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
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// trialNode is a new node of one pool in one zone, and what the stuck pod makes of it.
type trialNode struct {
	pool  *pools.Pool
	model *v1.Node
	// NodeSet has the new node and its rejections.
	diagnose.NodeSet
	published, daemons []store.Object
}

const trialNodePrefix = "podfit-probe-"

// newTrialNodes makes the new nodes, which are the same for every subject.
func newTrialNodes(s *diagnose.ClusterContext) []trialNode {
	objects := (*store.Contents)(s.Outcome.Subjects[0].After).Objects()
	var trials []trialNode
	for _, pool := range poolsOf(s) {
		for _, model := range xslices.Filter(pool.Models, func(model *v1.Node) bool { return !s.InLostZone(model) }) {
			node, published := pools.NewNode(objects, model, trialNodePrefix+strconv.Itoa(len(trials)))
			daemons := pools.Daemons(objects, s.PodsOn()[model.Name], node)
			trials = append(trials, trialNode{pool, model, diagnose.NodeSet{Node: node}, published, daemons})
		}
	}
	return trials
}

// trialNodesOf adds a node to every pool in every zone at once, and judges the stuck pod again.
func trialNodesOf(ctx context.Context, s *diagnose.PodContext) ([]*trialNode, error) {
	if triedNodes(s) != nil || len(blankTrialNodes(s.ClusterContext)) == 0 || s.Traits().PerNode || remedy.AwaitsVictims(s) {
		return triedNodes(s), nil
	}
	var trials []*trialNode
	for _, blank := range blankTrialNodes(s.ClusterContext) {
		trials = append(trials, &blank)
	}
	matrix, err := trialMatrix(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("trying new nodes for %s: %w", store.KindAndName(s.Pod), err)
	}
	for _, p := range trials {
		i, _ := slices.BinarySearchFunc(matrix, p.Node.Name, func(row simulate.Row, name string) int {
			return strings.Compare(row.Node, name)
		})
		p.Rejections = diagnose.RejectionsOf(&matrix[i])
	}
	diagnose.Save(s, trials)
	return trials, nil
}

// withTrialNodes returns a simulator for the simulated cluster with the trial nodes added.
func withTrialNodes(s *diagnose.PodContext) (*simulate.Simulator, error) {
	return diagnose.Cached(s.ClusterContext, s.Objects.ID(), func() func() (*simulate.Simulator, error) {
		var added []runtime.Object
		for _, blank := range blankTrialNodes(s.ClusterContext) {
			for _, obj := range slices.Concat([]store.Object{blank.Node}, blank.published, blank.daemons) {
				added = append(added, obj)
			}
		}
		sim, err := fix.Derive(s.Sim, s.Subject.After, added, nil)
		return func() (*simulate.Simulator, error) { return sim, err }
	})()
}

// trialMatrix has rejections only in the rows of the trial nodes.
func trialMatrix(ctx context.Context, s *diagnose.PodContext) ([]simulate.Row, error) {
	sim, err := withTrialNodes(s)
	if err != nil {
		return nil, err
	}
	pod := simulate.Ref{Kind: "Pod", Namespace: s.Pod.Namespace, Name: s.Pod.Name}
	outcome, err := fix.InMode(sim, session.Mode{OnlyNodes: trialNodePrefix, IgnoreRecords: true, IgnoreGangs: true}).Inspect(ctx, pod)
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

// Pools answers, for each pool, whether scaling it up would help.
func Pools(ctx context.Context, s *diagnose.PodContext) (report []Pool, err error) {
	if s.NoPools {
		return nil, nil
	}
	answers, err := poolAnswers(ctx, cmp.Or(s.AfterScaleUp(), s))
	for _, o := range answers {
		report = append(report, o.Pool)
	}
	return report, err
}

// poolAnswers answers for the groups that have a launcher, then for the pools that have a node or a template, then for the rest.
func poolAnswers(ctx context.Context, s *diagnose.PodContext) ([]poolAnswer, error) {
	if known := diagnose.Load[knownAnswers](s); known.to == s || !s.HasVerdict(simulate.Unschedulable) {
		return known.answers, nil
	}
	trials, err := trialNodesOf(ctx, s)
	if err != nil {
		return nil, err
	}
	report, err := nodePoolAnswers(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, pool := range poolsOf(s.ClusterContext) {
		entry := Pool{Name: pool.Name, Label: pool.Label, Nodes: pool.Size}
		own := xslices.Filter(trials, func(p *trialNode) bool { return p.pool == pool })
		if s.Traits().PerNode {
			entry.Reason, entry.Detail = PoolDaemonSetPod, "a "+s.Subject.Kind+" pod can run only on its own node"
		} else if len(own) == 0 {
			continue
		}
		for _, p := range own {
			entry.Helps = entry.Helps || len(p.Rejections) == 0
			if zone := pools.Zone(p.Node); len(p.Rejections) == 0 && zone != "" {
				entry.Zones = append(entry.Zones, zone)
			}
		}
		if len(own) > 0 && !entry.Helps {
			nearest := slices.MinFunc(own, func(a, b *trialNode) int { return cmp.Compare(len(a.Rejections), len(b.Rejections)) })
			entry.Reason = poolReason(nearest.Rejections[0])
			entry.Detail = strings.ReplaceAll(nearest.Rejections[0].String(), nearest.Node.Name, "a new name")
		}
		report = append(report, withAutoscaler(s, pool, entry))
	}
	if !s.Traits().PerNode {
		report = append(report, unknownGroupAnswers(s)...)
	}
	diagnose.Save(s, knownAnswers{s, report})
	return report, nil
}

func poolReason(b diagnose.Rejection) string {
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

// findPools leaves out the NodePools for which Karpenter answers, and adds the groups that only a template shows.
func findPools(s *diagnose.ClusterContext) []*pools.Pool {
	nodes, templates := s.Nodes, slices.Clip(s.NodeTemplates)
	for _, g := range s.Session().AutoscalerGroups((*store.Contents)(s.Outcome.Subjects[0].After).Objects()) {
		if g.Autoscaler.Launcher() != nil {
			nodes = xslices.Filter(nodes, func(node *v1.Node) bool { return node.Labels[g.Autoscaler.Traits().GroupLabel] != g.Name })
		} else if len(g.Pools) > 0 && g.Pools[0].Size == 0 {
			templates = append(templates, g.Pools[0].Models...)
		}
	}
	return pools.Group(nodes, templates)
}

// poolsOf returns the pools whose new nodes podfit tries itself.
func poolsOf(s *diagnose.ClusterContext) []*pools.Pool {
	type key struct{}
	return diagnose.Once(s, key{}, func() []*pools.Pool { return findPools(s) })
}

// blankTrialNodes returns the trial nodes before any pod has been tried on them.
func blankTrialNodes(s *diagnose.ClusterContext) []trialNode {
	type key struct{}
	return diagnose.Once(s, key{}, func() []trialNode { return newTrialNodes(s) })
}

// triedNodes returns the result of trialNodesOf, or nil if that has not been called.
func triedNodes(s *diagnose.PodContext) []*trialNode { return diagnose.Load[[]*trialNode](s) }

// knownAnswers is the result of poolAnswers. Its remedies are bound to the context that it was made for.
type knownAnswers struct {
	to      *diagnose.PodContext
	answers []poolAnswer
}
