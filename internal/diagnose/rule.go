// Package diagnose is the framework of the rules: what a rule is given, what it returns, and how the answers
// of all rules become findings, causes and a search for fixes. It knows no rule. Package rule lists them.
package diagnose

import (
	"context"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Rule is one entry in the list of rules. Exactly one of its functions is set, which says what it is asked about.
// A rule that has nothing to say returns nil.
type Rule struct {
	// Refusal is asked about each of the API server's refusals. The first rule to return anything has it.
	Refusal func(*PodContext, simulate.Refusal) []Diagnosis
	// Subject is asked once about each context, also if its subject is OK.
	Subject func(*PodContext) []Diagnosis
	// Node is asked about each set of nodes that rejects the pod, as far as the report or the search needs it.
	Node func(*PodContext, *NodeSet) []Diagnosis
	// Filters are the plugins whose rejections a Node rule explains. Its findings get their evidence.
	Filters []predicates.Name
	// Simulated is like Subject, but may run further simulations.
	Simulated func(context.Context, *PodContext) ([]Diagnosis, error)
	// Record is asked about a failure that the cluster has recorded, and that no other rule has cited.
	// It returns nil to leave the record to a later rule.
	Record func(*simulate.Record) []Diagnosis

	// ReportLast puts the findings of a node rule after those of the commoner causes.
	ReportLast bool
	// OncePerTemplate asks a Simulated rule only about a template's first stuck pod.
	OncePerTemplate bool
}

// diagnoses returns what the rules say of the subject as a whole, refusals first.
func (s *PodContext) diagnoses() []Diagnosis {
	if s.diagnosed {
		return s.ofSubject
	}
	for _, refusal := range s.Refusals() {
		for _, r := range s.Rules {
			if r.Refusal == nil {
				continue
			}
			if found := r.Refusal(s, refusal); found != nil {
				for _, d := range found {
					s.ofSubject = append(s.ofSubject, d.From(refusal.Evidence))
				}
				break
			}
		}
	}
	for _, r := range s.Rules {
		if r.Subject != nil {
			s.ofSubject = append(s.ofSubject, r.Subject(s)...)
		}
	}
	s.diagnosed = true
	return s.ofSubject
}

// diagnosesOn returns what the rules say of one set of nodes.
func (s *PodContext) diagnosesOn(c *NodeSet) []Diagnosis {
	if c.diagnoses == nil {
		for _, r := range s.Rules {
			if r.Node == nil {
				continue
			}
			for _, d := range r.Node(s, c) {
				if d.reportLast = r.ReportLast; d.Evidence == nil {
					d.Evidence = c.evidenceOf(r.Filters...)
				}
				c.diagnoses = append(c.diagnoses, d)
			}
		}
	}
	return c.diagnoses
}

// simulatedDiagnoses returns what the Simulated rules say.
func (s *PodContext) simulatedDiagnoses(ctx context.Context) ([]Diagnosis, error) {
	if s.simulated != nil {
		return s.simulated, nil
	}
	all := []Diagnosis{}
	for _, r := range s.Rules {
		if r.Simulated == nil || r.OncePerTemplate && s.secondary {
			continue
		} else if err := ctx.Err(); err != nil {
			return nil, err
		}
		found, err := r.Simulated(ctx, s)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	s.simulated = all
	return all, nil
}

// diagnoseRecord returns the answer of the first rule that knows a record.
func (s *ClusterContext) diagnoseRecord(record *simulate.Record) Diagnosis {
	for _, r := range s.Rules {
		if r.Record == nil {
			continue
		}
		if found := r.Record(record); found != nil {
			return found[0]
		}
	}
	return Diagnosis{}
}
