package workload

import (
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file is about the pods that a drain, a lost zone or a taint cannot move to another node.

// UnmovablePods explains the pods that cannot be evicted, are not created again, or stay on their node.
func UnmovablePods(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, fate := range []simulate.Fate{simulate.Unevictable, simulate.Lost, simulate.Returns, simulate.Stranded, simulate.Lingers} {
		if pods := xslices.Filter(s.Subject.Pods, func(r simulate.PodResult) bool { return r.Fate == fate }); len(pods) > 0 {
			all = append(append(all, unmovable(s, pods)), volumesLeftBehind(s, pods)...)
		}
	}
	return all
}

// unmovable explains pods that all have the same Fate.
func unmovable(s *diagnose.PodContext, pods []simulate.PodResult) diagnose.Diagnosis {
	names := make([]string, len(pods))
	for i := range pods {
		names[i] = pods[i].Name
	}
	first, podNames := &pods[0], prose.Few(names)
	switch first.Fate {
	case simulate.Unevictable:
		return unevictable(s, first, podNames)
	case simulate.Lost:
		return diagnose.Found("NotRecreated", diagnose.RankHold, "Nothing will create %s again: %s.", podNames, first.Detail).
			SharedAs("Nothing will create their pods again: %s.", first.Detail).Keyed("not-recreated", first.Detail).
			AdviseOnly("let %s finish first, or run %s again by hand afterwards", podNames, prose.Pick(len(pods), "it", "them"))
	case simulate.Returns:
		return diagnose.Found("PinnedToNode", diagnose.RankHold,
			"Its template has nodeName %s, so a new pod comes straight back there.", first.Node).Keyed("pinned-to-node", first.Node).
			At(s.FieldPath("nodeName")).WithRemedy(func() fix.Choice { return fix.Choice{remedy.RemoveNodeName(s)} })
	case simulate.Stranded:
		return diagnose.Found("StaysOnLostNode", diagnose.RankHold, "%s %s on %s, which is lost, and %s not replaced: %s.",
			podNames, prose.Pick(len(pods), "stays", "stay"), first.Node, prose.Pick(len(pods), "is", "are"), first.Detail).
			SharedAs("Their pods stay on the lost nodes: each tolerates %s with no time limit.", v1.TaintNodeUnreachable).
			Keyed("tolerates-lost-node").
			At(s.FieldPath("tolerations")).WithRemedy(func() fix.Choice { return fix.Choice{limitUnreachableToleration(s)} })
	}
	d := diagnose.Found("StaysOnLostNode", diagnose.RankHold, "%s %s Terminating on %s, which is lost: %s.",
		podNames, prose.Pick(len(pods), "stays", "stay"), first.Node, first.Detail).
		SharedAs("Their pods stay Terminating on the lost nodes, and their controllers wait for them to go.").
		Keyed("terminating-on-lost-node")
	if left := volumesLeftBehind(s, pods); left != nil {
		return d.AlsoKeyed(s.Subject.Name, s.Subject.Namespace).AdviseOnly("bring the lost nodes back, or restore the data from a backup into a new claim")
	}
	return d.AdviseOnly("once you are sure that the lost nodes are off, taint them %s:NoExecute or delete them, "+
		"so that their pods are replaced", v1.TaintNodeOutOfService)
}

// volumesLeftBehind names the volumes of some pods on lost nodes that no other node can reach.
func volumesLeftBehind(s *diagnose.PodContext, pods []simulate.PodResult) []diagnose.Diagnosis {
	var left []string
	for _, result := range pods {
		if node := s.NodeNamed(result.Node); node != nil && s.IsLost(node) {
			for _, pv := range volumes.OutOfReach(s.Objects, result.Pod, xslices.Filter(s.Nodes, func(n *v1.Node) bool { return !s.IsLost(n) })) {
				left = xslices.AppendNew(left, pv.Name)
			}
		}
	}
	if len(left) == 0 {
		return nil
	}
	return diagnose.Found("VolumeUnreachable", diagnose.RankSecondary, "No node that is left can reach its %s %s, so a replacement could not start either.",
		prose.Pick(len(left), "volume", "volumes"), prose.Few(left)).At(s.FieldPath("volumes")).AsList()
}

// limitUnreachableToleration proposes to tolerate an unreachable node only for as long as Kubernetes does by default.
func limitUnreachableToleration(s *diagnose.PodContext) fix.Step {
	const defaultSeconds = 300
	step := fix.ToWorkload("leave-in-time", fix.CostAdjust).
		Saying("tolerate %s for only %d seconds", v1.TaintNodeUnreachable, defaultSeconds)
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		limited := v1.Toleration{
			Key: v1.TaintNodeUnreachable, Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(defaultSeconds)),
		}
		// The first toleration that matches decides.
		others := xslices.Filter(spec.Tolerations, func(t v1.Toleration) bool { return !t.MatchToleration(&limited) })
		spec.Tolerations = append([]v1.Toleration{limited}, others...)
	})
}
