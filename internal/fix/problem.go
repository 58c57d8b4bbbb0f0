package fix

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Problem is a subject that does not run, as the search sees it.
type Problem interface {
	// Preconditions has a choice for each thing that stops the pod before any node is looked at.
	Preconditions() []Choice
	// NodeChoices has, for each of the likeliest nodes, a choice for each thing that keeps the pod off it.
	NodeChoices() [][]Choice
	// WholePlans are plans that get round all obstacles at once, such as running fewer pods.
	WholePlans() []Plan
	// Corrections are plans that each undo a probable typo.
	Corrections() []Plan
	// Capacity returns the plans that add nodes. Finding them takes a simulation.
	Capacity(context.Context) ([]Plan, error)
	// Waiting counts the pods that still need a node.
	Waiting() int
	// Fingerprint is equal for problems between which no step has made a difference.
	Fingerprint() (string, error)
}

// moves proposes ways past the first stage at which a problem is stuck.
func (t preference) moves(ctx context.Context, problem Problem) ([]Plan, error) {
	if preconditions := problem.Preconditions(); len(preconditions) > 0 {
		return slices.Concat(problem.Corrections(), t.combine(preconditions), problem.WholePlans()), nil
	}
	// Trying more nodes than these spends the budget on ever less likely plans.
	const mostNodes = 4
	var perNode [][]Plan
	seen := sets.New[string]()
	nodeChoices := problem.NodeChoices()
	for _, choices := range nodeChoices {
		if plans := t.combine(choices); len(plans) > 0 && !seen.Has(plans[0].key()) {
			perNode = append(perNode, plans)
			seen.Insert(plans[0].key())
		}
	}
	slices.SortStableFunc(perNode, func(x, y []Plan) int { return cmp.Compare(t.total(x[0]), t.total(y[0])) })
	moves := slices.Concat(problem.Corrections(), slices.Concat(perNode[:min(mostNodes, len(perNode))]...), problem.WholePlans())
	if len(nodeChoices) > 0 {
		moves = append(moves, corrections(nodeChoices[0])...)
	}
	if t != noPreference && t != preference(Capacity) {
		return moves, nil
	}
	capacity, err := problem.Capacity(ctx)
	return append(moves, capacity...), err
}
