package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate"
)

// plan is steps that are applied together, in order.
type plan []step

func (p plan) key() string {
	var key strings.Builder
	for _, s := range p {
		key.WriteString(s.slot + s.summary + "\n")
	}
	return key.String()
}

func (p plan) identity() string {
	return plan(slices.SortedFunc(slices.Values(p), func(a, b step) int { return cmp.Compare(a.slot, b.slot) })).key()
}

// then returns the plan with more steps, each in place of an earlier one for its slot.
func (p plan) then(more plan) plan {
	next := slices.Clone(p)
	for _, s := range more {
		next = append(slices.DeleteFunc(next, func(earlier step) bool { return earlier.slot == s.slot }), s)
	}
	return next
}

func (p plan) kind() FixKind {
	for _, kind := range []FixKind{AddCapacity, ChangeCluster} {
		if slices.ContainsFunc(p, func(s step) bool { return s.kind == kind }) {
			return kind
		}
	}
	return ChangeWorkload
}

// mostDecisions bounds a plan. One that needs more is going round in circles, or is no use to a person.
const mostDecisions = 16

func (p plan) decisions() int {
	return len(slices.DeleteFunc(slices.Clone(p), func(s step) bool { return s.pool != nil }))
}

func (p plan) lastResort() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.cost >= costLastResort })
}

func (p plan) harmful() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.cost >= costShrink })
}

// taste makes a search favour one kind of step. The empty taste has no favourite.
type taste FixKind

func (t taste) of(s step) cost {
	const distaste = 60
	switch {
	case t == "" || t == taste(AddCapacity) && s.cost <= costTolerate:
		return s.cost
	case t == taste(s.kind):
		return s.cost / 2
	}
	return s.cost + distaste
}

func (t taste) total(p plan) (sum cost) {
	for i, s := range p {
		if s.pool != nil && i > 0 && p[i-1].pool != nil {
			sum += 2 // growing a pool is one decision, whatever the number
		} else {
			sum += t.of(s)
		}
	}
	return sum
}

// search looks for plans that make subjects run. Every plan is simulated, and what then
// blocks it suggests the next steps, so a blocker that hides behind another is found too.
type search struct {
	*survey
	ctx       context.Context
	manifests []runtime.Object
	// excused are the positions of the subjects that need not run.
	excused map[int]bool
	// budget is the number of simulations left.
	budget int
	// desperate allows the steps that take a volume or a device away from the pod.
	desperate bool
	trials    map[string]*trial
}

// trial is the result of simulating one plan.
type trial struct {
	draft   *draft
	outcome *simulate.Outcome
	// stuck is the first subject that still does not run, or nil.
	stuck *blockage
	valid bool
}

func (t *trial) works() bool { return t != nil && t.valid && t.stuck == nil }

// state sums up what blocks a trial, to tell whether a step made a difference.
func (t *trial) state() string {
	b := t.stuck
	text := fmt.Sprint(b.subject.Name, b.subject.Hold, b.subject.Desired, b.unplaced(), len(b.nodes))
	for _, refusal := range b.refusals() {
		text += reasonOf(refusal)
	}
	if b.result != nil {
		text += string(b.result.Verdict) + b.result.Message
	}
	for _, c := range b.focus {
		for _, blocker := range c.blockers {
			text += blocker.String()
		}
	}
	return strings.ReplaceAll(text, b.pod.Name, "")
}

// try returns nil once the budget is spent or the context has ended.
func (s *search) try(p plan) *trial {
	if known := s.trials[p.key()]; known != nil {
		return known
	}
	if s.budget <= 0 || s.ctx.Err() != nil {
		return nil
	}
	t := &trial{draft: s.newDraft(s.manifests, p)}
	s.trials[p.key()] = t
	if t.draft == nil {
		return t
	}
	s.budget--
	// An error means that the changes made an object invalid, which rules the plan out.
	var err error
	if t.outcome, err = t.draft.try(s.ctx); err == nil {
		t.valid = true
		for i := range t.outcome.Subjects {
			if subject := &t.outcome.Subjects[i]; !subject.OK && !s.excused[i] {
				t.stuck = s.blockageOf(subject)
				break
			}
		}
	}
	return t
}

