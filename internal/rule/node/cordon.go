package node

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/xslices"
)

// Cordon explains nodes that are marked unschedulable, by a person or by the drain that is being simulated.
func Cordon(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	if !c.Cordoned() {
		return nil
	}
	if s.IsRemoved(c.Node) {
		return onlyRemovedNodes(s, c).AsList()
	}
	nodes := diagnose.NodeNames(xslices.Filter(s.Candidates, (*diagnose.NodeSet).Cordoned))
	d := diagnose.Found("NodeCordoned", taintRank(s), "%s %s cordoned.", prose.Few(nodes), prose.Pick(len(nodes), "is", "are")).
		Keyed("cordoned", prose.Few(nodes))
	return d.WithBrief("the node is cordoned").WithRemedy(func() fix.Choice {
		uncordon := func(node *v1.Node) {
			node.Spec.Unschedulable, node.Spec.Taints = false, slices.DeleteFunc(node.Spec.Taints, diagnose.IsCordon)
		}
		step := fix.ToCluster("uncordon", fix.CostUndo, c.Node.Name)
		if remedy.Intrudes(s, c) {
			step = step.Warning("Any pod may then run beside the control plane.")
			step.Cost = fix.CostUnsafe
		}
		return fix.Choice{step.Saying("uncordon %s", c.Node.Name).
			Warning("Someone cordoned %s, perhaps for maintenance. Ask first.", c.Node.Name).
			Doing(fix.Changing(c.Node, uncordon))}
	}).AsList()
}

// onlyRemovedNodes explains a pod that can use only nodes that are being drained, or are lost.
func onlyRemovedNodes(s *diagnose.PodContext, c *diagnose.NodeSet) diagnose.Diagnosis {
	nodes := diagnose.NodeNames(xslices.Filter(s.Candidates, func(other *diagnose.NodeSet) bool { return s.IsRemoved(other.Node) }))
	if s.InLostZone(c.Node) {
		return diagnose.Found("UnhealthyNode", diagnose.RankFilter, "It can use only %s, in the zone that is lost.", prose.Few(nodes)).
			Keyed("only-nodes-in-lost-zone", prose.Few(nodes)).WithBrief("that zone is lost").WithoutRemedy()
	} else if s.IsLost(c.Node) {
		return diagnose.Found("UnhealthyNode", diagnose.RankFilter, "It can use only %s, which is lost.", prose.Few(nodes)).
			Keyed("only-lost-nodes", prose.Few(nodes)).WithBrief("the node is lost").WithoutRemedy()
	}
	return diagnose.Found("NodeCordoned", diagnose.RankFilter, "It can use only %s, which %s being drained.", prose.Few(nodes), prose.Pick(len(nodes), "is", "are")).
		Keyed("only-drained-nodes", prose.Few(nodes)).WithBrief("the node is being drained").WithoutRemedy()
}
