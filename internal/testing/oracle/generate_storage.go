package oracle

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	storagedefaults "k8s.io/kubernetes/pkg/apis/storage/v1"
	"k8s.io/utils/ptr"
)

const (
	csiDriver      = "block.csi.example.com"
	immediateClass = "immediate"
	dynamicClass   = "dynamic"
	localClass     = "local"
)

func (g *generator) addStorage() {
	g.addStorageClasses()
	g.addCSI()
	for i := range g.IntN(4) {
		// Sizes differ, because the binder chooses among equal volumes in map order.
		pv := g.newVolume(localClass, fmt.Sprintf("%dGi", 4+3*i))
		pv.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk"}}
		pv.Spec.NodeAffinity = volumeAffinity(corev1.LabelHostname, g.nodeName())
		pv.Status.Phase = corev1.VolumeAvailable
		if g.chance(30) {
			pv.Status.Phase = corev1.VolumeReleased
			pv.Spec.ClaimRef = &corev1.ObjectReference{
				Kind: "PersistentVolumeClaim", Namespace: namespaces[0], Name: "data-0", UID: "uid-of-a-deleted-claim",
			}
		}
	}
	g.volumeClaims = map[string][]string{}
	for _, namespace := range namespaces {
		// Namespaces reuse the names, so that a name alone identifies no claim.
		for i := range 2 + g.IntN(4) {
			claim := g.addClaim(g.meta(namespace, fmt.Sprintf("data-%d", i)))
			g.volumeClaims[namespace] = append(g.volumeClaims[namespace], claim.Name)
		}
	}
}

func (g *generator) addStorageClasses() {
	delayed := ptr.To(storagev1.VolumeBindingWaitForFirstConsumer)
	dynamic := &storagev1.StorageClass{ObjectMeta: g.meta("", dynamicClass), Provisioner: csiDriver, VolumeBindingMode: delayed}
	if g.chance(40) {
		dynamic.AllowedTopologies = []corev1.TopologySelectorTerm{{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: corev1.LabelTopologyZone, Values: zones[:2]}},
		}}
	}
	for _, class := range []*storagev1.StorageClass{
		dynamic,
		{ObjectMeta: g.meta("", immediateClass), Provisioner: csiDriver},
		{ObjectMeta: g.meta("", localClass), Provisioner: volume.NotSupportedProvisioner, VolumeBindingMode: delayed},
	} {
		storagedefaults.SetObjectDefaults_StorageClass(class)
		g.add(class)
	}
}

func (g *generator) addCSI() {
	driver := &storagev1.CSIDriver{ObjectMeta: g.meta("", csiDriver), Spec: storagev1.CSIDriverSpec{
		StorageCapacity: ptr.To(g.chance(40)), PreventPodSchedulingIfMissing: ptr.To(g.chance(30)),
	}}
	storagedefaults.SetObjectDefaults_CSIDriver(driver)
	g.add(driver)
	for _, zone := range zones {
		if g.chance(70) {
			g.add(&storagev1.CSIStorageCapacity{
				ObjectMeta: g.uniqueMeta(namespaces[0], "capacity"), StorageClassName: dynamicClass,
				NodeTopology: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelTopologyZone: zone}},
				Capacity:     ptr.To(resource.MustParse(pick(g, "3Gi", "100Gi"))),
			})
		}
	}
	for _, node := range g.nodes {
		if g.chance(10) {
			continue
		}
		csiNode := &storagev1.CSINode{ObjectMeta: g.meta("", node.Name)}
		if g.chance(90) {
			csiNode.Spec.Drivers = []storagev1.CSINodeDriver{{
				Name: csiDriver, NodeID: node.Name, Allocatable: &storagev1.VolumeNodeResources{Count: ptr.To(pick[int32](g, 1, 1, 2, 8))},
			}}
		}
		g.add(csiNode)
	}
}

func volumeAffinity(key, value string) *corev1.VolumeNodeAffinity {
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}},
	}}}}
}

