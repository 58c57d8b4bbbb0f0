package simulate

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// kubeletWait returns why a member that has a node has not started, or nil if it has.
func (r *run) kubeletWait(m *member) *KubeletWait {
	if m.held != nil {
		return heldWait(m.held)
	}
	if !m.existed || m.result != nil {
		return nil
	}
	return r.sim.kubeletWait(r.objects(), m.pod)
}

func heldWait(hold *volumes.Hold) *KubeletWait {
	return &KubeletWait{Reason: "VolumeAttached", Claim: hold.Claim.Name, Holder: hold.Holder.Name, Stuck: true}
}

// kubeletWait is for a pod of the snapshot. objects may lack pods that the snapshot has.
func (s *Simulator) kubeletWait(objects store.Store, pod *v1.Pod) *KubeletWait {
	if rejected := observed.Rejected(pod); rejected != nil {
		return &KubeletWait{Reason: rejected.Reason, Message: rejected.Message, Stuck: true}
	} else if pod.Spec.NodeName == "" || pod.Status.Phase != v1.PodPending {
		return nil
	}
	wait := &KubeletWait{}
	if container, stuck := observed.WaitingContainer(pod); container != nil {
		waiting := container.State.Waiting
		wait = &KubeletWait{Container: container.Name, Reason: waiting.Reason, Message: waiting.Message, Stuck: stuck}
	}
	if wait.Stuck {
		return wait
	}
	past := s.past()
	failure := past.StartFailure(pod)
	attaching := failure != nil && failure.Reason == observed.FailedAttach
	if hold := volumes.HeldElsewhere(objects, pod, attaching); hold != nil {
		return heldWait(hold)
	} else if volumes.HeldElsewhere(past.Objects(), pod, attaching) != nil {
		return wait // the holder has gone since
	}
	if waited := past.WaitedForSandbox(pod); waited >= observed.StartDeadline {
		wait.WaitedSeconds = int64(waited.Seconds())
	}
	wait.Stuck = failure != nil || wait.WaitedSeconds > 0 || observed.NotReady(store.Get[*v1.Node](objects, "", pod.Spec.NodeName)) != nil
	return wait
}

// release starts the pods whose volume's holder has gone.
func (r *run) release(ro *rollout) {
	for _, m := range ro.members {
		if m.held == nil || m.gone {
			continue
		}
		if m.held = volumes.HeldElsewhere(r.objects(), m.pod, false); m.held == nil {
			m.pod = withReadiness(m.pod, v1.ConditionTrue)
			r.state = r.state.With(m.pod)
		}
	}
}

func withReadiness(pod *v1.Pod, ready v1.ConditionStatus) *v1.Pod {
	next := *pod
	next.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: ready}}
	return &next
}

// kubeletObjection applies the checks that a kubelet shares with the scheduler to a new
// pod that names its node.
func kubeletObjection(objects store.Store, pod *v1.Pod, matrix []Row) *KubeletWait {
	i := slices.IndexFunc(matrix, func(row Row) bool { return row.Node == pod.Spec.NodeName })
	if i < 0 {
		return &KubeletWait{Reason: "NodeMissing", Message: "no node is named " + pod.Spec.NodeName, Stuck: true}
	}
	for _, claim := range volumes.Claims(objects, pod) {
		if volumes.Delayed(objects, claim) {
			return &KubeletWait{
				Reason:  "VolumeUnbound",
				Message: "claim " + claim.Name + " is WaitForFirstConsumer, and only the scheduler binds those", Stuck: true,
			}
		}
	}
	for _, r := range matrix[i].Rejections {
		evicts := slices.ContainsFunc(r.Evidence().Taints, func(t v1.Taint) bool { return t.Effect == v1.TaintEffectNoExecute })
		if evicts || r.Predicate == predicates.NodeResourcesFit || r.Predicate == predicates.NodeAffinity ||
			r.Predicate == predicates.NodePorts {
			return &KubeletWait{Reason: "Rejected", Message: r.Evidence().String(), Stuck: true}
		}
	}
	return nil
}
