package capture

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// steady drops what changes while a cluster does not: the Events that tell of no current failure or
// coming node and, if all is well, the heartbeats. Otherwise those date the failures.
func steady(objects store.Store) (store.Store, error) {
	book := observed.NewIndex(objects)
	failures, err := book.Current()
	if err != nil {
		return store.Store{}, err
	}
	kept := objects.Graft(store.Store{}, store.KindFor[*v1.Event]())
	for _, failure := range failures {
		if failure.Event != nil {
			kept = kept.With(failure.Event)
		}
	}
	for _, promise := range book.Promises() {
		kept = kept.With(promise)
	}
	if len(failures) > 0 || slices.ContainsFunc(store.List[*v1.Pod](objects, ""), inTransit) {
		return kept, nil
	}
	for configMap := range objects.Objects(thirdparty.ConfigMaps.Kind, "") {
		kept = kept.With(book.Timeless(configMap))
	}
	return withoutHeartbeats(kept), nil
}

// inTransit reports whether a kubelet is at work on a pod, so that it matters for how long.
func inTransit(pod *v1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.StartTime != nil && !store.Finished(pod) && !podutil.IsPodReady(pod)
}
