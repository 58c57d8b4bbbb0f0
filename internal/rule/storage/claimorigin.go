package storage

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// claimOrigin is where a claim of the stuck pod was written, and so where a step changes it.
type claimOrigin struct {
	*diagnose.PodContext
	claimName string
	// live is nil if the claim does not exist.
	live *v1.PersistentVolumeClaim
	// template names the workload's claim template that it comes from, and ephemeral the pod's
	// ephemeral volume. With neither, it was written on its own.
	template, ephemeral string
}

func originOf(s *diagnose.PodContext, claim string) claimOrigin {
	o := claimOrigin{PodContext: s, claimName: claim, live: s.ClaimNamed(claim)}
	if template, generated := strings.CutSuffix(claim, "-"+s.Pod.Name); generated && s.Set.Claims != nil {
		o.template = template
	}
	for _, source := range s.WrittenSpec().Volumes {
		if source.Ephemeral != nil && s.Pod.Name+"-"+source.Name == claim {
			o.ephemeral = source.Name
		}
	}
	return o
}

// source identifies the origin, whatever the pod's name.
func (o claimOrigin) source() string {
	if o.template != "" || o.ephemeral != "" {
		return o.template + "/" + o.ephemeral
	}
	return o.claimName
}

// name is source in words.
func (o claimOrigin) name() string {
	if o.template != "" {
		return "the claim template " + o.template
	} else if o.ephemeral != "" && o.Subject.Kind != "Pod" {
		return "the ephemeral volume " + o.ephemeral
	}
	return "claim " + o.claimName
}

func (o claimOrigin) wasSupplied() bool {
	return store.Get[*v1.PersistentVolumeClaim](o.Supplied, o.Subject.Namespace, o.claimName) != nil
}

// specIn returns the claim's spec within a pod set, or nil.
func (o claimOrigin) specIn(set workload.PodSet) *v1.PersistentVolumeClaimSpec {
	for i, template := range ptr.Deref(set.Claims, nil) {
		if template.Name == o.template {
			return &(*set.Claims)[i].Spec
		}
	}
	for _, source := range set.Spec.Volumes {
		if source.Name == o.ephemeral && source.Ephemeral != nil {
			return &source.Ephemeral.VolumeClaimTemplate.Spec
		}
	}
	return nil
}

// changing makes a step change the claim where it was written. One that a template has made
// already is deleted, to be made anew.
func (o claimOrigin) changing(step fix.Step, change func(*v1.PersistentVolumeClaimSpec)) fix.Step {
	if o.template == "" && o.ephemeral == "" {
		claim := &v1.PersistentVolumeClaim{ObjectMeta: o.ObjectMeta(o.claimName)}
		return step.Doing(fix.Changing(claim, func(claim *v1.PersistentVolumeClaim) { change(&claim.Spec) }))
	}
	var stale []string
	for _, result := range o.Subject.Pods {
		existing := store.Get[*v1.PersistentVolumeClaim](o.Supplied, o.Subject.Namespace, o.template+"-"+result.Name)
		if existing != nil && !result.Placed() && existing.Spec.VolumeName == "" {
			step, stale = step.Doing(o.regenerating(existing, result.Pod)...), append(stale, existing.Name)
		}
	}
	if len(stale) > 0 {
		deletion := fmt.Sprintf("delete the unbound %s to have %s made anew", prose.Few(stale), prose.Pick(len(stale), "it", "them"))
		if step = step.Also(stale...); o.templateHas(change) {
			step = step.Also("unchanged").Saying("%s from the template", deletion)
		} else {
			step = step.Saying("%s, and %s", step.Summary, deletion)
		}
	}
	return o.EditPodSet(step, func(set workload.PodSet) {
		if spec := o.specIn(set); spec != nil {
			change(spec)
		}
	})
}

// templateHas reports whether the claim template already is as a change would make it.
func (o claimOrigin) templateHas(change func(*v1.PersistentVolumeClaimSpec)) bool {
	written := o.specIn(o.Set)
	if written == nil {
		return false
	}
	changed := written.DeepCopy()
	change(changed)
	return equality.Semantic.DeepEqual(changed, written)
}

// regenerating deletes a claim, and the waiting pod of a StatefulSet, which makes both anew.
func (o claimOrigin) regenerating(claim *v1.PersistentVolumeClaim, pod *v1.Pod) []fix.Edit {
	edits := []fix.Edit{fix.Deleting(claim)}
	if o.Traits().Identity && o.Supplied.GetByKey(pod) != nil {
		edits = append(edits, fix.Deleting(pod))
	}
	return edits
}

// discarding deletes the claim, and any volumes that are named.
func (o claimOrigin) discarding(why string, withVolumes ...string) fix.Step {
	step := fix.ToCluster("delete-claim", fix.CostUnsafe, append([]string{o.claimName}, withVolumes...)...).
		Saying("delete claim %s, %s", o.claimName, why).
		Warning("The data of claim %s is lost unless you copy it first.", o.claimName).
		Doing(o.regenerating(o.live, o.Pod)...)
	for _, name := range withVolumes {
		step = step.Doing(deletingVolume(name))
		step.Cost++
	}
	return step
}

func deletingVolume(name string) fix.Edit {
	return fix.Deleting(&v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// replacing proposes to have the template make the claim anew, with or without deleting a
// volume that is reserved for that name and would bind again.
func (o claimOrigin) replacing() fix.Choice {
	pv, why := o.live.Spec.VolumeName, "so that the "+o.Subject.Kind+" gets a new one where the pod can run"
	if !o.wasSupplied() {
		return fix.Choice{fix.ToCluster("delete-volume", fix.CostUnsafe, pv).Saying("delete volume %s, %s", pv, why).
			Warning("Its data is lost unless you copy it first.").Doing(deletingVolume(pv))}
	}
	return fix.Choice{o.discarding(why), o.discarding("and its volume "+pv+", "+why, pv)}
}

func (o claimOrigin) remounting(step fix.Step, to string) fix.Step {
	return o.EditPodSpec(step, func(spec *v1.PodSpec) {
		for _, source := range spec.Volumes {
			if source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ClaimName == o.claimName {
				source.PersistentVolumeClaim.ClaimName = to
			}
		}
	})
}

func (o claimOrigin) resizing(to resource.Quantity) fix.Step {
	step := fix.ToWorkload("resize-claim", fix.CostAdjust, to.String()).In("size", o.source()).
		Saying("request %s in %s", &to, o.name())
	return o.changing(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.Resources.Requests[v1.ResourceStorage] = to })
}

// shrinking is resizing at a cost that grows with what is given up.
func (o claimOrigin) shrinking(to resource.Quantity) fix.Step {
	step := o.resizing(to)
	step.Cost = fix.CostTrim + fix.Cost(20*(1-to.AsApproximateFloat64()/o.live.Spec.Resources.Requests.Storage().AsApproximateFloat64()))
	return step
}

func (o claimOrigin) settingClass(class string, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("set-class", cost, class).In("class", o.source()).
		Saying("set the storage class of %s to %q", o.name(), class)
	return o.changing(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.StorageClassName = &class })
}

// ResizingRefusedClaims goes by the pod's claims that do not exist, as a refused one does not.
func ResizingRefusedClaims(s *diagnose.PodContext, size resource.Quantity) (options fix.Choice) {
	for i := range s.Pod.Spec.Volumes {
		if name := volumes.ClaimName(s.Pod, &s.Pod.Spec.Volumes[i]); name != "" && s.ClaimNamed(name) == nil {
			options = append(options, originOf(s, name).resizing(size))
		}
	}
	return options
}
