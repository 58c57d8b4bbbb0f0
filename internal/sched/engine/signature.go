package engine

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/sched/cluster"
)

// PodSignature is equal for pods that every in-tree plugin treats alike. The zero value is for a pod that is like no other.
// Each part is an encoding of all that some plugins read.
type PodSignature struct {
	// Spec is the spec, less its volumes and what only a kubelet reads.
	Spec string
	// Storage is the namespace and the volumes.
	Storage string
	// AffinityKey is the labels, owners and images, by which a pod is drawn to others or kept from them.
	AffinityKey string
}

// Known is false for the zero value.
func (l PodSignature) Known() bool { return l.Spec != "" }

// WithoutAffinityKey is equal for pods that the filters treat alike, if Engine.Aloof holds of each.
func (l PodSignature) WithoutAffinityKey() PodSignature {
	return PodSignature{Spec: l.Spec, Storage: l.Storage}
}

// LabelIndependent reports whether no filter reads a pod's labels or owner in a state: the two that might both skip it.
func (e *Engine) LabelIndependent(ctx context.Context, state *cluster.State, pod *v1.Pod, likeness PodSignature) (aloof bool, err error) {
	a := ptr.Deref(pod.Spec.Affinity, v1.Affinity{})
	if !likeness.Known() || a.PodAffinity != nil || a.PodAntiAffinity != nil || len(pod.Spec.TopologySpreadConstraints) > 0 {
		return false, nil
	}
	_, err = e.run(ctx, state, pod, likeness, func(c *cycle, _ bool) Decision {
		aloof = c.skips(ctx, names.InterPodAffinity) && c.skips(ctx, names.PodTopologySpread)
		return Decision{}
	})
	return aloof, err
}

func (c *cycle) skips(ctx context.Context, plugin string) bool {
	if c.preFilters[plugin] == nil {
		return false
	}
	_, status := c.preFilters[plugin].PreFilter(ctx, c.state, c.pod, c.engine.world.listed())
	return status.IsSkip()
}
