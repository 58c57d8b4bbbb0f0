package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/simulate"
)

const (
	// MostFixes is the number of alternatives offered.
	MostFixes = 3
	// mostDecisions bounds a plan. One that needs more is going round in circles, or is no use to a person.
	mostDecisions = 16
)

// Search looks for plans that make subjects run. Every plan is simulated, and what then
// blocks it suggests the next steps, so a blocker that hides behind another is found too.
type Search struct {
	Verifier
	// Stuck returns the subjects of a trial that must run and do not.
	Stuck func(*simulate.Outcome) []*simulate.Subject
	// Budget is the number of simulations that it may spend.
	Budget int
	// MostDecisions, unless it is 0, is the most that a fix may have.
	MostDecisions int
	// Work is what it may spend besides, and is left with what remains.
	Work *Allowance
	// Diagnose reads the problem off the subjects that a plan has left stuck.
	Diagnose func([]*simulate.Subject) (Problem, error)
}

// DefaultBudget gives large clusters fewer simulations, so that the time per subject stays about level.
func DefaultBudget(nodes int) int { return min(240, max(16, 12_000/max(1, nodes))) }

// Fixes returns the working plans that it finds, in the order of advice. If ctx ends, it returns those found by then, and its error.
func (s Search) Fixes(ctx context.Context, start Problem) ([]Fix, error) {
	run := &searchState{Search: s, trials: map[string]*trial{}}
	plans, err := run.alternatives(ctx, start)
	if err != nil && (ctx.Err() == nil || !errors.Is(err, ctx.Err())) {
		return nil, err
	}
	fixes := make([]Fix, len(plans))
	for i, p := range plans {
		if fixes[i], err = describe(p, run.trials[p.key()]); err != nil {
			return nil, err
		}
	}
	return fixes, ctx.Err()
}

// searchState is a Search under way, whose Budget is what is left.
type searchState struct {
	Search
	trials map[string]*trial
}

// trial is the result of simulating one plan.
type trial struct {
	draft *draft
	// outcome is nil if the plan could not be applied or simulated.
	outcome *simulate.Outcome
	stuck   []*simulate.Subject
	// problem is read off stuck when it is first needed.
	problem Problem
}

func (t *trial) works() bool { return t.outcome != nil && len(t.stuck) == 0 }

// try returns an empty trial once the budget is spent. A trial that fails costs only its plan, so the one error is that of ctx.
func (s *searchState) try(ctx context.Context, p Plan) (*trial, error) {
	if known := s.trials[p.key()]; known != nil {
		return known, nil
	}
	if s.Budget <= 0 || s.Work.Spent() {
		return &trial{}, nil
	}
	t := &trial{}
	s.trials[p.key()] = t
	if err := s.carryOut(ctx, p, t); err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil && !apiserver.IsInvalid(err) && !errors.Is(err, fault.ErrLimit) {
		s.Work.Failure = cmp.Or(s.Work.Failure, fmt.Errorf("%s: %w", summaryOf(p.instructions()), err))
	}
	if t.outcome == nil {
		return t, nil
	}
	t.stuck = s.Stuck(t.outcome)
	s.Work.Left -= workOf(t.outcome)
	return t, nil
}

// carryOut fills in a trial's draft and outcome, as far as it gets.
func (s *searchState) carryOut(ctx context.Context, p Plan, t *trial) (err error) {
	defer fault.Recover(&err)
	if t.draft = s.draft(p); t.draft != nil {
		s.Budget--
		t.outcome, err = t.draft.simulate(ctx)
	}
	return err
}

func (s *searchState) tierOf(p Plan) tier { return s.trials[p.key()].tierOf(p) }

// pass is one search for the cheapest working plan.
type pass struct {
	preference preference
	// excluded may rule steps out.
	excluded    func(Step) bool
	simulations int
}

// option is a plan that waits to be tried.
type option struct {
	plan     Plan
	priority Cost
	// fingerprint is that of the problem that its last steps are meant for.
	fingerprint string
	// waiting is that problem's number of pods, if those steps only add nodes, and otherwise 0.
	waiting int
}

// solve returns the cheapest working plan that it finds, or nil.
func (s *searchState) solve(ctx context.Context, start Problem, p pass) (Plan, error) {
	queue, err := s.options(ctx, p, nil, start, "")
	seen := sets.New[string]()
	for floor := max(0, s.Budget-p.simulations); err == nil && len(queue) > 0 && s.Budget > floor; {
		slices.SortStableFunc(queue, func(a, b option) int { return cmp.Compare(a.priority, b.priority) })
		next := queue[0]
		if queue = queue[1:]; seen.Has(next.plan.identity()) {
			continue
		}
		seen.Insert(next.plan.identity())
		var result *trial
		if result, err = s.try(ctx, next.plan); err != nil {
			break
		} else if result.works() {
			return next.plan, nil
		}
		var further []option
		further, err = s.follow(ctx, p, next, result)
		queue = append(queue, further...)
	}
	return nil, err
}

