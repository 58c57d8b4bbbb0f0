package fix

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// SmallCluster is the number of nodes up to which each is looked at on its own, and more fixes are sought.
const SmallCluster = 40

// Verifier tries plans by simulation.
type Verifier struct {
	Sim *simulate.Simulator
	// Question is the one that a plan must make come out well.
	Question question.Question
	// ScaleUp lets the autoscalers add nodes.
	ScaleUp bool
	// Manifests are applied to try a plan, once it has changed them.
	Manifests []runtime.Object
}

func (v Verifier) supplied() store.Store { return (*store.Contents)(v.Sim.Snapshot()).Objects() }

func (v Verifier) nodes() int { return v.supplied().Len(store.KindFor[*v1.Node]()) }

// Try simulates a plan from scratch, as a user who made the changes would. The outcome is nil if
// a step concerns an object that the user did not supply.
func (v Verifier) Try(ctx context.Context, p Plan) (*simulate.Outcome, error) {
	if d := v.draft(p); d != nil {
		return d.simulate(ctx)
	}
	return nil, nil
}

// Fatal returns an error of Try if it must end the whole answer: a panic, or that of a context that has ended. Any other gives nil.
func Fatal(ctx context.Context, err error) error {
	if fault.Is(err) || ctx.Err() != nil {
		return err
	}
	return nil
}

// Derive returns a simulator like sim, for a snapshot with some objects put in and some dropped.
func Derive(sim *simulate.Simulator, snap *snapshot.Snapshot, put, drop []runtime.Object) (*simulate.Simulator, error) {
	snap, err := snap.Without(drop...)
	if err != nil {
		return nil, err
	}
	if snap, err = snap.With(put...); err != nil {
		return nil, err
	}
	return sim.On(snap)
}

// Asker returns a simulator as podfit's own packages see it: with its session, and able to ask in any mode.
func Asker(sim *simulate.Simulator) *question.Asker[simulate.Outcome] {
	return (*question.Asker[simulate.Outcome])(sim)
}

// InMode returns a simulator that differs from sim only in its mode.
func InMode(sim *simulate.Simulator, mode session.Mode) *simulate.Simulator {
	return (*simulate.Simulator)(Asker(sim).InMode(mode))
}
