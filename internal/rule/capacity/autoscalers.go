package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// awaitingNodes is for pods that all run once the autoscalers have acted.
func awaitingNodes(s *diagnose.PodContext) diagnose.Diagnosis {
	d := diagnose.Found("AwaitingNodes", diagnose.RankSupply, "It waits for new nodes: %s.",
		layout.NewNodes(s.AfterScaling.NewNodes)).
		SharedAs("They wait for new nodes, which the autoscaler would add.").Keyed("awaiting-nodes")
	for _, g := range s.Groups() {
		if len(g.UnderWay) > 0 && slices.ContainsFunc(s.AfterScaling.NewNodes, func(n simulate.NewNode) bool { return n.Group == g.Name }) {
			d.Summary += fmt.Sprintf(" NodeClaim %s %s on its way.", prose.Few(g.UnderWay), prose.Pick(len(g.UnderWay), "is", "are each"))
		}
	}
	d.NoFix = s.AfterScaling.OK
	return d.Advise("wait for the autoscaler. With --allow-scale-up, podfit counts this workload as ok")
}

// possibleNode is one that a group could add for the pod. instanceType is empty if it would be like those that the group has.
type possibleNode struct {
	group        *autoscale.Group
	instanceType string
}

func (n *possibleNode) String() string {
	if n.group.Autoscaler.Launcher() == nil {
		return n.group.String() + " could add a node"
	}
	return fmt.Sprintf("%s could launch a %s", n.group, n.instanceType)
}

// noNodeAdded is for a pod that a group could give a node, and has not.
func noNodeAdded(s *diagnose.PodContext, node *possibleNode) diagnose.Diagnosis {
	found := func(kind, ending string) diagnose.Diagnosis {
		return diagnose.Found("ScaleUpRefused", diagnose.RankSupply, "As far as podfit sees, %s%s.", node, ending).
			Keyed(kind, node.group.String(), node.instanceType)
	}
	const least = autoscale.ClusterAutoscalerLeastPriority
	if record := s.RecordOf(simulate.StageScaleUp, "", ""); record != nil {
		return found("scale-up-refused", ", but the autoscaler adds none").Cite(record).
			AdviseRepair("read the autoscaler's message above, and then its log")
	} else if waited := s.Session().Baseline().Overdue(s.Pod); waited > 0 {
		return found("scale-up-overdue", ", but none has come in "+prose.Age(waited)).AlsoKeyed(prose.Age(waited)).
			AdviseRepair("check that the autoscaler runs, and read its log")
	} else if corehelpers.PodPriority(s.Pod) < least {
		return found("scale-up-low-priority", fmt.Sprintf(", but cluster-autoscaler adds none for a priority below %d", least))
	}
	return found("scale-up-used-up", " for it alone, but not once the other waiting pods have had theirs").
		Advise("raise the limits of that pool")
}

// halted explains a group that would take the pod if it grew at all.
func halted(s *diagnose.PodContext, g *autoscale.Group) diagnose.Diagnosis {
	d := diagnose.Found("PoolNotGrowing", diagnose.RankSupply, "%s %s.", prose.Sentence(g.String()), g.HaltReason).
		Keyed("group-halted", g.String(), g.HaltReason)
	if record := s.RecordFrom(g.Failure); record != nil {
		step := message.ParseAs(message.Launch, record.Reason+" "+record.Message).Step(message.Names{})
		return d.Cite(record).AdviseRepair("for %s, %s", g, cmp.Or(step, "read the autoscaler's log and the provider's record of its launches"))
	}
	return d
}

// atLimit explains a group whose limits would have to be higher for a node, whose type may be unknown.
func atLimit(g *autoscale.Group, needed v1.ResourceList, instanceType string) diagnose.Diagnosis {
	if g.Autoscaler.Traits().LimitsField == nil {
		return diagnose.Found("PoolLimitReached", diagnose.RankSupply, "%s is at its maximum size of %s.", prose.Sentence(g.String()),
			prose.Amount(g.Limits[autoscale.Nodes])).Keyed("group-at-max-size", g.String())
	}
	name := slices.Min(slices.Collect(maps.Keys(needed)))
	limit, used := g.Limits[name], g.Used[name]
	text := fmt.Sprintf("%s has used %s of its limit of %s %s", g, prose.Amount(used), prose.Amount(limit), name)
	d := diagnose.Found("PoolLimitReached", diagnose.RankSupply, "%s.", text)
	if used.Cmp(limit) < 0 && instanceType != "" {
		d = diagnose.Found("PoolLimitReached", diagnose.RankSupply, "%s. The pod needs a new %s, with which the limit would have to be %s.", text, instanceType,
			prose.Amount(needed[name]))
	}
	return d.SharedAs("%s, and %s launches no node past that.", text, g.Autoscaler.Traits().Name).
		Keyed("group-at-limit", g.String(), string(name), prose.Amount(used))
}

