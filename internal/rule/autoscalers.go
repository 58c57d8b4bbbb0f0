package rule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// This file follows a pod that no node takes to the autoscaler that should add one.

// autoscaled reports whether an autoscaler's nodes count for the question.
func (s *ClusterContext) autoscaled() bool {
	return len(s.outcome.Subjects) > 0 && s.outcome.Question != simulate.QuestionHeadroom &&
		autoscale.Any((*store.Contents)(s.outcome.Subjects[0].After).Objects(), s.session().Past().Index)
}

func (s *ClusterContext) session() *session.Session { return (*session.Session)(s.sim) }

// askScaledUp asks the survey's question again, with the autoscalers at work.
func (s *ClusterContext) askScaledUp(ctx context.Context) (*simulate.Outcome, error) {
	s.scaledUp.once.Do(func() {
		if s.outcome.Question != simulate.QuestionInspect {
			s.scaledUp.outcome, s.scaledUp.err = s.verifier().Try(ctx, nil)
			return
		}
		var names []simulate.Ref
		for i := range s.outcome.Scope.Targets {
			names = append(names, refOf(&s.outcome.Subjects[min(i, len(s.outcome.Subjects)-1)]))
		}
		economy := session.Economy{Options: engine.Options{NoMatrixIfFits: true}, ScalesUp: true}
		s.scaledUp.outcome, s.scaledUp.err = fix.Sparing(s.sim, economy).Inspect(ctx, names...)
	})
	return s.scaledUp.outcome, s.scaledUp.err
}

// simulateScaleUp sets the scene's subject as it is once the autoscalers have added all that they would.
func (s *PodContext) simulateScaleUp(ctx context.Context) error {
	if s.afterScaling != nil || s.scaled || s.session().Shared().ScalesUp || !s.autoscaled() {
		return nil
	}
	outcome, err := s.askScaledUp(ctx)
	if outcome != nil {
		if i := slices.IndexFunc(outcome.Subjects, func(other simulate.Subject) bool { return refOf(&other) == s.owner }); i >= 0 {
			s.afterScaling = &outcome.Subjects[i]
		}
	}
	return err
}

// afterScaleUp returns the scene of the same pods once the new nodes have come, or nil if all of them then run.
func (s *PodContext) afterScaleUp() *PodContext {
	if s.afterScaling == nil || len(s.afterScaling.NewNodes) == 0 && !s.afterScaling.OK {
		return s
	}
	own := s.podTemplate
	own.subject = s.afterScaling
	if s.title != "" {
		stuck := where(s.afterScaling.Pods, func(r simulate.PodResult) bool { return !r.Placed() && s.isOwn(r.Pod) })
		own.subject = withPods(s.afterScaling, stuck, s.subject.Desired)
	}
	if firstStuck(own.subject) == nil {
		return nil
	}
	next := s.podContextOf(own)
	next.scaled, next.nameWorkload, next.peers, next.start = true, s.nameWorkload, s.peers, s.start
	return next
}

// isOwn reports whether a pod of the subject belongs to the scene's part.
func (s *PodContext) isOwn(pod *v1.Pod) bool {
	if obj := workloadOf(s.subject); obj != nil {
		return workload.SetOf(workload.PodSets(obj), pod).Name == s.set.Name
	}
	return slices.ContainsFunc(s.subject.Pods, func(r simulate.PodResult) bool { return r.Name == pod.Name })
}

// groups returns the autoscalers' groups as they are in the scene.
func (s *PodContext) groups() []*autoscale.Group {
	if s.ownGroups == nil {
		s.ownGroups = append([]*autoscale.Group{}, autoscale.Read(s.objects, s.session().Past().Index)...)
	}
	return s.ownGroups
}

// awaitingNodes is for pods that all run once the autoscalers have acted.
func awaitingNodes(s *PodContext) Diagnosis {
	d := found("AwaitingNodes", rankSupply, "It needs nodes that are not there yet: %s.", layout.NewNodes(s.afterScaling.NewNodes)).
		sharedAs("They need nodes that are not there yet, and that the autoscaler would add.")
	for _, g := range s.groups() {
		if len(g.UnderWay) > 0 && slices.ContainsFunc(s.afterScaling.NewNodes, func(n simulate.NewNode) bool { return n.Group == g.Name }) {
			d.Summary += fmt.Sprintf(" NodeClaim %s %s on its way.", prose.Few(g.UnderWay), prose.Pick(len(g.UnderWay), "is", "are each"))
		}
	}
	d.noFix = s.afterScaling.OK
	return d.advise("wait for the autoscaler; --allow-scale-up counts that as a pass")
}

