package scheduler

import (
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/simulate"
)

// ErrorOrUnknownScheduler explains a pod on which a scheduler plugin returns an error, or whose schedulerName podfit does not know.
func ErrorOrUnknownScheduler(s *diagnose.PodContext) []diagnose.Diagnosis {
	if s.HasVerdict(simulate.Error) {
		message := strings.TrimSuffix(s.Result.Message, ".")
		return diagnose.Found("SchedulerError", diagnose.RankQueue, "A scheduler plugin fails on it: %s.", message).
			Keyed("scheduler-error", message).AsList()
	} else if !s.HasVerdict(simulate.NoScheduler) {
		return nil
	}
	name := s.Pod.Spec.SchedulerName
	d := diagnose.Found("UnknownScheduler", diagnose.RankQueue,
		"The default scheduler ignores it: %s. If that scheduler does run, give podfit its configuration with --scheduler-config.", s.Result.Detail).
		Keyed("unknown-scheduler", name)
	return d.At(s.FieldPath("schedulerName")).Advise("install or start the scheduler %s", name).WithRemedy(func() fix.Choice {
		step := fix.ToWorkload("default-scheduler", fix.CostTolerate, name).
			Saying("remove schedulerName %s, so that the default scheduler takes the pods", name)
		return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.SchedulerName = "" })}
	}).AsList()
}
