package explain

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// sharedFixes makes all the failing subjects of several manifests run at once.
func (e *explainer) sharedFixes(ctx context.Context) ([]fix.Fix, error) {
	// Beyond this a shared fix would be too long to follow.
	const mostSubjects = 8
	var failing []*simulate.Subject
	for i := range e.outcome.Subjects {
		if !e.outcome.Subjects[i].OK {
			failing = append(failing, &e.outcome.Subjects[i])
		}
	}
	if e.noFixes || e.outcome.Question != simulate.QuestionApply || len(failing) < 2 || len(failing) > mostSubjects {
		return nil, nil
	}
	first, err := e.survey.Case(failing[0])
	if err != nil {
		return nil, err
	}
	return e.search(ctx, first.Search(), len(failing), len(first.Advice()))
}

// search runs one, which may be nil, for a number of subjects that have some advice already.
func (e *explainer) search(ctx context.Context, s *rule.Search, subjects, advice int) ([]fix.Fix, error) {
	if s == nil {
		return nil, nil
	}
	s.Budget = cmp.Or(e.budget, fix.DefaultBudget(e.nodes)*subjects)
	fixes, err := s.Fixes(ctx, s.Start)
	for i, f := range fixes {
		// A fix that does harm is worth its space only when there is little else to offer.
		if i > 0 && f.Harmful && i+advice >= 2 {
			return fixes[:i], err
		}
	}
	return fixes, err
}

// fixes returns what to offer for the subject at a position, the first to try first.
func (e *explainer) fixes(ctx context.Context, c *rule.Case, position int) (_ []Fix, err error) {
	advice, found, search := c.Advice(), e.shared, c.Search()
	if search != nil && len(found) == 0 {
		search.Excused = e.othersFailing(position)
		if found, err = e.search(ctx, search, 1, len(advice)); err != nil {
			return nil, err
		}
	}
	var simulated, manual []Fix
	for _, f := range found {
		simulated = append(simulated, verifiedFix(f))
	}
	if len(found) == 0 {
		if simulated, err = e.partialFixes(ctx, c); err != nil {
			return nil, err
		}
	}
	for _, text := range advice {
		manual = append(manual, manualFix(text))
	}
	fixes := slices.Concat(simulated, manual)
	if len(manual) > 0 && (c.NeedsRepair() || len(found) > 0 && found[len(found)-1].LastResort) {
		fixes = slices.Concat(manual[:1], simulated, manual[1:])
	} else if search != nil && len(fixes) == 0 {
		fixes = []Fix{manualFix("no change that podfit tried made it run; start from the first cause above")}
	}
	return fixes[:min(fix.MostFixes, len(fixes))], nil
}

// othersFailing returns the positions of the manifests that a fix for one need not make run.
func (e *explainer) othersFailing(position int) map[int]bool {
	if e.outcome.Question != simulate.QuestionApply {
		return nil
	}
	failing := map[int]bool{}
	for i := range e.outcome.Subjects {
		failing[i] = i != position && !e.outcome.Subjects[i].OK
	}
	return failing
}

// partialFixes is for an owner of unlike pods, where no one fix makes all of them run.
func (e *explainer) partialFixes(ctx context.Context, c *rule.Case) (fixes []Fix, err error) {
	searches := c.PartSearches()
	for _, search := range searches[:min(fix.MostFixes, len(searches))] {
		found, err := e.search(ctx, search, 1, 0)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			partial := verifiedFix(found[0])
			partial.Verified, partial.Result = false, ""
			partial.Cautions = append(partial.Cautions, "This was simulated for "+search.Part+" alone. The other pods still wait.")
			fixes = append(fixes, partial)
		}
	}
	return fixes, nil
}

func manualFix(text string) Fix {
	return Fix{Summary: prose.Sentence(text), Kind: Manual, Steps: []string{text}, Changes: []Change{}}
}

func verifiedFix(f fix.Fix) Fix {
	public := Fix{
		Summary: prose.Sentence(strings.Join(f.Steps, "; ")), Kind: FixKind(f.Kind), Verified: true,
		Result: f.Result, Steps: f.Steps, Cautions: f.Cautions, Changes: []Change{},
	}
	for _, c := range f.Changes {
		change := Change{
			Op: c.Op, Kind: store.KindOf(c.Target).Kind, Namespace: c.Target.GetNamespace(), Name: c.Target.GetName(),
			Object: c.Object, Edits: c.Edits, Command: c.Command, Recreate: c.Recreate,
		}
		for _, operation := range c.Patch {
			change.Patch = append(change.Patch, PatchOperation(operation))
		}
		public.Changes = append(public.Changes, change)
	}
	return public
}