// noNodeAdded is for a pod that a group could give a node, and has not.
func noNodeAdded(s *PodContext, could string) Diagnosis {
	lead := "As far as podfit sees, " + could
	if said := s.recordOf(simulate.StageScaleUp, "", ""); said != nil {
		return found("ScaleUpRefused", rankSupply, "%s, but the autoscaler adds none.", lead).cite(said).
			adviseRepair("go by the autoscaler's message, and read its log")
	} else if waited := s.session().Past().Overdue(s.pod); waited > 0 {
		return found("ScaleUpRefused", rankSupply, "%s, but none has come in %s.", lead, prose.Age(waited)).
			adviseRepair("check that the autoscaler runs, and read its log")
	} else if corehelpers.PodPriority(s.pod) < autoscale.LeastPriority {
		return found("ScaleUpRefused", rankSupply, "%s, but cluster-autoscaler adds none for a priority below %d.", lead,
			autoscale.LeastPriority)
	}
	return found("ScaleUpRefused", rankSupply, "%s for it alone, but not once the other waiting pods have had theirs.", lead).
		advise("raise the limits of that pool")
}

// halted explains a group that would take the pod if it grew at all.
func halted(s *PodContext, g *autoscale.Group) Diagnosis {
	d := found("PoolNotGrowing", rankSupply, "%s %s.", prose.Sentence(g.String()), g.HaltReason)
	if f := g.Failure; f != nil {
		said := &simulate.Record{
			Kind: store.KindOf(f.About).Kind, Name: f.About.GetName(), Source: f.Source(), Reason: f.Reason, Message: f.Message,
		}
		said.AgeSeconds = s.session().Past().AgeOf(f)
		return d.cite(said).adviseRepair("find out why %s %s, starting from that message", g, g.HaltReason)
	}
	return d
}

// atLimit explains a group whose limits would have to be higher for a node, whose type may be unknown.
func atLimit(g *autoscale.Group, needed v1.ResourceList, instanceType string) Diagnosis {
	if g.NodePool == nil {
		return found("PoolLimitReached", rankSupply, "%s is at its maximum size of %s.", prose.Sentence(g.String()),
			prose.Amount(g.Limits[autoscale.Nodes]))
	}
	name := slices.Min(slices.Collect(maps.Keys(needed)))
	limit, used := g.Limits[name], g.Used[name]
	text := fmt.Sprintf("%s has used %s of its limit of %s %s", g, prose.Amount(used), prose.Amount(limit), name)
	d := found("PoolLimitReached", rankSupply, "%s.", text)
	if used.Cmp(limit) < 0 && instanceType != "" {
		d = found("PoolLimitReached", rankSupply, "%s, which leaves too little for the %s that it takes.", text, instanceType)
	}
	return d.sharedAs("%s, and Karpenter launches no node past that.", text)
}

// raisingLimits proposes what a NodePool's limits have to be.
func raisingLimits(g *autoscale.Group, needed v1.ResourceList) fix.Step {
	var texts []string
	raised := maps.Clone(g.Limits)
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		raised[name] = needed[name]
		if inBytes(name) {
			raised[name] = evidence.Quantity(name, roundUp(evidence.Units(name, needed[name]), true))
		}
		texts = append(texts, fmt.Sprintf("the %s limit of %s from %s to %s", name, g, prose.Amount(g.Limits[name]), prose.Amount(raised[name])))
	}
	return fix.ToCapacity("raise-pool-limit", fix.CostNode, texts...).In("limits", g.Name).Saying("raise %s", prose.List(texts)).
		Doing(fix.Changing(g.Object, func(pool store.Object) {
			for name := range needed {
				thirdparty.Set(pool, raised[name], "spec", "limits", string(name))
			}
		}))
}

// groupsOf returns the groups that grow a pool.
func groupsOf(s *PodContext, pool *pools.Pool) []*autoscale.Group {
	return where(s.groups(), func(g *autoscale.Group) bool {
		same := func(own *pools.Pool) bool { return pools.Of(own.Models[0]) == pools.Of(pool.Models[0]) }
		return slices.ContainsFunc(g.Pools, same) || len(g.Pools) == 0 && pool.Size == 0 && autoscale.Mentions(g.Name, pool.Name)
	})
}

