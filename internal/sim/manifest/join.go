package manifest

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// This file applies the manifests that are not workloads.

// join adds them to the cluster. Claims come last, since admission reads the classes.
func (r *Release) join(manifests []manifest) error {
	var joining []store.Object
	var claims []manifest
	for _, m := range manifests {
		r.warnOfAdminAccess(m.object)
		live := r.Objects().GetByKey(m.object)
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
		r.Supplied = r.Supplied.With(joining...)
		_, joined, err := r.Session.Settle(r.Ctx, r.Worker, r.Supplied, r.Session.Contents().Origin())
		if err != nil {
			return err
		}
		r.State = joined
	}
	for _, claim := range claims {
		r.Delete(claim.object)
		_, refusals, err := r.API().Create(claim.object)
		if err != nil {
			return err
		}
		r.refuse(claim, refusals)
	}
	return nil
}

// refuse makes a subject of a manifest if there are any refusals, and reports whether there are.
func (r *Release) refuse(m manifest, refusals []sim.Refusal) bool {
	if len(refusals) > 0 {
		r.Refused = append(r.Refused, sim.Subject{
			Ref:      sim.Ref{Kind: refusals[0].Kind, Namespace: m.object.GetNamespace(), Name: m.object.GetName()},
			Refusals: refusals, Object: m.supplied, After: r.Contents(),
		})
	}
	return len(refusals) > 0
}

// charge holds what an object uses beyond its live version, which may be nil, against the quotas.
func (r *Release) charge(live, obj store.Object) ([]sim.Refusal, error) {
	if obj.GetNamespace() == "" || !store.Has[*v1.ResourceQuota](r.Objects()) {
		return nil, nil
	}
	before := r.State
	r.Delete(obj)
	result, err := r.API().DryRun(obj)
	if err != nil {
		return nil, err
	}
	refusals := slices.DeleteFunc(sim.RefusalsOf(obj, result.Refusals), func(refusal sim.Refusal) bool {
		return !slices.ContainsFunc(refusal.Evidence.Quotas, func(e predicates.QuotaExcess) bool {
			if live == nil {
				return true
			}
			q := store.Get[*v1.ResourceQuota](r.Objects(), obj.GetNamespace(), e.Quota)
			return e.Requested.Cmp(quota.Share(quota.Evaluator(r.Objects(), store.KindOf(live)), q, live)[e.Resource]) > 0
		})
	})
	if r.State = before; len(refusals) == 0 {
		r.State = r.State.With(quota.Charge(r.Objects(), result.Object)...)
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
