package snapshot

import (
	"maps"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file tells what a cluster reports from what a caller supposes.

// bringsReport reports whether any of some new objects says what has happened in the cluster.
func (s *Snapshot) bringsReport(found decode.Found) bool {
	return found.Events || slices.ContainsFunc(found.Objects, func(obj store.Object) bool {
		was := s.objects().GetByKey(obj)
		if was != nil && store.Stored(obj) && (obj.GetUID() != was.GetUID() || obj.GetResourceVersion() != was.GetResourceVersion()) {
			return true
		}
		if pod, isPod := obj.(*v1.Pod); isPod && pod.Status.Phase != v1.PodPending && pod.Status.Phase != "" || !workload.Is(obj) {
			return false
		}
		if was == nil {
			was = store.KindOf(obj).New()
		}
		return !reflect.DeepEqual(statusOf(obj), statusOf(was))
	})
}

// statusOf serves typed and custom workloads alike. An object that was adopted does convert.
func statusOf(obj store.Object) any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	return fields["status"]
}

// withReport returns a snapshot that takes all its objects for the cluster as it stands, as if it had been loaded so.
func (s *Snapshot) withReport(found decode.Found) *Snapshot {
	facts := s.contents().Facts()
	if events := store.KindFor[*v1.Event](); found.Events && !facts.Listed[events] {
		facts.Listed = map[*store.Kind]bool{}
		maps.Copy(facts.Listed, s.contents().Facts().Listed)
		facts.Listed[events] = true
	}
	objects := s.objects().With(found.Objects...)
	// A caller may give an Event before its pod.
	var events, early []store.Object
	for _, obj := range slices.Concat(s.contents().EarlyEvents(), found.Objects) {
		if e, isEvent := obj.(*v1.Event); isEvent && e.InvolvedObject.Kind == "Pod" {
			if store.Get[*v1.Pod](objects, e.InvolvedObject.Namespace, e.InvolvedObject.Name) == nil {
				early = append(early, e)
			} else {
				events = append(events, e)
			}
		}
	}
	return (*Snapshot)(store.NewContents(observed.Prune(objects.With(events...)), facts).WithEarlyEvents(early))
}

// awaitsPod reports whether one of the snapshot's early Events is about one of some objects.
func (s *Snapshot) awaitsPod(objects []store.Object) bool {
	return slices.ContainsFunc(objects, func(obj store.Object) bool {
		_, isPod := obj.(*v1.Pod)
		return isPod && slices.ContainsFunc(s.contents().EarlyEvents(), func(e store.Object) bool {
			about := &e.(*v1.Event).InvolvedObject
			return about.Name == obj.GetName() && about.Namespace == obj.GetNamespace()
		})
	})
}
