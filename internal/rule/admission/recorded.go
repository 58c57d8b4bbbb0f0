package admission

import (
	"fmt"
	"maps"
	"slices"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// RecordedRefusal explains a refusal that the cluster has recorded and podfit does not reproduce.
// If the message names a webhook or a quota, it looks for the reason in that object.
func RecordedRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	if refusal.Code != predicates.Recorded {
		return nil
	}
	hook := observed.WebhookOf(s.Objects, refusal.Message)
	quota, perPod := observed.QuotaOf(s.Objects, s.Subject.Namespace, refusal.Message)
	var d diagnose.Diagnosis
	switch {
	case hook != nil && hook.Unreachable:
		d = webhookDown(s, hook, refusal.Message)
	case quota != nil:
		d = recordedQuotaExceeded(s, quota, perPod)
	default:
		d = fromRefusalMessage(s, refusal.Message)
	}
	return d.Cite(s.RecordOf(simulate.StageCreate, "", "")).AsList()
}

// fromRefusalMessage goes by the words of a refusal alone.
func fromRefusalMessage(s *diagnose.PodContext, text string) diagnose.Diagnosis {
	cause, names := message.ParseAs(message.Refusal, text), message.Names{}
	if obj := diagnose.WorkloadOf(s.Subject); obj == nil || coverage.ObjectShows(obj, coverage.Namespace) {
		names.Namespace = s.Subject.Namespace
	}
	if record := s.RecordOf(simulate.StageCreate, "", ""); record != nil && record.Message == "" {
		return diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "The cluster refuses its pods, and the input does not show why.").
			Keyed("refusal-unseen").AdviseOnly("add the FailedCreate Events, which say why: kubectl get events -n %s", shellescape.Quote(s.Subject.Namespace))
	} else if cause.Fault == "" {
		return diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "The cluster refuses its pods, by a check that podfit does not know.").
			Keyed("recorded-refusal").AdviseOnly("ask the cluster's administrator which admission plugin or webhook says that, and what it requires")
	}
	meaning := cause.Meaning(names)
	return diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "The cluster refuses its pods: %s.", meaning).
		SharedAs("The cluster refuses their pods: %s.", meaning).Keyed("recorded-refusal", meaning).AdviseOnly("%s", cause.Step(names))
}

// recordedQuotaExceeded explains a quota that refused the real pod although it admits the simulated one.
// perPod is what the real pod requested.
func recordedQuotaExceeded(s *diagnose.PodContext, live *v1.ResourceQuota, perPod v1.ResourceList) diagnose.Diagnosis {
	d := diagnose.Found("QuotaExceeded", diagnose.RankRefusal, "Quota %s has no room for its pods.", live.Name).
		Keyed("recorded-quota-exceeded", live.Name)
	count := s.Unplaced()
	if s.Subject.Outdated > 0 {
		count = 1
	}
	for _, name := range slices.Sorted(maps.Keys(observed.Needed(live, perPod, count))) {
		asked := perPod[name]
		if counted, isCompute := amountCountedBy(name); isCompute {
			if own := counted.Sum(counted.PartsOf(&s.Pod.Spec)); own < units.Of(counted.Name, asked) {
				inTemplate := prose.Amount(units.Quantity(counted.Name, own))
				d.Summary = fmt.Sprintf("Quota %s has no room for its pods, which ask for %s %s where the template has %s: "+
					"something adds to them, such as an injected sidecar.", live.Name, &asked, name, inTemplate)
				d = d.Keyed("quota-exceeded-by-injection", live.Name, string(name), asked.String(), inTemplate)
			}
		}
		excess := predicates.QuotaExcess{Resource: name, Hard: live.Spec.Hard[name], Used: live.Status.Used[name], Requested: asked}
		d = d.WithRemedy(func() fix.Choice { return fix.Choice{quotaOf(s, live.Name).raise(excess, int64(count))} })
	}
	return d
}

// CreateRecord explains a recorded refusal when the simulation had no pod to create.
func CreateRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageCreate {
		return nil
	}
	cause := diagnose.CauseOf(r)
	d := diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "The cluster refuses its new pods, so one that goes may not come back.")
	if cause.Explains() {
		d.Summary = "The cluster refuses its new pods: " + cause.Meaning(message.Names{}) + "."
	}
	return d.Keyed("new-pods-refused", d.Summary).Advise("%s", cause.Step(message.Names{})).AsList()
}