// underAutoscaler corrects what a probe says of a pool by what is known of its autoscaler.
func underAutoscaler(s *PodContext, pool *pools.Pool, entry Pool) poolAnswer {
	o, groups := poolAnswer{Pool: entry}, groupsOf(s, pool)
	if pool.Label == thirdparty.NodePoolLabel && !o.Helps && o.Reason != PoolTainted && o.Reason != PoolDaemonSetPod {
		o.Reason, o.Detail = PoolUnknown, "Karpenter may launch another kind of node than those that the pool has"
		o.Diagnosis = found("PoolUnseen", rankSecondary,
			"No node like those of NodePool %s would take it, but Karpenter may launch another kind.", pool.Name).
			advise("if NodePool %s allows a node that suits it, nothing need change", pool.Name)
	}
	if len(groups) == 0 {
		return o
	} else if o.Autoscaler = groups[0].Autoscaler(); !o.Helps {
		return o
	}
	// Of a pool with a group in each zone, only those count whose node would take the pod.
	groups = where(groups, func(g *autoscale.Group) bool {
		return len(o.Zones) == 0 || len(g.Pools) == 0 || slices.ContainsFunc(g.Pools, func(own *pools.Pool) bool {
			return slices.ContainsFunc(own.Models, func(model *v1.Node) bool { return slices.Contains(o.Zones, pools.Zone(model)) })
		})
	})
	for _, g := range groups {
		switch needed := g.Needed(pool.Models[0]); {
		case g.HaltReason != "":
			o.Reason, o.Diagnosis = PoolHalted, halted(s, g)
		case len(needed) > 0 && g.NodePool != nil:
			o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, needed, "")
			o.wholePlans = func() []fix.Plan {
				nodes := slices.Repeat(pool.Models[:1], nodesNeeded(s, pool.Models[0], nil))
				return []fix.Plan{{raisingLimits(g, g.Needed(nodes...))}}
			}
		case len(needed) > 0:
			o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, needed, "")
			o.wholePlans = func() []fix.Plan {
				return growingPools(s, []*pools.Pool{pool}, ", by raising the maximum size of "+g.String())
			}
		case len(g.Pools) == 0:
			return poolAnswer{Pool: entry} // only Explain has the template, so no trial's autoscaler could add that node
		default:
			o.Reason = "" // an earlier group's
			return poolAnswer{Pool: o.Pool, could: g.String() + " could add a node"}
		}
	}
	if o.Code != "" {
		o.Helps, o.Zones, o.Detail = false, nil, strings.TrimSuffix(cmp.Or(o.common, o.Summary), ".")
	}
	return o
}

// unknownGroupAnswers are those of the groups of which podfit knows no node. cluster-autoscaler's status gives no labels, taints or sizes.
func unknownGroupAnswers(s *PodContext) (offers []poolAnswer) {
	groups := where(s.groups(), func(g *autoscale.Group) bool {
		modelled := func(template *v1.Node) bool { return autoscale.Mentions(g.Name, pools.NameOf(template)) }
		return (g.NodePool == nil || s.session().Shared().Launcher == nil) && len(g.Pools) == 0 && !slices.ContainsFunc(s.Templates, modelled)
	})
	for _, g := range groups {
		o := poolAnswer{Pool: Pool{Name: g.Name, Nodes: g.Size(), Autoscaler: g.Autoscaler()}, obstacles: 1}
		o.Reason, o.Detail = PoolUnknown, "the snapshot shows none of its nodes"
		switch needed := g.Needed(&v1.Node{}); {
		case g.HaltReason != "":
			o.Reason, o.Diagnosis = PoolHalted, halted(s, g)
			o.needsRepair = false // it may not be the group that the pod is meant for
		case len(needed) > 0:
			o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, needed, "").advise("if %s is meant for it, raise its maximum size", g)
		case !slices.ContainsFunc(offers, func(earlier poolAnswer) bool { return earlier.Reason == PoolUnknown }):
			o.Diagnosis = unknownGroups(s, where(groups, func(g *autoscale.Group) bool { return g.HaltReason == "" && len(g.Needed(&v1.Node{})) == 0 }))
		}
		offers = append(offers, o)
	}
	return offers
}

// unknownGroups explains why such groups may or may not help. The autoscaler itself knows a group at zero only by its tags.
func unknownGroups(s *PodContext, groups []*autoscale.Group) Diagnosis {
	var names, empty []string
	for _, g := range groups {
		if names = append(names, g.String()); g.Size() == 0 && g.NodePool == nil {
			empty = append(empty, path.Base(g.Name))
		}
	}
	said := s.recordOf(simulate.StageScaleUp, "", "")
	if said != nil && strings.Contains(said.Message, "affinity/selector") && len(empty) > 0 && len(s.candidates) > 0 {
		for _, m := range labelMismatches(s.ClusterContext, s.candidates[0]) {
			if !metByAnyNode(s.ClusterContext, m) && !isMistake(s.ClusterContext, m, s.candidates[0].node) && m.Operator == v1.NodeSelectorOpIn {
				return found("ScaleUpRefused", rankSupply, "Node group %s is at zero, so cluster-autoscaler knows its labels only from its "+
					"node template, and finds %s in none.", prose.AnyOf(empty), m.Requirement()).cite(said).
					adviseRepair("if node group %s is meant for it, put the label in that group's node template; on AWS that is the tag "+
						"k8s.io/cluster-autoscaler/node-template/label/%s=%s", prose.AnyOf(empty), m.Key, m.Wanted[0])
			}
		}
	}
	d := found("PoolUnseen", rankSecondary, "The snapshot shows no node of %s, so podfit cannot tell whether %s would add one for it.",
		prose.Few(names), groups[0].Autoscaler())
	if said != nil {
		return d
	}
	return d.advise("if %s is meant for it, nothing need change; describe its nodes with --node-template to check", prose.AnyOf(names))
}
