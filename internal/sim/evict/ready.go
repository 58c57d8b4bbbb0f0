package evict

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// availability follows how many of one subject's pods are ready during an evacuation.
type availability struct {
	// pods are the names of those that it has or has had.
	pods   sets.Set[string]
	lowest *int
}

// watchAvailability begins to follow the subject of a pod that must leave.
func (e *Evacuation) watchAvailability(subject sim.Ref, top workload.Owner, pod *v1.Pod) {
	if e.available[subject] == nil {
		e.available[subject] = &availability{pods: sets.New(pod.Name)}
		for _, sibling := range e.ownersIn(pod.Namespace).AllPods(top) {
			e.available[subject].pods.Insert(sibling.Name)
		}
	}
}

// noteAvailability is called whenever pods have gone and their replacements have yet to start. A trial only tells none from some.
func (e *Evacuation) noteAvailability() {
	for _, d := range e.displaced {
		for _, p := range d.Pods {
			e.available[d.Subject.Ref].pods.Insert(p.Object.Name)
		}
	}
	for subject, a := range e.available {
		ready := 0
		for name := range a.pods {
			if pod := store.Get[*v1.Pod](e.Objects(), subject.Namespace, name); pod != nil && workload.Serves(pod) {
				ready++
			}
			if ready > 0 && e.Session.Mode().Trial {
				break
			}
		}
		if a.lowest == nil || ready < *a.lowest {
			a.lowest = &ready
		}
	}
}
