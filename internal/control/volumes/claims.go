// Package volumes binds claims to volumes as the volume controller and the scheduler do,
// and says why a volume does not suit a claim.
package volumes

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// ClaimName returns the claim behind one of a pod's volumes, or "".
func ClaimName(pod *v1.Pod, source *v1.Volume) string {
	switch {
	case source.PersistentVolumeClaim != nil:
		return source.PersistentVolumeClaim.ClaimName
	case source.Ephemeral != nil:
		return ephemeral.VolumeClaimName(pod, source)
	}
	return ""
}

// Claims returns the claims of a pod that exist, each once.
func Claims(objects store.Store, pod *v1.Pod) []*v1.PersistentVolumeClaim {
	var claims []*v1.PersistentVolumeClaim
	for i := range pod.Spec.Volumes {
		if name := ClaimName(pod, &pod.Spec.Volumes[i]); name != "" {
			claim := store.Get[*v1.PersistentVolumeClaim](objects, pod.Namespace, name)
			if claim != nil && !slices.Contains(claims, claim) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// Bound reports whether the scheduler treats a claim as bound.
func Bound(claim *v1.PersistentVolumeClaim) bool {
	return claim.Spec.VolumeName != "" && metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted)
}

// Class returns a claim's StorageClass, or nil.
func Class(objects store.Store, claim *v1.PersistentVolumeClaim) *storagev1.StorageClass {
	return store.Get[*storagev1.StorageClass](objects, "", volume.GetPersistentVolumeClaimClass(claim))
}

// Delayed reports whether a claim is bound only once its pod has a node.
func Delayed(objects store.Store, claim *v1.PersistentVolumeClaim) bool {
	class := Class(objects, claim)
	return class != nil && claim.Spec.VolumeName == "" &&
		ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// Provisioner returns what makes volumes for a class, or "".
func Provisioner(class *storagev1.StorageClass) string {
	if class == nil || class.Provisioner == volume.NotSupportedProvisioner {
		return ""
	}
	return class.Provisioner
}

// DefaultClass returns the newest class that is marked as the default, or nil.
func DefaultClass(objects store.Store) *storagev1.StorageClass {
	var newest *storagev1.StorageClass
	for class := range store.All[*storagev1.StorageClass](objects) {
		if storageutil.IsDefaultAnnotation(class.ObjectMeta) &&
			(newest == nil || class.CreationTimestamp.After(newest.CreationTimestamp.Time)) {
			newest = class
		}
	}
	return newest
}

// SetDefaultClass gives a claim with no class the default one, in place.
func SetDefaultClass(objects store.Store, claim *v1.PersistentVolumeClaim) {
	if class := DefaultClass(objects); class != nil && !volume.PersistentVolumeClaimHasClass(claim) {
		claim.Spec.StorageClassName = &class.Name
	}
}

// Match gives each delayed claim the volume that the scheduler would bind on a node, or nil.
// The smallest claim chooses first.
func Match(objects store.Store, claims []*v1.PersistentVolumeClaim, node *v1.Node) map[*v1.PersistentVolumeClaim]*v1.PersistentVolume {
	claims = slices.Clone(claims)
	slices.SortStableFunc(claims, func(a, b *v1.PersistentVolumeClaim) int {
		return cmp.Compare(a.Spec.Resources.Requests.Storage().Value(), b.Spec.Resources.Requests.Storage().Value())
	})
	matches := map[*v1.PersistentVolumeClaim]*v1.PersistentVolume{}
	taken := map[string]*v1.PersistentVolume{}
	for _, claim := range claims {
		if volume.IsDelayBindingProvisioning(claim) {
			continue
		}
		// The only error is a selector that does not parse, and that matches nothing.
		if pv, _ := volume.FindMatchingVolume(claim, objects.VolumesFor(node, claim), node, taken, true, true); pv != nil {
			matches[claim], taken[pv.Name] = pv, pv
		}
	}
	return matches
}

// Zones splits the value of a volume's zone or region label, which may list several.
func Zones(label string) []string { return strings.Split(label, "__") }

// RefuseResize returns why admission would not let a claim grow, or nil. It takes any two versions of an object.
func RefuseResize(objects store.Store, live, next store.Object) error {
	was, isClaim := live.(*v1.PersistentVolumeClaim)
	if !isClaim || next.(*v1.PersistentVolumeClaim).Spec.Resources.Requests.Storage().Cmp(*was.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	if class := Class(objects, was); class != nil && ptr.Deref(class.AllowVolumeExpansion, false) {
		return nil
	}
	return errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
}