// raiseLimits proposes what a group's limits have to be.
func raiseLimits(g *autoscale.Group, needed v1.ResourceList) fix.Step {
	var texts []string
	raised := maps.Clone(g.Limits)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		raised[name] = needed[name]
		if remedy.InBytes(name) {
			raised[name] = units.Quantity(name, remedy.RoundUp(units.Of(name, needed[name]), true))
		}
		texts = append(texts, fmt.Sprintf("the %s limit of %s from %s to %s", name, g, prose.Amount(g.Limits[name]), prose.Amount(raised[name])))
	}
	return fix.ToCapacity("raise-pool-limit", fix.CostNode, texts...).In("limits", g.Name).Saying("raise %s", prose.List(texts)).
		Doing(fix.Changing(g.Object, func(pool store.Object) {
			for name := range needed {
				thirdparty.Set(pool, raised[name], append(g.Autoscaler.Traits().LimitsField, string(name))...)
			}
		}))
}

// groupsOf returns the groups that grow a pool.
func groupsOf(s *diagnose.PodContext, pool *pools.Pool) []*autoscale.Group {
	return xslices.Filter(s.Groups(), func(g *autoscale.Group) bool {
		same := func(own *pools.Pool) bool { return pools.Of(own.Models[0]) == pools.Of(pool.Models[0]) }
		return slices.ContainsFunc(g.Pools, same) || len(g.Pools) == 0 && pool.Size == 0 && autoscale.Mentions(g.Name, pool.Name)
	})
}

// withAutoscaler corrects what the trial nodes say of a pool by what is known of its autoscaler.
func withAutoscaler(s *diagnose.PodContext, pool *pools.Pool, entry Pool) poolAnswer {
	o, groups := poolAnswer{Pool: entry}, groupsOf(s, pool)
	if pool.Label == thirdparty.NodePoolLabel && !o.Helps && o.Reason != PoolTainted && o.Reason != PoolDaemonSetPod {
		o.Reason, o.Detail = PoolUnknown, "Karpenter may launch another kind of node than those that the pool has"
		o.Diagnosis = diagnose.Found("PoolUnseen", diagnose.RankSecondary,
			"No node like those of NodePool %s would take it, but Karpenter may launch another kind.", pool.Name).
			Keyed("node-pool-may-differ", pool.Name).Advise("if NodePool %s allows a node that suits it, nothing need change", pool.Name)
	}
	if len(groups) == 0 {
		return o
	} else if o.Autoscaler = groups[0].Autoscaler.Traits().Name; !o.Helps {
		return o
	}
	// Of a pool with a group in each zone, only those count whose node would take the pod.
	groups = xslices.Filter(groups, func(g *autoscale.Group) bool {
		return len(o.Zones) == 0 || len(g.Pools) == 0 || slices.ContainsFunc(g.Pools, func(own *pools.Pool) bool {
			return slices.ContainsFunc(own.Models, func(model *v1.Node) bool { return slices.Contains(o.Zones, pools.Zone(model)) })
		})
	})
	for _, g := range groups {
		switch needed := g.Needed(pool.Models[0]); {
		case g.HaltReason != "":
			o.Reason, o.Diagnosis = PoolHalted, halted(s, g)
		case len(needed) > 0 && g.Autoscaler.Traits().LimitsField != nil:
			o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, needed, "")
			o.WholePlans = func() []fix.Plan {
				nodes := slices.Repeat(pool.Models[:1], nodesNeeded(s, pool.Models[0], nil))
				return []fix.Plan{{raiseLimits(g, g.Needed(nodes...))}}
			}
		case len(needed) > 0:
			o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, needed, "")
			o.WholePlans = func() []fix.Plan {
				return growPools(s, []*pools.Pool{pool}, ", by raising the maximum size of "+g.String())
			}
		case len(g.Pools) == 0:
			return poolAnswer{Pool: entry} // only Explain has the template, so no trial's autoscaler could add that node
		default:
			o.Reason = "" // an earlier group's
			return poolAnswer{Pool: o.Pool, possible: &possibleNode{group: g}}
		}
	}
	if o.Code != "" {
		o.Helps, o.Zones, o.Detail = false, nil, strings.TrimSuffix(cmp.Or(o.Common, o.Summary), ".")
	}
	return o
}