// newVolume adds a CSI volume, which the caller may still change.
func (g *generator) newVolume(class, size string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: g.uniqueMeta("", "volume"), Spec: corev1.PersistentVolumeSpec{
		StorageClassName: class, Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)},
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
	}}
	pv.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: pv.Name}
	coredefaults.SetObjectDefaults_PersistentVolume(pv)
	g.add(pv)
	return pv
}

func claimSpec(class, size string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}},
	}
}

// addClaim adds a claim in any of the states that the scheduler tells apart.
func (g *generator) addClaim(meta metav1.ObjectMeta) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: claimSpec(dynamicClass, pick(g, "2Gi", "5Gi", "8Gi"))}
	coredefaults.SetObjectDefaults_PersistentVolumeClaim(claim)
	g.add(claim)
	switch roll := g.IntN(100); {
	case roll < 55:
		g.bind(claim)
	case roll < 70:
		claim.Spec.StorageClassName = ptr.To(localClass)
	case roll < 76:
		claim.Spec.StorageClassName = ptr.To(pick(g, immediateClass, "deleted-class"))
	case roll < 82:
		claim.Annotations = map[string]string{volume.AnnSelectedNode: g.nodeName()}
	}
	if g.chance(2) {
		claim.DeletionTimestamp, claim.Finalizers = &claim.CreationTimestamp, []string{"kubernetes.io/pvc-protection"}
	}
	return claim
}

func (g *generator) bind(claim *corev1.PersistentVolumeClaim) {
	claim.Annotations = map[string]string{volume.AnnBindCompleted: "yes"}
	if g.chance(5) {
		claim.Spec.VolumeName, claim.Status.Phase = "deleted-volume", pick(g, corev1.ClaimBound, corev1.ClaimLost)
		return
	}
	if g.chance(30) {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
	}
	pv := g.newVolume(dynamicClass, "10Gi")
	pv.Spec.AccessModes, pv.Status.Phase = claim.Spec.AccessModes, corev1.VolumeBound
	pv.Spec.ClaimRef = &corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	claim.Spec.VolumeName, claim.Status.Phase = pv.Name, corev1.ClaimBound
	switch g.IntN(4) {
	case 0:
		pv.Spec.NodeAffinity = volumeAffinity(corev1.LabelTopologyZone, pick(g, zones...))
	case 1:
		pv.Labels = map[string]string{corev1.LabelTopologyZone: pick(g, "zone-a", "zone-c", "zone-a__zone-b")}
	}
	if g.chance(20) {
		g.add(&storagev1.VolumeAttachment{ObjectMeta: g.uniqueMeta("", "attachment"), Spec: storagev1.VolumeAttachmentSpec{
			Attacher: csiDriver, NodeName: g.nodeName(), Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &pv.Name},
		}})
	}
}

func mount(pod *corev1.Pod, source corev1.VolumeSource) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: fmt.Sprintf("volume-%d", len(pod.Spec.Volumes)), VolumeSource: source})
}

func mountClaim(g *generator, pod *corev1.Pod) {
	name := pick(g, g.volumeClaims[pod.Namespace]...)
	if g.chance(3) {
		name = "deleted-claim"
	}
	mount(pod, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

func mountDisk(g *generator, pod *corev1.Pod) {
	mount(pod, corev1.VolumeSource{ISCSI: &corev1.ISCSIVolumeSource{
		TargetPortal: "192.0.2.10:3260", IQN: "iqn.2026-03.com.example:disk", ReadOnly: g.chance(30),
	}})
}

func mountEphemeralVolume(_ *generator, pod *corev1.Pod) {
	mount(pod, corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
		VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claimSpec(dynamicClass, "2Gi")},
	}})
}

func controlledBy(pod *corev1.Pod) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))}
}

// addEphemeralClaims gives equal pods claims in different states, or none yet.
func (g *generator) addEphemeralClaims(pod *corev1.Pod) {
	for _, v := range pod.Spec.Volumes {
		if v.Ephemeral != nil && g.chance(90) {
			claim := g.addClaim(g.meta(pod.Namespace, pod.Name+"-"+v.Name))
			if g.chance(95) {
				claim.OwnerReferences = controlledBy(pod)
			}
		}
	}
}
