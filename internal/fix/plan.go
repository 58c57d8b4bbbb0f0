package fix

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Choice is the ways round one obstacle. An empty one means that there is none.
type Choice []Step

// Plan is steps that are applied together, in order.
type Plan []Step

func (p Plan) key() string {
	var key strings.Builder
	for _, s := range p {
		key.WriteString(s.target() + string(s.action) + s.details + "\n")
	}
	return key.String()
}

// identity is key, whatever the order of the steps.
func (p Plan) identity() string {
	keys := make([]string, len(p))
	for i := range p {
		keys[i] = p[i : i+1].key()
	}
	slices.Sort(keys)
	return strings.Join(keys, "")
}

// then returns the plan with more steps, each in place of an earlier one for its slot.
func (p Plan) then(more Plan) (next Plan) {
	taken := sets.New[string]()
	for _, s := range slices.Backward(slices.Concat(p, more)) {
		if target := s.target(); !taken.Has(target) {
			next = append(next, s)
			taken.Insert(target)
		}
	}
	slices.Reverse(next)
	return next
}

func (p Plan) has(kind Kind) bool {
	return slices.ContainsFunc(p, func(s Step) bool { return s.kind == kind })
}

func (p Plan) kind() Kind {
	for _, kind := range []Kind{Capacity, Cluster} {
		if p.has(kind) {
			return kind
		}
	}
	return Workload
}

// decisions counts the steps, new nodes aside.
func (p Plan) decisions() int {
	return len(slices.DeleteFunc(slices.Clone(p), func(s Step) bool { return s.Growth != nil }))
}

func (p Plan) costliest() Step {
	return slices.MaxFunc(p, func(a, b Step) int { return cmp.Compare(a.Cost, b.Cost) })
}

func (p Plan) tier() tier { return p.costliest().Cost.tier() }

// preference makes a search prefer one kind of step.
type preference Kind

const noPreference preference = ""

func (t preference) of(s Step) Cost {
	const penalty = 100
	switch {
	case t == noPreference || t == preference(Capacity) && s.Cost <= CostTolerate:
		return s.Cost
	case t == preference(s.kind):
		return s.Cost / 2
	}
	return s.Cost + penalty
}

func (t preference) total(p Plan) (sum Cost) {
	for i, s := range p {
		if s.Growth != nil && i > 0 && p[i-1].Growth != nil {
			sum += 2 // growing a pool is one decision, whatever the number
		} else {
			sum += t.of(s)
		}
	}
	return sum
}

// Combine returns the plans that take one step of each choice: the cheapest, then those that differ from it in one.
func Combine(choices []Choice) []Plan { return noPreference.combine(choices) }

// combine returns the plan with the best step of every choice, then those that differ from it in one.
func (t preference) combine(choices []Choice) []Plan {
	var best Plan
	for _, options := range choices {
		if len(options) == 0 {
			return nil
		}
		slices.SortStableFunc(options, func(x, y Step) int { return cmp.Compare(t.of(x), t.of(y)) })
		best = append(best, options[0])
	}
	if len(best) == 0 {
		return nil
	}
	plans := []Plan{Plan{}.then(best)}
	for i, options := range choices {
		for _, other := range options[1:] {
			variant := slices.Clone(best)
			variant[i] = other
			plans = append(plans, Plan{}.then(variant))
		}
	}
	return plans
}

// corrections returns the plain corrections among the best steps of some choices, if they are not
// all. With those made, a new node may do what the other steps would give something up for.
func corrections(choices []Choice) []Plan {
	var plan Plan
	for _, options := range choices {
		if i := slices.IndexFunc(options, func(s Step) bool { return s.kind == Workload && s.Cost <= CostTolerate }); i >= 0 {
			plan = append(plan, options[i])
		}
	}
	if len(plan) == 0 || len(plan) == len(choices) {
		return nil
	}
	return []Plan{Plan{}.then(plan)}
}
