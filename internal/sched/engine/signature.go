package engine

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/slim"
)

// PodSignature is a cache key: every in-tree plugin gives the same answer for pods with equal signatures.
// The zero value means that no answer for the pod may be shared.
type PodSignature struct {
	// Spec encodes the spec, without its Selection, its volumes, its images and the fields that only a kubelet reads.
	Spec string
	// Selection encodes the node selector, the node affinity and the tolerations, which many workloads share. The pods of a
	// DaemonSet differ only in this. Both it and Spec have the scheduler's name.
	Selection string
	// Storage encodes the namespace and the volumes.
	Storage string
	// AffinityKey encodes the labels, owners and images. Pod affinity, topology spread and image locality read them.
	AffinityKey string
}

// SignatureOf returns a pod's signature. It is zero if an out-of-tree plugin is registered, since that may read any field.
// It is also zero if the pod's identity matters, which it does for a pod with claims of its own or a nominated node.
func (c *Config) SignatureOf(pod *v1.Pod) PodSignature {
	if c.HasOutOfTree() || len(pod.Spec.ResourceClaims) > 0 || pod.Status.NominatedNodeName != "" ||
		pod.Status.ExtendedResourceClaimStatus != nil ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Ephemeral != nil }) {
		return PodSignature{}
	}
	spec := pod.Spec
	spec.Containers, spec.InitContainers = slices.Clone(spec.Containers), slices.Clone(spec.InitContainers)
	slim.PodSpec(&spec)
	storage := v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace}, Spec: v1.PodSpec{Volumes: spec.Volumes}}
	meta := metav1.ObjectMeta{Labels: pod.Labels, OwnerReferences: pod.OwnerReferences}
	selection := v1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations, SchedulerName: spec.SchedulerName}
	if a := spec.Affinity; a != nil {
		selection.Affinity, spec.Affinity = &v1.Affinity{NodeAffinity: a.NodeAffinity}, &v1.Affinity{PodAffinity: a.PodAffinity, PodAntiAffinity: a.PodAntiAffinity}
	}
	spec.NodeSelector, spec.Tolerations, spec.Volumes, spec.Hostname, spec.Subdomain = nil, nil, nil, "", ""
	images := ""
	for _, containers := range [][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			images, containers[i].Image = images+" "+containers[i].Image, ""
		}
	}
	// Encoding a quantity writes its cached text, so only copies are encoded.
	encodedSpec, specErr := spec.DeepCopy().Marshal()
	encodedStorage, storageErr := storage.DeepCopy().Marshal()
	encodedSelection, selectionErr := selection.Marshal()
	encodedMeta, metaErr := meta.Marshal()
	if cmp.Or(specErr, storageErr, selectionErr, metaErr) != nil {
		return PodSignature{}
	}
	return PodSignature{string(encodedSpec), string(encodedSelection), string(encodedStorage), string(encodedMeta) + images}
}

// Known is false for the zero value.
func (s PodSignature) Known() bool { return s.Spec != "" }

// WithoutAffinityKey returns a coarser key. The filters treat two pods with that key alike if Engine.LabelIndependent holds for both.
func (s PodSignature) WithoutAffinityKey() PodSignature {
	s.AffinityKey = ""
	return s
}

// LabelIndependent reports whether no filter reads the pod's labels or owner in this state. Only InterPodAffinity and
// PodTopologySpread can read them, so it holds if both skip the pod.
func (e *Engine) LabelIndependent(ctx context.Context, state *cluster.State, pod *v1.Pod, signature PodSignature) (bool, error) {
	a := ptr.Deref(pod.Spec.Affinity, v1.Affinity{})
	if !signature.Known() || a.PodAffinity != nil || a.PodAntiAffinity != nil || len(pod.Spec.TopologySpreadConstraints) > 0 {
		return false, nil
	}
	independent := false
	_, err := e.run(ctx, state, pod, signature, func(c *cycle, _ bool) Decision {
		independent = c.skips(ctx, names.InterPodAffinity) && c.skips(ctx, names.PodTopologySpread)
		return Decision{}
	})
	return independent, err
}

func (c *cycle) skips(ctx context.Context, plugin string) bool {
	if c.preFilters[plugin] == nil {
		return false
	}
	_, status := c.preFilters[plugin].PreFilter(ctx, c.state, c.pod, c.engine.lister.listed())
	return status.IsSkip()
}
