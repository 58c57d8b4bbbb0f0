package controller

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// forReplicas serves ReplicaSets and ReplicationControllers, which never replace a pod
// because its template has changed.
func forReplicas(obj store.Object, replicas int32, owners *Owners) *Workload {
	meta, spec := Template(obj)
	w := &Workload{Desired: int(replicas), Extra: twins(podOf(obj, meta, spec))}
	w.splitPods(obj, owners)
	w.Sync = func(current, old []*v1.Pod) Plan {
		stuck, kept := partition(old, unscheduled)
		pods := slices.Concat(current, kept)
		return Plan{Stuck: stuck, Delete: surplus(pods, w.Desired), Create: take(w.Extra, w.Desired-len(pods))}
	}
	return w
}

// forPod creates a bare pod once, in place of its namesake. A dumped pod stays itself.
func forPod(pod *v1.Pod, owners *Owners) *Workload {
	another := pod.DeepCopy()
	another.GenerateName, another.Name, another.UID = pod.Name+"-", "", ""
	if owners.objects.Twin(pod) != nil {
		another.Spec.NodeName = "" // the scheduler's choice, not the author's
	}
	w := &Workload{Desired: 1, Extra: twins(another)}
	if earlier, exists := owners.objects.Twin(pod).(*v1.Pod); exists && store.Stored(pod) {
		w.Current = []*v1.Pod{pod}
	} else if exists {
		w.Old = []*v1.Pod{earlier}
	}
	created := false
	w.Sync = func(current, old []*v1.Pod) Plan {
		if created = created || len(current) > 0; created {
			return Plan{}
		}
		return Plan{Delete: old, Create: slices.Values([]Creation{{Pod: pod}})}
	}
	return w
}
