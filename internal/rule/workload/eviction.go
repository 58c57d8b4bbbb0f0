package workload

import (
	v1 "k8s.io/api/core/v1"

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
			all = append(all, unmovable(s, pods))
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
		return diagnose.Found("StaysOnLostNode", diagnose.RankHold, "%s %s on the lost %s, and %s not replaced: %s.",
			podNames, prose.Pick(len(pods), "stays", "stay"), first.Node, prose.Pick(len(pods), "is", "are"), first.Detail).
			SharedAs("Their pods stay in the lost zone: each tolerates %s for good.", v1.TaintNodeUnreachable).
			Keyed("tolerates-lost-node").
			At(s.FieldPath("tolerations")).WithRemedy(func() fix.Choice { return fix.Choice{limitUnreachableToleration(s)} })
	}
	return diagnose.Found("StaysOnLostNode", diagnose.RankHold, "%s %s Terminating on the lost %s: %s.",
		podNames, prose.Pick(len(pods), "stays", "stay"), first.Node, first.Detail).
		SharedAs("Their pods stay Terminating in the lost zone, and their controllers wait for them to go.").
		Keyed("terminating-on-lost-node").
		AdviseOnly("once you are sure that the zone's nodes are off, taint them %s:NoExecute or delete them, "+
			"so that their pods are replaced", v1.TaintNodeOutOfService)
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
