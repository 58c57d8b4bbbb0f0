package workload

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// This file is about pods that are made to leave their node.

// Moves reports whether a pod needs a replacement on another node when it has to leave its own.
func Moves(pod *v1.Pod) bool {
	owner := OwnerOf(pod)
	return !static(pod) && !owner.Traits().PerNode && pod.DeletionTimestamp == nil
}

// Returns reports whether a controller would make a pod again once it is preempted.
func Returns(pod *v1.Pod) bool {
	return !static(pod) && OwnerOf(pod) != (Owner{}) && pod.DeletionTimestamp == nil
}

func static(pod *v1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, v1.MirrorPodAnnotationKey) || OwnerOf(pod).Kind == "Node"
}

// ToleratesForever reports whether a pod tolerates a NoExecute taint for good. The first toleration that matches decides.
func ToleratesForever(pod *v1.Pod, taint v1.Taint) bool {
	i := slices.IndexFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, false) })
	return i >= 0 && pod.Spec.Tolerations[i].TolerationSeconds == nil
}

// Unbound returns a copy of a pod as it was before it had a node.
func Unbound(pod *v1.Pod) *v1.Pod {
	again := *pod
	again.Spec.NodeName, again.Status = "", v1.PodStatus{Phase: v1.PodPending}
	again.DeletionTimestamp, again.DeletionGracePeriodSeconds = nil, nil
	return &again
}

// ControllerOf returns the workload that would replace a pod, or nil if the snapshot has none.
func (o *Owners) ControllerOf(pod *v1.Pod) store.Object {
	owner := OwnerOf(pod)
	if owner != (Owner{}) {
		if controller := o.Find(owner); controller != nil {
			return controller
		}
		return o.Find(impliedOwner(pod))
	}
	for _, obj := range o.owned().children[Owner{}] {
		if !Is(obj) {
			continue
		} else if selector := o.adopts(obj); !selector.Empty() && selector.Matches(labels.Set(pod.Labels)) {
			return obj
		}
	}
	return nil
}

// lostReason marks a pod that Evict has ended.
const lostReason = "EvictedByWhatIf"

// Lost reports whether a what-if has evicted a pod that no controller replaces.
func Lost(pod *v1.Pod) bool { return pod.Status.Reason == lostReason }

// Evict removes the pods that a NoExecute taint would evict from a node, and counts them. If the snapshot lacks a pod's
// controller, the pod stays, unbound, in place of its replacement.
func Evict(objects store.Store, node string, taint v1.Taint) (_ store.Store, evicted int) {
	owners := map[string]*Owners{}
	for _, pod := range store.List[*v1.Pod](objects, "") {
		if pod.Spec.NodeName != node || store.Finished(pod) || static(pod) || ToleratesForever(pod, taint) {
			continue
		}
		if evicted++; owners[pod.Namespace] == nil {
			owners[pod.Namespace] = OwnersIn(objects, pod.Namespace)
		}
		switch owner := OwnerOf(pod); {
		case owners[pod.Namespace].ControllerOf(pod) != nil || !Moves(pod):
			objects = objects.Without(pod)
		case owner != Owner{}:
			objects = objects.With(Unbound(pod))
		default:
			lost := *pod
			lost.Status = v1.PodStatus{Phase: v1.PodFailed, Reason: lostReason}
			objects = objects.With(&lost)
		}
	}
	return objects, evicted
}

// Replicas sums the replicas of the workloads that own some pods, as a disruption budget does. The total is 0 if one of them
// cannot be scaled, and unknown if the snapshot lacks one.
func (o *Owners) Replicas(pods []*v1.Pod) (total int, known bool) {
	seen := map[store.Object]bool{}
	for i, pod := range pods {
		if i > 0 && OwnerOf(pod).Name != "" && OwnerOf(pod) == OwnerOf(pods[i-1]) {
			continue
		}
		controller := o.ControllerOf(pod)
		if controller == nil && OwnerOf(pod) == (Owner{}) {
			continue
		} else if controller == nil {
			return 0, false
		}
		// An operator's object may stand above it and have replicas of its own.
		if OwnerOf(controller).Kind != "" && o.Find(OwnerOf(controller)) == nil && store.KindOf(controller).Kind == "ReplicaSet" {
			return 0, false
		}
		top := cmp.Or(o.Find(OwnerOf(controller)), controller)
		count := PodSets(top)[0].Count
		if count == nil || Of(controller).Traits().Ends {
			return 0, true
		} else if !seen[top] {
			total, seen[top] = total+int(ptr.Deref(*count, 1)), true
		}
	}
	return total, true
}

// Reaction is what a controller does about an evicted pod.
type Reaction int

// The reactions, from the mildest.
const (
	Replaces Reaction = iota
	// Skips gives that pod up, and carries on with the others.
	Skips
	// GivesUp deletes the others too.
	GivesUp
)

// Unready reports whether a pod is meant to run and is not ready.
func Unready(pod *v1.Pod) bool {
	return pod.DeletionTimestamp == nil && !store.Finished(pod) && !Ready(pod)
}
