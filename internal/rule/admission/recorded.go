package admission

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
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
	case hook != nil:
		d = diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "Webhook %s refuses its pods.", hook.Name).
			Keyed("webhook-denied", hook.Name).
			AdviseOnly("change the pod as the message asks, or have the owner of webhook %s exempt it", hook.Name)
	default:
		d = diagnose.Found("RefusalRecorded", diagnose.RankRefusal,
			"The cluster refuses its pods, by a check that podfit does not reproduce.").
			Keyed("recorded-refusal").
			AdviseOnly("change the pod as the message asks, or have the cluster's administrator allow it")
	}
	return d.Cite(s.RecordOf(simulate.StageCreate, "", "")).AsList()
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
			if own := counted.Sum(counted.PartsOf(&s.Pod.Spec)); own < evidence.Units(counted.Name, asked) {
				inTemplate := prose.Amount(evidence.Quantity(counted.Name, own))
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
	return diagnose.Found("RefusalRecorded", diagnose.RankRefusal,
		"The cluster refuses its new pods, so one that goes may not come back.").
		Keyed("new-pods-refused").AsList()
}