// unknownGroupAnswers answers for the groups of which podfit knows no node.
// cluster-autoscaler's status gives no labels, taints or sizes.
func unknownGroupAnswers(s *diagnose.PodContext) (answers []poolAnswer) {
	groups := xslices.Filter(s.Groups(), func(g *autoscale.Group) bool {
		modelled := func(template *v1.Node) bool { return autoscale.Mentions(g.Name, pools.NameOf(template)) }
		return g.Autoscaler.Launcher() == nil && len(g.Pools) == 0 && !slices.ContainsFunc(s.NodeTemplates, modelled)
	})
	for _, g := range groups {
		o := poolAnswer{Pool: Pool{Name: g.Name, Nodes: g.Size(), Autoscaler: g.Autoscaler.Traits().Name}, obstacles: 1}
		o.Reason, o.Detail = PoolUnknown, "the snapshot shows none of its nodes"
		switch needed := g.Needed(&v1.Node{}); {
		case g.HaltReason != "":
			o.Reason, o.Diagnosis = PoolHalted, halted(s, g)
			o.NeedsRepair = false // it may not be the group that the pod is meant for
		case len(needed) > 0:
			o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, needed, "").Advise("if %s is meant for it, raise its maximum size", g)
		case !slices.ContainsFunc(answers, func(earlier poolAnswer) bool { return earlier.Reason == PoolUnknown }):
			canGrow := func(g *autoscale.Group) bool { return g.HaltReason == "" && len(g.Needed(&v1.Node{})) == 0 }
			o.Diagnosis = unknownGroups(s, xslices.Filter(groups, canGrow))
		}
		answers = append(answers, o)
	}
	return answers
}

// unknownGroups explains why such groups may or may not help. The autoscaler itself knows an empty group only by its template.
func unknownGroups(s *diagnose.PodContext, groups []*autoscale.Group) diagnose.Diagnosis {
	var names, empty []string
	for _, g := range groups {
		if names = append(names, g.String()); g.Size() == 0 && g.Autoscaler.Traits().NeedsTemplate {
			empty = append(empty, path.Base(g.Name))
		}
	}
	record := s.RecordOf(simulate.StageScaleUp, "", "")
	if record != nil && strings.Contains(record.Message, "affinity/selector") && len(empty) > 0 && len(s.Candidates) > 0 {
		for _, m := range diagnose.LabelMismatches(s.ClusterContext, s.Candidates[0]) {
			if !s.MetByAnyNode(m) && !s.IsMistake(m, s.Candidates[0].Node) &&
				m.Operator == v1.NodeSelectorOpIn {
				return diagnose.Found("ScaleUpRefused", diagnose.RankSupply,
					"Node group %s is at zero, so cluster-autoscaler knows its labels only from its "+
						"node template, and finds %s in none.", prose.AnyOf(empty), m.Requirement()).Cite(record).
					Keyed("label-not-in-node-template", append(empty, m.Requirement())...).
					AdviseRepair("if node group %s is meant for it, put the label in that group's node template; on AWS that is the tag "+
						"k8s.io/cluster-autoscaler/node-template/label/%s=%s", prose.AnyOf(empty), m.Key, m.Wanted[0])
			}
		}
	}
	d := diagnose.Found("PoolUnseen", diagnose.RankSecondary,
		"The snapshot shows no node of %s, so podfit cannot tell whether %s would add one for it.",
		prose.Few(names), groups[0].Autoscaler.Traits().Name).Keyed("groups-unknown", names...)
	if record != nil {
		return d
	}
	return d.Advise("if %s is meant for it, nothing need change; describe its nodes with --node-template to check", prose.AnyOf(names))
}

// ScaleUpRecord quotes an autoscaler's refusal to add a node.
func ScaleUpRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageScaleUp {
		return nil
	}
	return diagnose.Found("ScaleUpRefused", diagnose.RankSymptom, "The autoscaler adds no node for it.").
		Keyed("scale-up-recorded").AsList()
}
