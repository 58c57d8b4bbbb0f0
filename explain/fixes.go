package explain

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// findFixes looks for what makes all failing subjects run at once if they compete, or else all
// that have the same obstacles, or else each alone.
func (e *explainer) findFixes(ctx context.Context, groups []*causeGroup) error {
	// Beyond these, one fix for several subjects would be too long to follow.
	const mostCompeting, mostSharedSteps = 8, 4
	var failing []int
	var alike [][]int
	byObstacles := map[string]int{}
	for position, c := range e.cases {
		if e.subjects[position].OK {
			continue
		}
		key := c.Obstacles()
		if _, seen := byObstacles[key]; !seen {
			byObstacles[key], alike = len(alike), append(alike, nil)
		}
		failing, alike[byObstacles[key]] = append(failing, position), append(alike[byObstacles[key]], position)
	}
	// together has, by position, the fixes that were verified for several subjects. Those share the pointer.
	together := make([]*[]fix.Fix, len(e.subjects))
	share := func(ctx context.Context, positions []int, mostSteps int) error {
		if len(positions) < 2 || together[positions[0]] != nil {
			return nil
		}
		found, err := e.searchFor(ctx, positions...)
		if found = slices.DeleteFunc(found, func(f fix.Fix) bool { return len(f.Steps) > mostSteps }); len(found) > 0 {
			for _, position := range positions {
				together[position], e.subjects[position].SharedFixes = &found, len(positions) == len(failing)
			}
		}
		return err
	}
	if e.outcome.Question != simulate.QuestionInspect && len(failing) <= mostCompeting {
		if err := share(ctx, failing, math.MaxInt); err != nil {
			return err
		}
	}
	if err := fault.Each(ctx, len(alike), func(ctx context.Context, i int) error {
		return share(ctx, alike[i], mostSharedSteps)
	}); err != nil {
		return err
	}
	for _, g := range groups {
		first := together[g.members[0]]
		g.shared = first != nil && !slices.ContainsFunc(g.members, func(position int) bool { return together[position] != first })
	}
	err := fault.Each(ctx, len(failing), func(ctx context.Context, i int) error {
		return cmp.Or(e.offer(ctx, failing[i], ptr.Deref(together[failing[i]], nil)), ctx.Err())
	})
	for _, positions := range alike {
		e.spareRepeats(positions)
	}
	return err
}

// spareRepeats keeps a report from growing with the square of the subjects that share a fix.
func (e *explainer) spareRepeats(positions []int) {
	const mostRepeats = 10_000
	for _, position := range positions[1:] {
		s := &e.subjects[position]
		for i, f := range s.Fixes {
			if len(f.Changes) > 1 && len(f.Changes)*len(positions) > mostRepeats {
				own := slices.DeleteFunc(slices.Clone(f.Changes), func(c Change) bool { return c.Kind != s.Kind || c.Name != s.Name })
				s.Fixes[i].Changes = append([]Change{}, own...)
			}
		}
	}
}

// searchFor returns the fixes that make the whole workloads of some subjects run, or nil.
func (e *explainer) searchFor(ctx context.Context, positions ...int) ([]fix.Fix, error) {
	cases := make([]*rule.Case, len(positions))
	for i, position := range positions {
		var err error
		if cases[i], err = e.cases[position].Whole(ctx); err != nil {
			return nil, err
		}
	}
	return e.search(ctx, e.survey.Search(cases...), len(cases))
}

// search runs one, which may be nil, for a number of subjects.
func (e *explainer) search(ctx context.Context, s *rule.Search, subjects int) ([]fix.Fix, error) {
	if s == nil {
		return nil, nil
	}
	// Each trial simulates all the subjects, so many of them get no more trials than a few.
	s.Budget = cmp.Or(e.budget, fix.DefaultBudget(e.nodes)*min(subjects, 2)+2*min(subjects-1, 16))
	fixes, err := s.Fixes(ctx, s.Start)
	if len(fixes) == 0 {
		return nil, err
	}
	return fixes, err
}

