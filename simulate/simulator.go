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
// answered. Inputs are never modified, equal inputs give equal answers, and ties break by
// name. Answers share memory with each other and with the snapshot: treat them as read-only.
package simulate

import (
	"context"
	"errors"
	"sync"

	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/admit"
	"github.com/podfit/podfit/internal/engine"
	"github.com/podfit/podfit/internal/settle"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/view"
	"github.com/podfit/podfit/snapshot"
)

// Simulator answers questions about one snapshot. It is safe for concurrent use.
type Simulator struct {
	*scheduler
	snapshot *snapshot.Snapshot
	cluster  *settle.Cluster
	// warnings are those that hold whatever is asked.
	warnings func() []snapshot.Warning
}

// scheduler is the set-up that a Simulator shares with those derived from it.
type scheduler struct {
	config        *engine.Config
	version       string
	setupWarnings []snapshot.Warning
	logger        klog.Logger

	// life is the context of the plugins.
	life context.Context
	end  context.CancelFunc

	mu   sync.Mutex
	idle []*worker
}

// worker is one set of plugins, which serves one question at a time.
type worker struct {
	engine    *engine.Engine
	admission *admit.Chain
}

var errClosed = errors.New("the simulator is closed")

// New returns a simulator for a snapshot. Close it when done.
func New(snap *snapshot.Snapshot, options ...Option) (*Simulator, error) {
	if snap == nil {
		return nil, errors.New("the snapshot is nil")
	}
	shared, err := configure(snap, options)
	if err != nil {
		return nil, err
	}
	shared.life, shared.end = context.WithCancel(klog.NewContext(context.Background(), shared.logger))
	sim, err := (&Simulator{scheduler: shared, cluster: settle.Empty()}).On(snap)
	if err != nil {
		shared.end()
	}
	return sim, err
}

// On returns a simulator for another snapshot, with the same options and Kubernetes version.
// For one derived from this simulator's, it redoes only what has changed. The two share
// their plugins: closing either closes both.
func (s *Simulator) On(snap *snapshot.Snapshot) (*Simulator, error) {
	if snap == nil {
		return nil, errors.New("the snapshot is nil")
	}
	next := &Simulator{scheduler: s.scheduler, snapshot: snap}
	next.warnings = sync.OnceValue(next.snapshotWarnings)
	err := s.with(s.life, func(ctx context.Context, w *worker) (err error) {
		next.cluster, err = s.cluster.Become(ctx, w.admission, next.contents().Objects(), next.contents().Origin())
		return err
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// Snapshot returns the snapshot that the simulator answers for.
func (s *Simulator) Snapshot() *snapshot.Snapshot { return s.snapshot }

func (s *Simulator) contents() *store.Contents { return (*store.Contents)(s.snapshot) }

// Close stops the plugins. Answers already given stay usable, their evidence included.
func (s *Simulator) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end()
	for _, w := range s.idle {
		s.retire(w)
	}
	s.idle = nil
}

func (s *scheduler) retire(w *worker) {
	if err := w.engine.Close(); err != nil {
		s.logger.Error(err, "Closing the scheduler plugins")
	}
}

// with lends a worker to a function. A new one is built when all are busy.
func (s *scheduler) with(ctx context.Context, use func(context.Context, *worker) error) error {
	w, err := s.borrow()
	if err != nil {
		return err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.life.Err() != nil {
			s.retire(w)
		} else {
			s.idle = append(s.idle, w)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	return use(klog.NewContext(ctx, s.logger), w)
}

func (s *scheduler) borrow() (*worker, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errClosed
	}
	if last := len(s.idle) - 1; last >= 0 {
		w := s.idle[last]
		s.idle = s.idle[:last]
		return w, nil
	}
	v := view.New()
	e, err := engine.New(s.life, s.config, v)
	if err != nil {
		return nil, err
	}
	return &worker{engine: e, admission: admit.New(v)}, nil
}
