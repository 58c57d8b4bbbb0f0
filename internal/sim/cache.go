package sim

import (
	"sync"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
)

// ResultCache has the results of the pods that are judged in one state, so that equal pods are judged once.
// It is safe for concurrent use.
type ResultCache struct {
	State *cluster.State

	mu    sync.Mutex
	known map[engine.PodSignature]func() (PodResult, error)
}

// Judge returns a pod's result, with its whole matrix, and does not bind it. The run must be in the cache's state.
func (c *ResultCache) Judge(r *Run, p *Pod) (PodResult, error) {
	ask := func() (PodResult, error) {
		request := engine.Request{Thorough: true, Signature: p.Signature, Options: r.Session.Mode().EngineOptions()}
		decision, err := r.Scheduler().Decide(p.Object, request)
		return r.ResultOf(p.Object, decision), err
	}
	result, err := c.once(p.Signature, func() (PodResult, error) {
		if independent, err := r.Worker.Engine.LabelIndependent(r.Ctx, r.State, p.Object, p.Signature); err != nil {
			return PodResult{}, err
		} else if !independent {
			return ask()
		}
		// Pods that differ in their labels share a failure, but not a node: the scorers read labels and images.
		shared, err := c.once(p.Signature.WithoutAffinityKey(), ask)
		if err != nil || shared.Verdict != Schedulable || shared.Pod == p.Object {
			return shared, err
		}
		return ask()
	})
	return result.For(p.Object), err
}

// once calls the ask of the first caller with a signature. Later callers wait for its result.
func (c *ResultCache) once(signature engine.PodSignature, ask func() (PodResult, error)) (PodResult, error) {
	if !signature.Known() {
		return ask()
	}
	c.mu.Lock()
	if c.known == nil {
		c.known = map[engine.PodSignature]func() (PodResult, error){}
	}
	if c.known[signature] == nil {
		c.known[signature] = sync.OnceValues(ask)
	}
	ask = c.known[signature]
	c.mu.Unlock()
	return ask()
}