// offer gives the subject at a position its fixes, the first to try first. found may have been verified already.
func (e *explainer) offer(ctx context.Context, position int, found []fix.Fix) (err error) {
	c := e.cases[position]
	if found == nil {
		if found, err = e.searchFor(ctx, position); err != nil {
			return err
		}
	}
	fixes := inOrder(found, c.Advice())
	if upstream, err := e.search(ctx, c.Upstream(), 1); err != nil {
		return err
	} else if upstream != nil {
		// It takes the place of the advice to get the supplier running.
		fixes[0] = verifiedFix(upstream[0]).onlyFor(c.Upstream().For)
	}
	if len(found) == 0 || found[0].TradeOff {
		piecemeal, err := e.piecemeal(ctx, c)
		if err != nil {
			return err
		} else if len(piecemeal) > 0 {
			if fixes = piecemeal; len(found) > 0 && !found[0].Harmful {
				fixes = append(fixes, verifiedFix(found[0]))
			}
		}
	}
	if len(fixes) == 0 && e.survey.Search(c) != nil {
		fixes = []Fix{manualFix("no change that podfit tried made it run; start from the first cause above")}
	}
	e.subjects[position].Fixes = append(e.subjects[position].Fixes, fixes...)
	return nil
}

// inOrder puts a repair first, and a trade-off after all that a person could do instead.
func inOrder(found []fix.Fix, advice []rule.Advice) []Fix {
	var repairs, gentle, manual, tradeOffs []Fix
	for _, a := range advice {
		if a.Repairs && len(repairs) == 0 {
			repairs = append(repairs, manualFix(a.Text))
		} else if len(found) == 0 || !found[0].Undoes {
			manual = append(manual, manualFix(a.Text))
		}
	}
	for i, f := range found {
		if !f.TradeOff {
			gentle = append(gentle, verifiedFix(f))
		} else if !f.Harmful || i == 0 {
			// One that does harm is worth its space only when nothing else works.
			tradeOffs = append(tradeOffs, verifiedFix(f))
		}
	}
	if len(gentle) == 0 && len(tradeOffs) > 0 {
		manual = manual[:min(len(manual), fix.MostFixes-1-len(repairs))] // leave room for one that is verified
	}
	fixes := slices.Concat(repairs, gentle, manual, tradeOffs)
	return fixes[:min(fix.MostFixes, len(fixes))]
}

// piecemeal gives pods that are stuck in different ways a fix each.
func (e *explainer) piecemeal(ctx context.Context, c *rule.Case) (fixes []Fix, err error) {
	const mostPieces = 5
	pieces := c.Pieces()
	for _, piece := range pieces[:min(mostPieces, len(pieces))] {
		found, err := e.search(ctx, piece.Search, 1)
		if err != nil {
			return nil, err
		}
		own := inOrder(found, piece.Advice)
		if len(own) == 0 {
			continue
		}
		// Two pods may each need a new node, but one change to their template is one.
		if i := slices.IndexFunc(fixes, func(f Fix) bool { return f.Summary == own[0].Summary && f.Kind != AddCapacity }); i >= 0 {
			fixes[i].For += ", " + piece.Pods
		} else {
			fixes = append(fixes, own[0].onlyFor(piece.Pods))
		}
	}
	return fixes, nil
}

func (f Fix) onlyFor(part string) Fix {
	f.For, f.Verified, f.Result = part, false, ""
	return f
}

func manualFix(text string) Fix {
	return Fix{Summary: prose.Sentence(text), Kind: Manual, Steps: []string{text}, Changes: []Change{}}
}

func verifiedFix(f fix.Fix) Fix {
	public := Fix{
		Summary: prose.Sentence(strings.Join(f.Steps, "; ")), Kind: FixKind(f.Kind), Verified: !f.Undecided, TradeOff: f.TradeOff,
		Result: f.Result, Steps: f.Steps, Cautions: f.Cautions, Changes: []Change{},
	}
	for _, c := range f.Changes {
		change := Change{
			Op: c.Op, Kind: store.KindOf(c.Target).Kind, Namespace: c.Target.GetNamespace(), Name: c.Target.GetName(),
			Object: c.Object, Edits: c.Edits, Command: c.Command, Recreate: c.Recreate, Manager: (*Manager)(c.Manager),
		}
		if kind := store.KindOf(c.Target); !kind.Typed() {
			change.Group = kind.Group
		}
		for _, operation := range c.Patch {
			change.Patch = append(change.Patch, PatchOperation(operation))
		}
		public.Changes = append(public.Changes, change)
	}
	return public
}
