package volumes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Differences lists what keeps a volume from binding to a claim, on a node if one is given.
func Differences(claim *v1.PersistentVolumeClaim, pv *v1.PersistentVolume, node *v1.Node) []predicates.Difference {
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
		namesake := ref.Namespace == claim.Namespace && ref.Name == claim.Name
		released := pv.Status.Phase == v1.VolumeReleased
		differ(!namesake && !released, "claimRef", store.Name(claim), ref.Namespace+"/"+ref.Name)
		differ(!namesake && released, "claimRef.name", store.Name(claim), ref.Namespace+"/"+ref.Name)
		differ(namesake && !volume.IsVolumeBoundToClaim(pv, claim), "claimRef.uid", string(claim.UID), string(ref.UID))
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
		string(ptr.Deref(claim.Spec.VolumeMode, v1.PersistentVolumeFilesystem)), string(ptr.Deref(pv.Spec.VolumeMode, v1.PersistentVolumeFilesystem)))
	wantedClass, foundClass = ptr.Deref(claim.Spec.VolumeAttributesClassName, ""), ptr.Deref(pv.Spec.VolumeAttributesClassName, "")
	differ(wantedClass != foundClass, "volumeAttributesClassName", wantedClass, foundClass)
	if claim.Spec.Selector != nil && claim.Spec.VolumeName == "" {
		selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
		differ(err != nil || !selector.Matches(labels.Set(pv.Labels)), "labels", metav1.FormatLabelSelector(claim.Spec.Selector), labels.Set(pv.Labels).String())
	}
	if node != nil {
		if unmet := Unreachable(pv, node); len(unmet) > 0 {
			differ(true, "nodeAffinity", node.Name, unmet[0].Requirement())
		}
	}
	return all
}

// Unreachable lists the requirements of a volume's node affinity that a node fails.
func Unreachable(pv *v1.PersistentVolume, node *v1.Node) []predicates.LabelMismatch {
	if volume.CheckNodeAffinity(pv, node.Labels) == nil {
		return nil
	}
	return match.Terms(predicates.FromVolume, pv.Spec.NodeAffinity.Required.NodeSelectorTerms, node)
}

func joinModes(modes []v1.PersistentVolumeAccessMode) string {
	return strings.Trim(fmt.Sprint(modes), "[]")
}

// Spare returns the volumes worth comparing with a claim: the one that it names, or else
// those that no other claim is using. Where none is provisioned, a few of its class that are in use count too.
func Spare(objects store.Store, claim *v1.PersistentVolumeClaim) []*v1.PersistentVolume {
	if claim.Spec.VolumeName != "" {
		if pv := store.Get[*v1.PersistentVolume](objects, "", claim.Spec.VolumeName); pv != nil {
			return []*v1.PersistentVolume{pv}
		}
		return nil
	}
	const mostInUse = 10
	var spare, inUse []*v1.PersistentVolume
	for pv := range store.All[*v1.PersistentVolume](objects) {
		if pv.Status.Phase != v1.VolumeBound {
			spare = append(spare, pv)
		} else if len(inUse) < mostInUse && volume.GetPersistentVolumeClass(pv) == volume.GetPersistentVolumeClaimClass(claim) {
			inUse = append(inUse, pv)
		}
	}
	if Provisioner(Class(objects, claim)) == "" {
		return append(spare, inUse...)
	}
	return spare
}

// Nearest returns the three candidates that differ least from what a claim needs.
func Nearest(claim *v1.PersistentVolumeClaim, candidates []*v1.PersistentVolume, node *v1.Node) []predicates.NearVolume {
	var near []predicates.NearVolume
	for _, pv := range candidates {
		if differences := Differences(claim, pv, node); len(differences) > 0 {
			near = append(near, predicates.NearVolume{Name: pv.Name, Differences: differences})
		}
	}
	slices.SortStableFunc(near, func(a, b predicates.NearVolume) int { return cmp.Compare(distance(a), distance(b)) })
	return near[:min(3, len(near))]
}

// distance counts the differences; one that no edit should mend counts for more.
func distance(v predicates.NearVolume) int {
	total := 0
	for _, d := range v.Differences {
		switch d.Field {
		case "claimRef", "nodeAffinity", "deletionTimestamp":
			total += 5
		case "volumeMode":
			total += 3
		default:
			total += 2
		}
	}
	return total
}
