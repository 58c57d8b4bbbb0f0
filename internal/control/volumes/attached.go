package volumes

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// Hold is a ReadWriteOnce claim and the pod that uses it on another node.
type Hold struct {
	Claim  *v1.PersistentVolumeClaim
	Holder *v1.Pod
}

// ReadWriteOnce reports whether a claim, which may be nil, can be mounted on only one node.
func ReadWriteOnce(claim *v1.PersistentVolumeClaim) bool {
	return claim != nil && slices.Equal(claim.Spec.AccessModes, []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce})
}

// HeldElsewhere returns the pod on another node that keeps one of this pod's volumes from being attached, or nil. The scheduler
// does not check that. Some volumes need no attaching, so the snapshot must show the attachment unless knownAttached is set.
func HeldElsewhere(objects store.Store, pod *v1.Pod, knownAttached bool) *Hold {
	for _, claim := range Claims(objects, pod) {
		pv := store.Get[*v1.PersistentVolume](objects, "", claim.Spec.VolumeName)
		mayBeAttached := knownAttached || pv != nil && (pv.Spec.CSI != nil || store.Has[*storagev1.VolumeAttachment](objects))
		if !ReadWriteOnce(claim) || servesManyNodes(pv) || !mayBeAttached {
			continue
		}
		for other := range store.In[*v1.Pod](objects, pod.Namespace) {
			node := other.Spec.NodeName
			if node == "" || node == pod.Spec.NodeName || store.Finished(other) || !mounts(other, claim.Name) {
				continue
			}
			if pv != nil && attached(objects, pv, node) || knownAttached && other.Status.Phase == v1.PodRunning {
				return &Hold{claim, other}
			}
		}
	}
	return nil
}

func servesManyNodes(pv *v1.PersistentVolume) bool {
	return pv != nil && (slices.Contains(pv.Spec.AccessModes, v1.ReadWriteMany) || slices.Contains(pv.Spec.AccessModes, v1.ReadOnlyMany))
}

func mounts(pod *v1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return ClaimName(pod, &v) == claim })
}

func attached(objects store.Store, pv *v1.PersistentVolume, nodeName string) bool {
	if node := store.Get[*v1.Node](objects, "", nodeName); node != nil && pv.Spec.CSI != nil {
		name := v1.UniqueVolumeName("kubernetes.io/csi/" + pv.Spec.CSI.Driver + "^" + pv.Spec.CSI.VolumeHandle)
		if slices.ContainsFunc(node.Status.VolumesAttached, func(v v1.AttachedVolume) bool { return v.Name == name }) {
			return true
		}
	}
	return slices.Contains(AttachedTo(objects, pv.Name), nodeName)
}

// AttachedTo returns the nodes that a VolumeAttachment says have a volume.
func AttachedTo(objects store.Store, pv string) (nodes []string) {
	for a := range store.All[*storagev1.VolumeAttachment](objects) {
		if a.Status.Attached && ptr.Deref(a.Spec.Source.PersistentVolumeName, "") == pv {
			nodes = append(nodes, a.Spec.NodeName)
		}
	}
	return nodes
}
