package scheduler

import (
	"time"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/simulate"
)

// Outage explains a subject on which kube-scheduler or kube-controller-manager has not acted.
// It is only a note if the snapshot may simply have been taken too soon.
func Outage(s *diagnose.PodContext) []diagnose.Diagnosis {
	o := s.Subject.Outage
	if o == nil {
		return nil
	}
	code, symptom := diagnose.Code("SchedulerDown"), "no attempt to schedule the pod is recorded"
	if o.Component == "kube-controller-manager" {
		code, symptom = diagnose.Code("ControllerManagerDown"), "it has not acted on the "+s.Subject.Kind
	}
	const noLease = "The snapshot lacks its Lease, which would show whether it runs."
	var d diagnose.Diagnosis
	switch {
	case o.Confidence == simulate.Certain:
		d = diagnose.Found(code, diagnose.RankOutage, "%s is down: it has not renewed its lease for %s, although another component has, and %s.",
			o.Component, seconds(*o.LeaseAgeSeconds), symptom)
	case o.LeaseAgeSeconds != nil:
		d = diagnose.Found(code, diagnose.RankOutage, "%s is probably down: its lease is %s older than the snapshot, and %s.",
			o.Component, seconds(*o.LeaseAgeSeconds), symptom)
	case o.Confidence == simulate.Likely:
		d = diagnose.Found(code, diagnose.RankOutage, "%s is probably down: %s after %s. %s",
			o.Component, symptom, seconds(o.IgnoredSeconds), noLease)
	default:
		d = diagnose.Found(code, diagnose.RankNote, "%s may be down, or the snapshot was taken too soon: %s. %s",
			o.Component, symptom, noLease)
	}
	d.NeedsRepair = o.Confidence != simulate.Possible
	d = d.SharedAs("%s is not acting on them.", o.Component).Keyed("component-down", o.Component)
	return d.Advise("look at %s: its pod or static manifest, its logs and its lease in kube-system", o.Component).AsList()
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
