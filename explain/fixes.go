package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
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
		key := c.CausesKey()
		if _, seen := byObstacles[key]; !seen {
			byObstacles[key], alike = len(alike), append(alike, nil)
		}
		failing, alike[byObstacles[key]] = append(failing, position), append(alike[byObstacles[key]], position)
	}
	// together has, by position, the fixes that were verified for several subjects. Those share the pointer.
	together := make([]*[]proven, len(e.subjects))
	share := func(spend *effort, positions []int, mostSteps int) error {
		if len(positions) < 2 || together[positions[0]] != nil {
			return nil
		}
		found, err := e.searchFor(spend, mostSteps, positions...)
		if found = slices.DeleteFunc(found, func(f proven) bool { return mostSteps > 0 && f.Decisions > mostSteps }); len(found) > 0 {
			for _, position := range positions {
				together[position], e.subjects[position].SharedFixes = &found, len(positions) == len(failing)
				e.subjects[position].CutShort = cmp.Or(e.subjects[position].CutShort, spend.cut())
			}
		}
		return err
	}
	if !e.cluster.Scope.ReadOnly && len(failing) <= mostCompeting {
		if err := e.inWaves(ctx, 1, func(_ int, spend *effort) error { return share(spend, failing, 0) }); err != nil {
			return err
		}
	}
	alike = slices.DeleteFunc(alike, func(positions []int) bool { return len(positions) < 2 })
	if err := e.inWaves(ctx, len(alike), func(i int, spend *effort) error { return share(spend, alike[i], mostSharedSteps) }); err != nil {
		return err
	}
	for _, g := range groups {
		first := together[g.members[0]]
		g.shared = first != nil && !slices.ContainsFunc(g.members, func(position int) bool { return together[position] != first })
	}
	err := e.inWaves(ctx, len(failing), func(i int, spend *effort) error {
		return e.offer(spend, failing[i], ptr.Deref(together[failing[i]], nil))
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
				s.Fixes[i].Changes = []Change{}
				for j := range f.Changes {
					if c := &f.Changes[j]; c.Kind == s.Kind && c.Name == s.Name {
						s.Fixes[i].Changes = append(s.Fixes[i].Changes, *c)
					}
				}
			}
		}
	}
}

