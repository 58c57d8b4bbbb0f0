package dumpgen

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

const (
	blockDriver = "block.csi.example.com"
	fileDriver  = "file.csi.example.com"

	blockClass  = "block"
	sharedClass = "shared"
	localClass  = "local-nvme"
)

type claim struct {
	namespace, name, class string
	zone                   string // of its volume; "" while unbound
	attachedTo             *node
}

func (c *cluster) claims() []claim {
	var claims []claim
	for _, w := range c.workloads {
		if w.claim != nil {
			claims = append(claims, claim{namespace: w.namespace, name: w.name, class: w.claim.class, zone: w.claim.zone})
		}
		if w.kind == statefulSetType {
			for _, p := range w.pods {
				claims = append(claims, claim{w.namespace, dataVolume + "-" + p.name, blockClass, p.node.zone, p.node})
			}
		}
	}
	return claims
}

func claimSpec(class string) corev1.PersistentVolumeClaimSpec {
	mode := corev1.ReadWriteOnce
	if class == sharedClass {
		mode = corev1.ReadWriteMany
	}
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{mode}, StorageClassName: &class,
		VolumeMode: ptr.To(corev1.PersistentVolumeFilesystem),
		Resources:  corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("50Gi")}},
	}
}

func provisionerOf(class string) string {
	switch class {
	case blockClass:
		return blockDriver
	case sharedClass:
		return fileDriver
	}
	return volume.NotSupportedProvisioner
}

func (c *cluster) claimObject(cl claim) *corev1.PersistentVolumeClaim {
	object := &corev1.PersistentVolumeClaim{
		TypeMeta: typeOf("v1", "PersistentVolumeClaim"), ObjectMeta: c.meta("PersistentVolumeClaim", cl.namespace, cl.name, 5*day),
		Spec: claimSpec(cl.class), Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	}
	object.Finalizers = []string{"kubernetes.io/pvc-protection"}
	if cl.zone != "" {
		object.Annotations = map[string]string{
			volume.AnnBindCompleted: "yes", volume.AnnBoundByController: "yes", volume.AnnStorageProvisioner: provisionerOf(cl.class),
		}
		object.Spec.VolumeName = "pvc-" + string(object.UID)
		object.Status = corev1.PersistentVolumeClaimStatus{
			Phase: corev1.ClaimBound, AccessModes: object.Spec.AccessModes, Capacity: object.Spec.Resources.Requests,
		}
	}
	return object
}

func (c *cluster) volumeObject(cl claim) *corev1.PersistentVolume {
	bound := c.claimObject(cl)
	meta := c.meta("PersistentVolume", "", bound.Spec.VolumeName, 5*day)
	meta.CreationTimestamp, meta.Finalizers = bound.CreationTimestamp, []string{"kubernetes.io/pv-protection"}
	meta.Annotations = map[string]string{volume.AnnDynamicallyProvisioned: provisionerOf(cl.class)}
	return &corev1.PersistentVolume{
		TypeMeta: typeOf("v1", "PersistentVolume"), ObjectMeta: meta,
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: bound.Spec.AccessModes, Capacity: bound.Status.Capacity, StorageClassName: cl.class,
			VolumeMode: bound.Spec.VolumeMode, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{APIVersion: "v1", Kind: bound.Kind, Namespace: cl.namespace, Name: cl.name, UID: bound.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
				Driver: provisionerOf(cl.class), FSType: "ext4", VolumeHandle: "vol-0" + c.digest("volume", meta.Name).hex()[:16],
			}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{cl.zone}},
				},
			}}}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	}
}

func (c *cluster) attachmentObject(cl claim) *storagev1.VolumeAttachment {
	name := c.claimObject(cl).Spec.VolumeName
	return &storagev1.VolumeAttachment{
		TypeMeta:   typeOf("storage.k8s.io/v1", "VolumeAttachment"),
		ObjectMeta: c.meta("VolumeAttachment", "", "csi-"+c.digest(name).hex(), day),
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: blockDriver, NodeName: cl.attachedTo.name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &name},
		},
		Status: storagev1.VolumeAttachmentStatus{Attached: true},
	}
}

func (c *cluster) storageClassObject(name string) *storagev1.StorageClass {
	mode := storagev1.VolumeBindingWaitForFirstConsumer
	if name == sharedClass {
		mode = storagev1.VolumeBindingImmediate
	}
	return &storagev1.StorageClass{
		TypeMeta: typeOf("storage.k8s.io/v1", "StorageClass"), ObjectMeta: c.meta("StorageClass", "", name, 200*day),
		Provisioner: provisionerOf(name), VolumeBindingMode: &mode, ReclaimPolicy: ptr.To(corev1.PersistentVolumeReclaimDelete),
	}
}

func (c *cluster) csiNodeObject(n *node) *storagev1.CSINode {
	return &storagev1.CSINode{
		TypeMeta: typeOf("storage.k8s.io/v1", "CSINode"), ObjectMeta: c.meta("CSINode", "", n.name, 10*day),
		Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
			Name: blockDriver, NodeID: c.instanceID(n), TopologyKeys: []string{corev1.LabelTopologyZone},
			Allocatable: &storagev1.VolumeNodeResources{Count: ptr.To[int32](26)},
		}}},
	}
}
