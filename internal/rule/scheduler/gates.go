package scheduler

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/queue"
)

// SchedulingGates explains a pod that has scheduling gates. It leaves a queue's gate to Queued, if podfit knows that queue.
func SchedulingGates(s *diagnose.PodContext) []diagnose.Diagnosis {
	var gates []string
	for _, gate := range s.Pod.Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	gatedByQueue := slices.ContainsFunc(s.Pod.Spec.SchedulingGates, queue.IsGate)
	if s.Result == nil || len(gates) == 0 || gatedByQueue && s.Subject.Queue != nil {
		return nil
	}
	d := diagnose.Found("SchedulingGated", diagnose.RankQueue,
		"The scheduler will not look at it until the scheduling %s %s %s removed.",
		prose.Pick(len(gates), "gate", "gates"), prose.List(gates), prose.Pick(len(gates), "is", "are")).Keyed("scheduling-gates", gates...)
	if gatedByQueue {
		return d.AdviseOnly("find out from Kueue's Workload why it has not admitted the pod").AsList()
	}
	return d.At(s.FieldPath("schedulingGates")).WithRemedy(func() fix.Choice {
		step := fix.ToWorkload("ungate", fix.CostAdjust).Saying("remove the scheduling gates").
			Warning("A gate is normally lifted by the controller that it belongs to. Check why that has not happened.")
		return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.SchedulingGates = nil })}
	}).AsList()
}
