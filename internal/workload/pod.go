package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// barePod is a pod as a workload of its own.
type barePod struct{ plain }

func (barePod) API() *store.Kind { return store.KindFor[*v1.Pod]() }

func (barePod) PodSets(obj store.Object) []PodSet {
	pod := obj.(*v1.Pod)
	return []PodSet{{Meta: &pod.ObjectMeta, Spec: &pod.Spec}}
}

// Immutable lets tolerations be added and gates removed.
func (barePod) Immutable(old, next store.Object) string {
	was, is := old.(*v1.Pod).Spec, next.(*v1.Pod).Spec
	is.Tolerations = is.Tolerations[:min(len(is.Tolerations), len(was.Tolerations))]
	is.SchedulingGates = was.SchedulingGates
	return changed(was, is, "spec")
}

// Controller creates the pod once, replacing any pod of the same name. A dumped pod is not created again.
func (barePod) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	pod := obj.(*v1.Pod)
	earlier, exists := owners.objects.GetByKey(pod).(*v1.Pod)
	another := pod.DeepCopy()
	another.GenerateName, another.Name, another.UID = pod.Name+"-", "", ""
	if exists {
		another.Spec.NodeName = "" // the scheduler's choice, not the author's
	}
	w := &Workload{Desired: 1, Extra: replicasOf(another, "")}
	if exists && store.Stored(pod) {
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
	return w, nil
}

// Unmanaged returns a controller that keeps the given pods and does nothing.
func Unmanaged(pods []*v1.Pod) *Workload {
	return &Workload{Desired: len(pods), Current: pods, Sync: func(_, _ []*v1.Pod) Plan { return Plan{} }}
}