// follow returns the options that go on from a plan that was not enough, if it made a difference.
func (s *searchState) follow(ctx context.Context, p pass, tried option, result *trial) (_ []option, err error) {
	if len(result.stuck) == 0 || tried.plan.decisions() >= cmp.Or(s.MostDecisions, mostDecisions) {
		return nil, nil
	}
	if result.problem == nil {
		if result.problem, err = s.Diagnose(result.stuck); err != nil {
			return nil, err
		}
	}
	if tried.waiting > 0 && result.problem.Waiting() >= tried.waiting && len(result.stuck[0].Refusals) == 0 {
		return nil, nil // nodes that take no pod are no step forward
	}
	fingerprint, err := result.problem.Fingerprint()
	if err != nil || fingerprint == tried.fingerprint {
		return nil, err
	}
	return s.options(ctx, p, tried.plan, result.problem, fingerprint)
}

func (s *searchState) options(ctx context.Context, p pass, from Plan, problem Problem, fingerprint string) ([]option, error) {
	moves, err := p.preference.moves(ctx, problem)
	var options []option
	for _, move := range moves {
		otherKind := p.preference != noPreference && len(from) == 0 && !move.has(Kind(p.preference))
		switch {
		case otherKind && s.nodes() > SmallCluster:
		case p.excluded != nil && slices.ContainsFunc(move, p.excluded):
		default:
			// Steps that made a difference count for less, so that a chain is followed to its end.
			next := option{plan: from.then(move), priority: p.preference.total(from)/4 + p.preference.total(move), fingerprint: fingerprint}
			if move.decisions() == 0 {
				next.waiting = problem.Waiting()
			}
			options = append(options, next)
		}
	}
	return options, err
}

// trim drops every step that the plan works without.
func (s *searchState) trim(ctx context.Context, p Plan) (Plan, error) {
	// A fix is offered only once it is known to be minimal, so this has a budget of its own.
	const mostTrials = 40
	left := s.Budget
	s.Budget = mostTrials
	defer func() { s.Budget = left }()
	// Nor is it worth much to spare one new node of hundreds.
	const mostWorkOnNodes = 1_000_000
	floor := s.Work.Left - mostWorkOnNodes + workOf(s.trials[p.key()].outcome)
	type nodeKind struct{ model, zone string }
	needed := sets.New[nodeKind]()
	for i := len(p) - 1; i >= 0 && len(p) > 1; i-- {
		// If one new node cannot be spared, neither can the others like it.
		growth := p[i].Growth
		if growth != nil && (needed.Has(nodeKind{growth.Model, growth.Zone}) || s.Work.Left < floor) {
			continue
		}
		shorter := slices.Delete(slices.Clone(p), i, i+1)
		if result, err := s.try(ctx, shorter); err != nil {
			return nil, err
		} else if result.works() {
			p = shorter
		} else if growth != nil {
			needed.Insert(nodeKind{growth.Model, growth.Zone})
		}
	}
	return p, nil
}

// find adds the result of a pass to plans, unless they have it.
func (s *searchState) find(ctx context.Context, plans []Plan, start Problem, p pass) ([]Plan, error) {
	found, err := s.solve(ctx, start, p)
	if found == nil {
		return plans, err
	}
	if found, err = s.trim(ctx, found); err != nil {
		return plans, err
	}
	if slices.ContainsFunc(plans, func(other Plan) bool { return other.identity() == found.identity() }) {
		return plans, nil
	}
	return append(plans, found), nil
}

// alternatives looks for the best plan, for the best of each kind, and then for the best that
// does without what the others rest on.
func (s *searchState) alternatives(ctx context.Context, start Problem) ([]Plan, error) {
	// One fix matters more than a choice of them, and one that gives nothing up most.
	plans, err := s.find(ctx, nil, start, pass{excluded: Step.tradeOff, simulations: s.Budget / 2})
	if err == nil && len(plans) == 0 {
		plans, err = s.find(ctx, nil, start, pass{simulations: s.Budget * 2 / 3})
	}
	if len(plans) > 0 && plans[0].costliest().Cost <= CostTypo {
		return plans, nil // nobody wants another way round a typo
	}
	small := s.nodes() <= SmallCluster
	if !small && len(plans) > 0 && !slices.ContainsFunc(plans[0], Step.tradeOff) {
		// A second fix is not worth a long wait, if the first gives nothing up.
		const mostWorkOnOthers = 250_000
		s.Budget = min(s.Budget, mostWorkOnOthers/workOf(s.trials[plans[0].key()].outcome))
	}
	needless := func(step Step) bool {
		// Nobody gives anything up, or starts a pool, for a mistake that can be undone. In a large cluster, where
		// simulations are costly, a second fix must be a gentle one.
		return len(plans) > 0 && (step.Cost >= CostNewPool && plans[0].tier() == undoes || !small && step.Cost >= CostLoosen)
	}
	for i, kind := range []Kind{Workload, Cluster, Capacity} {
		if err == nil && !slices.ContainsFunc(plans, func(p Plan) bool { return p.kind() == kind }) {
			plans, err = s.find(ctx, plans, start, pass{preference(kind), needless, s.Budget / (3 - i)})
		}
	}
	if err == nil && small && len(plans) > 0 && len(plans) <= MostFixes {
		used := func(step Step) bool {
			return needless(step) || slices.ContainsFunc(plans, func(p Plan) bool { return p.costliest().action == step.action })
		}
		plans, err = s.find(ctx, plans, start, pass{excluded: used, simulations: s.Budget / 2})
	}
	slices.SortStableFunc(plans, func(a, b Plan) int {
		return cmp.Or(cmp.Compare(s.tierOf(a), s.tierOf(b)), cmp.Compare(noPreference.total(a), noPreference.total(b)))
	})
	return plans[:min(MostFixes, len(plans))], err
}
