package volumes

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Differences lists what keeps a volume from binding to a claim.
func Differences(claim *v1.PersistentVolumeClaim, pv *v1.PersistentVolume) []predicates.Difference {
	var all []predicates.Difference
	differ := func(differs bool, field, wanted, found string) {
		if differs {
			all = append(all, predicates.Difference{Field: field, Wanted: wanted, Found: found})
		}
	}
	if ref := pv.Spec.ClaimRef; ref != nil {
		if volume.IsVolumeBoundToClaim(pv, claim) && claim.Spec.VolumeName == pv.Name {
			return nil
		}
		sameName := ref.Namespace == claim.Namespace && ref.Name == claim.Name
		released := pv.Status.Phase == v1.VolumeReleased
		differ(!sameName && !released, "claimRef", store.Name(claim), ref.Namespace+"/"+ref.Name)
		differ(!sameName && released, "claimRef.name", store.Name(claim), ref.Namespace+"/"+ref.Name)
		differ(sameName && !volume.IsVolumeBoundToClaim(pv, claim), "claimRef.uid", string(claim.UID), string(ref.UID))
	}
	differ(pv.DeletionTimestamp != nil, "deletionTimestamp", "", "set")
	wanted, found := claim.Spec.Resources.Requests.Storage(), pv.Spec.Capacity.Storage()
	differ(found.Cmp(*wanted) < 0, "capacity", wanted.String(), found.String())
	wantedClass, foundClass := volume.GetPersistentVolumeClaimClass(claim), volume.GetPersistentVolumeClass(pv)
	differ(wantedClass != foundClass, "storageClassName", wantedClass, foundClass)
	if !volume.CheckAccessModes(claim, pv) {
		differ(true, "accessModes", joinModes(claim.Spec.AccessModes), joinModes(pv.Spec.AccessModes))
	}
	differ(volume.CheckVolumeModeMismatches(&claim.Spec, &pv.Spec), "volumeMode",
		string(ptr.Deref(claim.Spec.VolumeMode, v1.PersistentVolumeFilesystem)),
		string(ptr.Deref(pv.Spec.VolumeMode, v1.PersistentVolumeFilesystem)))
	wantedClass, foundClass = ptr.Deref(claim.Spec.VolumeAttributesClassName, ""), ptr.Deref(pv.Spec.VolumeAttributesClassName, "")
	differ(wantedClass != foundClass, "volumeAttributesClassName", wantedClass, foundClass)
	if claim.Spec.Selector != nil && claim.Spec.VolumeName == "" {
		selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
		differ(err != nil || !selector.Matches(labels.Set(pv.Labels)), "labels", metav1.FormatLabelSelector(claim.Spec.Selector),
			labels.Set(pv.Labels).String())
	}
	return all
}

func joinModes(modes []v1.PersistentVolumeAccessMode) string {
	return strings.Trim(fmt.Sprint(modes), "[]")
}
