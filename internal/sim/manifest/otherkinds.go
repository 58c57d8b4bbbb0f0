package manifest

import (
	"cmp"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/quota/v1/generic"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// joinParameters adds those of the other manifests that an admission policy reads.
func (r *Release) joinParameters(others []*decode.Other) error {
	wanted, err := decode.Wanted(r.Objects(), others)
	r.Supplied, r.State = r.Supplied.With(wanted.Objects...), r.State.With(wanted.Objects...)
	return err
}

// counter is one resource of one quota.
type counter struct {
	quota *v1.ResourceQuota
	name  v1.ResourceName
}

// countOtherKinds holds the manifests of kinds that no snapshot has against the quotas that count
// them. In an upgrade they may exist already, and so be counted already.
func (r *Release) countOtherKinds(others []*decode.Other, upgrade bool) {
	added := map[counter]int64{}
	for _, obj := range others {
		kind, object := obj.GroupVersionKind(), store.Copy(obj)
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		for _, c := range r.countersOf(object.GetNamespace(), plural.GroupResource()) {
			hard, used := c.quota.Status.Hard[c.name], c.quota.Status.Used[c.name]
			switch added[c]++; {
			case used.Value()+added[c] <= hard.Value():
			case upgrade && added[c] <= hard.Value():
				r.Warnings.Add(store.UnknownChange, "Quota %s has no room for more %s, and the snapshot does not show which of "+
					"those in the manifests exist already.", store.Name(c.quota), c.name)
			default:
				r.refuse(manifest{supplied: obj, object: object}, []sim.Refusal{c.refusal(kind.Kind, plural.GroupResource(), object.GetName())})
			}
		}
	}
}

// countersOf knows both spellings, as in "count/secrets" and "secrets".
func (r *Release) countersOf(namespace string, plural schema.GroupResource) (counters []counter) {
	for q := range store.In[*v1.ResourceQuota](r.Objects(), namespace) {
		for _, name := range []v1.ResourceName{generic.ObjectCountQuotaResourceNameFor(plural), v1.ResourceName(plural.String())} {
			if _, limited := q.Status.Hard[name]; limited {
				counters = append(counters, counter{q, name})
			}
		}
	}
	return counters
}

// refusal is that of one more object once the quota is full.
func (c counter) refusal(kind string, plural schema.GroupResource, name string) sim.Refusal {
	hard := c.quota.Status.Hard[c.name]
	excess := predicates.QuotaExcess{Quota: c.quota.Name, Resource: c.name, Requested: resource.MustParse("1"), Used: hard, Hard: hard}
	cause := fmt.Errorf("exceeded quota: %s, requested: %s=1, used: %[2]s=%s, limited: %[2]s=%[3]s", c.quota.Name, c.name, &hard)
	return sim.Refusal{
		Code: predicates.ResourceQuota, Kind: kind, Message: apierrors.NewForbidden(plural, name, cause).Error(), Cause: cause,
		Evidence: predicates.Evidence{Quotas: []predicates.QuotaExcess{excess}},
	}
}
