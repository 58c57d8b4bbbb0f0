package question

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/extension"
	"github.com/podfit/podfit/internal/sim/manifest"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// Apply asks what would become of some manifests.
type Apply struct {
	Manifests []runtime.Object
	Release
	// named is set if they stand for the subjects of another question.
	named bool
}

// Release is a simulate.ApplyOptions.
type Release struct {
	HelmRelease string
	NewOnly     bool
}

func (Apply) Name() string                 { return "Apply" }
func (Apply) Title(targets string) string  { return "Applying " + cmp.Or(targets, "the manifests") }
func (Apply) Scope() Scope                 { return Scope{RollsOut: true} }
func (Apply) Restore(asked Asked) Question { return Apply{Release: asked.Release} }

func (q Apply) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	answer, mayChange, err := q.install(ctx, runner, false)
	// A fix has to make its subject run, and not only leave it as it was.
	if err != nil || runner.Session.Mode().Trial {
		return answer, err
	}
	if len(mayChange) > 0 {
		asIf, _, err := q.install(ctx, runner, true)
		if err != nil {
			return nil, err
		}
		warnOfHiddenChanges(answer, asIf.Subjects, mayChange)
	}
	if q.NewOnly {
		err = setAsideStuckBefore(ctx, runner, answer)
	}
	return answer, err
}

// install also returns the workloads of which a capture hides whether their templates change.
func (q Apply) install(ctx context.Context, runner sim.Runner, asIfChanged bool) (answer *Answer, mayChange []sim.Ref, err error) {
	runner.Extensions = extension.All() // runs on other states share nothing
	answer, err = inOneRun(ctx, runner, func(r *sim.Run, answer *Answer) error {
		release, err := manifest.Prepare(r, q.Manifests, manifest.Options{HelmRelease: q.HelmRelease, AsIfChanged: asIfChanged})
		if err != nil {
			return err
		}
		release.AllMustRun, release.IgnoreVictims = q.named, q.named
		subjects, err := release.Install()
		answer.setRelease(release, subjects)
		answer.Release, answer.Removed, mayChange = q.Release, release.Removed, release.MayChange
		return err
	})
	return answer, mayChange, err
}

// warnOfHiddenChanges names the subjects that would fail only if some templates had changed.
func warnOfHiddenChanges(answer *Answer, asIf []sim.Subject, mayChange []sim.Ref) {
	for _, other := range asIf {
		if other.OK || slices.ContainsFunc(answer.Subjects, func(s sim.Subject) bool { return s.Ref == other.Ref && !s.OK }) {
			continue
		}
		hidden, then := prose.AnyOf(xslices.Map(mayChange, sim.Ref.String)), other.String()+" is left without a pod"
		if slices.Contains(mayChange, other.Ref) {
			hidden, then = other.String(), "its rollout never ends"
		}
		answer.Notes.Warnings.Add(store.UnknownChange, "The capture does not show whether the arguments, environment or annotations of %s change. "+
			"If they do, %s: %s A capture with a key would tell.", hidden, then, prose.Quote("a pod cannot start", firstFailure(&other)))
	}
}

// firstFailure returns the API server's or the scheduler's message, or "".
func firstFailure(s *sim.Subject) string {
	if len(s.Refusals) > 0 {
		return s.Refusals[0].Message
	} else if i := slices.IndexFunc(s.Pods, func(r sim.PodResult) bool { return !r.Placed() }); i >= 0 {
		return s.Pods[i].Message
	}
	return ""
}

func (q Apply) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return Ask(ctx, s, Apply{Manifests: trial.Manifests, Release: q.Release})
}

// setRelease takes the subjects of the release's workloads.
func (a *Answer) setRelease(release *manifest.Release, subjects []sim.Subject) {
	a.Subjects, a.Manifests, a.PassedOver = append(subjects, release.Refused...), release.Manifests, release.PassedOver
}
