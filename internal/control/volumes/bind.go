package volumes

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
)

// Sync returns objects once the volume controller has done all it can without a provisioner.
func Sync(objects store.Store) store.Store {
	var phased []store.Object
	for pv := range store.All[*v1.PersistentVolume](objects) {
		if phase := phaseOf(objects, pv); phase != pv.Status.Phase {
			next := *pv
			next.Status.Phase = phase
			phased = append(phased, &next)
		}
	}
	objects = objects.With(phased...)
	var named, unnamed []*v1.PersistentVolumeClaim
	for claim := range store.All[*v1.PersistentVolumeClaim](objects) {
		if claim.Spec.VolumeName == "" {
			unnamed = append(unnamed, claim)
		} else if !Bound(claim) {
			named = append(named, claim)
		}
	}
	for _, claim := range slices.Concat(named, unnamed) {
		objects = objects.With(SyncClaim(objects, claim)...)
	}
	return objects
}

func phaseOf(objects store.Store, pv *v1.PersistentVolume) v1.PersistentVolumePhase {
	ref := pv.Spec.ClaimRef
	if ref == nil || ref.UID == "" {
		return v1.VolumeAvailable
	}
	if pv.Status.Phase != "" && pv.Status.Phase != v1.VolumePending {
		return pv.Status.Phase
	}
	if claim := store.Get[*v1.PersistentVolumeClaim](objects, ref.Namespace, ref.Name); claim == nil || claim.UID != ref.UID {
		return v1.VolumeReleased
	}
	return v1.VolumeBound
}

// SyncClaim returns what the volume controller would write for one unbound claim.
func SyncClaim(objects store.Store, claim *v1.PersistentVolumeClaim) []store.Object {
	if name := claim.Spec.VolumeName; name != "" {
		pv := store.Get[*v1.PersistentVolume](objects, "", name)
		if pv != nil && len(Differences(claim, pv)) == 0 {
			return bind(claim, pv)
		}
		return nil
	}
	var changed []store.Object
	if !volume.PersistentVolumeClaimHasClass(claim) && DefaultClass(objects) != nil {
		claim = claim.DeepCopy()
		SetDefaultClass(objects, claim)
		changed = append(changed, claim)
	}
	if pv := bestVolume(objects, claim); pv != nil {
		return bind(claim, pv)
	}
	return changed
}

// bestVolume prefers, as the controller does, the volumes with the fewest access modes.
func bestVolume(objects store.Store, claim *v1.PersistentVolumeClaim) *v1.PersistentVolume {
	const accessModes = 4
	var byModes [accessModes + 1][]*v1.PersistentVolume
	candidates, delayed := store.All[*v1.PersistentVolume](objects), Delayed(objects, claim)
	if delayed {
		candidates = slices.Values(objects.VolumesFor(nil, claim))
	}
	for pv := range candidates {
		if (pv.Spec.ClaimRef == nil || volume.IsVolumeBoundToClaim(pv, claim)) && volume.CheckAccessModes(claim, pv) {
			modes := min(len(pv.Spec.AccessModes), accessModes)
			byModes[modes] = append(byModes[modes], pv)
		}
	}
	for _, candidates := range byModes {
		if pv, _ := volume.FindMatchingVolume(claim, candidates, nil, nil, delayed, true); pv != nil {
			return pv
		}
	}
	return nil
}

func bind(claim *v1.PersistentVolumeClaim, pv *v1.PersistentVolume) []store.Object {
	claim, pv = claim.DeepCopy(), pv.DeepCopy()
	pv.Spec.ClaimRef = &v1.ObjectReference{
		Kind: "PersistentVolumeClaim", APIVersion: "v1", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
	}
	pv.Status.Phase = v1.VolumeBound
	claim.Spec.VolumeName = pv.Name
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
	claim.Status = v1.PersistentVolumeClaimStatus{Phase: v1.ClaimBound, AccessModes: pv.Spec.AccessModes, Capacity: pv.Spec.Capacity}
	return []store.Object{claim, pv}
}

