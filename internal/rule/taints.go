package rule

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/predicates"
)

// taintRank makes a sick node a bystander where other nodes in focus fail for reasons of the pod's own.
func taintRank(s *PodContext) rank {
	if slices.ContainsFunc(s.candidates, func(c *NodeSet) bool { return len(c.taints()) == 0 && !c.cordoned() }) {
		return rankSecondary
	}
	return rankFilter
}

func cordon(s *PodContext, c *NodeSet) []Diagnosis {
	if !c.cordoned() {
		return nil
	}
	if s.isRemoved(c.node) {
		return takenAway(s, c).asList()
	}
	nodes := nodeNames(where(s.candidates, (*NodeSet).cordoned))
	d := found("NodeCordoned", taintRank(s), "%s %s cordoned.", prose.Few(nodes), prose.Pick(len(nodes), "is", "are"))
	return d.withBrief("a cordon").withRemedy(func() fix.Choice {
		uncordon := func(node *v1.Node) {
			node.Spec.Unschedulable, node.Spec.Taints = false, slices.DeleteFunc(node.Spec.Taints, isCordon)
		}
		return fix.Choice{fix.ToCluster("uncordon", fix.CostUndo, c.node.Name).Saying("uncordon %s", c.node.Name).
			Warning("Someone cordoned %s, perhaps for maintenance. Ask first.", c.node.Name).
			Doing(fix.Changing(c.node, uncordon))}
	}).asList()
}

// takenAway explains a pod that can use only nodes that the question takes away.
func takenAway(s *PodContext, c *NodeSet) Diagnosis {
	nodes := nodeNames(where(s.candidates, func(other *NodeSet) bool { return s.isRemoved(other.node) }))
	if s.inLostZone(c.node) {
		return found("UnhealthyNode", rankFilter, "It can use only %s, in the zone that is lost.", prose.Few(nodes)).
			withBrief("the loss of the zone").withoutRemedy()
	}
	return found("NodeCordoned", rankFilter, "It can use only %s, which the drain takes away.", prose.Few(nodes)).withBrief("the drain").
		withoutRemedy()
}

func taints(s *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for _, taint := range c.taints() {
		if taint.Key == v1.TaintNodeUnreachable && s.inLostZone(c.node) {
			all = append(all, takenAway(s, c))
			continue
		}
		nodes := nodeNames(where(s.candidates, func(other *NodeSet) bool { return slices.Contains(other.taints(), taint) }))
		there, text := prose.Few(nodes)+prose.Pick(len(nodes), " has", " have"), taint.ToString()
		if len(nodes) > 1 && len(nodes) == len(s.nodes) {
			there = "Every node has"
		}
		var d Diagnosis
		switch miss := nearToleration(s, taint); {
		case miss != "":
			d = found("TolerationNearMiss", rankMistake, "%s the taint %s, and the pod's toleration %s.", there, text, miss).
				withRemedy(func() fix.Choice { return fix.Choice{tolerate(s, taint, fix.CostTypo)} })
		case convention.IsTransient(taint):
			d = lifecycleTaint(s, taint, there, nodes).withoutRemedy()
		default:
			d = found("UntoleratedTaint", taintRank(s), "%s the taint %s, which the pod does not tolerate.", there, text).
				withRemedy(func() fix.Choice { return gettingPast(s, c, taint) })
		}
		all = append(all, d.at(s.fieldPath("tolerations")).withBrief("the taint %s", text))
	}
	return all
}

// lifecycleTaint explains a taint that tells of the nodes' state. No pod should tolerate it, and a controller would put it back.
func lifecycleTaint(s *PodContext, taint v1.Taint, there string, nodes []string) Diagnosis {
	ailment, named, are := convention.LifecycleOf(taint), prose.Few(nodes), prose.Pick(len(nodes), "is", "are")
	switch ailment.Stage {
	case convention.Starting:
		return found("UnhealthyNode", taintRank(s), "%s the start-up taint %s, which stays until %s removes it.", there, taint.Key,
			ailment.Words).
			adviseRepair("find out why %s has not finished on %s", ailment.Words, named)
	case convention.Leaving:
		return found("UnhealthyNode", taintRank(s), "%s %s %s (taint %s).", named, are, ailment.Words, taint.Key)
	}
	return found("UnhealthyNode", taintRank(s), "%s %s %s (taint %s).", named, are, ailment.Words, taint.Key).
		adviseRepair("repair %s, which %s %s; the taint then goes by itself", named, are, ailment.Words)
}

