package capture

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// dropTransient drops what changes while a cluster does not. It keeps only the Events about a current failure or a coming node.
// Heartbeats go too, unless they are needed to date a failure.
func dropTransient(objects store.Store) (store.Store, error) {
	index := observed.NewIndex(objects)
	failures, err := index.Current()
	if err != nil {
		return store.Store{}, err
	}
	kept := objects.Graft(store.Store{}, store.KindFor[*v1.Event]())
	for _, failure := range failures {
		if failure.Event != nil {
			kept = kept.With(failure.Event)
		}
	}
	for _, event := range index.Promises() {
		kept = kept.With(event)
	}
	if len(failures) > 0 || slices.ContainsFunc(store.List[*v1.Pod](objects, ""), inTransit) {
		return kept, nil
	}
	for configMap := range objects.Objects(thirdparty.ConfigMaps.Kind, "") {
		kept = kept.With(index.Timeless(configMap))
	}
	return withoutHeartbeats(kept), nil
}

// inTransit reports whether a pod is starting, unready or terminating. How long that has lasted then matters.
func inTransit(pod *v1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.StartTime != nil && !store.Finished(pod) && !podutil.IsPodReady(pod)
}
