package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// RecordedRefusal explains a refusal that the cluster has recorded and podfit does not reproduce,
// and follows it one link further where the snapshot allows.
func RecordedRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	if refusal.Code != predicates.Recorded {
		return nil
	}
	hook := observed.WebhookOf(s.Objects, refusal.Message)
	quota, each := observed.QuotaOf(s.Objects, s.Subject.Namespace, refusal.Message)
	var d diagnose.Diagnosis
	switch {
	case hook != nil && hook.Unreachable:
		d = webhookDown(s, hook, refusal.Message)
	case quota != nil:
		d = quotaOutgrown(s, quota, each)
	case hook != nil:
		d = diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "Webhook %s refuses its pods.", hook.Name).
			Keyed("webhook-denied", hook.Name).
			AdviseOnly("change the pod as the message asks, or have the owner of webhook %s exempt it", hook.Name)
	default:
		d = diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "The cluster refuses its pods, by a check that podfit does not reproduce.").
			Keyed("recorded-refusal").
			AdviseOnly("change the pod as the message asks, or have the cluster's administrator allow it")
	}
	return d.Cite(s.RecordOf(simulate.StageCreate, "", "")).AsList()
}

func webhookDown(s *diagnose.PodContext, hook *observed.Webhook, message string) diagnose.Diagnosis {
	lead := fmt.Sprintf("Webhook %s refuses pods while it cannot be reached", hook.Name)
	d := diagnose.Found("WebhookDown", diagnose.RankRefusal, "%s.", lead).Keyed("webhook-down", hook.Name).
		Advise("repair webhook %s, or remove it if it is left over", hook.Name)
	d.NeedsRepair = true
	cost := fix.CostUnsafe
	if ref := hook.Service; ref != nil {
		name := ref.Namespace + "/" + ref.Name
		switch service := store.Get[*v1.Service](s.Objects, ref.Namespace, ref.Name); {
		case service != nil && serves(service, s.Pod) && !hasEndpoints(s, service):
			d = diagnose.Found("WebhookDown", diagnose.RankRefusal,
				"%s, and its Service %s has no endpoints: the pod that would serve it is the one refused.", lead, name).
				Keyed("webhook-refuses-own-pod", hook.Name, name).
				Advise("exempt namespace %s in the namespaceSelector of webhook %s", ref.Namespace, hook.Name)
			cost = fix.CostCluster
		case service != nil && !hasEndpoints(s, service):
			d.Summary = fmt.Sprintf("%s, and its Service %s has no endpoints: no ready pod has the labels %s.",
				lead, name, labels.Set(service.Spec.Selector))
			d = d.Keyed("webhook-without-ready-pods", hook.Name, name, labels.Set(service.Spec.Selector).String()).
				Advise("bring back the pods behind Service %s, or remove webhook %s if it is left over", name, hook.Name)
		case strings.Contains(message, "no endpoints"):
			d.Summary = fmt.Sprintf("%s, and its Service %s has no endpoints.", lead, name)
			d = d.Keyed("webhook-without-endpoints", hook.Name, name)
		}
	}
	if d.NoFix = hook.Configuration == nil; d.NoFix {
		return d
	}
	return d.WithRemedy(func() fix.Choice {
		ignore := func(own store.Object) { *observed.WebhookIn(own, hook.Name).FailurePolicy = new(admissionv1.Ignore) }
		return fix.Choice{fix.ToCluster("fail-open", cost, hook.Name).
			Saying("set the failurePolicy of webhook %s to Ignore until it is back", hook.Name).
			Warning("Meanwhile nothing that it covers is checked or changed by it. Set Fail again afterwards.").
			Doing(fix.Changing(hook.Configuration, ignore))}
	})
}

func serves(service *v1.Service, pod *v1.Pod) bool {
	return pod.Namespace == service.Namespace && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
}

// hasEndpoints gives a Service without a selector the benefit of the doubt.
func hasEndpoints(s *diagnose.PodContext, service *v1.Service) bool {
	ready := func(pod *v1.Pod) bool {
		return serves(service, pod) && pod.DeletionTimestamp == nil && podutil.IsPodReady(pod)
	}
	return len(service.Spec.Selector) == 0 || slices.ContainsFunc(store.List[*v1.Pod](s.Supplied, service.Namespace), ready)
}

// quotaOutgrown is for a pod that asked more of a quota than podfit's own does.
func quotaOutgrown(s *diagnose.PodContext, live *v1.ResourceQuota, each v1.ResourceList) diagnose.Diagnosis {
	d := diagnose.Found("QuotaExceeded", diagnose.RankRefusal, "Quota %s has no room for its pods.", live.Name).
		Keyed("recorded-quota-exceeded", live.Name)
	missing := s.Unplaced()
	if s.Subject.Outdated > 0 {
		missing = 1
	}
	for _, name := range slices.Sorted(maps.Keys(observed.Needed(live, each, missing))) {
		asked := each[name]
		if counted, isCompute := countedBy(name); isCompute {
			if own := counted.Sum(counted.PartsOf(&s.Pod.Spec)); own < evidence.Units(counted.Name, asked) {
				inTemplate := prose.Amount(evidence.Quantity(counted.Name, own))
				d.Summary = fmt.Sprintf("Quota %s has no room for its pods, which ask for %s %s where the template has %s: "+
					"something adds to them, such as an injected sidecar.", live.Name, &asked, name, inTemplate)
				d = d.Keyed("quota-exceeded-by-injection", live.Name, string(name), asked.String(), inTemplate)
			}
		}
		excess := predicates.QuotaExcess{Resource: name, Hard: live.Spec.Hard[name], Used: live.Status.Used[name], Requested: asked}
		d = d.WithRemedy(func() fix.Choice { return fix.Choice{quotaOf(s, live.Name).raising(excess, int64(missing))} })
	}
	return d
}

// CreateRecord quotes a recorded refusal that no pod of the simulation has met.
func CreateRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageCreate {
		return nil
	}
	return diagnose.Found("RefusalRecorded", diagnose.RankRefusal, "The cluster refuses its new pods, so one that goes may not come back.").
		Keyed("new-pods-refused").AsList()
}
