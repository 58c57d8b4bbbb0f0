package admission

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// QuotaRefusal explains an object that exceeds a ResourceQuota, or a pod that lacks a request or limit which a quota counts.
func QuotaRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	excesses := refusal.Evidence.Quotas
	if len(excesses) == 0 {
		return nil
	}
	var unstated []string
	for _, excess := range excesses {
		if excess.Unspecified {
			unstated = append(unstated, string(excess.Resource))
		}
	}
	q := quotaOf(s, excesses[0].Quota)
	d := diagnose.Found("QuotaExceeded", diagnose.RankRefusal, "%s.", q.describeExcess(refusal)).
		SharedAs("ResourceQuota %s/%s has no room for more %s.", s.Subject.Namespace, q.name, excesses[0].Resource).
		Keyed("quota-exceeded", s.Subject.Namespace, q.name, string(excesses[0].Resource))
	if len(unstated) > 0 {
		d = diagnose.Found("QuotaNeedsResources", diagnose.RankRefusal, "ResourceQuota %s admits a pod only if each of its containers sets %s, and this one does not.",
			q.name, prose.List(unstated)).At(s.FieldPath("containers[].resources")).
			Keyed("quota-needs-resources", append([]string{q.name}, unstated...)...)
	}
	for _, excess := range excesses {
		d = d.WithRemedy(func() fix.Choice { return q.remedies(refusal, excess) })
	}
	return d.AsList()
}

// quota is a ResourceQuota that refuses the pod, or one of its claims.
type quota struct {
	*diagnose.PodContext
	name   string
	scopes []v1.ScopedResourceSelectorRequirement
}

func quotaOf(s *diagnose.PodContext, name string) quota {
	q := quota{PodContext: s, name: name}
	if live := store.Get[*v1.ResourceQuota](s.Objects, s.Subject.Namespace, name); live != nil {
		for _, scope := range live.Spec.Scopes {
			q.scopes = append(q.scopes, v1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: v1.ScopeSelectorOpExists})
		}
		if live.Spec.ScopeSelector != nil {
			q.scopes = append(q.scopes, live.Spec.ScopeSelector.MatchExpressions...)
		}
	}
	return q
}

func (q quota) hasScope(scope v1.ResourceQuotaScope) bool {
	return slices.ContainsFunc(q.scopes, func(r v1.ScopedResourceSelectorRequirement) bool { return r.ScopeName == scope })
}

// describeScopes returns a phrase such as " in the scope BestEffort", or "" if the quota has no scope.
func (q quota) describeScopes() string {
	var scopes []string
	for _, r := range q.scopes {
		text := string(r.ScopeName)
		if r.Operator != v1.ScopeSelectorOpExists {
			requirement := v1.NodeSelectorRequirement{Key: text, Operator: v1.NodeSelectorOperator(r.Operator), Values: r.Values}
			text = diagnose.DescribeRequirement(requirement)
		}
		scopes = append(scopes, text)
	}
	if len(scopes) == 0 {
		return ""
	}
	return " in the scope " + prose.List(scopes)
}

// misplacedDeadline returns a Job's activeDeadlineSeconds if the same value in its pod spec would take
// its pods out of the quota's scope. Otherwise it returns nil.
func (q quota) misplacedDeadline() *int64 {
	if !q.hasScope(v1.ResourceQuotaScopeNotTerminating) {
		return nil
	}
	return q.Controls().Deadline
}

// finishedPodsCounted returns the finished pods that still count against a resource of the quota.
func (q quota) finishedPodsCounted(name v1.ResourceName) []*v1.Pod {
	if name != "count/pods" {
		return nil
	}
	return xslices.Filter(store.List[*v1.Pod](q.Supplied, q.Subject.Namespace), store.Finished)
}

// newPods counts the subject's pods that exist only in the simulation. Their names mean nothing to the reader.
func (q quota) newPods() int {
	return len(xslices.Filter(q.Subject.Pods, func(r simulate.PodResult) bool {
		return r.Verdict != simulate.NotCreated && q.Supplied.GetByKey(r.Pod) == nil
	}))
}

func (q quota) describeExcess(refusal simulate.Refusal) string {
	e, noun := refusal.Evidence.Quotas[0], "pod"
	if refusal.Kind != "Pod" {
		noun = refusal.Kind
	}
	text := fmt.Sprintf("ResourceQuota %s sets %s to at most %s%s. The namespace uses %s, and the next %s would add %s",
		q.name, e.Resource, prose.Amount(e.Hard), q.describeScopes(), prose.Amount(e.Used), noun, prose.Amount(e.Requested))
	if n := q.newPods(); n > 0 && refusal.Kind == "Pod" {
		text += fmt.Sprintf(". The use includes %d of its own new pods", n)
	}
	switch finished := q.finishedPodsCounted(e.Resource); {
	case len(refusal.Evidence.Defaults) > 0:
		text += describeDefaults(refusal.Evidence.Defaults)
	case len(finished) > 0:
		text += ". The limit count/pods also counts the " + prose.Count(len(finished), "finished pod")
	case q.misplacedDeadline() != nil:
		text += ". It is in that scope because activeDeadlineSeconds is on the Job, not in its pod spec"
	case len(e.Holders) > 0 && q.newPods() == 0:
		text += ". It is used by " + prose.Some(prose.Strings(e.Holders), e.HoldersTotal)
	}
	if q.hasScope(v1.ResourceQuotaScopePriorityClass) && q.WrittenSpec().PriorityClassName == "" && q.Pod.Spec.PriorityClassName != "" {
		text += ". It is in that scope because " + remedy.PriorityOrigin(q.PodContext) + " applies to pods that name none"
	}
	if corehelpers.PodPriority(q.Pod) > 0 && refusal.Kind == "Pod" {
		text += ". The pod's priority does not help, since preemption frees no quota"
	}
	return text
}
