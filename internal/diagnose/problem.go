package diagnose

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// problem shows a context's diagnoses to the search for fixes.
type problem struct {
	*PodContext
	peerCount int
}

// maxNodeSets bounds the node sets for which steps are made.
const maxNodeSets = 24

func choicesOf(diagnoses []Diagnosis) []fix.Choice {
	var choices []fix.Choice
	for _, d := range diagnoses {
		for _, choice := range d.choices {
			choices = append(choices, choice())
		}
	}
	return choices
}

func wholePlansOf(diagnoses []Diagnosis) []fix.Plan {
	var plans []fix.Plan
	for _, d := range diagnoses {
		if d.WholePlans != nil {
			plans = append(plans, d.WholePlans()...)
		}
	}
	return plans
}

func (p problem) Preconditions() []fix.Choice {
	diagnoses := ranked(p.diagnoses())
	if i := slices.IndexFunc(diagnoses, func(d Diagnosis) bool { return d.ApplyFirst }); i >= 0 {
		diagnoses = diagnoses[i : i+1]
	}
	return p.forPeersToo(choicesOf(diagnoses))
}

func (p problem) NodeChoices() [][]fix.Choice {
	others := xslices.Filter(p.NodeSets, func(c *NodeSet) bool { return !slices.Contains(p.Candidates, c) && !p.IsSparedControlPlane(c.Node) })
	considered := slices.Concat(p.Candidates, others)
	var perNode [][]fix.Choice
	for _, c := range considered[:min(maxNodeSets, len(considered))] {
		perNode = append(perNode, p.forPeersToo(choicesOf(p.diagnosesOn(c))))
	}
	return perNode
}

// WholePlans only make the workload need less room or quota, so there are none while something else must be done first.
func (p problem) WholePlans() []fix.Plan {
	if len(p.Refusals()) == 0 && slices.ContainsFunc(p.diagnoses(), func(d Diagnosis) bool { return d.choices != nil }) {
		return nil
	}
	plans := wholePlansOf(p.diagnoses())
	for _, plan := range plans {
		p.forPeersToo([]fix.Choice{fix.Choice(plan)})
	}
	return plans
}

func (p problem) Corrections() []fix.Plan {
	return xslices.Map(p.forPeersToo([]fix.Choice{correctionsOf(p.diagnoses())})[0], func(step fix.Step) fix.Plan { return fix.Plan{step} })
}

func correctionsOf(diagnoses []Diagnosis) (steps fix.Choice) {
	for _, d := range diagnoses {
		if d.Corrections != nil {
			steps = append(steps, d.Corrections()...)
		}
	}
	return steps
}

func (p problem) Capacity(ctx context.Context) ([]fix.Plan, error) {
	if len(ContradictionsOf(p.PodContext)) > 0 {
		return nil, nil
	}
	diagnoses, err := p.simulatedDiagnoses(ctx)
	if slices.ContainsFunc(diagnoses, func(d Diagnosis) bool { return d.NeedsRepair }) {
		return nil, err // a new node would fare no better
	}
	return wholePlansOf(diagnoses), err
}

// forPeersToo extends each step, in place, to the peers for which a rule proposes the very same.
func (p problem) forPeersToo(choices []fix.Choice) []fix.Choice {
	for _, choice := range choices {
		for i, step := range choice {
			var repeats []fix.Step
			for peer := range p.peers {
				if at := slices.IndexFunc(peer.steps(), step.Repeats); at >= 0 {
					repeats = append(repeats, peer.steps()[at])
				}
			}
			choice[i] = step.Joining(repeats...)
		}
	}
	return choices
}

// steps returns all that the rules propose for the subject and for the candidate nodes.
func (s *PodContext) steps() []fix.Step {
	if s.proposed == nil {
		diagnoses := slices.Clone(s.diagnoses())
		for _, c := range s.Candidates[:min(maxNodeSets, len(s.Candidates))] {
			diagnoses = append(diagnoses, s.diagnosesOn(c)...)
		}
		s.proposed = append([]fix.Step{}, slices.Concat(choicesOf(diagnoses)...)...)
		s.proposed = append(s.proposed, slices.Concat(wholePlansOf(diagnoses)...)...)
		s.proposed = append(s.proposed, correctionsOf(diagnoses)...)
	}
	return s.proposed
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

func (p problem) Waiting() int {
	waiting := p.Unplaced()
	for peer := range p.peers {
		waiting += peer.Unplaced()
	}
	// The snapshot's own waiting pods may take new nodes first.
	for _, pod := range p.PodsOn()[""] {
		live, _ := p.Objects.GetByKey(pod).(*v1.Pod)
		if live != nil && live.Spec.NodeName == "" && !p.Scope.ReadOnly {
			waiting++
		}
	}
	return waiting
}

func (p problem) Fingerprint() (string, error) {
	state := struct {
		Name                            string
		Hold                            simulate.Hold
		Desired, Unplaced, Nodes, Peers int
		Verdict                         simulate.Verdict
		Fate                            simulate.Fate
		Obstacles                       []obstacle
		// Counted is how many nodes each rule is the first to reject.
		Counted map[predicates.Name]int
	}{Name: p.Subject.Name + p.Set.Name, Hold: p.Subject.Hold, Desired: p.Subject.Desired, Unplaced: p.Unplaced(), Nodes: len(p.Nodes)}
	state.Peers = p.peerCount
	for _, refusal := range p.Refusals() {
		state.Obstacles = append(state.Obstacles, obstacleOf(refusal.Code, refusal.Evidence, ReasonOf(refusal)))
	}
	for _, c := range p.Candidates {
		for _, b := range c.Rejections {
			state.Obstacles = append(state.Obstacles, obstacleOf(b.Predicate, b.Evidence, b.Reason))
		}
	}
	if p.Result != nil {
		state.Verdict, state.Fate, state.Counted = p.Result.Verdict, p.Result.Fate, counted(p.Result.Matrix)
	}
	encoded, err := json.Marshal(state)
	// The pod's claims are named after it.
	return strings.ReplaceAll(string(encoded), p.Pod.Name, ""), err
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
