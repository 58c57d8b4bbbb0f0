package question

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/manifest"
)

// Apply asks what would become of some manifests.
type Apply struct {
	Manifests []runtime.Object
	// named is set if they stand for the subjects of another question.
	named bool
}

func (Apply) Name() string                { return "Apply" }
func (Apply) Title(targets string) string { return "Applying " + cmp.Or(targets, "the manifests") }
func (Apply) Scope() Scope                { return Scope{RollsOut: true} }
func (Apply) Restore([]string) Question   { return Apply{} }

func (q Apply) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	return inOneRun(ctx, runner, func(r *sim.Run, answer *Answer) error {
		release, err := manifest.Prepare(r, q.Manifests)
		if err != nil {
			return err
		}
		release.AllMustRun = q.named
		subjects, err := release.Install()
		answer.setRelease(release, subjects)
		return err
	})
}

func (Apply) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return Ask(ctx, s, Apply{Manifests: trial.Manifests})
}

// setRelease takes the subjects of the release's workloads.
func (a *Answer) setRelease(release *manifest.Release, subjects []sim.Subject) {
	a.Subjects, a.Manifests, a.PassedOver = append(subjects, release.Refused...), release.Manifests, release.PassedOver
}
