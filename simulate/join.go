package simulate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// This file applies the manifests that are not workloads.

// join adds them. Claims come last, since admission reads the classes.
func (r *run) join(manifests []manifest) error {
	var joining []store.Object
	var claims []manifest
	for _, m := range manifests {
		r.warnOfManifest(m.object)
		live := r.objects().GetByKey(m.object)
		if live != nil && !store.Stored(m.object) {
			next, refusals, err := r.update(live, m.object)
			if err != nil {
				return err
			} else if r.refuse(m, refusals) || next == live {
				continue
			}
			m.object = next
		}
		if _, isClaim := m.object.(*v1.PersistentVolumeClaim); isClaim && !inUse(live) {
			claims = append(claims, m)
			continue
		}
		refusals, err := r.charge(live, m.object)
		if err != nil {
			return err
		} else if !r.refuse(m, refusals) && (!inUse(live) || store.Stored(m.object) && inUse(m.object)) {
			joining = append(joining, m.object)
		}
	}
	if len(joining) > 0 {
		r.supplied = r.supplied.With(joining...)
		_, joined, err := r.sim.session().Settle(r.ctx, r.worker, r.supplied, r.sim.contents().Origin())
		if err != nil {
			return err
		}
		r.state = joined
	}
	for _, claim := range claims {
		r.forget(claim.object)
		_, refusals, err := r.createObject(claim.object)
		if err != nil {
			return err
		}
		r.refuse(claim, refusals)
	}
	return nil
}

// refuse makes a subject of a manifest if there are any refusals, and reports whether there are.
func (r *run) refuse(m manifest, refusals []Refusal) bool {
	if len(refusals) > 0 {
		r.rejected = append(r.rejected, Subject{
			Kind: refusals[0].Kind, Namespace: m.object.GetNamespace(), Name: m.object.GetName(),
			Refusals: refusals, Pods: []PodResult{}, Object: m.supplied, After: r.after(),
		})
	}
	return len(refusals) > 0
}

// charge holds what an object uses beyond its live version, which may be nil, against the quotas.
func (r *run) charge(live, obj store.Object) ([]Refusal, error) {
	if obj.GetNamespace() == "" || !store.Has[*v1.ResourceQuota](r.objects()) {
		return nil, nil
	}
	before := r.state
	r.forget(obj)
	result, err := r.worker.Admission.Create(r.ctx, r.objects(), r.admission, obj, nil)
	if err != nil {
		return nil, err
	}
	refusals := slices.DeleteFunc(refusalsOf(obj, result.Refusals), func(refusal Refusal) bool {
		return !slices.ContainsFunc(refusal.Evidence.Quotas, func(e predicates.QuotaExcess) bool {
			if live == nil {
				return true
			}
			q := store.Get[*v1.ResourceQuota](r.objects(), obj.GetNamespace(), e.Quota)
			return e.Requested.Cmp(quota.Share(quota.Evaluator(r.objects(), store.KindOf(live)), q, live)[e.Resource]) > 0
		})
	})
	if r.state = before; len(refusals) == 0 {
		r.state = r.state.With(quota.Charge(r.objects(), result.Object)...)
	}
	return refusals, nil
}

// inUse reports whether an object is bound or allocated, which applying it again leaves alone.
func inUse(obj store.Object) bool {
	switch obj := obj.(type) {
	case *v1.PersistentVolumeClaim:
		return volumes.Bound(obj)
	case *v1.PersistentVolume:
		return obj.Status.Phase == v1.VolumeBound
	case *resourcev1.ResourceClaim:
		return obj.Status.Allocation != nil
	}
	return false
}
