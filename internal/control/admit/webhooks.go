package admit

import (
	"context"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/namespace"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/object"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
)

// webhooks calls no webhook. It warns of those that the API server would call, both mutating and validating.
func webhooks(listers Listers) step {
	w := &webhookMatcher{
		namespaces: namespace.Matcher{NamespaceLister: listers.Informers().Core().V1().Namespaces().Lister(), Client: listers.Client()},
		hooks:      map[store.Object][]webhook.WebhookAccessor{},
	}
	return step{validate: func(r *request, ctx context.Context, internal runtime.Object) error {
		var names []string
		for _, kind := range store.KindsNamed("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration") {
			for configuration := range r.objects.Objects(kind, "") {
				for _, hook := range w.hooksOf(configuration) {
					if !slices.Contains(names, hook.GetName()) && w.matches(ctx, hook, r.asSent(internal)) {
						names = append(names, hook.GetName())
					}
				}
			}
		}
		if n := len(names); n > 0 && !r.setup.WebhooksAsked {
			r.warn(store.AdmissionNotRun, "%s %s may change or refuse these %s, and %s not called.", prose.Pick(n, "Webhook", "Webhooks"),
				prose.List(names), store.KindOf(r.Object).Resource, prose.Pick(n, "was", "were"))
		}
		return nil
	}}
}

type webhookMatcher struct {
	namespaces namespace.Matcher
	// hooks caches the accessors, which hold the parsed selectors and compiled conditions.
	hooks map[store.Object][]webhook.WebhookAccessor
}

func (w *webhookMatcher) hooksOf(configuration store.Object) []webhook.WebhookAccessor {
	if hooks, known := w.hooks[configuration]; known {
		return hooks
	}
	var hooks []webhook.WebhookAccessor
	switch c := configuration.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			hooks = append(hooks, webhook.NewMutatingWebhookAccessor("", c.Name, &c.Webhooks[i]))
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			hooks = append(hooks, webhook.NewValidatingWebhookAccessor("", c.Name, &c.Webhooks[i]))
		}
	}
	w.hooks[configuration] = hooks
	return hooks
}

// matches reports whether a webhook would be called. A selector or condition that cannot be evaluated counts as a match.
func (w *webhookMatcher) matches(ctx context.Context, hook webhook.WebhookAccessor, attrs admission.Attributes) bool {
	covers := func(rule admissionv1.RuleWithOperations) bool {
		return (&rules.Matcher{Rule: rule, Attr: attrs}).Matches()
	}
	if !slices.ContainsFunc(hook.GetRules(), covers) {
		return false
	}
	if matches, err := w.namespaces.MatchNamespaceSelector(hook, attrs); !matches && err == nil {
		return false
	}
	if matches, err := (&object.Matcher{}).MatchObjectSelector(hook, attrs); !matches && err == nil {
		return false
	}
	readsUser := func(c admissionv1.MatchCondition) bool { return mentionsUser.MatchString(c.Expression) }
	if conditions := hook.GetMatchConditions(); len(conditions) == 0 || slices.ContainsFunc(conditions, readsUser) {
		return true
	}
	versioned, err := admission.NewVersionedAttributes(attrs, attrs.GetKind(), interfaces())
	if err != nil {
		return true
	}
	result := hook.GetCompiledMatcher(conditionCompiler()).Match(ctx, versioned, nil, noPermissions)
	return result.Matches || result.Error != nil
}

var conditionCompiler = sync.OnceValue(func() cel.ConditionCompiler { return cel.NewConditionCompiler(baseEnvironment()) })