// searchFor returns the fixes that make the whole workloads of some subjects run, or nil. mostSteps may be 0, for no limit of its own.
func (e *explainer) searchFor(spend *effort, mostSteps int, positions ...int) ([]proven, error) {
	cases := make([]*diagnose.SubjectContext, len(positions))
	for i, position := range positions {
		var err error
		if cases[i], err = e.cases[position].OfOwner(e.searching); e.stopped(err) {
			spend.stopped = true
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	search := e.cluster.Search(cases...)
	if search != nil {
		search.MostDecisions = mostSteps
	}
	found, err := e.search(spend, search, len(cases))
	owners := make(map[int]simulate.Ref, len(cases))
	for i, c := range cases {
		owners[positions[i]] = c.Ref()
	}
	for i := range found {
		found[i].owners = owners
	}
	return found, err
}

// search runs one, which may be nil, for a number of subjects.
func (e *explainer) search(spend *effort, s *diagnose.Search, subjects int) ([]proven, error) {
	if s == nil || spend.Spent() {
		return nil, nil
	} else if spend.stopped = e.stopped(e.searching.Err()); spend.stopped {
		return nil, nil
	}
	s.Work = &spend.Allowance
	// Each trial simulates all the subjects, so many of them get no more trials than a few.
	s.Budget = cmp.Or(e.budget, fix.DefaultBudget(e.nodes)*min(subjects, 2)+2*min(subjects-1, 16))
	fixes, err := s.Run(e.searching)
	if e.stopped(err) {
		spend.stopped, err = true, nil
	}
	var found []proven
	for _, f := range fixes {
		found = append(found, proven{Fix: f, public: verifiedFix(f)})
	}
	return found, err
}

// proven is a fix with its public form, which the subjects that it is for share.
type proven struct {
	fix.Fix
	public Fix
	// owners has, for the position of each subject that it is for, the workload that was simulated.
	owners map[int]simulate.Ref
}

// withResults returns fixes that say what becomes of the pods of the subject at a position.
func (e *explainer) withResults(position int, found []proven) []proven {
	s, found := &e.subjects[position], slices.Clone(found)
	for i, f := range found {
		// For an owner that the snapshot lacks, a trial applies the pods or their controllers.
		owner, refs := f.owners[position], sets.New(f.owners[position])
		for _, pod := range s.Pods {
			controller := workload.OwnerOf(pod.Pod)
			refs.Insert(simulate.Ref{Kind: "Pod", Namespace: s.Namespace, Name: pod.Name},
				simulate.Ref{Kind: controller.Kind, Namespace: s.Namespace, Name: controller.Name})
		}
		result, needsAll := f.Result.For(refs)
		if owner != simulate.Ref(s.ref()) && f.Result.Has(owner) && strings.HasPrefix(result, "runs on") {
			result = owner.Kind + " " + owner.Name + " " + result
		}
		switch n := len(f.owners); {
		case n > 1 && f.Kind == fix.Workload:
			result += fmt.Sprintf("; the fix is for %d workloads", n)
		case n > 1:
			result += fmt.Sprintf("; the fix is sized for %d workloads", n)
		case !needsAll:
			result += "; the fix is sized for other pods too"
		}
		found[i].public.Result = result
	}
	return found
}

// offer gives the subject at a position its fixes, the first to try first. found may have been verified already.
func (e *explainer) offer(spend *effort, position int, found []proven) (err error) {
	c := e.cases[position]
	if found == nil {
		if found, err = e.searchFor(spend, 0, position); err != nil {
			return err
		}
	}
	found = e.withResults(position, found)
	fixes := inOrder(found, c.Advice())
	if upstream, err := e.search(spend, c.DependencySearch(), 1); err != nil {
		return err
	} else if upstream != nil {
		// It takes the place of the advice to get the supplier running.
		fixes[0] = upstream[0].public.onlyFor(c.DependencySearch().For)
	}
	// Pods that have one cause gain nothing from a fix each, if one serves them all.
	if len(found) == 0 || found[0].TradeOff && len(c.Causes()) > 1 {
		piecemeal, err := e.piecemeal(spend, c)
		if err != nil {
			return err
		} else if len(piecemeal) > 1 || len(piecemeal) == 1 && (len(found) == 0 || piecemeal[0].Summary != found[0].Summary) {
			if fixes = piecemeal; len(found) > 0 && !found[0].Harmful {
				fixes = append(fixes, found[0].public)
			}
		}
	}
	e.subjects[position].CutShort = cmp.Or(e.subjects[position].CutShort, spend.cut())
	if spend.cut() != "" && !slices.ContainsFunc(fixes, func(f Fix) bool { return f.Verified }) {
		// Advice on a side issue must not pass for the fix.
		fixes = slices.Insert(fixes, 0, manualFix("start from the first cause above, since the search for fixes was cut short"))
	} else if len(fixes) == 0 && e.cluster.Search(c) != nil {
		fixes = []Fix{manualFix("start from the first cause above, since no change that podfit tried made it run")}
	}
	fixes, err = e.withRollback(&e.subjects[position], fixes)
	e.subjects[position].Fixes = append(e.subjects[position].Fixes, fixes...)
	return err
}

// inOrder puts a repair first, and a trade-off after all that a person could do instead.
func inOrder(found []proven, advice []diagnose.Advice) []Fix {
	var repairs, gentle, manual, tradeOffs, manualTradeOffs []Fix
	for _, a := range advice {
		switch f := fixOfAdvice(a); {
		case a.Repairs && len(repairs) == 0:
			repairs = append(repairs, f)
		case len(found) > 0 && found[0].Undoes:
		case a.TradeOff:
			manualTradeOffs = append(manualTradeOffs, f)
		default:
			manual = append(manual, f)
		}
	}
	for i, f := range found {
		if !f.TradeOff {
			gentle = append(gentle, f.public)
		} else if !f.Harmful || i == 0 {
			// One that does harm is worth its space only when nothing else works.
			tradeOffs = append(tradeOffs, f.public)
		}
	}
	if len(gentle) == 0 && len(tradeOffs) > 0 {
		manual = manual[:min(len(manual), fix.MostFixes-1-len(repairs))] // leave room for one that is verified
	}
	if len(found) > 0 && found[0].Harmful {
		tradeOffs, manualTradeOffs = manualTradeOffs, tradeOffs
	}
	fixes := slices.Concat(repairs, gentle, manual, tradeOffs, manualTradeOffs)
	return fixes[:min(fix.MostFixes, len(fixes))]
}

// piecemeal gives pods that are stuck in different ways a fix each.
func (e *explainer) piecemeal(spend *effort, c *diagnose.SubjectContext) (fixes []Fix, err error) {
	const mostPieces = 5
	pieces := c.Subsets()
	for _, piece := range pieces[:min(mostPieces, len(pieces))] {
		found, err := e.search(spend, piece.Search, 1)
		if err != nil {
			return nil, err
		}
		own := inOrder(found, piece.Advice)
		if len(own) == 0 {
			continue
		}
		// Two pods may each need a new node, but one change to their template is one.
		if i := slices.IndexFunc(fixes, func(f Fix) bool { return f.Summary == own[0].Summary && f.Kind != AddCapacity }); i >= 0 {
			fixes[i].For += " and " + piece.Pods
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

func isLoss(caution string) bool { return strings.HasPrefix(caution, fix.LossLead) }

func fixOfAdvice(a diagnose.Advice) Fix {
	f := manualFix(a.Text)
	if f.TradeOff = a.TradeOff; len(a.Steps) > 0 {
		f.Steps = a.Steps
	}
	return f
}

func verifiedFix(f fix.Fix) Fix {
	public := Fix{
		Summary: f.Summary, Kind: FixKind(f.Kind), Verified: !f.Undecided, TradeOff: f.TradeOff,
		Steps: f.Steps, Cautions: f.Cautions, Changes: []Change{},
	}
	for _, c := range f.Changes {
		change := Change{
			Op: c.Op, Kind: store.KindOf(c.Target).Kind, Namespace: c.Target.GetNamespace(), Name: c.Target.GetName(),
			Object: c.Object, Edits: c.Edits, Command: c.Command, Recreate: c.Recreate, Manager: (*Manager)(c.Manager), Step: c.Step,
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
