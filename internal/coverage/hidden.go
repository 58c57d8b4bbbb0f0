package coverage

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// This file finds the volumes and devices of a pod that the scheduler cannot be asked about.

// Visible returns a pod without the volumes and device claims of which the input hides too much, and the claims of those.
// objects is the simulated cluster. If nothing is hidden, it returns pod itself.
func (c *Coverage) Visible(objects store.Store, pod *v1.Pod) (_ *v1.Pod, hidden []predicates.MissingObject) {
	var shown []v1.Volume
	for i := range pod.Spec.Volumes {
		if name := volumes.ClaimName(pod, &pod.Spec.Volumes[i]); name != "" && c.hidesVolume(objects, pod.Namespace, name) {
			hidden = append(hidden, predicates.MissingObject{Kind: claims.Kind, Namespace: pod.Namespace, Name: name})
		} else {
			shown = append(shown, pod.Spec.Volumes[i])
		}
	}
	devices := slices.ContainsFunc(pod.Spec.ResourceClaims, func(ref v1.PodResourceClaim) bool { return c.hidesDevices(objects, pod, ref) })
	if len(hidden) == 0 && !devices {
		return pod, nil
	}
	visible := *pod
	if visible.Spec.Volumes = shown; devices {
		for _, ref := range pod.Spec.ResourceClaims {
			hidden = append(hidden, predicates.MissingObject{Kind: deviceClaims.Kind, Namespace: pod.Namespace, Name: ref.Name})
		}
		visible.Spec.ResourceClaims, visible.Status.ResourceClaimStatuses = nil, nil
	}
	return &visible, hidden
}

// hides reports whether a simulation lacks an object that the cluster may have. The name may be empty.
func (c *Coverage) hides(objects store.Store, kind *store.Kind, namespace, name string) bool {
	return name != "" && objects.Get(kind, namespace, name) == nil && c.Exists(kind, namespace, name) != store.No
}

// hidesAll reports whether a simulation has no object of a kind, and the input is known to leave some out.
func (c *Coverage) hidesAll(objects store.Store, kind *store.Kind) bool {
	return objects.Len(kind) == 0 && c.Lists(kind, "") == store.No
}

func (c *Coverage) hidesVolume(objects store.Store, namespace, name string) bool {
	switch claim := store.Get[*v1.PersistentVolumeClaim](objects, namespace, name); {
	case claim == nil:
		return c.hides(objects, claims, namespace, name)
	case claim.Spec.VolumeName != "":
		return c.hides(objects, pvs, "", claim.Spec.VolumeName)
	case c.hides(objects, storageClasses, "", volume.GetPersistentVolumeClaimClass(claim)):
		return true
	case claim.Spec.StorageClassName == nil && c.hidesAll(objects, storageClasses):
		return true // one of them may be the default
	default:
		return volumes.Provisioner(volumes.Class(objects, claim)) == "" && c.hidesAll(objects, pvs)
	}
}

func (c *Coverage) hidesDevices(objects store.Store, pod *v1.Pod, ref v1.PodResourceClaim) bool {
	generated := slices.ContainsFunc(pod.Status.ResourceClaimStatuses, func(status v1.PodResourceClaimStatus) bool {
		return status.Name == ref.Name && c.hides(objects, deviceClaims, pod.Namespace, ptr.Deref(status.ResourceClaimName, ""))
	})
	return generated || c.hidesAll(objects, deviceSlices) || c.hidesAll(objects, deviceClasses) ||
		c.hides(objects, deviceClaims, pod.Namespace, ptr.Deref(ref.ResourceClaimName, "")) ||
		c.hides(objects, deviceTemplates, pod.Namespace, ptr.Deref(ref.ResourceClaimTemplateName, ""))
}
