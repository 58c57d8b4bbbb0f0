package remedy

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/predicates"
)

// Tolerate proposes a toleration for exactly one taint.
func Tolerate(s *diagnose.PodContext, taint v1.Taint, cost fix.Cost) fix.Step {
	toleration := v1.Toleration{Key: taint.Key, Operator: v1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = v1.TolerationOpEqual, taint.Value
	}
	step := fix.ToWorkload("tolerate", cost, taint.ToString()).Saying("tolerate %s", taint.ToString())
	return s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.Tolerations = append(spec.Tolerations, toleration) })
}

// BelongsOn reports whether a pod is clearly meant for nodes with a taint. It is if it requests the resource that the taint
// is named after, or if its selector, affinity, volumes and devices rule out every worker without the taint.
func BelongsOn(s *diagnose.PodContext, nodes *diagnose.NodeSet, taint v1.Taint) bool {
	if len(predicates.RequestParts(&s.Pod.Spec, v1.ResourceName(taint.Key))) > 0 {
		return true
	}
	volumeElsewhere := func(p predicates.ClaimProblem) bool { return p.Fault == predicates.ClaimElsewhere }
	return !slices.ContainsFunc(s.NodeSets, func(other *diagnose.NodeSet) bool {
		ruledOut := slices.ContainsFunc(other.ClaimProblems(), volumeElsewhere) ||
			other.MissesPodAffinity() && !nodes.MissesPodAffinity() ||
			diagnose.SelectorDistance(s.ClusterContext, other) > diagnose.SelectorDistance(s.ClusterContext, nodes) ||
			other.MissingDevices() > nodes.MissingDevices()
		return !ruledOut && !slices.Contains(other.Taints(), taint) && !slices.ContainsFunc(other.Taints(), convention.IsControlPlane) &&
			(!other.Cordoned() || !s.IsSparedControlPlane(other.Node))
	})
}
