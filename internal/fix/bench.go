package fix

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// SmallCluster is the number of nodes up to which each is looked at on its own, and more fixes are sought.
const SmallCluster = 40

// Verifier is where plans are tried.
type Verifier struct {
	Sim *simulate.Simulator
	// Question is asked again once a plan is applied. Targets are its nodes or its zone, if it has any.
	Question simulate.Question
	Targets  []string
	// ScalesUp has the autoscalers at work.
	ScalesUp bool
	// Manifests are applied to try a plan, once it has changed them.
	Manifests []runtime.Object
}

func (b Verifier) supplied() store.Store { return (*store.Contents)(b.Sim.Snapshot()).Objects() }

func (b Verifier) nodes() int { return b.supplied().Len(store.KindFor[*v1.Node]()) }

// Try simulates a plan from scratch, as a user who made the changes would. The outcome is nil if
// a step concerns an object that the user did not supply.
func (b Verifier) Try(ctx context.Context, p Plan) (*simulate.Outcome, error) {
	if d := b.draft(p); d != nil {
		return d.simulate(ctx)
	}
	return nil, nil
}

// ask takes the bench's manifests as a plan has left them: changed, or nil if deleted.
func (b Verifier) ask(
	ctx context.Context, sim *simulate.Simulator, economy session.Economy, manifests []runtime.Object,
) (*simulate.Outcome, error) {
	economy.ScalesUp = b.ScalesUp
	evacuates := b.Question == simulate.QuestionDrain || b.Question == simulate.QuestionLoseZone
	for i := range manifests {
		if evacuates && manifests[i] == b.Manifests[i] {
			manifests[i] = nil
		}
	}
	manifests = slices.DeleteFunc(manifests, func(m runtime.Object) bool { return m == nil })
	if b.Question == simulate.QuestionHeadroom {
		return Sparing(sim, economy).Headroom(ctx, manifests...)
	}
	if !evacuates || len(manifests) > 0 {
		applied, err := Sparing(sim, economy).Apply(ctx, manifests...)
		if err != nil || !evacuates || !applied.OK() {
			return applied, err
		}
		// The change has rolled out, and now the nodes go.
		if sim, err = sim.On(applied.Subjects[0].After); err != nil {
			return nil, err
		}
	}
	if b.Question == simulate.QuestionDrain {
		return Sparing(sim, economy).Drain(ctx, b.Targets...)
	}
	return Sparing(sim, economy).LoseZone(ctx, b.Targets[0])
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

// Sparing returns a simulator that leaves some work out.
func Sparing(sim *simulate.Simulator, economy session.Economy) *simulate.Simulator {
	return (*simulate.Simulator)((*session.Session)(sim).Sparing(economy))
}
