package admission

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
)

// webhookDown explains a webhook that fails closed and cannot be reached, and says why if its Service shows that.
func webhookDown(s *diagnose.PodContext, hook *observed.Webhook, message string) diagnose.Diagnosis {
	lead := fmt.Sprintf("Webhook %s refuses pods while it cannot be reached", hook.Name)
	d := diagnose.Found("WebhookDown", diagnose.RankRefusal, "%s.", lead).Keyed("webhook-down", hook.Name).
		Advise("get the server behind webhook %s running and reachable from the API server, or remove the webhook if it is left over", hook.Name)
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
			Warning("Until then, pods are created without that webhook's checks and changes. Set Fail again afterwards.").
			Doing(fix.Changing(hook.Configuration, ignore))}
	})
}

func serves(service *v1.Service, pod *v1.Pod) bool {
	return pod.Namespace == service.Namespace && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
}

// hasEndpoints reports whether a ready pod serves a Service. One without a selector is assumed to have endpoints.
func hasEndpoints(s *diagnose.PodContext, service *v1.Service) bool {
	ready := func(pod *v1.Pod) bool {
		return serves(service, pod) && pod.DeletionTimestamp == nil && podutil.IsPodReady(pod)
	}
	return len(service.Spec.Selector) == 0 || slices.ContainsFunc(store.List[*v1.Pod](s.Supplied, service.Namespace), ready)
}
