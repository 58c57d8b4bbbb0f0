// Package workload has the rules about a workload's controller: pausing, rollouts, scaling and evictions.
package workload

import (
	"cmp"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// ControllerHold explains why a controller creates no pod although nothing refuses one.
func ControllerHold(s *diagnose.PodContext) []diagnose.Diagnosis {
	var d diagnose.Diagnosis
	switch hold := s.Subject.Hold; {
	case hold == simulate.Paused && s.Subject.OK:
		d = diagnose.Found("Paused", diagnose.RankTrap, "It is paused, so changes to its template are not rolled out.").At("spec.paused")
	case hold == simulate.Paused:
		d = diagnose.Found("Paused", diagnose.RankHold, "It is paused, so its controller creates no pods from its template, and reports no error.").
			Keyed("paused").At("spec.paused").WithRemedy(resume(s, "resume the rollout by turning paused off"))
	case hold == simulate.Suspended:
		d = diagnose.Found("Suspended", diagnose.RankHold, "It is suspended, so its controller creates no pods.").Keyed("suspended").
			At(cmp.Or(s.Controls().SuspendField, "spec.suspend")).WithRemedy(resume(s, "resume it by turning suspend off"))
	case hold == simulate.ZeroReplicas && s.Subject.Scaler != nil:
		d = diagnose.Found("ZeroReplicas", diagnose.RankNote,
			"It has no pods until %s %s scales it up.", s.Subject.Scaler.Kind, s.Subject.Scaler.Name)
	case hold == simulate.ZeroReplicas:
		d = diagnose.Found("ZeroReplicas", diagnose.RankNote,
			"It is scaled to zero, so it has no pods and reports no error.").At("spec.replicas")
	case hold == simulate.ManagedElsewhere:
		d = diagnose.Found("ManagedElsewhere", diagnose.RankNote,
			"Its managedBy names another controller, so Kubernetes' own creates no pods for it.").At("spec.managedBy")
	case hold == simulate.Finished && failureOf(s) != "":
		d = diagnose.Found("JobFailed", diagnose.RankTrap,
			"It has failed (%s), and creates no more pods unless it is deleted and created again.", failureOf(s))
	case hold == simulate.NoMatchingNode:
		d = diagnose.Found("NoMatchingNode", diagnose.RankSymptom,
			"Its selector and tolerations match no node. So it creates no pods, and reports no error.").Keyed("daemonset-matches-no-node")
	default:
		return nil
	}
	return d.AsList()
}

// failureOf returns the reason why the workload in the cluster has failed, or "".
func failureOf(s *diagnose.PodContext) string {
	if live := workload.Get(s.Objects, s.Subject.Kind, s.Subject.Namespace, s.Subject.Name); live != nil {
		return workload.StatusOf(live).Failure
	}
	return ""
}

func resume(s *diagnose.PodContext, summary string) func() fix.Choice {
	return func() fix.Choice {
		step := fix.ToWorkload("resume", fix.CostTypo).Saying("%s", summary)
		return fix.Choice{s.EditWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Resume() })}
	}
}

// Generated notes the object from which an operator generates a stuck workload, if that object has no pod template to edit.
func Generated(s *diagnose.PodContext) []diagnose.Diagnosis {
	manager := s.Manager()
	if s.Result == nil || !manager.HasNoTemplate() {
		return nil
	}
	return diagnose.Found("Generated", diagnose.RankNote,
		"A controller generates it for %s %s/%s, so any change must be made in that %[1]s.", manager.Kind, manager.Namespace, manager.Name).AsList()
}
