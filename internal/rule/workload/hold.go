// Package workload has the rules about a workload's controller: holds, rollouts, scaling and evictions.
package workload

import (
	"cmp"
	"context"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// ControllerHold explains why a controller creates no pod although nothing refuses one.
func ControllerHold(s *diagnose.PodContext) []diagnose.Diagnosis {
	var d diagnose.Diagnosis
	switch held := s.Subject.Hold; {
	case held == simulate.Paused && s.Subject.OK:
		d = diagnose.Found("Paused", diagnose.RankTrap, "It is paused, so changes to its template are not rolled out.").At("spec.paused")
	case held == simulate.Paused:
		d = diagnose.Found("Paused", diagnose.RankHold, "It is paused, so it gets no ReplicaSet for its template and reports no error.").
			Keyed("paused").At("spec.paused").WithRemedy(resuming(s, "resume the rollout by turning paused off"))
	case held == simulate.Suspended:
		d = diagnose.Found("Suspended", diagnose.RankHold, "It is suspended, so its controller creates no pods.").Keyed("suspended").
			At(cmp.Or(s.Controls().SuspendField, "spec.suspend")).WithRemedy(resuming(s, "resume it by turning suspend off"))
	case held == simulate.ZeroReplicas && s.Subject.Scaler != nil:
		d = diagnose.Found("ZeroReplicas", diagnose.RankNote, "It has no pods until %s %s scales it up.", s.Subject.Scaler.Kind, s.Subject.Scaler.Name)
	case held == simulate.ZeroReplicas:
		d = diagnose.Found("ZeroReplicas", diagnose.RankNote, "It is scaled to zero, so it has no pods and reports no error.").At("spec.replicas")
	case held == simulate.ManagedElsewhere:
		d = diagnose.Found("ManagedElsewhere", diagnose.RankNote, "Its managedBy names another controller, so Kubernetes' own creates no pods for it.").
			At("spec.managedBy")
	case held == simulate.Finished && failureOf(s) != "":
		d = diagnose.Found("JobFailed", diagnose.RankTrap, "It has failed (%s), and creates no more pods unless it is deleted and created again.",
			failureOf(s))
	case held == simulate.NoMatchingNode:
		d = diagnose.Found("NoMatchingNode", diagnose.RankSymptom,
			"No node passes its selector and tolerations, so it wants no pods and reports no error.").Keyed("daemonset-matches-no-node")
	default:
		return nil
	}
	return d.AsList()
}

// failureOf says why the subject, as the cluster has it, has ended without success.
func failureOf(s *diagnose.PodContext) string {
	if live := workload.Get(s.Objects, s.Subject.Kind, s.Subject.Namespace, s.Subject.Name); live != nil {
		return workload.StatusOf(live).Failure
	}
	return ""
}

func resuming(s *diagnose.PodContext, words string) func() fix.Choice {
	return func() fix.Choice {
		step := fix.ToWorkload("resume", fix.CostTypo).Saying("%s", words)
		return fix.Choice{s.EditWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Resume() })}
	}
}

// AfterScalingFromZero says what a workload that is scaled to zero would meet once scaled up.
func AfterScalingFromZero(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if s.Subject.Hold != simulate.ZeroReplicas || s.Set.Count == nil || s.Subject.Scaler != nil {
		return nil, nil
	}
	return lookAhead(ctx, s, fix.Plan{remedy.Scale(s, 1)}, "Scaling up alone would not help.")
}

// lookAhead applies a subject that is OK, with a plan, and tells as a trap what it would then meet.
func lookAhead(ctx context.Context, s *diagnose.PodContext, plan fix.Plan, lead string) ([]diagnose.Diagnosis, error) {
	outcome, err := s.Verifier(s.PodTemplate).Try(ctx, plan)
	if apiserver.IsInvalid(err) {
		// A fixture need not be a valid manifest.
		return diagnose.Found("Refused", diagnose.RankNote, "What comes next could not be simulated: %s.", err).AsList(), nil
	} else if outcome == nil {
		return nil, err
	}
	for i := range outcome.Subjects {
		scaled := &outcome.Subjects[i]
		if scaled.OK || s.Owner != diagnose.RefOf(scaled) {
			continue
		}
		tried, err := s.ContextOf(scaled)
		if err != nil {
			return nil, err
		}
		if findings := tried.Pods[0].Findings(); len(findings) > 0 {
			d := diagnose.Found(findings[0].Code, diagnose.RankNote, "%s %s", lead, findings[0].Summary)
			d.Severity = diagnose.SeverityTrap
			return d.At(findings[0].Field).AsList(), nil
		}
	}
	return nil, nil
}

// Generated names the object from which a stuck subject is made, where nobody wrote its template.
func Generated(s *diagnose.PodContext) []diagnose.Diagnosis {
	by := s.Manager()
	if s.Result == nil || !by.HasNoTemplate() {
		return nil
	}
	return diagnose.Found("Generated", diagnose.RankNote, "It is generated for %s %s/%s, and changes only with that.", by.Kind, by.Namespace, by.Name).AsList()
}
