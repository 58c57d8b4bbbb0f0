package simtest

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VolumeBuilder describes a PersistentVolume. Each method returns a changed copy.
type VolumeBuilder struct{ steps recipe[v1.PersistentVolume] }

// Volume starts a ReadWriteOnce CSI volume of no class that every node can reach.
func Volume(name, size string) VolumeBuilder {
	return VolumeBuilder{recipe[v1.PersistentVolume]{func(volume *v1.PersistentVolume) error {
		volume.Name = name
		volume.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
		volume.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name}
		return setAmount(&volume.Spec.Capacity, v1.ResourceStorage, size)
	}}}
}

// Class names the volume's StorageClass.
func (b VolumeBuilder) Class(name string) VolumeBuilder {
	return VolumeBuilder{b.steps.then(func(volume *v1.PersistentVolume) { volume.Spec.StorageClassName = name })}
}

// OnNode lets only the node with this hostname label reach the volume.
func (b VolumeBuilder) OnNode(hostname string) VolumeBuilder {
	return b.reachedFrom(v1.LabelHostname, hostname)
}

// InZone lets only the nodes of a zone reach the volume.
func (b VolumeBuilder) InZone(zone string) VolumeBuilder {
	return b.reachedFrom(v1.LabelTopologyZone, zone)
}

func (b VolumeBuilder) reachedFrom(key, value string) VolumeBuilder {
	return VolumeBuilder{b.steps.then(func(volume *v1.PersistentVolume) {
		required := made(&made(&volume.Spec.NodeAffinity).Required)
		if len(required.NodeSelectorTerms) == 0 {
			required.NodeSelectorTerms = make([]v1.NodeSelectorTerm, 1)
		}
		term := &required.NodeSelectorTerms[0]
		term.MatchExpressions = append(term.MatchExpressions, v1.NodeSelectorRequirement{
			Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value},
		})
	})}
}

// Build returns a new volume.
func (b VolumeBuilder) Build(t testing.TB) *v1.PersistentVolume {
	t.Helper()
	return b.steps.build(t, &v1.PersistentVolume{})
}

// ClaimBuilder describes a PersistentVolumeClaim. Each method returns a changed copy.
type ClaimBuilder struct {
	steps recipe[v1.PersistentVolumeClaim]
}

// Claim starts a ReadWriteOnce claim in the default namespace. It binds as it would in a cluster.
func Claim(name, size string) ClaimBuilder {
	return ClaimBuilder{recipe[v1.PersistentVolumeClaim]{func(claim *v1.PersistentVolumeClaim) error {
		claim.Namespace, claim.Name = metav1.NamespaceDefault, name
		claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
		return setAmount(&claim.Spec.Resources.Requests, v1.ResourceStorage, size)
	}}}
}

// Namespace sets the namespace.
func (b ClaimBuilder) Namespace(namespace string) ClaimBuilder {
	return ClaimBuilder{b.steps.then(func(claim *v1.PersistentVolumeClaim) { claim.Namespace = namespace })}
}

// Class names the claim's StorageClass.
func (b ClaimBuilder) Class(name string) ClaimBuilder {
	return ClaimBuilder{b.steps.then(func(claim *v1.PersistentVolumeClaim) { claim.Spec.StorageClassName = new(name) })}
}

// BoundTo names the claim's volume.
func (b ClaimBuilder) BoundTo(volume string) ClaimBuilder {
	return ClaimBuilder{b.steps.then(func(claim *v1.PersistentVolumeClaim) { claim.Spec.VolumeName = volume })}
}

// Build returns a new claim.
func (b ClaimBuilder) Build(t testing.TB) *v1.PersistentVolumeClaim {
	t.Helper()
	return b.steps.build(t, &v1.PersistentVolumeClaim{})
}
