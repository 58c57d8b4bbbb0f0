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
	case claim.DeletionTimestamp != nil || claim.Status.Phase == v1.ClaimLost || isTaken(objects, claim):
		return false // no volume could help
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

// isTaken reports whether a claim is ReadWriteOncePod, and a pod that has a node mounts it.
func isTaken(objects store.Store, claim *v1.PersistentVolumeClaim) bool {
	if !slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOncePod) {
		return false
	}
	for pod := range store.In[*v1.Pod](objects, claim.Namespace) {
		if pod.Spec.NodeName != "" && !store.Finished(pod) && slices.Contains(volumes.Claims(objects, pod), claim) {
			return true
		}
	}
	return false
}

// HidesBlamedClaim reports whether the input hides too much of one of a pod's claims, and some pod waits in the cluster for that claim.
func (c *Coverage) HidesBlamedClaim(objects store.Store, pod *v1.Pod) bool {
	_, hidden := c.Visible(objects, pod)
	return slices.ContainsFunc(hidden, func(claim predicates.MissingObject) bool {
		return c.proof().blamed.Has(reference{claims, claim.Namespace, claim.Name})
	})
}

func (c *Coverage) hidesDevices(objects store.Store, pod *v1.Pod, ref v1.PodResourceClaim) bool {
	generated := slices.ContainsFunc(pod.Status.ResourceClaimStatuses, func(status v1.PodResourceClaimStatus) bool {
		return status.Name == ref.Name && c.hides(objects, deviceClaims, pod.Namespace, ptr.Deref(status.ResourceClaimName, ""))
	})
	return generated || c.hidesAll(objects, deviceSlices) || c.hidesAll(objects, deviceClasses) ||
		c.hides(objects, deviceClaims, pod.Namespace, ptr.Deref(ref.ResourceClaimName, "")) ||
		c.hides(objects, deviceTemplates, pod.Namespace, ptr.Deref(ref.ResourceClaimTemplateName, ""))
}
