package rule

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
	severityCause Severity = "cause"
	severityTrap  Severity = "trap"
	severityNote  Severity = "note"
)

// Finding is an explain.Finding.
type Finding struct {
	Code           Code
	Severity       Severity
	Summary, Field string
}

// rank orders findings: what stops a pod first, and what is most surely a mistake, leads.
type rank int

const (
	rankOutage rank = iota
	rankHold
	rankRefusal
	rankQueue
	rankContradiction
	rankSupply
	rankOverview
	rankMistake
	rankFilter
	rankSecondary
	rankSymptom
	rankTrap
	rankNote
)

// Diagnosis is a finding with what can be done about it. One with no code only offers remedies.
type Diagnosis struct {
	Finding
	rank rank
	// brief is a noun phrase for it, for a sentence that lists what blocks a node.
	brief      string
	reportLast bool
	// common says what the finding has in common with other workloads', where that is not all of it.
	common string
	// symptom is set if a later finding tells why.
	symptom bool
	// root is the cause of another workload, of which this is an effect.
	root *Cause
	// cites are the records that it quotes.
	cites []*simulate.Record

	// choices has one for each obstacle that it stands for. Steps are made only when asked for.
	choices []func() fix.Choice
	// applyFirst is set if the other remedies make no sense until this one is applied.
	applyFirst bool
	// wholePlans get round all obstacles at once.
	wholePlans func() []fix.Plan

	// dependencySearch is a search that mends another workload, on which this one depends.
	dependencySearch *Search

	// advice is what only a person can do. With lastAdvice it is given only if there is no other.
	advice         string
	fallbackAdvice bool
	// needsRepair is set if a change would only work around the fault, and hopeless if none could help.
	needsRepair, noFix bool
}

func found(code Code, r rank, format string, args ...any) Diagnosis {
	severity := severityCause
	switch r {
	case rankTrap:
		severity = severityTrap
	case rankNote:
		severity = severityNote
	}
	return Diagnosis{Finding: Finding{Code: code, Severity: severity, Summary: fmt.Sprintf(format, args...)}, rank: r}
}

func (d Diagnosis) at(field string) Diagnosis {
	d.Field = field
	return d
}

func (d Diagnosis) withBrief(format string, args ...any) Diagnosis {
	d.brief = fmt.Sprintf(format, args...)
	return d
}

// sharedAs takes a sentence about "them", which holds for every workload with this cause.
func (d Diagnosis) sharedAs(format string, args ...any) Diagnosis {
	d.common = fmt.Sprintf(format, args...)
	return d
}

// withRemedy adds an obstacle, and the ways round it.
func (d Diagnosis) withRemedy(choice func() fix.Choice) Diagnosis {
	d.choices = append(slices.Clip(d.choices), choice)
	return d
}

// withoutRemedy adds an obstacle with no way round it.
func (d Diagnosis) withoutRemedy() Diagnosis { return d.withRemedy(func() fix.Choice { return nil }) }

func (d Diagnosis) advise(format string, args ...any) Diagnosis {
	d.advice = fmt.Sprintf(format, args...)
	return d
}

// adviseRepair is advising where something is broken.
func (d Diagnosis) adviseRepair(format string, args ...any) Diagnosis {
	d.needsRepair = true
	return d.advise(format, args...)
}

// adviseOnly is advising where no change to an object could help.
func (d Diagnosis) adviseOnly(format string, args ...any) Diagnosis {
	d.noFix = true
	return d.advise(format, args...)
}

func (d Diagnosis) asList() []Diagnosis { return []Diagnosis{d} }

func ranked(diagnoses []Diagnosis) []Diagnosis {
	return slices.SortedStableFunc(slices.Values(diagnoses), func(a, b Diagnosis) int { return cmp.Compare(a.rank, b.rank) })
}

// where returns the items that pass a test.
func where[T any](items []T, passes func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
