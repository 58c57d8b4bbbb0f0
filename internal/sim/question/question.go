// Package question has the questions that a simulator answers. Each is one file, and implements Question.
package question

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/extension"
	"github.com/podfit/podfit/internal/store"
)

// Question is one that can be asked of a snapshot.
type Question interface {
	// Name is its simulate.Question.
	Name() string
	// Title heads a report. targets names those of the outcome's scope, and may be empty.
	Title(targets string) string
	// Scope says what it is about.
	Scope() Scope
	// Restore makes the question again from what an outcome's scope keeps, so that a fix can be verified.
	Restore(Asked) Question
	// Ask simulates it. It sets the answer's Subjects and Notes. Package function Ask adds the rest.
	Ask(context.Context, sim.Runner) (*Answer, error)
	// Verify answers whether a fix works. The session has the fix's changes to the cluster.
	Verify(context.Context, *session.Session, Trial) (*Answer, error)
}

// all has one of each kind.
var all = []Question{Inspect{}, Apply{}, Headroom{}, Drain{}, LoseZone{}, LoseNode{}}

// Restore returns the question that an outcome answers, given its name and its scope.
func Restore(name string, asked Asked) (Question, error) {
	for _, q := range all {
		if q.Name() == name {
			return q.Restore(asked), nil
		}
	}
	return nil, fmt.Errorf("%q is not a question that podfit knows", name)
}

// Asked is what an outcome's scope keeps of its question.
type Asked struct {
	Targets []string
	Release
}

// Scope is what the rules and the report need to know of a question. They never ask which question it is.
type Scope struct {
	// WholeCluster is set if it is about every namespace, and Targets are then the nodes or the zones that it names.
	// Otherwise it is about its subjects.
	WholeCluster bool
	Targets      []string
	// ReadOnly is set if it explains the cluster as it is. Each subject is then judged alone, and they do not compete.
	ReadOnly bool
	// RollsOut is set if its subjects are manifests, and it asks whether they come to run.
	RollsOut bool
	// FixedNodes is set if the nodes that an autoscaler might add do not count.
	FixedNodes bool
	// Drained are the nodes that it cordons and evicts as kubectl drain does, and LostNodes and LostZones those that it makes unreachable.
	Drained, LostNodes, LostZones []string
}

// Trial is the workloads or manifests that a fix is for, as the fix leaves them.
type Trial struct {
	// Manifests are all of them, and Changed those that the fix has changed.
	Manifests, Changed []runtime.Object
}

// Answer is what becomes a simulate.Outcome.
type Answer struct {
	Subjects []sim.Subject
	Notes    sim.Notes
	// Gaps are the warnings about the snapshot that only this question gives.
	Gaps store.Warnings
	// Manifests and PassedOver are those of a manifest.Release.
	Manifests  []runtime.Object
	PassedOver []string
	// Release is that of Apply. Removed are the objects that it deletes, and StuckBefore the workloads that it leaves out of Subjects.
	Release              Release
	Removed, StuckBefore []sim.Ref

	// State is the cluster at the end, for a question that takes one run.
	State *cluster.State
	// Package function Ask sets these.
	Question Question
	Session  *session.Session
	Warnings store.Warnings
}

// Ask answers a question, with all its warnings.
func Ask(ctx context.Context, s *session.Session, q Question) (_ *Answer, err error) {
	defer fault.Recover(&err)
	if err := s.Coverage().RequirePods(); err != nil {
		return nil, err
	}
	answer, err := q.Ask(ctx, sim.Runner{Session: s, Extensions: extension.All()})
	if err != nil {
		return nil, err
	}
	answer.Question, answer.Session = q, s
	guesses, err := warnOfGuesses(ctx, answer)
	if err != nil {
		return nil, err
	}
	answer.Warnings = slices.Concat(warningsFor(s, answer), answer.Notes.Warnings, guesses, answer.Gaps)
	return answer, nil
}

// inOneRun is Question.Ask for a question that takes a single run. ask sets the answer's Subjects.
func inOneRun(ctx context.Context, runner sim.Runner, ask func(*sim.Run, *Answer) error) (*Answer, error) {
	answer := &Answer{}
	return answer, runner.Do(ctx, func(r *sim.Run) error {
		err := ask(r, answer)
		answer.Notes, answer.State = r.Notes, r.State
		return err
	})
}

// verifyAfterRollout is Question.Verify for a question about the cluster: the changed workloads are rolled out,
// and then it is asked again.
func verifyAfterRollout(ctx context.Context, s *session.Session, q Question, trial Trial) (*Answer, error) {
	if len(trial.Changed) == 0 {
		return Ask(ctx, s, q)
	}
	applied, err := Ask(ctx, s, Apply{Manifests: trial.Changed})
	if err != nil || slices.ContainsFunc(applied.Subjects, func(subject sim.Subject) bool { return !subject.OK }) {
		return applied, err
	}
	after, err := s.On(applied.Subjects[0].After)
	if err != nil {
		return nil, err
	}
	return Ask(ctx, after.InMode(s.Mode()), q)
}
