package question

import (
	"context"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
)

// Asker is what a simulate.Simulator is made of. That type is defined as an Asker of simulate.Outcome, so podfit's own
// packages can convert to it and ask any question in any mode, while callers see no field and no such method.
type Asker[Outcome any] struct {
	session *session.Session
	publish func(*Answer) *Outcome
}

// NewAsker takes the function that gives an answer its public form.
func NewAsker[Outcome any](s *session.Session, publish func(*Answer) *Outcome) *Asker[Outcome] {
	return &Asker[Outcome]{s, publish}
}

// Session returns the one that it asks.
func (a *Asker[Outcome]) Session() *session.Session { return a.session }

// InMode returns an asker whose session is in another mode.
func (a *Asker[Outcome]) InMode(mode session.Mode) *Asker[Outcome] {
	return NewAsker(a.session.InMode(mode), a.publish)
}

// Ask answers a question.
func (a *Asker[Outcome]) Ask(ctx context.Context, q Question) (*Outcome, error) {
	return a.published(func() (*Answer, error) { return Ask(ctx, a.session, q) })
}

// Publish gives an answer its public form.
func (a *Asker[Outcome]) Publish(answer *Answer) *Outcome { return a.publish(answer) }

// Verify answers whether a fix works.
func (a *Asker[Outcome]) Verify(ctx context.Context, q Question, trial Trial) (*Outcome, error) {
	return a.published(func() (*Answer, error) { return q.Verify(ctx, a.session, trial) })
}

func (a *Asker[Outcome]) published(ask func() (*Answer, error)) (_ *Outcome, err error) {
	defer fault.Recover(&err)
	answer, err := ask()
	if err != nil {
		return nil, err
	}
	return a.publish(answer), nil
}
