package engine

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/sched/cluster"
)

// Likeness is equal for pods that every in-tree plugin treats alike. The zero value is for a pod that is like no other.
// Each part is an encoding of all that some plugins read.
type Likeness struct {
	// Shape is the spec, less its volumes and what only a kubelet reads.
	Shape string
	// Storage is the namespace and the volumes.
	Storage string
	// Company is the labels, owners and images, by which a pod is drawn to others or kept from them.
	Company string
}

// Known is false for the zero value.
func (l Likeness) Known() bool { return l.Shape != "" }

// Aloof is equal for pods that the filters treat alike, if Engine.Aloof holds of each.
func (l Likeness) Aloof() Likeness { return Likeness{Shape: l.Shape, Storage: l.Storage} }

// Aloof reports whether no filter reads a pod's labels or owner in a state: the two that might both skip it.
func (e *Engine) Aloof(ctx context.Context, state *cluster.State, pod *v1.Pod, likeness Likeness) (aloof bool, err error) {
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
