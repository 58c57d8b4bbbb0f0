package simulate

import (
	"cmp"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/quota/v1/generic"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// joinParameters adds those of the other manifests that an admission policy reads.
func (r *run) joinParameters(others []*decode.Other) error {
	wanted, err := decode.Wanted(r.objects(), others)
	r.supplied, r.state = r.supplied.With(wanted.Objects...), r.state.With(wanted.Objects...)
	return err
}

// counter is one resource of one quota.
type counter struct {
	quota *v1.ResourceQuota
	name  v1.ResourceName
}

// countOtherKinds holds the manifests of kinds that no snapshot has against the quotas that count
// them. In an upgrade they may exist already, and so be counted already.
func (r *run) countOtherKinds(others []*decode.Other, upgrade bool) {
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
				r.warnings.add(WarningUnknownChange, "Quota %s has no room for more %s, and the snapshot does not show which of "+
					"those in the manifests exist already.", store.Name(c.quota), c.name)
			default:
				r.refuse(manifest{supplied: obj, object: object}, []Refusal{c.refusal(kind.Kind, plural.GroupResource(), object.GetName())})
			}
		}
	}
}

// countersOf knows both spellings, as in "count/secrets" and "secrets".
func (r *run) countersOf(namespace string, plural schema.GroupResource) (counters []counter) {
	for q := range store.In[*v1.ResourceQuota](r.objects(), namespace) {
		for _, name := range []v1.ResourceName{generic.ObjectCountQuotaResourceNameFor(plural), v1.ResourceName(plural.String())} {
			if _, limited := q.Status.Hard[name]; limited {
				counters = append(counters, counter{q, name})
			}
		}
	}
	return counters
}

// refusal is that of one more object once the quota is full.
func (c counter) refusal(kind string, plural schema.GroupResource, name string) Refusal {
	hard := c.quota.Status.Hard[c.name]
	excess := predicates.QuotaExcess{Quota: c.quota.Name, Resource: c.name, Requested: resource.MustParse("1"), Used: hard, Hard: hard}
	cause := fmt.Errorf("exceeded quota: %s, requested: %s=1, used: %[2]s=%s, limited: %[2]s=%[3]s", c.quota.Name, c.name, &hard)
	return Refusal{
		Code: predicates.ResourceQuota, Kind: kind, Message: apierrors.NewForbidden(plural, name, cause).Error(), Cause: cause,
		Evidence: predicates.Evidence{Quotas: []predicates.QuotaExcess{excess}},
	}
}

// ownUpTo tells of the manifests that are neither judged nor read.
func (r *run) ownUpTo(joined []manifest, others []*decode.Other) {
	var operated []string
	kinds := sets.New[string]()
	for _, other := range others {
		name := other.Kind + " " + cmp.Or(other.Namespace, metav1.NamespaceDefault) + "/" + other.Name
		read := r.objects().Held(other.GroupVersionKind().GroupKind())
		if other.RunsPods() {
			operated = append(operated, name)
		} else if r.objects().Get(read, other.Namespace, other.Name) == nil {
			kinds.Insert(other.Kind)
		}
	}
	if r.passedKinds = sets.List(kinds); len(operated) > 0 {
		r.warnings.add(WarningNotChecked, "%s %s not checked: only %s can build %s pods.", prose.List(operated),
			prose.Pick(len(operated), "was", "were"), prose.Pick(len(operated), "its operator", "their operators"),
			prose.Pick(len(operated), "its", "their"))
	}
	for _, m := range joined {
		if workload.Of(m.object) != nil {
			r.warnings.add(WarningNotChecked, "%s was not checked: it has no pod template where podfit looks for one.", store.Describe(m.object))
		}
	}
}
