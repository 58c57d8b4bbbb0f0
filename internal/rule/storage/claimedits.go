package storage

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file has the steps that change or delete a claim.

// editClaim makes a step change the claim where it is defined.
// Unbound claims that a template has already produced are deleted, so that they are created again with the change.
func (o claimOrigin) editClaim(step fix.Step, change func(*v1.PersistentVolumeClaimSpec)) fix.Step {
	if o.template == "" && o.ephemeral == "" {
		claim := &v1.PersistentVolumeClaim{ObjectMeta: o.ObjectMeta(o.claimName)}
		return step.Doing(fix.Changing(claim, func(claim *v1.PersistentVolumeClaim) { change(&claim.Spec) }))
	}
	var unbound []string
	for _, result := range o.Subject.Pods {
		existing := store.Get[*v1.PersistentVolumeClaim](o.Supplied, o.Subject.Namespace, o.template+"-"+result.Name)
		if existing != nil && !result.Placed() && existing.Spec.VolumeName == "" {
			step, unbound = step.Doing(o.recreateClaim(existing, result.Pod)...), append(unbound, existing.Name)
		}
	}
	if len(unbound) > 0 {
		deletion := fmt.Sprintf("delete the unbound %s %s and %s, so that the %s creates them again", prose.Pick(len(unbound), "claim", "claims"),
			prose.Few(unbound), prose.Pick(len(unbound), "its pod", "their pods"), o.Subject.Kind)
		if step = step.Also(unbound...); o.templateHas(change) {
			step = step.Also("unchanged").Saying("%s from its template", deletion)
		} else {
			step = step.Then("%s", deletion)
		}
	}
	return o.EditPodSet(step, func(set workload.PodSet) {
		if spec := o.specIn(set); spec != nil {
			change(spec)
		}
	})
}

// EditorOf names the place where a claim of the pod is defined, and returns the function that makes a step change it there.
func EditorOf(s *diagnose.PodContext, claim string) (place string, edit func(fix.Step, func(*v1.PersistentVolumeClaimSpec)) fix.Step) {
	o := originOf(s, claim)
	return o.describe(), o.editClaim
}

// templateHas reports whether a change would leave the claim's template as it is.
func (o claimOrigin) templateHas(change func(*v1.PersistentVolumeClaimSpec)) bool {
	written := o.specIn(o.Set)
	if written == nil {
		return false
	}
	changed := written.DeepCopy()
	change(changed)
	return equality.Semantic.DeepEqual(changed, written)
}

// recreateClaim deletes a claim. For a StatefulSet it deletes the pod too, so that the controller creates both again.
func (o claimOrigin) recreateClaim(claim *v1.PersistentVolumeClaim, pod *v1.Pod) []fix.Edit {
	edits := []fix.Edit{fix.Deleting(claim)}
	if o.Traits().Identity && o.Supplied.GetByKey(pod) != nil {
		edits = append(edits, fix.Deleting(pod))
	}
	return edits
}

// deleteClaim proposes to delete the claim, and the volumes that withVolumes names.
func (o claimOrigin) deleteClaim(why string, withVolumes ...string) fix.Step {
	step := fix.ToCluster("delete-claim", fix.CostUnsafe, append([]string{o.claimName}, withVolumes...)...).
		Saying("delete claim %s, %s", o.claimName, why).
		Losing("the data of claim %s", o.claimName).
		Doing(o.recreateClaim(o.live, o.Pod)...)
	for _, name := range withVolumes {
		step = step.Doing(deleteVolume(name))
		step.Cost++
	}
	return step
}

func deleteVolume(name string) fix.Edit {
	return fix.Deleting(&v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// replaceClaim proposes to have the claim created again from its template. One choice deletes its volume too,
// because a volume that is reserved for the claim's name would bind again.
func (o claimOrigin) replaceClaim() fix.Choice {
	if holder, _ := o.Supplied.GetByKey(o.Pod).(*v1.Pod); holder != nil && holder.Spec.NodeName != "" {
		return nil // a claim is not deleted while a pod on a node has it, as one on a dead node does
	}
	pv, why := o.live.Spec.VolumeName, "so that the "+o.Subject.Kind+" gets a new one where the pod can run"
	if !o.wasSupplied() {
		return fix.Choice{fix.ToCluster("delete-volume", fix.CostUnsafe, pv).Saying("delete volume %s, %s", pv, why).
			Losing("the data of volume %s", pv).Doing(deleteVolume(pv))}
	}
	return fix.Choice{o.deleteClaim(why), o.deleteClaim("and its volume "+pv+", "+why, pv)}
}

// mountInstead makes a step mount another claim in place of this one.
func (o claimOrigin) mountInstead(step fix.Step, to string) fix.Step {
	return o.EditPodSpec(step, func(spec *v1.PodSpec) {
		for _, source := range spec.Volumes {
			if source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ClaimName == o.claimName {
				source.PersistentVolumeClaim.ClaimName = to
			}
		}
	})
}

func (o claimOrigin) resize(to resource.Quantity) fix.Step {
	step := fix.ToWorkload("resize-claim", fix.CostAdjust, to.String()).In("size", o.id()).
		Saying("request %s in %s", &to, o.describe())
	return o.editClaim(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.Resources.Requests[v1.ResourceStorage] = to })
}

// shrink is like resize, but costs more the more storage it gives up.
func (o claimOrigin) shrink(to resource.Quantity) fix.Step {
	step := o.resize(to)
	step.Cost = fix.CostTrim + fix.Cost(20*(1-to.AsApproximateFloat64()/o.live.Spec.Resources.Requests.Storage().AsApproximateFloat64()))
	return step
}

func (o claimOrigin) setClass(class string, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("set-class", cost, class).In("class", o.id()).
		Saying("set the storage class of %s to %q", o.describe(), class)
	return o.editClaim(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.StorageClassName = &class })
}

// ResizeRefusedClaims proposes a new size for each claim of the pod that admission refused.
// It assumes that every claim which does not exist was refused.
func ResizeRefusedClaims(s *diagnose.PodContext, size resource.Quantity) (options fix.Choice) {
	for i := range s.Pod.Spec.Volumes {
		if name := volumes.ClaimName(s.Pod, &s.Pod.Spec.Volumes[i]); name != "" && s.ClaimNamed(name) == nil {
			options = append(options, originOf(s, name).resize(size))
		}
	}
	return options
}
