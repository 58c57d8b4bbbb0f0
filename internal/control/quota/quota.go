// Package quota keeps ResourceQuota usage with upstream's evaluators, as the quota controller does.
package quota

import (
	"maps"
	"time"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/podfit/podfit/internal/control/devices"
	"github.com/podfit/podfit/internal/store"
)

// stoppedClock keeps the wall clock from deciding that a terminating pod's grace period has run out.
type stoppedClock struct{ clock.RealClock }

func (stoppedClock) Now() time.Time { return time.Time{} }

// Evaluator returns upstream's quota evaluator for a kind.
func Evaluator(objects store.Store, kind *store.Kind) quotav1.Evaluator {
	switch kind {
	case store.KindFor[*v1.Pod]():
		return core.NewPodEvaluator(nil, stoppedClock{})
	case store.KindFor[*v1.PersistentVolumeClaim]():
		return core.NewPersistentVolumeClaimEvaluator(nil)
	case store.KindFor[*v1.Service]():
		return core.NewServiceEvaluator(nil)
	case store.KindFor[*resourcev1.ResourceClaim]():
		return core.NewResourceClaimEvaluator(nil, devices.ExtendedResources(objects), nil, nil)
	case store.KindFor[*v1.ReplicationController](), store.KindFor[*v1.ResourceQuota]():
		return generic.NewObjectCountEvaluator(kind.GroupResource(), nil, v1.ResourceName(kind.Resource))
	}
	return generic.NewObjectCountEvaluator(kind.GroupResource(), nil, "")
}

// Share returns what obj uses of the resources that q limits. An object that upstream
// cannot measure uses nothing.
func Share(evaluator quotav1.Evaluator, q *v1.ResourceQuota, obj store.Object) v1.ResourceList {
	if matches, err := evaluator.Matches(q, obj); err != nil || !matches {
		return nil
	}
	usage, err := evaluator.Usage(obj)
	if err != nil {
		return nil
	}
	return quotav1.Mask(usage, quotav1.ResourceNames(q.Status.Hard))
}

// Charge returns the quotas that change when obj is created.
func Charge(objects store.Store, obj store.Object) []store.Object {
	return adjust(objects, obj, quotav1.Add)
}

// Release returns the quotas that change when obj is deleted.
func Release(objects store.Store, obj store.Object) []store.Object {
	return adjust(objects, obj, quotav1.SubtractWithNonNegativeResult)
}

func adjust(objects store.Store, obj store.Object, combine func(used, share v1.ResourceList) v1.ResourceList) []store.Object {
	if obj.GetNamespace() == "" {
		return nil
	}
	var changed []store.Object
	for q := range store.In[*v1.ResourceQuota](objects, obj.GetNamespace()) {
		if share := Share(Evaluator(objects, store.KindOf(obj)), q, obj); len(share) > 0 {
			next := *q
			next.Status.Used = combine(q.Status.Used, share)
			changed = append(changed, &next)
		}
	}
	return changed
}

// Sync returns the quotas whose status the controller would rewrite. Usage that a quota
// records is trusted, since the snapshot may lack what it counts. Other usage is counted.
func Sync(objects store.Store) []store.Object {
	var changed []store.Object
	for q := range store.All[*v1.ResourceQuota](objects) {
		uncounted := quotav1.Difference(quotav1.ResourceNames(q.Spec.Hard), quotav1.ResourceNames(q.Status.Used))
		if len(uncounted) == 0 && equality.Semantic.DeepEqual(q.Spec.Hard, q.Status.Hard) {
			continue
		}
		next := *q
		next.Status = v1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: quotav1.Mask(q.Status.Used, quotav1.ResourceNames(q.Spec.Hard))}
		maps.Copy(next.Status.Used, count(objects, &next, uncounted))
		changed = append(changed, &next)
	}
	return changed
}

func count(objects store.Store, q *v1.ResourceQuota, resources []v1.ResourceName) v1.ResourceList {
	used := v1.ResourceList{}
	for _, name := range resources {
		used[name] = resource.Quantity{Format: resource.DecimalSI}
	}
	for _, kind := range store.KindsIn(objects) {
		if !kind.Namespaced {
			continue
		}
		evaluator := Evaluator(objects, kind)
		if len(evaluator.MatchingResources(resources)) == 0 {
			continue
		}
		for obj := range objects.Objects(kind, q.Namespace) {
			used = quotav1.Add(used, quotav1.Mask(Share(evaluator, q, obj), resources))
		}
	}
	return used
}