// Reserve returns the claims and volumes that change when a pod is placed on a node.
func Reserve(objects store.Store, pod *v1.Pod, node *v1.Node) []store.Object {
	delayed := slices.DeleteFunc(Claims(objects, pod), func(claim *v1.PersistentVolumeClaim) bool { return !Delayed(objects, claim) })
	matches := Match(objects, delayed, node)
	var changed []store.Object
	for _, claim := range delayed {
		pv := matches[claim]
		if pv == nil {
			pv = provision(claim, Class(objects, claim))
			pv.Spec.NodeAffinity = nodeAffinityFor(objects, claim, node)
		}
		changed = append(changed, bind(claim, pv)...)
	}
	return changed
}

// Provision returns a new Immediate claim bound to a new volume, if the snapshot shows
// that its provisioner is installed. Where the provisioner would put it cannot be known.
func Provision(objects store.Store, claim *v1.PersistentVolumeClaim) []store.Object {
	class := Class(objects, claim)
	if claim.Spec.VolumeName != "" || claim.Spec.Selector != nil || Delayed(objects, claim) || !installed(objects, Provisioner(class)) {
		return nil
	}
	return bind(claim, provision(claim, class))
}

// installed reports whether the snapshot shows that a provisioner runs. Only objects that a real cluster made count: a fixture
// that needs a bound claim has to supply a volume.
func installed(objects store.Store, provisioner string) bool {
	for pv := range store.All[*v1.PersistentVolume](objects) {
		if provisioner != "" && pv.Annotations[volume.AnnDynamicallyProvisioned] == provisioner {
			return true
		}
	}
	for csiNode := range store.All[*storagev1.CSINode](objects) {
		if len(csiNode.OwnerReferences) > 0 && DriverOn(csiNode, provisioner) != nil {
			return true
		}
	}
	return false
}

// DriverOn returns the entry of a CSINode, which may be nil, for a driver, or nil.
func DriverOn(csiNode *storagev1.CSINode, name string) *storagev1.CSINodeDriver {
	if csiNode != nil {
		for i := range csiNode.Spec.Drivers {
			if csiNode.Spec.Drivers[i].Name == name {
				return &csiNode.Spec.Drivers[i]
			}
		}
	}
	return nil
}

func provision(claim *v1.PersistentVolumeClaim, class *storagev1.StorageClass) *v1.PersistentVolume {
	pv := &v1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)},
		Spec: v1.PersistentVolumeSpec{
			Capacity:         v1.ResourceList{v1.ResourceStorage: claim.Spec.Resources.Requests[v1.ResourceStorage]},
			AccessModes:      claim.Spec.AccessModes,
			VolumeMode:       claim.Spec.VolumeMode,
			StorageClassName: class.Name,
			PersistentVolumeSource: v1.PersistentVolumeSource{
				CSI: &v1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: string(claim.UID)},
			},
		},
	}
	apiserver.Identify(pv)
	return pv
}

// nodeAffinityFor ties a new volume to the node's values for its driver's topology keys. If no CSINode lists the driver, a volume
// that is not ReadWriteMany is taken to be zonal.
func nodeAffinityFor(objects store.Store, claim *v1.PersistentVolumeClaim, node *v1.Node) *v1.VolumeNodeAffinity {
	var keys []string
	if driver := DriverOn(store.Get[*storagev1.CSINode](objects, "", node.Name), Class(objects, claim).Provisioner); driver != nil {
		keys = driver.TopologyKeys
	} else if !slices.Contains(claim.Spec.AccessModes, v1.ReadWriteMany) {
		keys = []string{v1.LabelTopologyZone}
	}
	var term v1.NodeSelectorTerm
	for _, key := range keys {
		if value, found := node.Labels[key]; found {
			term.MatchExpressions = append(term.MatchExpressions, v1.NodeSelectorRequirement{
				Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value},
			})
		}
	}
	if len(term.MatchExpressions) == 0 {
		return nil
	}
	return &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}}}
}
