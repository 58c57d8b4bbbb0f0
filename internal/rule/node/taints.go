package node

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/xslices"
)

// Taints explains each taint of the nodes that the pod does not tolerate. The taint of a cordon is left to Cordon.
func Taints(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, taint := range c.Taints() {
		if taint.Key == v1.TaintNodeUnreachable && s.IsLost(c.Node) {
			all = append(all, onlyRemovedNodes(s, c))
			continue
		}
		hasTaint := func(other *diagnose.NodeSet) bool { return slices.Contains(other.Taints(), taint) }
		nodes := diagnose.NodeNames(xslices.Filter(s.Candidates, hasTaint))
		have, text := nodesHave(s, nodes), taint.ToString()
		var d diagnose.Diagnosis
		switch nearMiss := labelcheck.FindNearToleration(s.WrittenTolerations(), taint); {
		case nearMiss != nil:
			d = diagnose.Found("TolerationNearMiss", diagnose.RankMistake, "%s the taint %s, and the pod's toleration %s.",
				have.text, text, nearMiss).
				Keyed("toleration-near-miss", have.id, text, nearMiss.Field, nearMiss.Value).
				WithRemedy(func() fix.Choice { return fix.Choice{remedy.Tolerate(s, taint, fix.CostTypo)} })
		case convention.IsTransient(taint):
			d = lifecycleTaint(s, taint, nodes).WithoutRemedy()
		default:
			d = diagnose.Found("UntoleratedTaint", taintRank(s), "%s the taint %s, which the pod does not tolerate.", have.text, text).
				Keyed("untolerated-taint", have.id, text).
				WithRemedy(func() fix.Choice { return tolerateOrRemove(s, c, taint) })
		}
		all = append(all, d.At(s.FieldPath("tolerations")).WithBrief("%s", briefOfTaint(taint)))
	}
	return all
}

func briefOfTaint(taint v1.Taint) string {
	if convention.IsTransient(taint) {
		return "the node is " + convention.LifecycleOf(taint).State()
	}
	return "it does not tolerate the taint " + taint.ToString()
}

// taintRank ranks a taint or a cordon lower if some candidate node has neither, since what stops the pod there matters more.
func taintRank(s *diagnose.PodContext) diagnose.Rank {
	if slices.ContainsFunc(s.Candidates, func(c *diagnose.NodeSet) bool { return len(c.Taints()) == 0 && !c.Cordoned() }) {
		return diagnose.RankSecondary
	}
	return diagnose.RankFilter
}

// nodesHave begins a sentence about a taint on some nodes.
func nodesHave(s *diagnose.PodContext, nodes []string) phrase {
	if len(nodes) > 1 && len(nodes) == len(s.Nodes) {
		return phrase{"Every node has", "*"}
	}
	return phrase{prose.Few(nodes) + prose.Pick(len(nodes), " has", " have"), prose.Few(nodes)}
}

// lifecycleTaint explains a taint that marks nodes as starting, unhealthy or about to be removed.
// It offers no change: no pod should tolerate such a taint, and a controller would put it back.
func lifecycleTaint(s *diagnose.PodContext, taint v1.Taint, nodes []string) diagnose.Diagnosis {
	lifecycle, named, are := convention.LifecycleOf(taint), prose.Few(nodes), prose.Pick(len(nodes), "is", "are")
	if lifecycle.Stage == convention.Starting {
		have := nodesHave(s, nodes)
		return diagnose.Found("UnhealthyNode", taintRank(s), "%s the start-up taint %s, which stays until %s removes it.",
			have.text, taint.Key, lifecycle.Words).
			Keyed("startup-taint", have.id, taint.Key).
			AdviseRepair("%s", convention.RepairOf(taint, named))
	}
	d := diagnose.Found("UnhealthyNode", taintRank(s), "%s %s %s (taint %s).", named, are, lifecycle.Words, taint.Key).
		Keyed("lifecycle-taint", named, taint.Key)
	if lifecycle.Stage == convention.Leaving {
		return d
	}
	advice := convention.RepairOf(taint, named)
	if taint.Key == v1.TaintNodeNotReady && len(nodes) > 0 {
		record := s.RecordFrom(observed.NotReady(s.NodeNamed(nodes[0])))
		if cause := diagnose.CauseOf(record); cause.Explains() {
			var remark string
			remark, advice = remedy.FollowToNetworkPlugin(s, cause, message.Names{Node: nodes[0]})
			d.Summary = fmt.Sprintf("%s %s not ready: %s.%s", named, are, cause.Meaning(message.Names{}), remark)
			d = d.AlsoKeyed(d.Summary)
		}
		if record != nil && record.Message != "" {
			d = d.Cite(record)
		}
	}
	return d.AdviseRepair("%s", advice)
}

// tolerateOrRemove proposes a toleration, which costs more if the node is reserved for other pods.
// If the pod is meant for that node, it may also propose to remove the taint.
func tolerateOrRemove(s *diagnose.PodContext, c *diagnose.NodeSet, taint v1.Taint) fix.Choice {
	switch {
	case convention.IsForAddons(taint) && s.Pod.Namespace != metav1.NamespaceSystem:
		return fix.Choice{remedy.Tolerate(s, taint, fix.CostUnsafe).
			Warning("That taint keeps %s for the cluster's own add-ons.", c.Node.Name)}
	case remedy.BelongsOn(s, c, taint) && !remedy.Intrudes(s, c):
		return append(fix.Choice{remedy.Tolerate(s, taint, fix.CostTolerate)}, removeTaint(s, c, taint)...)
	case convention.IsControlPlane(taint):
		return fix.Choice{remedy.Tolerate(s, taint, fix.CostUnsafe).Warning("The pod may then run beside the control plane.")}
	}
	return fix.Choice{remedy.Tolerate(s, taint, fix.CostLoosen+10).Warning("That taint keeps %s for other pods.", c.Node.Name)}
}

// removeTaint proposes nothing if a node pool would put the taint back, or if the taint reserves the node for certain pods.
// The control plane's taint may be removed only in a cluster of one node.
func removeTaint(s *diagnose.PodContext, c *diagnose.NodeSet, taint v1.Taint) fix.Choice {
	tolerates := func(pod *v1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool { return t.Key == taint.Key })
	}
	singleNodeCluster := len(s.Nodes) == 1 && convention.IsControlPlane(taint)
	reservesNode := convention.IsControlPlane(taint) || s.NodeResources()[v1.ResourceName(taint.Key)] || taint.Key == "dedicated"
	if !singleNodeCluster && (convention.Pooled(c.Node) || reservesNode || s.FirstPod("tolerates "+taint.Key, tolerates) != nil) {
		return nil
	}
	remove := func(node *v1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.MatchTaint(&taint) })
	}
	return fix.Choice{fix.ToCluster("untaint", fix.CostCluster+5, c.Node.Name, taint.ToString()).
		Saying("remove the taint %s from %s", taint.ToString(), c.Node.Name).
		Warning("Any pod may then land on %s.", c.Node.Name).Doing(fix.Changing(c.Node, remove))}
}
