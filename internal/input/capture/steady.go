package capture

import (
	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/record"
	"github.com/podfit/podfit/internal/store"
)

// steady drops what changes while a cluster does not: the Events that tell of no current failure
// and, if all is well, the heartbeats. Otherwise those date the failures.
func steady(objects store.Store) (store.Store, error) {
	failures, err := record.Open(objects).Current()
	if err != nil {
		return store.Store{}, err
	}
	kept := objects.Graft(store.Store{}, store.KindFor[*v1.Event]())
	for _, failure := range failures {
		if failure.Event != nil {
			kept = kept.With(failure.Event)
		}
	}
	for pod := range store.All[*v1.Pod](objects) {
		if inTransit(pod) {
			return kept, nil
		}
	}
	if len(failures) > 0 {
		return kept, nil
	}
	return settleLeases(kept), nil
}

// inTransit reports whether a kubelet is at work on a pod, so that it matters for how long.
func inTransit(pod *v1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.StartTime != nil && !store.Finished(pod) && !podutil.IsPodReady(pod)
}
