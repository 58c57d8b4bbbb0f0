package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// failedDelete is the one reason of a ReplicaFailure that is not about creating a pod.
const failedDelete = "FailedDelete"

type replicaSet struct{ plain }

func (replicaSet) API() *store.Kind { return store.KindFor[*appsv1.ReplicaSet]() }

func (replicaSet) Traits() Traits { return Traits{Adoption: AdoptsAlways} }

func (replicaSet) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*appsv1.ReplicaSet).Spec
	return []PodSet{templateSet(&spec.Template, spec.Selector, &spec.Replicas)}
}

func (replicaSet) Immutable(old, next store.Object) string { return changedSelector(old, next) }

func (replicaSet) Status(obj store.Object) Status {
	rs := obj.(*appsv1.ReplicaSet)
	status := replicated(rs, rs.Spec.Replicas, rs.Status.Replicas, rs.Status.ObservedGeneration)
	status.Ready = int(rs.Status.ReadyReplicas)
	// An owner makes a new one for each template.
	status.current = allIf(rs.Generation <= 1 || OwnerOf(rs) != Owner{})
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == v1.ConditionTrue && c.Reason != failedDelete {
			status.Refusal = condition(c.Type, c.Reason, c.Message, c.LastTransitionTime)
		}
	}
	return status
}

func (replicaSet) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	return keepReplicas(obj, owners), nil
}

func changedSelector(old, next store.Object) string {
	return changed(PodSets(old)[0].Selector, PodSets(next)[0].Selector, "spec.selector")
}

// keepReplicas keeps the pods at their count, and never replaces one because the template has changed.
func keepReplicas(obj store.Object, owners *Owners) *Workload {
	set := PodSets(obj)[0]
	w := &Workload{Desired: set.Size(), Extra: replicasOf(podOf(obj, set.Meta, set.Spec), "")}
	w.splitPods(owners.Pods(obj), unchanged(obj, owners), nil)
	w.Sync = func(current, old []*v1.Pod) Plan {
		stuck, _ := partition(old, unscheduled)
		all := slices.Concat(current, old)
		return Plan{Stuck: stuck, Delete: surplus(all, w.Desired), Create: take(w.Extra, w.Desired-len(all))}
	}
	return w
}
