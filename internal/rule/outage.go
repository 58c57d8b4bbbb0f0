package rule

import (
	"time"

	"github.com/podfit/podfit/simulate"
)

func outage(s *PodContext) []Diagnosis {
	o := s.subject.Outage
	if o == nil {
		return nil
	}
	code, sign := Code("SchedulerDown"), "no attempt to schedule the pod is recorded"
	if o.Component == "kube-controller-manager" {
		code, sign = Code("ControllerManagerDown"), "it has not acted on the "+s.subject.Kind
	}
	const noLease = "Its lease, which would tell, is not in the snapshot."
	var d Diagnosis
	switch {
	case o.Confidence == simulate.Certain:
		d = found(code, rankOutage, "%s is down: its lease went %s without renewal while another was renewed, and %s.",
			o.Component, seconds(*o.LeaseAgeSeconds), sign)
	case o.LeaseAgeSeconds != nil:
		d = found(code, rankOutage, "%s is probably down: its lease is %s older than the snapshot, and %s.",
			o.Component, seconds(*o.LeaseAgeSeconds), sign)
	case o.Confidence == simulate.Likely:
		d = found(code, rankOutage, "%s is probably down: %s after %s. %s", o.Component, sign, seconds(o.IgnoredSeconds), noLease)
	default:
		d = found(code, rankNote, "%s may be down, or the snapshot was taken too soon: %s. %s", o.Component, sign, noLease)
	}
	d.needsRepair = o.Confidence != simulate.Possible
	d = d.sharedAs("%s is not acting on them.", o.Component)
	return d.advise("look at %s: its pod or static manifest, its logs and its lease in kube-system", o.Component).asList()
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
