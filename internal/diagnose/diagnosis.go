package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/simulate"
)

// Code is an explain.Code. A test holds every one that a rule gives against that list.
type Code string

// Severity is an explain.Severity.
type Severity string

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

const (
	RankOutage Rank = iota
	RankHold
	RankRefusal
	RankQueue
	RankContradiction
	RankSupply
	rankOverview
	RankMistake
	RankFilter
	RankSecondary
	RankSymptom
	RankTrap
	RankNote
)

// Diagnosis is a finding with what can be done about it. One with no code only offers remedies.
type Diagnosis struct {
	Finding
	Rank Rank
	// brief is a noun phrase for it, for a sentence that lists what blocks a node.
	brief      string
	reportLast bool
	// key is empty unless other subjects can share the cause.
	key Key
	// Common says what the finding has in common with other workloads', where that is not all of it.
	Common string
	// Symptom is set if a later finding tells why.
	Symptom bool
	// Root is the cause of another workload, of which this is an effect.
	Root *Cause
	// Cites are the records that it quotes.
	Cites []*simulate.Record

	// choices has one for each obstacle that it stands for. Steps are made only when asked for.
	choices []func() fix.Choice
	// ApplyFirst is set if the other remedies make no sense until this one is applied.
	ApplyFirst bool
	// WholePlans get round all obstacles at once.
	WholePlans func() []fix.Plan

	// DependencySearch is a search that mends another workload, on which this one depends.
	DependencySearch *Search

	// advice is what only a person can do. With lastAdvice it is given only if there is no other.
	advice         string
	FallbackAdvice bool
	// NeedsRepair is set if a change would only work around the fault, and hopeless if none could help.
	NeedsRepair, NoFix bool
}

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

func (d Diagnosis) At(field string) Diagnosis {
	d.Field = field
	return d
}

func (d Diagnosis) WithBrief(format string, args ...any) Diagnosis {
	d.brief = fmt.Sprintf(format, args...)
	return d
}

// SharedAs takes a sentence about "them", which holds for every workload with this cause.
func (d Diagnosis) SharedAs(format string, args ...any) Diagnosis {
	d.Common = fmt.Sprintf(format, args...)
	return d
}

// WithRemedy adds an obstacle, and the ways round it.
func (d Diagnosis) WithRemedy(choice func() fix.Choice) Diagnosis {
	d.choices = append(slices.Clip(d.choices), choice)
	return d
}

// WithoutRemedy adds an obstacle with no way round it.
func (d Diagnosis) WithoutRemedy() Diagnosis { return d.WithRemedy(func() fix.Choice { return nil }) }

func (d Diagnosis) Advise(format string, args ...any) Diagnosis {
	d.advice = fmt.Sprintf(format, args...)
	return d
}

// AdviseRepair is advising where something is broken.
func (d Diagnosis) AdviseRepair(format string, args ...any) Diagnosis {
	d.NeedsRepair = true
	return d.Advise(format, args...)
}

// AdviseOnly is advising where no change to an object could help.
func (d Diagnosis) AdviseOnly(format string, args ...any) Diagnosis {
	d.NoFix = true
	return d.Advise(format, args...)
}

func (d Diagnosis) AsList() []Diagnosis { return []Diagnosis{d} }

func ranked(diagnoses []Diagnosis) []Diagnosis {
	return slices.SortedStableFunc(slices.Values(diagnoses), func(a, b Diagnosis) int { return cmp.Compare(a.Rank, b.Rank) })
}
