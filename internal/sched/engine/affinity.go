package engine

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/podfit/podfit/internal/store"
)

// incrementalAffinity is InterPodAffinity with a PreFilter that reuses the previous replica's state. It reports each pod that was
// placed since then through the plugin's AddPod, as the scheduler does for a nominated pod.
type incrementalAffinity struct {
	*interpodaffinity.InterPodAffinity
	lister *snapshotLister
}

// affinityCache is the state that PreFilter last wrote, with the nodes, pod signature and objects that it was computed for.
type affinityCache struct {
	data      fwk.StateData
	counted   []*nodeView
	signature PodSignature
	objects   store.Store
}

const affinityStateKey = "PreFilter" + names.InterPodAffinity

func (p incrementalAffinity) PreFilter(
	ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo,
) (*fwk.PreFilterResult, *fwk.Status) {
	s := p.lister.shortcuts
	if !p.resume(ctx, state, pod) {
		if result, status := p.InterPodAffinity.PreFilter(ctx, state, pod, nodes); !status.IsSuccess() {
			s.affinity = affinityCache{}
			return result, status
		}
	}
	data, err := state.Read(affinityStateKey)
	s.affinity = affinityCache{data, append(s.affinity.counted[:0], s.views...), s.signature, s.objects}
	return nil, fwk.AsStatus(err)
}

// resume updates the cached state and writes it to the cycle's state. It reports false if PreFilter has to run instead.
func (p incrementalAffinity) resume(ctx context.Context, state fwk.CycleState, pod *v1.Pod) bool {
	s := p.lister.shortcuts
	if !s.signature.Known() || s.signature != s.affinity.signature ||
		!store.Same(s.affinity.objects, s.objects, store.KindFor[*v1.Namespace]()) {
		return false
	}
	state.Write(affinityStateKey, s.affinity.data)
	onlyAdded := true
	sameNodes := s.changes(s.affinity.counted, func(was, is *nodeView) {
		onlyAdded = onlyAdded && len(was.pods) <= len(is.pods) && slices.Equal(was.pods, is.pods[:len(was.pods)])
		for i := len(was.pods); onlyAdded && i < len(is.pods); i++ {
			onlyAdded = p.AddPod(ctx, state, pod, is.pods[i], is).IsSuccess()
		}
	})
	return sameNodes && onlyAdded
}
