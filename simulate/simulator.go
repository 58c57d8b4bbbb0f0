// Package simulate follows a pod or workload from its controller through admission to the
// scheduler, and returns facts: a verdict, the scheduler's message and a rejection matrix.
//
// A [Simulator] answers questions about one snapshot:
//
//   - [Simulator.Inspect]: what is Pending or missing now?
//   - [Simulator.Apply] and [Simulator.Pod]: what would become of these manifests?
//   - [Simulator.Headroom]: how many more replicas fit?
//   - [Simulator.Drain] and [Simulator.LoseZone]: would everything find a place?
//
// A pod that does not fit is a result; an error means that the question could not be
// answered, which includes a panic, on whichever goroutine.
// Inputs are never modified, equal inputs give equal answers, and ties break by
// name. Answers share memory with each other and with the snapshot: treat them as read-only.
package simulate

import (
	"errors"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

// Simulator answers questions about one snapshot. It is safe for concurrent use.
type Simulator question.Asker[Outcome]

// Besides those of package snapshot, [errors.Is] tells these errors apart.
var (
	// ErrIncomplete means that the input shows too little for an answer, or for a strict one.
	ErrIncomplete = fault.ErrIncomplete
	// ErrClosed is the error of a simulator after Close.
	ErrClosed = fault.ErrClosed
)

var errNilSnapshot = errors.New("the snapshot is nil")

// New returns a simulator for a snapshot. Close it when done.
func New(snap *snapshot.Snapshot, options ...Option) (_ *Simulator, err error) {
	defer fault.Recover(&err)
	if snap == nil {
		return nil, errNilSnapshot
	}
	setup, err := configure(snap, options)
	if err != nil {
		return nil, err
	}
	return newSimulator(session.Open(setup, (*store.Contents)(snap)))
}

// On returns a simulator for another snapshot, with the same options and Kubernetes version.
// For one derived from this simulator's, it redoes only what has changed. The two share
// their plugins: closing either closes both.
func (s *Simulator) On(snap *snapshot.Snapshot) (*Simulator, error) {
	if snap == nil {
		return nil, errNilSnapshot
	}
	return newSimulator(s.session().On((*store.Contents)(snap)))
}

// Snapshot returns the snapshot that the simulator answers for.
func (s *Simulator) Snapshot() *snapshot.Snapshot {
	return (*snapshot.Snapshot)(s.session().Contents())
}

// Close stops the plugins. Answers already given stay usable, their evidence included.
func (s *Simulator) Close() { s.session().Shared().Close() }

func newSimulator(s *session.Session, err error) (*Simulator, error) {
	if err != nil {
		return nil, err
	}
	return (*Simulator)(question.NewAsker(s, publish)), nil
}

func (s *Simulator) asker() *question.Asker[Outcome] { return (*question.Asker[Outcome])(s) }
func (s *Simulator) session() *session.Session       { return s.asker().Session() }
