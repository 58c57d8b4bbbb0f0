package remedy

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// Intrudes reports whether some nodes are the control plane of a cluster with workers, and the pod does not ask for it by its role,
// its name or a volume. A label that only the control plane happens to have is no such request.
func Intrudes(s *diagnose.PodContext, nodes *diagnose.NodeSet) bool {
	asks := func(m predicates.LabelMismatch) bool {
		return strings.Contains(m.Key, "role") || m.Key == v1.LabelHostname || m.Key == metav1.ObjectNameField
	}
	return s.IsSparedControlPlane(nodes.Node) && !s.Traits().PerNode && !slices.ContainsFunc(s.NodeSets, func(worker *diagnose.NodeSet) bool {
		tied := len(worker.ClaimProblems()) > len(nodes.ClaimProblems()) || worker.MissesPodAffinity() && !nodes.MissesPodAffinity()
		return !s.IsSparedControlPlane(worker.Node) && (tied || slices.ContainsFunc(diagnose.LabelMismatches(s.ClusterContext, worker), asks))
	})
}
