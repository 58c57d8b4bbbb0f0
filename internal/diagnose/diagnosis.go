package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Code is an explain.Code. A test holds every one that a rule gives against that list.
type Code string

// Severity is an explain.Severity.
type Severity string

// The severities.
const (
	SeverityCause Severity = "cause"
	SeverityTrap  Severity = "trap"
	severityNote  Severity = "note"
)

// Finding is an explain.Finding.
type Finding struct {
	Code           Code
	Severity       Severity
	Summary, Field string
}

// Rank orders findings: what stops a pod first, and what is most surely a mistake, leads.
type Rank int

// The ranks. All but the last two are those of causes.
const (
	RankOutage        Rank = iota // all else follows from it, as when the control plane is down
	RankHold                      // a controller, a queue or a kubelet holds the pod
	RankRefusal                   // the API server refuses it
	RankQueue                     // the scheduler does not try it
	RankContradiction             // no node could ever take it
	RankSupply                    // an autoscaler should add a node
	RankOverview                  // it sums up several findings
	RankMistake                   // a filter rejects it, and someone has plainly made a mistake
	RankFilter                    // a filter rejects it
	RankSecondary                 // it is in the way, but another cause matters more
	RankSymptom                   // it follows from another cause
	RankTrap                      // nothing is stopped yet
	RankNote                      // it only informs
)

// Diagnosis is a finding with what can be done about it. One with no code only offers remedies.
type Diagnosis struct {
	Finding
	Rank Rank
	// brief is a clause for it, for a sentence that lists what blocks a node.
	brief      string
	reportLast bool
	// key is empty unless other subjects can share the cause.
	key Key
	// Common is the sentence for all the subjects that share the cause, if that is not the Summary.
	Common string
	// Heading is that of the causes like it, if its code does not say enough.
	Heading string
	// Symptom is set if a later finding gives the reason for it.
	Symptom bool
	// Root is the cause of another workload, of which this is an effect.
	Root *Cause
	// Evidence is what its sentence rests on, and Nodes are those that fail so. The framework sets them for a rule
	// about refusals or nodes that sets none itself.
	Evidence []predicates.Evidence
	Nodes    []*NodeSet
	// Cites are the records that it quotes.
	Cites []*simulate.Record

	// choices has one for each obstacle that it stands for. Steps are made only when asked for.
	choices []func() fix.Choice
	// ApplyFirst is set if the other remedies make no sense until this one is applied.
	ApplyFirst bool
	// WholePlans get round all obstacles at once, as running fewer replicas does.
	WholePlans func() []fix.Plan

	// Corrections are steps that each undo a probable typo. They are tried whatever else is in the way.
	Corrections func() fix.Choice

	// Settles is set if a trial has shown that its correction alone lets the subject run, so that no advice is needed.
	Settles bool

	// DependencySearch is a search that fixes another workload, on which this one depends.
	DependencySearch *Search

	// advice is what only a person can do. With FallbackAdvice it is given only if there is no other.
	advice          string
	FallbackAdvice  bool
	adviceTradesOff bool
	adviceSteps     []string
	// NeedsRepair is set if something is broken, so that a change would only work around it. NoFix is set if no change could help.
	NeedsRepair, NoFix bool
}

// Found returns a finding. Its rank decides its severity.
func Found(code Code, r Rank, format string, args ...any) Diagnosis {
	severity := SeverityCause
	switch r {
	case RankTrap:
		severity = SeverityTrap
	case RankNote:
		severity = severityNote
	}
	return Diagnosis{Finding: Finding{Code: code, Severity: severity, Summary: fmt.Sprintf(format, args...)}, Rank: r}
}

// At names the field that the finding is about, by its path within the subject.
func (d Diagnosis) At(field string) Diagnosis {
	d.Field = field
	return d
}

// From gives the evidence that the finding rests on.
func (d Diagnosis) From(evidence ...predicates.Evidence) Diagnosis {
	d.Evidence = evidence
	return d
}

// WithBrief gives a clause for the finding that follows the names of the nodes, such as "it does not tolerate the taint gpu:NoSchedule".
func (d Diagnosis) WithBrief(format string, args ...any) Diagnosis {
	d.brief = fmt.Sprintf(format, args...)
	return d
}

// SharedAs gives the sentence about "them" that stands for every subject with the same key.
func (d Diagnosis) SharedAs(format string, args ...any) Diagnosis {
	d.Common = fmt.Sprintf(format, args...)
	return d
}

// WithRemedy adds an obstacle. choice returns the steps that each get round it, and is called only if a fix is searched for.
func (d Diagnosis) WithRemedy(choice func() fix.Choice) Diagnosis {
	d.choices = append(slices.Clip(d.choices), choice)
	return d
}

// WithoutRemedy adds an obstacle with no way round it.
func (d Diagnosis) WithoutRemedy() Diagnosis { return d.WithRemedy(func() fix.Choice { return nil }) }

// Advise adds a step that only a person can take, in words that begin with a verb in lower case.
func (d Diagnosis) Advise(format string, args ...any) Diagnosis {
	d.advice = fmt.Sprintf(format, args...)
	return d
}

// AdviseRepair is Advise where something is broken. The advice then comes before any fix.
func (d Diagnosis) AdviseRepair(format string, args ...any) Diagnosis {
	d.NeedsRepair = true
	return d.Advise(format, args...)
}

// AdviseOnly is Advise where no change to an object could help. No fix is then searched for.
func (d Diagnosis) AdviseOnly(format string, args ...any) Diagnosis {
	d.NoFix = true
	return d.Advise(format, args...)
}

// AdviseTradeOff is Advise for a step that gives something up.
func (d Diagnosis) AdviseTradeOff(format string, args ...any) Diagnosis {
	d.adviceTradesOff = true
	return d.Advise(format, args...)
}

// InSteps gives the steps that carry the advice out, in order.
func (d Diagnosis) InSteps(steps ...string) Diagnosis {
	d.adviceSteps = steps
	return d
}

// AsList is for a rule that has one diagnosis to return.
func (d Diagnosis) AsList() []Diagnosis { return []Diagnosis{d} }

func ranked(diagnoses []Diagnosis) []Diagnosis {
	return slices.SortedStableFunc(slices.Values(diagnoses), func(a, b Diagnosis) int { return cmp.Compare(a.Rank, b.Rank) })
}
