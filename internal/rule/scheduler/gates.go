// Package scheduler has the rules about what happens before and after the filters: gates, queues, gangs and preemption,
// and about what the real scheduler has recorded.
package scheduler

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/simulate"
)

// This file is about what happens to a pod before and after the filters.

func SchedulingGates(s *diagnose.PodContext) []diagnose.Diagnosis {
	var gates []string
	for _, gate := range s.Pod.Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	queues := slices.ContainsFunc(s.Pod.Spec.SchedulingGates, queue.IsGate)
	if s.Result == nil || len(gates) == 0 || queues && s.Subject.Queue != nil {
		return nil
	}
	d := diagnose.Found("SchedulingGated", diagnose.RankQueue, "The scheduler will not look at it until the scheduling %s %s %s removed.",
		prose.Pick(len(gates), "gate", "gates"), prose.List(gates), prose.Pick(len(gates), "is", "are")).Keyed("scheduling-gates", gates...)
	if queues {
		return d.AdviseOnly("find out from Kueue's Workload why it has not admitted the pod").AsList()
	}
	return d.At(s.FieldPath("schedulingGates")).WithRemedy(func() fix.Choice {
		step := fix.ToWorkload("ungate", fix.CostAdjust).Saying("remove the scheduling gates").
			Warning("A gate is normally lifted by the controller that it belongs to. Check why that has not happened.")
		return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.SchedulingGates = nil })}
	}).AsList()
}

// NoVerdict explains a pod for which no scheduler reaches a verdict.
func NoVerdict(s *diagnose.PodContext) []diagnose.Diagnosis {
	if s.HasVerdict(simulate.Error) {
		message := strings.TrimSuffix(s.Result.Message, ".")
		return diagnose.Found("SchedulerError", diagnose.RankQueue, "A scheduler plugin fails on it: %s.", message).
			Keyed("scheduler-error", message).AsList()
	} else if !s.HasVerdict(simulate.NoScheduler) {
		return nil
	}
	name := s.Pod.Spec.SchedulerName
	d := diagnose.Found("UnknownScheduler", diagnose.RankQueue,
		"The default scheduler ignores it: %s. If that scheduler does run, pass its configuration.", s.Result.Detail).
		Keyed("unknown-scheduler", name)
	return d.At(s.FieldPath("schedulerName")).Advise("install or start the scheduler %s", name).WithRemedy(func() fix.Choice {
		step := fix.ToWorkload("default-scheduler", fix.CostTolerate, name).
			Saying("remove schedulerName %s, so that the default scheduler takes the pods", name)
		return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.SchedulerName = "" })}
	}).AsList()
}
