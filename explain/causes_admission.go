package explain

import (
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// referringFields are the pod's fields that name an object of a kind.
var referringFields = map[string]string{"ServiceAccount": "serviceAccountName", "PriorityClass": "priorityClassName", "RuntimeClass": "runtimeClassName"}

func (b *blockage) refusalCauses() []cause {
	var causes []cause
	for _, refusal := range b.refusals() {
		causes = append(causes, b.refusalCause(refusal))
	}
	return causes
}

func (b *blockage) refusalCause(refusal simulate.Refusal) cause {
	e := refusal.Evidence
	switch {
	case e.Missing != nil:
		field := "metadata.namespace"
		if path := referringFields[e.Missing.Kind]; path != "" {
			field = b.field(path)
		}
		return found(ObjectMissing, rankRefusal, "%s%s, so no pod is created.", e.Missing, b.elsewhere(e.Missing.Kind, e.Missing.Name)).at(field)
	case len(e.Quotas) > 0:
		return b.quotaCause(refusal)
	case len(e.Limits) > 0:
		return found(LimitRangeViolated, rankRefusal, "LimitRange %s refuses it: %s%s.", e.Limits[0].LimitRange, prose.List(breaches(e.Limits)), origins(e.Defaults)).at(b.field("containers[].resources"))
	case e.Security != nil:
		return b.securityCause(refusal)
	case refusal.Code == predicates.Validation && len(e.Defaults) > 0:
		d := e.Defaults[0]
		return found(DefaultLimitBelowRequest, rankRefusal, "Container %s sets no %s limit and gets the %s default of LimitRange %s, which is below its request.",
			d.Container, d.Resource, &d.Value, d.LimitRange).at(b.field("containers[].resources.limits"))
	}
	return found(Refused, rankRefusal, "The API server refuses its %s: %s.", refusal.Kind, reasonOf(refusal))
}

// reasonOf returns a refusal's message without the name of the object.
func reasonOf(refusal simulate.Refusal) string {
	for _, separator := range []string{" is forbidden: ", " is invalid: "} {
		if _, reason, cut := strings.Cut(refusal.Message, separator); cut {
			return reason
		}
	}
	return refusal.Message
}

// elsewhere says, as an aside, where an object of a missing one's name or a similar name is.
func (b *blockage) elsewhere(kind, name string) string {
	if similar := b.similarName(kind, name); similar != "" {
		return fmt.Sprintf(" (%s does)", similar)
	}
	if twin := b.namesake(kind, name); twin != nil {
		return fmt.Sprintf(" (there is one in namespace %s)", twin.GetNamespace())
	}
	return ""
}

func (b *blockage) similarName(kindName, name string) string {
	kind, namespace := store.KindNamed(kindName), ""
	if kind.Namespaced {
		namespace = b.subject.Namespace
	}
	var candidates []string
	for obj := range b.objects.Objects(kind, namespace) {
		candidates = append(candidates, obj.GetName())
	}
	return nearmiss.Closest(name, candidates)
}

func (b *blockage) namesake(kind, name string) store.Object {
	for obj := range b.objects.Objects(store.KindNamed(kind), "") {
		if obj.GetName() == name {
			return obj
		}
	}
	return nil
}

func breaches(violations []predicates.LimitViolation) []string {
	var texts []string
	for _, v := range violations {
		text, _, _ := strings.Cut(v.String(), " in LimitRange ")
		texts = append(texts, text)
	}
	return texts
}

func origins(defaults []predicates.InjectedDefault) string {
	if len(defaults) == 0 {
		return ""
	}
	return "; " + prose.Few(prose.Strings(defaults))
}

func (b *blockage) quotaCause(refusal simulate.Refusal) cause {
	excesses := refusal.Evidence.Quotas
	var unstated []string
	for _, excess := range excesses {
		if excess.Unspecified {
			unstated = append(unstated, string(excess.Resource))
		}
	}
	if len(unstated) > 0 {
		return found(QuotaNeedsResources, rankRefusal, "Quota %s admits only pods whose every container sets %s.", excesses[0].Quota, prose.List(unstated)).at(b.field("containers[].resources"))
	}
	e := excesses[0]
	noun := "pod"
	if refusal.Kind != "Pod" {
		noun = refusal.Kind
	}
	scope := ""
	if scopes := b.scopesOf(e.Quota); len(scopes) > 0 {
		scope = " in the scope " + prose.List(scopes)
	}
	text := fmt.Sprintf("Quota %s allows %s %s%s; %s is used and the next %s needs %s", e.Quota, &e.Hard, e.Resource, scope, &e.Used, noun, &e.Requested)
	switch finished := b.finishedPods(); {
	case len(refusal.Evidence.Defaults) > 0:
		text += origins(refusal.Evidence.Defaults)
	case e.Resource == "count/pods" && len(finished) > 0:
		text += fmt.Sprintf(". Unlike pods, count/pods also counts the %s", prose.Count(len(finished), "finished pod"))
	case b.misplacedDeadline(e.Quota) != nil:
		text += ". It is in that scope because activeDeadlineSeconds is on the Job, not in its pod spec"
	case len(e.Holders) > 0:
		text += ". It is held by " + prose.Some(prose.Strings(e.Holders), e.HoldersTotal)
	}
	if priority := b.pod.Spec.Priority; priority != nil && *priority > 0 && refusal.Kind == "Pod" {
		text += ". Priority does not help: quota comes before preemption"
	}
	return found(QuotaExceeded, rankRefusal, "%s.", text)
}

func (b *blockage) finishedPods() []*v1.Pod {
	return slices.DeleteFunc(store.List[*v1.Pod](b.supplied, b.subject.Namespace), func(pod *v1.Pod) bool {
		return pod.Status.Phase != v1.PodSucceeded && pod.Status.Phase != v1.PodFailed
	})
}

func (b *blockage) scopesOf(quota string) (scopes []string) {
	q := store.Get[*v1.ResourceQuota](b.objects, b.subject.Namespace, quota)
	if q == nil {
		return nil
	}
	for _, scope := range q.Spec.Scopes {
		scopes = append(scopes, string(scope))
	}
	if q.Spec.ScopeSelector != nil {
		for _, r := range q.Spec.ScopeSelector.MatchExpressions {
			if r.Operator == v1.ScopeSelectorOpExists {
				scopes = append(scopes, string(r.ScopeName))
			} else {
				scopes = append(scopes, wording(v1.NodeSelectorRequirement{Key: string(r.ScopeName), Operator: v1.NodeSelectorOperator(r.Operator), Values: r.Values}))
			}
		}
	}
	return scopes
}

// misplacedDeadline returns a Job's deadline if it would take its pods out of a quota's scope.
func (b *blockage) misplacedDeadline(quota string) *int64 {
	scoped := slices.Contains(b.scopesOf(quota), string(v1.ResourceQuotaScopeNotTerminating))
	switch job := b.subject.Object.(type) {
	case *batchv1.Job:
		if scoped {
			return job.Spec.ActiveDeadlineSeconds
		}
	case *batchv1.CronJob:
		if scoped {
			return job.Spec.JobTemplate.Spec.ActiveDeadlineSeconds
		}
	}
	return nil
}

const enforceLabel = "pod-security.kubernetes.io/enforce"

func (b *blockage) securityCause(refusal simulate.Refusal) cause {
	violation := refusal.Evidence.Security
	text := fmt.Sprintf("Namespace %s enforces the %s Pod Security level, which forbids %s", b.subject.Namespace, violation.Level, prose.List(violation.Checks))
	var named []string
	containers := slices.Concat(b.pod.Spec.InitContainers, b.pod.Spec.Containers)
	for _, c := range containers {
		if strings.Contains(reasonOf(refusal), `"`+c.Name+`"`) {
			named = append(named, c.Name)
		}
	}
	if len(named) > 0 && len(named) < len(containers) {
		text += fmt.Sprintf(" in %s %s", prose.Pick(len(named), "container", "containers"), prose.List(named))
	}
	if _, onPod := b.pod.Labels[enforceLabel]; onPod {
		text += ". The enforce label on the pod has no effect: only the namespace's counts"
	}
	return found(PodSecurityViolated, rankRefusal, "%s.", text).at(b.field("containers[].securityContext"))
}
