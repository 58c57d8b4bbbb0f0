package node

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/xslices"
)

// taintRank makes a sick node a bystander where other nodes in focus fail for reasons of the pod's own.
func taintRank(s *diagnose.PodContext) diagnose.Rank {
	if slices.ContainsFunc(s.Candidates, func(c *diagnose.NodeSet) bool { return len(c.Taints()) == 0 && !c.Cordoned() }) {
		return diagnose.RankSecondary
	}
	return diagnose.RankFilter
}

func Cordon(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	if !c.Cordoned() {
		return nil
	}
	if s.IsRemoved(c.Node) {
		return takenAway(s, c).AsList()
	}
	nodes := diagnose.NodeNames(xslices.Filter(s.Candidates, (*diagnose.NodeSet).Cordoned))
	d := diagnose.Found("NodeCordoned", taintRank(s), "%s %s cordoned.", prose.Few(nodes), prose.Pick(len(nodes), "is", "are")).
		Keyed("cordoned", prose.Few(nodes))
	return d.WithBrief("a cordon").WithRemedy(func() fix.Choice {
		uncordon := func(node *v1.Node) {
			node.Spec.Unschedulable, node.Spec.Taints = false, slices.DeleteFunc(node.Spec.Taints, diagnose.IsCordon)
		}
		return fix.Choice{fix.ToCluster("uncordon", fix.CostUndo, c.Node.Name).Saying("uncordon %s", c.Node.Name).
			Warning("Someone cordoned %s, perhaps for maintenance. Ask first.", c.Node.Name).
			Doing(fix.Changing(c.Node, uncordon))}
	}).AsList()
}

// takenAway explains a pod that can use only nodes that the question takes away.
func takenAway(s *diagnose.PodContext, c *diagnose.NodeSet) diagnose.Diagnosis {
	nodes := diagnose.NodeNames(xslices.Filter(s.Candidates, func(other *diagnose.NodeSet) bool { return s.IsRemoved(other.Node) }))
	if s.InLostZone(c.Node) {
		return diagnose.Found("UnhealthyNode", diagnose.RankFilter, "It can use only %s, in the zone that is lost.", prose.Few(nodes)).
			Keyed("only-nodes-in-lost-zone", prose.Few(nodes)).WithBrief("the loss of the zone").WithoutRemedy()
	}
	return diagnose.Found("NodeCordoned", diagnose.RankFilter, "It can use only %s, which the drain takes away.", prose.Few(nodes)).
		Keyed("only-drained-nodes", prose.Few(nodes)).WithBrief("the drain").WithoutRemedy()
}

func Taints(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, taint := range c.Taints() {
		if taint.Key == v1.TaintNodeUnreachable && s.InLostZone(c.Node) {
			all = append(all, takenAway(s, c))
			continue
		}
		nodes := diagnose.NodeNames(xslices.Filter(s.Candidates, func(other *diagnose.NodeSet) bool { return slices.Contains(other.Taints(), taint) }))
		have, text := nodesHave(s, nodes), taint.ToString()
		var d diagnose.Diagnosis
		switch miss := remedy.NearToleration(s, taint); {
		case miss != "":
			d = diagnose.Found("TolerationNearMiss", diagnose.RankMistake, "%s the taint %s, and the pod's toleration %s.", have.text, text, miss).
				Keyed("toleration-near-miss", have.id, text, wrongTolerationField(s, taint)).
				WithRemedy(func() fix.Choice { return fix.Choice{remedy.Tolerate(s, taint, fix.CostTypo)} })
		case convention.IsTransient(taint):
			d = lifecycleTaint(s, taint, nodes).WithoutRemedy()
		default:
			d = diagnose.Found("UntoleratedTaint", taintRank(s), "%s the taint %s, which the pod does not tolerate.", have.text, text).
				Keyed("untolerated-taint", have.id, text).
				WithRemedy(func() fix.Choice { return gettingPast(s, c, taint) })
		}
		all = append(all, d.At(s.FieldPath("tolerations")).WithBrief("the taint %s", text))
	}
	return all
}

