package sim

import (
	"iter"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Extension takes part in a run at one or more of the points below, as a plugin does in the scheduler.
type Extension interface {
	// Fork returns an extension with a copy of its state. One that has no state returns itself.
	Fork() Extension
}

// PreStarter is called before a workload's controller starts. It may hold the controller back, or replace it.
type PreStarter interface {
	PreStart(r *Run, w *Workload, obj store.Object, owners *workload.Owners) error
}

// PostStarter is called once the controller has started, before it creates any pod.
type PostStarter interface {
	PostStart(r *Run, w *Workload, obj store.Object, owners *workload.Owners) error
}

// PreEnqueuer is called before the scheduler tries a pod, perhaps many times. It may gate the pod or release it, by Run.Update.
type PreEnqueuer interface {
	PreEnqueue(r *Run, p *Pod)
}

// GangScheduler schedules the pods that must start together.
type GangScheduler interface {
	// TryGang returns nil for a pod that is in no gang. It changes nothing.
	TryGang(r *Run, p *Pod) (GangAttempt, error)
}

// GangAttempt is what became of a gang's waiting pods in one state.
type GangAttempt interface {
	// Report gives one of the pods its result.
	Report(r *Run, p *Pod)
	// Commit gives all of them their results, and binds them if the gang starts.
	Commit(r *Run)
	// Key identifies the gang, and FailsIn reports whether it leaves a pod waiting in another run's cluster.
	Key() string
	FailsIn(r *Run) (bool, error)
}

// NodeAdder is called when a round has changed nothing. It reports whether it has added nodes that pods now use.
type NodeAdder interface {
	AddNodes(r *Run) (bool, error)
}

// Concluder adds to a workload's subject once the run has settled, before it is decided whether the subject is OK.
type Concluder interface {
	Conclude(r *Run, w *Workload, subject *Subject) error
}

// extensionsAt yields the run's extensions that implement one of the points.
func extensionsAt[Point any](r *Run) iter.Seq[Point] {
	return func(yield func(Point) bool) {
		for _, e := range r.extensions {
			if point, has := e.(Point); has && !yield(point) {
				return
			}
		}
	}
}

func (r *Run) preEnqueue(p *Pod) {
	for e := range extensionsAt[PreEnqueuer](r) {
		e.PreEnqueue(r, p)
	}
}

func (r *Run) addNodes() (bool, error) {
	for e := range extensionsAt[NodeAdder](r) {
		if added, err := e.AddNodes(r); added || err != nil {
			return added, err
		}
	}
	return false, nil
}

// TryGang returns nil for a pod that is in no gang. It changes nothing.
func (r *Run) TryGang(p *Pod) (GangAttempt, error) {
	for e := range extensionsAt[GangScheduler](r) {
		if attempt, err := e.TryGang(r, p); attempt != nil || err != nil {
			return attempt, err
		}
	}
	return nil, nil
}
