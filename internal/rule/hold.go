package rule

import (
	"cmp"
	"context"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// controllerHold explains why a controller creates no pod although nothing refuses one.
func controllerHold(s *PodContext) []Diagnosis {
	var d Diagnosis
	switch held := s.subject.Hold; {
	case held == simulate.Paused && s.subject.OK:
		d = found("Paused", rankTrap, "It is paused, so changes to its template are not rolled out.").at("spec.paused")
	case held == simulate.Paused:
		d = found("Paused", rankHold, "It is paused, so it gets no ReplicaSet for its template and reports no error.").
			at("spec.paused").withRemedy(resuming(s, "resume the rollout by turning paused off"))
	case held == simulate.Suspended:
		d = found("Suspended", rankHold, "It is suspended, so its controller creates no pods.").
			at(cmp.Or(s.controls().SuspendField, "spec.suspend")).withRemedy(resuming(s, "resume it by turning suspend off"))
	case held == simulate.ZeroReplicas && s.subject.Scaler != nil:
		d = found("ZeroReplicas", rankNote, "It has no pods until %s %s scales it up.", s.subject.Scaler.Kind, s.subject.Scaler.Name)
	case held == simulate.ZeroReplicas:
		d = found("ZeroReplicas", rankNote, "It is scaled to zero, so it has no pods and reports no error.").at("spec.replicas")
	case held == simulate.ManagedElsewhere:
		d = found("ManagedElsewhere", rankNote, "Its managedBy names another controller, so Kubernetes' own creates no pods for it.").
			at("spec.managedBy")
	case held == simulate.Finished && failureOf(s) != "":
		d = found("JobFailed", rankTrap, "It has failed (%s), and creates no more pods unless it is deleted and created again.",
			failureOf(s))
	case held == simulate.NoMatchingNode:
		d = found("NoMatchingNode", rankSymptom,
			"No node passes its selector and tolerations, so it wants no pods and reports no error.")
	default:
		return nil
	}
	return d.asList()
}

// failureOf says why the subject, as the cluster has it, has ended without success.
func failureOf(s *PodContext) string {
	if live := workload.Get(s.objects, s.subject.Kind, s.subject.Namespace, s.subject.Name); live != nil {
		return workload.StatusOf(live).Failure
	}
	return ""
}

func resuming(s *PodContext, words string) func() fix.Choice {
	return func() fix.Choice {
		step := fix.ToWorkload("resume", fix.CostTypo).Saying("%s", words)
		return fix.Choice{s.editWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Resume() })}
	}
}

// afterScalingFromZero says what a workload that is scaled to zero would meet once scaled up.
func afterScalingFromZero(ctx context.Context, s *PodContext) ([]Diagnosis, error) {
	if s.subject.Hold != simulate.ZeroReplicas || s.set.Count == nil || s.subject.Scaler != nil {
		return nil, nil
	}
	return lookAhead(ctx, s, fix.Plan{scale(s, 1)}, "Scaling up alone would not help.")
}

// lookAhead applies a subject that is OK, with a plan, and tells as a trap what it would then meet.
func lookAhead(ctx context.Context, s *PodContext, plan fix.Plan, lead string) ([]Diagnosis, error) {
	outcome, err := s.verifier(s.podTemplate).Try(ctx, plan)
	if apiserver.IsInvalid(err) {
		// A fixture need not be a valid manifest.
		return found("Refused", rankNote, "What comes next could not be simulated: %s.", err).asList(), nil
	} else if outcome == nil {
		return nil, err
	}
	for i := range outcome.Subjects {
		scaled := &outcome.Subjects[i]
		if scaled.OK || s.owner != refOf(scaled) {
			continue
		}
		tried, err := s.ContextOf(scaled)
		if err != nil {
			return nil, err
		}
		if findings := tried.pods[0].findings(); len(findings) > 0 {
			d := found(findings[0].Code, rankNote, "%s %s", lead, findings[0].Summary)
			d.Severity = severityTrap
			return d.at(findings[0].Field).asList(), nil
		}
	}
	return nil, nil
}

// generated names the object from which a stuck subject is made, where nobody wrote its template.
func generated(s *PodContext) []Diagnosis {
	by := s.manager()
	if s.result == nil || !by.HasNoTemplate() {
		return nil
	}
	return found("Generated", rankNote, "It is generated for %s %s/%s, and changes only with that.", by.Kind, by.Namespace, by.Name).asList()
}