// nodesHave begins a sentence about a taint on some nodes.
func nodesHave(s *diagnose.PodContext, nodes []string) phrase {
	if len(nodes) > 1 && len(nodes) == len(s.Nodes) {
		return phrase{"Every node has", "*"}
	}
	return phrase{prose.Few(nodes) + prose.Pick(len(nodes), " has", " have"), prose.Few(nodes)}
}

// wrongTolerationField returns the field that remedy.NearToleration speaks of, with its value, as in "effect=NoExecute".
func wrongTolerationField(s *diagnose.PodContext, taint v1.Taint) string {
	for _, t := range s.WrittenSpec().Tolerations {
		switch {
		case t.TolerationSeconds != nil && convention.IsTransient(taint):
		case t.Key == taint.Key && t.Effect != "" && t.Effect != taint.Effect:
			return "effect=" + string(t.Effect)
		case t.Key == taint.Key:
			return "value=" + t.Value
		case nearmiss.Successor(t.Key) == taint.Key || nearmiss.Key(t.Key, taint.Key):
			return "key=" + t.Key
		}
	}
	return ""
}

// lifecycleTaint explains a taint that tells of the nodes' state. No pod should tolerate it, and a controller would put it back.
func lifecycleTaint(s *diagnose.PodContext, taint v1.Taint, nodes []string) diagnose.Diagnosis {
	ailment, named, are := convention.LifecycleOf(taint), prose.Few(nodes), prose.Pick(len(nodes), "is", "are")
	if ailment.Stage == convention.Starting {
		have := nodesHave(s, nodes)
		return diagnose.Found("UnhealthyNode", taintRank(s), "%s the start-up taint %s, which stays until %s removes it.",
			have.text, taint.Key, ailment.Words).
			Keyed("startup-taint", have.id, taint.Key).
			AdviseRepair("find out why %s has not finished on %s", ailment.Words, named)
	}
	d := diagnose.Found("UnhealthyNode", taintRank(s), "%s %s %s (taint %s).", named, are, ailment.Words, taint.Key).
		Keyed("lifecycle-taint", named, taint.Key)
	if ailment.Stage == convention.Leaving {
		return d
	}
	return d.AdviseRepair("repair %s, which %s %s; the taint then goes by itself", named, are, ailment.Words)
}

func gettingPast(s *diagnose.PodContext, c *diagnose.NodeSet, taint v1.Taint) fix.Choice {
	switch {
	case convention.IsForAddons(taint) && s.Pod.Namespace != metav1.NamespaceSystem:
		return fix.Choice{remedy.Tolerate(s, taint, fix.CostUnsafe).Warning("That taint keeps %s for the cluster's own add-ons.", c.Node.Name)}
	case remedy.BelongsOn(s, c, taint):
		return append(fix.Choice{remedy.Tolerate(s, taint, fix.CostTolerate)}, untainting(s, c, taint)...)
	case convention.IsControlPlane(taint):
		return fix.Choice{remedy.Tolerate(s, taint, fix.CostUnsafe).Warning("The pod may then run beside the control plane.")}
	}
	return fix.Choice{remedy.Tolerate(s, taint, fix.CostLoosen+10).Warning("That taint keeps %s for other pods.", c.Node.Name)}
}

// untainting is only for a taint that guards nothing: no pool would put it back, and no pod counts on it.
func untainting(s *diagnose.PodContext, c *diagnose.NodeSet, taint v1.Taint) fix.Choice {
	countsOnIt := func(pod *v1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool { return t.Key == taint.Key })
	}
	alone := len(s.Nodes) == 1 && convention.IsControlPlane(taint)
	if !alone && (convention.Pooled(c.Node) || convention.IsControlPlane(taint) || s.NodeResources()[v1.ResourceName(taint.Key)] ||
		taint.Key == "dedicated" ||
		s.FirstPod("tolerates "+taint.Key, countsOnIt) != nil) {
		return nil
	}
	remove := func(node *v1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.MatchTaint(&taint) })
	}
	return fix.Choice{fix.ToCluster("untaint", fix.CostCluster+5, c.Node.Name, taint.ToString()).
		Saying("remove the taint %s from %s", taint.ToString(), c.Node.Name).
		Warning("Any pod may then land on %s.", c.Node.Name).Doing(fix.Changing(c.Node, remove))}
}