// solve returns the cheapest working plan that it finds for a taste, or nil. barred may rule steps out.
func (s *search) solve(start *blockage, t taste, barred func(step) bool, simulations int) plan {
	type option struct {
		plan     plan
		priority cost
		after    string
	}
	var queue []option
	expand := func(from plan, b *blockage, state string) {
		for _, bundle := range b.bundles(s.ctx, t) {
			offTaste := t != "" && len(from) == 0 && !slices.ContainsFunc(bundle, func(s step) bool { return s.kind == FixKind(t) })
			if bundle.lastResort() && !s.desperate || offTaste && len(s.nodes) > smallCluster || barred != nil && slices.ContainsFunc(bundle, barred) {
				continue
			}
			// Steps that made a difference count for less, so that a chain is followed to its end.
			queue = append(queue, option{from.then(bundle), t.total(from)/4 + t.total(bundle), state})
		}
		slices.SortStableFunc(queue, func(a, b option) int { return cmp.Compare(a.priority, b.priority) })
	}
	expand(nil, start, "")
	seen := map[string]bool{}
	for floor := s.budget - simulations; len(queue) > 0 && s.budget > floor; {
		next := queue[0]
		if queue = queue[1:]; seen[next.plan.identity()] {
			continue
		}
		seen[next.plan.identity()] = true
		switch result := s.try(next.plan); {
		case result == nil:
			return nil
		case result.works():
			return next.plan
		case result.valid && result.state() != next.after && next.plan.decisions() < mostDecisions:
			expand(next.plan, result.stuck, result.state())
		}
	}
	return nil
}

// trim drops every step that the plan works without.
func (s *search) trim(p plan) plan {
	// A fix is offered only once it is known to be minimal, so this has a budget of its own.
	const mostTrials = 40
	left := s.budget
	s.budget = mostTrials
	defer func() { s.budget = left }()
	needed := map[growth]bool{}
	for i := len(p) - 1; i >= 0 && len(p) > 1; i-- {
		// If one new node cannot be spared, neither can its twins.
		if p[i].pool != nil && needed[*p[i].pool] {
			continue
		}
		if shorter := slices.Delete(slices.Clone(p), i, i+1); s.try(shorter).works() {
			p = shorter
		} else if p[i].pool != nil {
			needed[*p[i].pool] = true
		}
	}
	return p
}

// alternatives returns working plans, the least invasive first. It looks for the best one, for
// the best of each kind, and then for the best that does without what the others rest on.
func (s *search) alternatives(start *blockage) []plan {
	var plans []plan
	keep := func(p plan) {
		if p == nil {
			return
		}
		p = s.trim(p)
		if !slices.ContainsFunc(plans, func(other plan) bool { return other.identity() == p.identity() }) {
			plans = append(plans, p)
		}
	}
	reserve := s.budget / 8 // for the last resorts
	s.budget -= reserve
	// One fix matters more than a choice of them.
	keep(s.solve(start, "", nil, s.budget*2/3))
	for i, kind := range []FixKind{ChangeWorkload, ChangeCluster, AddCapacity} {
		if slices.ContainsFunc(plans, func(p plan) bool { return p.kind() == kind }) {
			continue
		}
		// In a large cluster, where simulations are dear, a second fix must be a gentle one.
		drastic := func(candidate step) bool {
			return len(plans) > 0 && len(s.nodes) > smallCluster && candidate.cost >= costNewPool
		}
		keep(s.solve(start, taste(kind), drastic, s.budget/(3-i)))
	}
	if len(plans) == 0 {
		s.desperate, s.budget = true, s.budget+reserve
		keep(s.solve(start, "", nil, s.budget))
		return plans
	}
	if gentle := slices.DeleteFunc(slices.Clone(plans), plan.harmful); len(gentle) < mostFixes && len(s.nodes) <= smallCluster {
		used := func(candidate step) bool {
			return slices.ContainsFunc(plans, func(p plan) bool {
				main := slices.MaxFunc(p, func(a, b step) int { return cmp.Compare(a.cost, b.cost) })
				return main.family == candidate.family
			})
		}
		keep(s.solve(start, "", used, s.budget/2))
	}
	// Whatever they add up to, gentle steps come before one that does harm.
	slices.SortStableFunc(plans, func(a, b plan) int { return cmp.Compare(taste("").total(a), taste("").total(b)) })
	gentle := slices.DeleteFunc(slices.Clone(plans), plan.harmful)
	plans = append(gentle, slices.DeleteFunc(plans, func(p plan) bool { return !p.harmful() })...)
	return plans[:min(mostFixes, len(plans))]
}
