package evidence

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// spareVolumes returns the volumes worth comparing with a claim: the one that it names, or else those that are not bound. If the
// claim's class has no provisioner, a few bound volumes of that class are added.
func spareVolumes(objects store.Store, claim *v1.PersistentVolumeClaim) []*v1.PersistentVolume {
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
	if volumes.Provisioner(volumes.Class(objects, claim)) == "" {
		return append(spare, inUse...)
	}
	return spare
}

// nearestVolumes returns the three candidates that differ least from what a claim needs,
// on a node if one is given.
func nearestVolumes(claim *v1.PersistentVolumeClaim, candidates []*v1.PersistentVolume, node *v1.Node) []predicates.NearVolume {
	var near []predicates.NearVolume
	for _, pv := range candidates {
		differences := volumes.Differences(claim, pv)
		if unmet := predicates.UnmetVolumeAffinity(pv, cmp.Or(node, &v1.Node{})); node != nil && len(unmet) > 0 {
			differences = append(differences, predicates.Difference{
				Field: "nodeAffinity", Wanted: node.Name, Found: unmet[0].Requirement(),
			})
		}
		if len(differences) > 0 {
			near = append(near, predicates.NearVolume{Name: pv.Name, Differences: differences})
		}
	}
	slices.SortStableFunc(near, func(a, b predicates.NearVolume) int { return cmp.Compare(distance(a), distance(b)) })
	return near[:min(3, len(near))]
}

// distance sums the differences. One that the user should not fix by editing the volume weighs more.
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
