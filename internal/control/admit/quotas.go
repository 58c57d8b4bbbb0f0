package admit

import (
	"context"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func resourceQuota(Listers) step {
	return step{validate: func(r *request, _ context.Context, internal runtime.Object) error {
		r.checkQuotas(internal)
		return nil
	}}
}

// CheckQuotas returns the refusals of another replica of a pod that Create has already admitted. Only the quotas can answer
// differently for replicas of one template.
func CheckQuotas(objects store.Store, admitted Result, replica *v1.Pod) []Refusal {
	r := &request{objects: objects, Result: Result{Object: replica, Defaults: admitted.Defaults}}
	r.checkQuotas(replica)
	return r.Refusals
}

func (r *request) checkQuotas(internal runtime.Object) {
	if r.Object.GetNamespace() == "" {
		return
	}
	quotas := store.List[*v1.ResourceQuota](r.objects, r.Object.GetNamespace())
	if len(quotas) == 0 {
		return
	}
	evaluator := quota.Evaluator(r.objects, store.KindOf(r.Object))
	// Upstream looks for unstated resources in all quotas before it adds anything up.
	var unstated, exceeded []Refusal
	for _, q := range quotas {
		_, err := resourcequota.CheckRequest([]v1.ResourceQuota{*q}, attributes(r.Object, internal), evaluator, nil)
		if err == nil {
			continue
		}
		evidence := r.quotaEvidence(evaluator, q)
		refusal := r.refusal(predicates.ResourceQuota, err, evidence)
		if slices.ContainsFunc(evidence.Quotas, func(e predicates.QuotaExcess) bool { return e.Unspecified }) {
			unstated = append(unstated, refusal)
		} else {
			exceeded = append(exceeded, refusal)
		}
	}
	r.Refusals = slices.Concat(r.Refusals, unstated, exceeded)
}

func (r *request) quotaEvidence(evaluator quotav1.Evaluator, q *v1.ResourceQuota) predicates.Evidence {
	var evidence predicates.Evidence
	share := quota.Share(evaluator, q, r.Object)
	for _, name := range evaluator.MatchingResources(slices.Sorted(maps.Keys(q.Status.Hard))) {
		excess := predicates.QuotaExcess{
			Quota: q.Name, Resource: name, Requested: share[name], Used: q.Status.Used[name], Hard: q.Status.Hard[name],
		}
		total := excess.Used.DeepCopy()
		total.Add(excess.Requested)
		excess.Unspecified = evaluator.Constraints([]v1.ResourceName{name}, r.Object) != nil
		if !excess.Unspecified && (excess.Requested.IsZero() || total.Cmp(excess.Hard) <= 0) {
			continue
		}
		if !excess.Unspecified {
			holders := r.holders(evaluator, q)[name]
			excess.Holders, excess.HoldersTotal = slices.Clone(holders[:min(5, len(holders))]), len(holders)
		}
		evidence.Quotas = append(evidence.Quotas, excess)
	}
	slices.SortFunc(evidence.Quotas, func(a, b predicates.QuotaExcess) int {
		return strings.Compare(string(a.Resource), string(b.Resource))
	})
	evidence.Defaults = r.defaultsWhere(func(d predicates.InjectedDefault) bool {
		return slices.ContainsFunc(evidence.Quotas, func(e predicates.QuotaExcess) bool {
			return string(e.Resource) == d.Field+"s."+string(d.Resource) || d.Field == "request" && e.Resource == d.Resource
		})
	})
	return evidence
}

// holders returns the objects of the request's kind that use each resource of a quota, the largest first. Do not change the result.
func (r *request) holders(evaluator quotav1.Evaluator, q *v1.ResourceQuota) map[v1.ResourceName][]predicates.Holder {
	type key struct {
		kind             schema.GroupKind
		namespace, quota string
	}
	kind := store.KindOf(r.Object)
	reads := append([]*store.Kind{kind}, store.KindsNamed("ResourceQuota", "DeviceClass")...)
	return store.Indexed(r.objects, key{kind.GroupKind(), q.Namespace, q.Name}, reads, func() map[v1.ResourceName][]predicates.Holder {
		byResource := map[v1.ResourceName][]predicates.Holder{}
		for obj := range r.objects.Objects(kind, q.Namespace) {
			for name, amount := range quota.Share(evaluator, q, obj) {
				if !amount.IsZero() {
					byResource[name] = append(byResource[name], predicates.Holder{Name: store.Name(obj), Amount: amount})
				}
			}
		}
		for _, holders := range byResource {
			slices.SortStableFunc(holders, func(a, b predicates.Holder) int { return b.Amount.Cmp(a.Amount) })
		}
		return byResource
	})
}
