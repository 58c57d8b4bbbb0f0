package sim

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// This file stands in for the kubelet.

// kubeletWait returns why a pod that has a node has not started, or nil if it has.
func (r *Run) kubeletWait(p *Pod) *observed.KubeletWait {
	if p.volumeHold != nil {
		return observed.WaitForVolume(p.volumeHold)
	} else if !p.Existed || p.Result != nil {
		return nil
	}
	return r.Session.Baseline().KubeletWait(r.Objects(), p.Object)
}

// attachFreedVolumes starts the pods that waited for a volume which no other node has any more.
func (r *Run) attachFreedVolumes(w *Workload) {
	for _, p := range w.Pods {
		if p.volumeHold == nil || p.Deleted {
			continue
		}
		if p.volumeHold = volumes.HeldElsewhere(r.Objects(), p.Object, false); p.volumeHold == nil {
			p.Object = WithReadiness(p.Object, v1.ConditionTrue)
			r.State = r.State.With(p.Object)
		}
	}
}

// WithReadiness returns a shallow copy of a pod, whose only condition is Ready.
func WithReadiness(pod *v1.Pod, ready v1.ConditionStatus) *v1.Pod {
	next := *pod
	next.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: ready}}
	return &next
}

// admitToNode answers for a new pod that names its node, and so never meets the scheduler.
func (r *Run) admitToNode(pod *v1.Pod) (*PodResult, error) {
	decision, err := r.Worker.Engine.Matrix(r.Ctx, r.State, r.Visible(pod))
	result := PodResult{Verdict: Bound, Node: pod.Spec.NodeName, Matrix: newMatrix(r.State, pod, decision)}.For(pod)
	result.Kubelet = &observed.KubeletWait{Reason: "NodeMissing", Message: "no node is named " + pod.Spec.NodeName, Stuck: true}
	for row := range result.Matrix.Rows() {
		if row.Node == pod.Spec.NodeName {
			result.Kubelet = kubeletObjection(r.Objects(), pod, row, result.Matrix.Evidence)
		}
	}
	return &result, err
}

// kubeletObjection applies the checks that a kubelet shares with the scheduler. It returns nil if the pod can start.
func kubeletObjection(objects store.Store, pod *v1.Pod, row Row, source *evidence.Source) *observed.KubeletWait {
	for _, claim := range volumes.Claims(objects, pod) {
		if volumes.Delayed(objects, claim) {
			return &observed.KubeletWait{
				Reason: "VolumeUnbound", Message: "claim " + claim.Name + " is WaitForFirstConsumer, and only the scheduler binds those", Stuck: true,
			}
		}
	}
	for _, r := range row.Rejections {
		facts := source.Of(r.Predicate, r.Reason, row.Index)
		evicts := slices.ContainsFunc(facts.Taints, func(t v1.Taint) bool { return t.Effect == v1.TaintEffectNoExecute })
		if evicts || r.Predicate == predicates.NodeResourcesFit || r.Predicate == predicates.NodeAffinity || r.Predicate == predicates.NodePorts {
			return &observed.KubeletWait{Reason: "Rejected", Message: facts.String(), Stuck: true}
		}
	}
	return nil
}
