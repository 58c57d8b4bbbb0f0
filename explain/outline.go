package explain

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file words the parts of a report that text, Markdown and HTML share.

// overview is the title of a whole report.
func overview(r *Report) string {
	failing := 0
	for i := range r.Subjects {
		if !r.Subjects[i].OK {
			failing++
		}
	}
	switch total := len(r.Subjects); {
	case total == 0:
		return nothingToReport(r)
	case failing == 0:
		return fmt.Sprintf("%s checked, no problem", prose.Count(total, "workload"))
	default:
		return fmt.Sprintf("%d of %s %s a problem", failing, prose.Count(total, "workload"), prose.Pick(failing, "has", "have"))
	}
}

// failingFirst orders the subjects for a reader who may not reach the end.
func failingFirst(r *Report) []Subject {
	subjects := slices.Clone(r.Subjects)
	order := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(subjects, func(a, b Subject) int { return cmp.Compare(order[a.OK], order[b.OK]) })
	return subjects
}

// ownRefusals leaves out the recorded ones, which a finding quotes.
func ownRefusals(s *Subject) []simulate.Refusal {
	return slices.DeleteFunc(slices.Clone(s.Refusals), func(r simulate.Refusal) bool { return r.Code == predicates.Recorded })
}

func refusalsLead(s *Subject) string {
	return prose.Pick(len(ownRefusals(s)), "The API server refuses:", "The API server refuses, with the first of these:")
}

// passage is what is said about pods that fare alike.
type passage struct {
	Sentence, Message string
	Matrix            []simulate.Row
	// Blocked is set if the matrix shows why the pods cannot run.
	Blocked bool
}

// passages tells of at most mostStuck groups of pods that cannot run, and of all that can.
func passages(s *Subject, mostStuck int) []passage {
	var all []passage
	for i, group := range layout.Groups(&s.Subject) {
		if group.First.Placed() || i < mostStuck {
			all = append(all, passageOf(group))
		} else if i == mostStuck {
			all = append(all, passage{Sentence: "Other pods fail in other ways; the JSON report lists them all."})
		}
	}
	if s.Hold == simulate.NoMatchingNode {
		all = append(all, passage{Matrix: s.SkippedNodes, Blocked: len(s.SkippedNodes) > 0})
	}
	if confirmation := layout.Confirmation(&s.Subject); confirmation != "" {
		all = append(all, passage{Sentence: confirmation})
	}
	return all
}

func passageOf(group layout.Group) passage {
	pod := group.First
	p := passage{Sentence: group.Sentence(), Matrix: layout.Matrix(pod)}
	if pod.Verdict != simulate.Gated {
		p.Message = pod.Message
	}
	if pod.Placed() || pod.Verdict == simulate.Schedulable || len(p.Matrix) == 0 {
		return p
	}
	p.Blocked = !slices.ContainsFunc(p.Matrix, func(row simulate.Row) bool { return len(row.Rejections) == 0 })
	switch {
	case pod.Verdict == simulate.Unschedulable || pod.Verdict == simulate.Error:
	case p.Blocked:
		p.Sentence += " Past that, no node would fit:"
	case pod.Verdict != simulate.Bound:
		p.Sentence += fmt.Sprintf(" Past that, %s would fit.", prose.Few(pod.Feasible()))
	}
	return p
}

// sharedFixNote points to an earlier subject whose fixes were verified for this one too.
// Equal fixes are not enough: two workloads may each need a new node.
func sharedFixNote(s *Subject, earlier []Subject) string {
	i := slices.IndexFunc(earlier, func(other Subject) bool { return other.SharedFixes })
	if i < 0 || !s.SharedFixes || !reflect.DeepEqual(earlier[i].Fixes, s.Fixes) {
		return ""
	}
	return fmt.Sprintf("The fix for %s %s above covers this too.", earlier[i].Kind, earlier[i].Name)
}

func fixHeading(fix Fix, position int) string {
	heading := "Fix"
	if position > 0 {
		heading = "Or"
	}
	if fix.Verified {
		heading += " (simulated: " + fix.Result + ")"
	} else {
		heading += " (untested)"
	}
	switch n := len(fix.Steps); {
	case n == 2:
		heading += ". Both changes are needed"
	case n > 2:
		heading += fmt.Sprintf(". All %d changes are needed", n)
	}
	return heading + ":"
}
