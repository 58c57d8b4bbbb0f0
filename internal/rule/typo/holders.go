package typo

import (
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/rule/storage"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file lists the objects that a stuck pod depends on.

func holdersOf(s *diagnose.PodContext) []holder {
	r := reader{s}
	all := []holder{{values: r.podSet(s.Set), edit: func(step fix.Step, c correction) fix.Step {
		return s.EditPodSet(step, func(set workload.PodSet) { c.apply(r.podSet(set)) })
	}}}
	if obj := diagnose.WorkloadOf(s.Subject); obj != nil {
		all = append(all, holder{values: r.workload(obj), edit: func(step fix.Step, c correction) fix.Step {
			return s.EditWorkload(step, func(own store.Object) { c.apply(r.workload(own)) })
		}})
	}
	for quota := range store.In[*v1.ResourceQuota](s.Objects, s.Subject.Namespace) {
		all = append(all, inCluster(quota, r.quota))
	}
	for limits := range store.In[*v1.LimitRange](s.Objects, s.Subject.Namespace) {
		all = append(all, r.readAtAdmission(inCluster(limits, r.limitRange)))
	}
	if class := store.Get[*nodev1.RuntimeClass](s.Objects, "", ptr.Deref(s.Pod.Spec.RuntimeClassName, "")); class != nil {
		all = append(all, r.readAtAdmission(inCluster(class, r.runtimeClass)))
	}
	if s.HasVerdict(simulate.Unschedulable) {
		for pool := range s.Supplied.Objects(thirdparty.NodePools.Kind, "") {
			all = append(all, inCluster(pool, r.nodePool))
		}
	}
	return append(all, r.storage()...)
}

// inCluster is for an object that is not the workload's own.
func inCluster[T store.Object](obj T, values func(T) []value) holder {
	return holder{name: store.KindOf(obj).Kind + " " + obj.GetName(), ofCluster: true, values: values(obj), edit: func(step fix.Step, c correction) fix.Step {
		return step.Doing(fix.Changing(obj, func(own T) { c.apply(values(own)) }))
	}}
}

// readAtAdmission is for an object whose quantities are copied into new pods, so that the waiting ones must be created again.
func (r reader) readAtAdmission(h holder) holder {
	edit := h.edit
	h.edit = func(step fix.Step, c correction) fix.Step {
		return remedy.RecreatePendingPods(r.PodContext, edit(step, c), func(pod *v1.Pod) bool {
			copied := r.quantities(each, pod.Spec.Overhead)
			for _, container := range workload.Containers(&pod.Spec) {
				copied = append(copied, r.quantities(each, container.Resources.Requests, container.Resources.Limits)...)
			}
			return pod.Namespace == r.Subject.Namespace && c.apply(copied)
		})
	}
	return h
}

// storage returns the pod's unbound claims, their classes, and the free volumes that come nearest to binding.
func (r reader) storage() (all []holder) {
	for _, claim := range xslices.Filter(volumes.Claims(r.Objects, r.Pod), func(claim *v1.PersistentVolumeClaim) bool { return !volumes.Bound(claim) }) {
		near := r.volumesNear(claim)
		name, edit := storage.EditorOf(r.PodContext, claim.Name)
		all = append(all, holder{name: name, values: r.claim(&claim.Spec, near), edit: func(step fix.Step, c correction) fix.Step {
			return edit(step, func(spec *v1.PersistentVolumeClaimSpec) { c.apply(r.claim(spec, near)) })
		}})
		if class := volumes.Class(r.Objects, claim); class != nil {
			all = append(all, inCluster(class, r.storageClass))
		}
		for _, pv := range near {
			h := inCluster(pv, r.volume)
			all = append(all, holder{name: h.name, ofCluster: true, values: h.values, edit: func(step fix.Step, c correction) fix.Step {
				return h.edit(step, c).Warning("Check that this is true of the storage behind the volume.")
			}})
		}
	}
	return all
}

func (r reader) volumesNear(claim *v1.PersistentVolumeClaim) (near []*v1.PersistentVolume) {
	for _, nodes := range r.Candidates[:min(1, len(r.Candidates))] {
		for _, problem := range nodes.ClaimProblems() {
			for _, volume := range problem.Nearest {
				pv := store.Get[*v1.PersistentVolume](r.Objects, "", volume.Name)
				// A volume that has had a claim holds its data.
				if problem.Claim == claim.Name && pv != nil && (pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == "") {
					near = append(near, pv)
				}
			}
		}
	}
	return near
}