// nearToleration says how the toleration that the user probably wrote for a taint misses it, or returns "".
func nearToleration(s *PodContext, taint v1.Taint) string {
	for _, t := range s.writtenSpec().Tolerations {
		switch {
		case convention.LifecycleOf(taint).Stage == convention.Leaving, t.TolerationSeconds != nil && convention.IsTransient(taint):
			// One with a time limit is about staying on a failing node, not about getting onto one.
		case t.Key == taint.Key && t.Effect != "" && t.Effect != taint.Effect:
			return "covers only the effect " + string(t.Effect)
		case t.Key == taint.Key && t.Value == "":
			return "has no operator, so it matches only an empty value"
		case t.Key == taint.Key:
			return "is for the value " + t.Value
		case nearmiss.Successor(t.Key) == taint.Key:
			return "is for the retired key " + t.Key
		case nearmiss.Key(t.Key, taint.Key):
			return "is for the key " + t.Key
		}
	}
	return ""
}

func tolerate(s *PodContext, taint v1.Taint, cost fix.Cost) fix.Step {
	toleration := v1.Toleration{Key: taint.Key, Operator: v1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = v1.TolerationOpEqual, taint.Value
	}
	step := fix.ToWorkload("tolerate", cost, taint.ToString()).Saying("tolerate %s", taint.ToString())
	return s.editPodSpec(step, func(spec *v1.PodSpec) { spec.Tolerations = append(spec.Tolerations, toleration) })
}

// belongsOn reports whether a pod is plainly meant for nodes with a taint: it asks for the device
// that the taint is named after, or its own selector, affinity, volumes and hardware leave it no other worker.
func belongsOn(s *PodContext, c *NodeSet, taint v1.Taint) bool {
	if len(evidence.Parts(&s.pod.Spec, v1.ResourceName(taint.Key))) > 0 {
		return true
	}
	return !slices.ContainsFunc(s.nodeSets, func(other *NodeSet) bool {
		tied := slices.ContainsFunc(other.claimProblems(), func(p predicates.ClaimProblem) bool { return p.Fault == predicates.ClaimElsewhere })
		tied = tied || other.missesPodAffinity() && !c.missesPodAffinity()
		ruledOut := tied || selectorDistance(s.ClusterContext, other) > selectorDistance(s.ClusterContext, c) || other.missingDevices() > c.missingDevices()
		return !ruledOut && !slices.Contains(other.taints(), taint) && !slices.ContainsFunc(other.taints(), convention.IsControlPlane)
	})
}

func gettingPast(s *PodContext, c *NodeSet, taint v1.Taint) fix.Choice {
	switch {
	case convention.IsForAddons(taint) && s.pod.Namespace != metav1.NamespaceSystem:
		return fix.Choice{tolerate(s, taint, fix.CostUnsafe).Warning("That taint keeps %s for the cluster's own add-ons.", c.node.Name)}
	case belongsOn(s, c, taint):
		return append(fix.Choice{tolerate(s, taint, fix.CostTolerate)}, untainting(s, c, taint)...)
	case convention.IsControlPlane(taint):
		return fix.Choice{tolerate(s, taint, fix.CostUnsafe).Warning("The pod may then run beside the control plane.")}
	}
	return fix.Choice{tolerate(s, taint, fix.CostLoosen+10).Warning("That taint keeps %s for other pods.", c.node.Name)}
}

// untainting is only for a taint that guards nothing: no pool would put it back, and no pod counts on it.
func untainting(s *PodContext, c *NodeSet, taint v1.Taint) fix.Choice {
	countsOnIt := func(pod *v1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool { return t.Key == taint.Key })
	}
	alone := len(s.nodes) == 1 && convention.IsControlPlane(taint)
	if !alone && (convention.Pooled(c.node) || convention.IsControlPlane(taint) || s.nodeResources()[v1.ResourceName(taint.Key)] ||
		taint.Key == "dedicated" ||
		s.firstPod("tolerates "+taint.Key, countsOnIt) != nil) {
		return nil
	}
	remove := func(node *v1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.MatchTaint(&taint) })
	}
	return fix.Choice{fix.ToCluster("untaint", fix.CostCluster+5, c.node.Name, taint.ToString()).
		Saying("remove the taint %s from %s", taint.ToString(), c.node.Name).
		Warning("Any pod may then land on %s.", c.node.Name).Doing(fix.Changing(c.node, remove))}
}
