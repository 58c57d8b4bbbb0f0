package rule

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// problem shows a scene's diagnoses to the search.
type problem struct{ *Scene }

func choicesOf(diagnoses []Diagnosis) []fix.Choice {
	var choices []fix.Choice
	for _, d := range diagnoses {
		for _, choice := range d.choices {
			choices = append(choices, choice())
		}
	}
	return choices
}

func detoursOf(diagnoses []Diagnosis) []fix.Plan {
	var plans []fix.Plan
	for _, d := range diagnoses {
		if d.detours != nil {
			plans = append(plans, d.detours()...)
		}
	}
	return plans
}

func (p problem) Gates() []fix.Choice {
	diagnoses := ranked(p.diagnoses())
	if i := slices.IndexFunc(diagnoses, func(d Diagnosis) bool { return d.first }); i >= 0 {
		return choicesOf(diagnoses[i : i+1])
	}
	return choicesOf(diagnoses)
}

func (p problem) Routes() [][]fix.Choice {
	const mostConsidered = 24
	considered := slices.Concat(p.focus, where(p.classes, func(c *Class) bool { return !slices.Contains(p.focus, c) }))
	var routes [][]fix.Choice
	for _, c := range considered[:min(mostConsidered, len(considered))] {
		routes = append(routes, choicesOf(p.diagnosesOn(c)))
	}
	return routes
}

// Detours all need less room or quota, which opens no other gate.
func (p problem) Detours() []fix.Plan {
	if len(p.refusals()) == 0 && slices.ContainsFunc(p.diagnoses(), func(d Diagnosis) bool { return d.choices != nil }) {
		return nil
	}
	return detoursOf(p.diagnoses())
}

func (p problem) Capacity(ctx context.Context) ([]fix.Plan, error) {
	diagnoses, err := p.simulatedDiagnoses(ctx)
	return detoursOf(diagnoses), err
}

// obstacle is a rejection or a refusal, as far as it tells whether a step made a difference.
type obstacle struct {
	Rule     predicates.Name
	Evidence predicates.Evidence
	// Reason stands in where there is no evidence.
	Reason string
}

// obstacleOf leaves out who holds a resource, since each new template renames the pods.
func obstacleOf(rule predicates.Name, e predicates.Evidence, reason string) obstacle {
	if e.Shortage != nil {
		e.Shortage = new(*e.Shortage)
		e.Shortage.Holders, e.Shortage.Parts = nil, nil
	}
	e.Quotas = slices.Clone(e.Quotas)
	for i := range e.Quotas {
		e.Quotas[i].Holders = nil
	}
	if !reflect.ValueOf(e).IsZero() {
		reason = ""
	}
	return obstacle{rule, e, reason}
}

func (p problem) Fingerprint() (string, error) {
	state := struct {
		Name                     string
		Hold                     simulate.Hold
		Desired, Unplaced, Nodes int
		Verdict                  simulate.Verdict
		Obstacles                []obstacle
		// Counted is how many nodes each rule is the first to reject.
		Counted map[predicates.Name]int
	}{Name: p.subject.Name, Hold: p.subject.Hold, Desired: p.subject.Desired, Unplaced: p.unplaced(), Nodes: len(p.nodes)}
	for _, refusal := range p.refusals() {
		state.Obstacles = append(state.Obstacles, obstacleOf(refusal.Code, refusal.Evidence, reasonOf(refusal)))
	}
	for _, c := range p.focus {
		for _, b := range c.blockers {
			state.Obstacles = append(state.Obstacles, obstacleOf(b.Predicate, b.Evidence, b.Reason))
		}
	}
	if p.result != nil {
		state.Verdict, state.Counted = p.result.Verdict, counted(p.result.Matrix)
	}
	encoded, err := json.Marshal(state)
	// The pod's claims are named after it.
	return strings.ReplaceAll(string(encoded), p.pod.Name, ""), err
}

func counted(matrix []simulate.Row) map[predicates.Name]int {
	tally := map[predicates.Name]int{}
	for i := range matrix {
		for _, r := range matrix[i].Rejections {
			if r.Counted {
				tally[r.Predicate]++
			}
		}
	}
	return tally
}
