package session

import (
	"context"
	"sync"

	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/view"
)

// Shared is a setup with its workers.
type Shared struct {
	Setup

	// life is the context of the plugins.
	life context.Context
	end  context.CancelFunc

	// DryRuns has what the server has answered, so that no pod is sent twice.
	DryRuns sync.Map

	mu   sync.Mutex
	idle []*Worker
}

// Worker is one set of plugins, which serves one question at a time.
type Worker struct {
	Engine    *engine.Engine
	Admission *admit.Chain
}

// Close stops the plugins.
func (s *Shared) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end()
	for _, w := range s.idle {
		s.retire(w)
	}
	s.idle = nil
}

func (s *Shared) retire(w *Worker) {
	if err := w.Engine.Close(); err != nil {
		s.Logger.Error(err, "Closing the scheduler plugins")
	}
}

// With lends a worker to a function, and returns a panic as an error. A new worker is built
// when all are busy.
func (s *Shared) With(ctx context.Context, use func(context.Context, *Worker) error) (err error) {
	var w *Worker
	defer func() {
		if w != nil {
			s.takeBack(w, fault.Is(err))
		}
	}()
	defer fault.Recover(&err)
	if w, err = s.borrow(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return use(klog.NewContext(ctx, s.Logger), w)
}

func (s *Shared) borrow() (*Worker, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, fault.ErrClosed
	}
	if last := len(s.idle) - 1; last >= 0 {
		w := s.idle[last]
		s.idle = s.idle[:last]
		return w, nil
	}
	v := view.New()
	e, err := engine.New(s.life, s.Config, v)
	if err != nil {
		return nil, err
	}
	return &Worker{Engine: e, Admission: admit.New(v)}, nil
}

// takeBack does not trust a worker that a panic interrupted.
func (s *Shared) takeBack(w *Worker, panicked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if panicked || s.life.Err() != nil {
		s.retire(w)
	} else {
		s.idle = append(s.idle, w)
	}
}
