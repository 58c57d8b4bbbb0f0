// Package explain turns the facts of a simulation into causes and fixes, and renders them.
//
// [Explain] names the root cause of each subject and searches for the smallest changes that
// make it run. A fix is marked verified only after it was applied to a copy of the inputs and
// simulated again, through admission and scheduling, for every replica.
package explain

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// Option changes how much Explain does.
type Option func(*settings)

type settings struct {
	noFixes   bool
	budget    int
	templates []*v1.Node
}

// WithoutFixes finds causes only. It skips the search for fixes and the node pools.
func WithoutFixes() Option { return func(s *settings) { s.noFixes = true } }

// WithSearchBudget sets how many simulations the search may spend on one subject. The default
// falls from 240 to 16 as the cluster grows. Proving a fix minimal may take 40 more.
func WithSearchBudget(simulations int) Option {
	return func(s *settings) { s.budget = max(1, simulations) }
}

// WithNodeTemplates adds a model node for each pool and zone that has no node now. Its
// labels name the pool as a real node's would.
func WithNodeTemplates(nodes ...*v1.Node) Option {
	return func(s *settings) { s.templates = append(s.templates, nodes...) }
}

// Explain explains an outcome that sim gave.
//
// Fixes are sought for the outcomes of Inspect and Apply. Manifests that are applied together
// compete, so their subjects share fixes that make all of them run, where there are such.
func Explain(ctx context.Context, sim *simulate.Simulator, outcome *simulate.Outcome, options ...Option) (*Report, error) {
	var chosen settings
	for _, option := range options {
		option(&chosen)
	}
	if sim == nil || outcome == nil || slices.Contains(chosen.templates, nil) {
		return nil, errors.New("the simulator, the outcome or a node template is nil")
	}
	s := newSurvey(sim, outcome, chosen)
	report := &Report{
		APIVersion: APIVersion, Question: outcome.Question, KubernetesVersion: outcome.KubernetesVersion,
		Warnings: outcome.Warnings, Subjects: make([]Subject, len(outcome.Subjects)),
	}
	shared, err := s.sharedFixes(ctx)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for i := range outcome.Subjects {
		group.Go(func() (err error) {
			report.Subjects[i], err = s.explain(ctx, i, shared)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return report, nil
}

// sharedFixes makes all the failing subjects of several manifests run at once.
func (s *survey) sharedFixes(ctx context.Context) (verifiedFixes, error) {
	// Beyond this a shared fix would be too long to follow.
	const mostSubjects = 8
	var failing []*simulate.Subject
	for i := range s.outcome.Subjects {
		if !s.outcome.Subjects[i].OK {
			failing = append(failing, &s.outcome.Subjects[i])
		}
	}
	if s.noFixes || s.outcome.Question != simulate.QuestionApply || len(failing) < 2 || len(failing) > mostSubjects {
		return verifiedFixes{}, nil
	}
	return s.findFixes(ctx, s.blockageOf(failing[0]), s.outcome.Manifests, nil, len(failing))
}

func (s *survey) explain(ctx context.Context, position int, shared verifiedFixes) (Subject, error) {
	subject := Subject{Subject: s.outcome.Subjects[position], Fixes: []Fix{}}
	b := s.blockageOf(&s.outcome.Subjects[position])
	causes := append(b.causes(), b.behindZeroReplicas(ctx)...)
	if !s.noFixes {
		subject.Pools = b.poolReport(ctx)
		causes = append(causes, poolFinding(subject.Pools)...)
	}
	subject.Findings = findingsOf(causes)
	if s.noFixes || subject.OK {
		return subject, ctx.Err()
	}

	verified := shared
	subject.SharedFixes = len(shared.fixes) > 0
	manifests, excused := b.trialOf(position)
	searched := len(manifests) > 0 && !b.needsAPerson()
	if searched && len(shared.fixes) == 0 {
		var err error
		if verified, err = s.findFixes(ctx, b, manifests, excused, 1); err != nil {
			return Subject{}, err
		}
	}
	manual := b.manualFixes()
	fixes := slices.Concat(verified.fixes, manual)
	if len(manual) > 0 && (b.needsRepair() || verified.lastResort) {
		fixes = slices.Concat(manual[:1], verified.fixes, manual[1:])
	} else if searched && len(fixes) == 0 {
		fixes = []Fix{manualFix("no change that podfit tried made it run; start from the first cause above")}
	}
	subject.Fixes = append(subject.Fixes, fixes[:min(mostFixes, len(fixes))]...)
	return subject, ctx.Err()
}

// trialOf returns what to apply to try a fix for the subject, and which subjects may still fail.
func (b *blockage) trialOf(position int) (manifests []runtime.Object, excused map[int]bool) {
	switch b.outcome.Question {
	case simulate.QuestionApply:
		excused = map[int]bool{}
		for i, other := range b.outcome.Subjects {
			excused[i] = i != position && !other.OK
		}
		return b.outcome.Manifests, excused
	case simulate.QuestionInspect:
		for _, carrier := range b.carriers {
			manifests = append(manifests, carrier)
		}
	}
	return manifests, nil
}

// behindZeroReplicas says what a workload that is scaled to zero would meet once scaled up.
func (b *blockage) behindZeroReplicas(ctx context.Context) []cause {
	manifests, _ := b.trialOf(0)
	if b.subject.Hold != simulate.ZeroReplicas || len(manifests) == 0 {
		return nil
	}
	scale := b.onWorkload(step{}, func(obj store.Object) { *controller.Replicas(obj) = new(int32(1)) })
	outcome, err := b.newDraft(manifests, []step{scale}).try(ctx)
	if err != nil {
		return nil
	}
	i := slices.IndexFunc(outcome.Subjects, func(s simulate.Subject) bool {
		return s.Kind == b.subject.Kind && s.Namespace == b.subject.Namespace && s.Name == b.subject.Name
	})
	if outcome.Subjects[i].OK {
		return nil
	}
	first := findingsOf(b.blockageOf(&outcome.Subjects[i]).causes())[0]
	return []cause{{Finding: Finding{first.Code, Trap, "Scaling up alone would not help. " + first.Summary, first.Field}, rank: rankNote}}
}
