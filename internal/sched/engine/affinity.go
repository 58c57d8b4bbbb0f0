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

// carriedAffinity is InterPodAffinity with a PreFilter that goes on from the last replica's. It tells the plugin of
// each pod that has come since through AddPod, as the scheduler does of a nominated one.
type carriedAffinity struct {
	*interpodaffinity.InterPodAffinity
	world *world
}

// affinityTally is what PreFilter made of some nodes for a pod.
type affinityTally struct {
	data     fwk.StateData
	counted  []*nodeView
	likeness PodSignature
	objects  store.Store
}

const affinityKey = "PreFilter" + names.InterPodAffinity

func (p carriedAffinity) PreFilter(
	ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo,
) (*fwk.PreFilterResult, *fwk.Status) {
	s := p.world.shortcuts
	if !p.carry(ctx, state, pod) {
		if result, status := p.InterPodAffinity.PreFilter(ctx, state, pod, nodes); !status.IsSuccess() {
			s.repel = affinityTally{}
			return result, status
		}
	}
	data, err := state.Read(affinityKey)
	s.repel = affinityTally{data, append(s.repel.counted[:0], s.views...), s.likeness, s.objects}
	return nil, fwk.AsStatus(err)
}

// carry brings the tally up to date in a cycle's state, and reports whether that could be done.
func (p carriedAffinity) carry(ctx context.Context, state fwk.CycleState, pod *v1.Pod) bool {
	s := p.world.shortcuts
	if !s.likeness.Known() || s.likeness != s.repel.likeness || !store.Same(s.repel.objects, s.objects, store.KindFor[*v1.Namespace]()) {
		return false
	}
	state.Write(affinityKey, s.repel.data)
	onlyAdded := true
	sameNodes := s.changes(s.repel.counted, func(was, is *nodeView) {
		onlyAdded = onlyAdded && len(was.pods) <= len(is.pods) && slices.Equal(was.pods, is.pods[:len(was.pods)])
		for i := len(was.pods); onlyAdded && i < len(is.pods); i++ {
			onlyAdded = p.AddPod(ctx, state, pod, is.pods[i], is).IsSuccess()
		}
	})
	return sameNodes && onlyAdded
}
