package queue

import (
	"cmp"
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Ledger follows the quota that one run takes from Kueue's queues, and gives back.
type Ledger struct {
	records *Records
	// objects are the run's when it last called Follow.
	objects store.Store
	queues  *queues
	changes usage
	// pods has the quota of each pod that the run has admitted by itself, by namespace and name.
	pods map[string]usage
	// turnedAway has, for each ClusterQueue, the highest priority among the whole workloads that the run has left waiting there.
	turnedAway map[string]int32
	// moved is set once quota has come free or a queue has changed, and lost once quota has come free that no Workload shows.
	moved, lost bool
}

// NewLedger starts from a snapshot as it was loaded.
func NewLedger(records *Records) *Ledger {
	return &Ledger{records: records, objects: records.objects, queues: records.queues, changes: usage{}, pods: map[string]usage{}, turnedAway: map[string]int32{}}
}

// Fork returns a copy. l may be nil.
func (l *Ledger) Fork() *Ledger {
	if l == nil {
		return nil
	}
	fork := *l
	fork.changes, fork.pods, fork.turnedAway = maps.Clone(l.changes), maps.Clone(l.pods), maps.Clone(l.turnedAway)
	return &fork
}

// SameQueues reports whether two stores share the objects that decide what Kueue admits.
func SameQueues(a, b store.Store) bool {
	return store.Same(a, b, thirdparty.ClusterQueues.Kind, thirdparty.LocalQueues.Kind, thirdparty.Cohorts.Kind, thirdparty.ResourceFlavors.Kind)
}

// Follow brings the ledger up to date with a run's objects. A pod that has gone gives its quota back.
func (l *Ledger) Follow(objects store.Store) {
	if !SameQueues(l.queues.objects, objects) {
		l.queues, l.moved = readQueues(objects, l.records.objects), true
	}
	for was, is := range store.Changes(l.objects, objects, store.KindFor[*v1.Pod]()) {
		if old, existed := was.(*v1.Pod); existed && (is == nil || old.Spec.NodeName != "" && is.(*v1.Pod).Spec.NodeName == "") {
			l.release(old)
		}
	}
	l.objects = objects
}

func (l *Ledger) release(pod *v1.Pod) {
	held, ofRun := l.pods[store.Name(pod)]
	if delete(l.pods, store.Name(pod)); !ofRun {
		record := l.records.Of(pod)
		if record.Reserved() && record.ofOnePod() != "" {
			held = record.usage()
		}
		managed := pod.Labels[thirdparty.QueueLabel] != "" && !IsGated(pod) && !store.Finished(pod)
		l.lost = l.lost || managed && len(held) == 0 && (record == nil || record.Status.Admission.ClusterQueue == "")
	}
	for a, amount := range held {
		l.changes.add(a, minus(resource.Quantity{}, amount))
	}
	l.moved = cmp.Or(l.moved, l.lost, len(held) > 0)
}

// Moved reports whether quota has come free or a queue has changed, so that what Kueue recorded may no longer hold.
func (l *Ledger) Moved() bool { return l.moved }

// HasAdmitted reports whether the run has admitted a pod by itself.
func (l *Ledger) HasAdmitted(pod *v1.Pod) bool {
	_, admitted := l.pods[store.Name(pod)]
	return admitted
}
