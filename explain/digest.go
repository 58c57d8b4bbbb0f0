package explain

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file arranges a report of many subjects by cause, for text, Markdown and HTML.

// digest is what a person reads of a report.
type digest struct {
	// Title is the first line.
	Title string
	// Causes is empty unless several subjects fail.
	Causes []causeBlock
	// Whole are the subjects to print in full, and Passing those that get a line each.
	Whole, Passing []*Subject
	// MorePassing counts the other subjects that are OK.
	MorePassing string
	// Asides are lines about the workloads and objects that get no line of their own.
	Asides []string
	// Hint says how to see more, and Command is what it leads to.
	Hint, Command string
}

// causeBlock is one cause with the subjects that it stops, of which the first is the example.
type causeBlock struct {
	Summary  string
	Subjects []*Subject
	// Findings are the example's, where they add to Summary.
	Findings []Finding
	// Message is the API server's or the scheduler's.
	Message string
	// Fix may be nil. Covered is set instead if an earlier block's was verified for these too.
	Fix     *Fix
	Covered bool
}

func digestOf(r *Report) digest {
	// So few subjects fit on a screen in full.
	const few = 4
	var failing, passing []*Subject
	unchanged := 0
	for i := range r.Subjects {
		switch s := &r.Subjects[i]; {
		case !s.OK:
			failing = append(failing, s)
		case s.Unchanged && s.Headroom == nil && len(s.Pods) == 0 && s.Hold != simulate.NotChecked && !r.inFull:
			unchanged++
		default:
			passing = append(passing, s)
		}
	}
	d := digest{Title: scopeLine(r, ""), Whole: failing, Asides: asidesOf(r.Scope)}
	if unchanged > 0 {
		d.Asides = slices.Insert(d.Asides, 0, prose.Count(unchanged, "workload")+prose.Pick(unchanged, " is unchanged, and is ok.", " are unchanged, and are ok."))
	}
	d.Passing, d.MorePassing = passingLines(r, passing)
	if len(failing) > 1 {
		var reasons int
		d.Causes, reasons = causeBlocks(r, failing)
		d.Whole = nil
		d.Title = scopeLine(r, fmt.Sprintf("%d workloads cannot run, for %s",
			len(failing), prose.Pick(reasons, "one reason", prose.Count(reasons, "reason"))))
		d.Hint, d.Command = howToSeeMore(r, d.Causes[0].Subjects[0])
	}
	if r.inFull || len(failing) < 2 && len(r.Subjects)-unchanged <= few {
		d.Whole, d.Passing, d.MorePassing, d.Hint, d.Command = slices.Concat(failing, passing), nil, "", "", ""
	}
	return d
}

// passingLines chooses the subjects that are OK and get a line, those with a trap first, and counts the rest.
func passingLines(r *Report, passing []*Subject) (shown []*Subject, more string) {
	const most = 8
	warned := slices.DeleteFunc(slices.Clone(passing), func(s *Subject) bool { return len(trapsOf(s)) == 0 })
	quiet := slices.DeleteFunc(slices.Clone(passing), func(s *Subject) bool { return len(trapsOf(s)) > 0 })
	unasked := r.Question == simulate.QuestionInspect && r.Scope != nil && len(r.Scope.Targets) == 0
	switch hidden := len(quiet) - most; {
	case hidden > 1 && unasked:
		return warned, fmt.Sprintf("%d workloads want no pods, or have nothing in the way of those that they lack; --all lists them.", len(quiet))
	case hidden > 1:
		quiet, more = quiet[:most], fmt.Sprintf("and %d more workloads are ok", hidden)
	}
	return append(warned, quiet...), more
}

// causeBlocks gives a subject one block for all the causes that it has alone. A caller may have
// taken subjects out of the report, and a stored one may have no causes.
func causeBlocks(r *Report, failing []*Subject) (blocks []causeBlock, reasons int) {
	byRef, told, alone := map[SubjectRef]*Subject{}, map[*Subject]bool{}, map[*Subject]bool{}
	for _, s := range failing {
		byRef[s.ref()] = s
	}
	add := func(cause RootCause, subjects []*Subject) {
		if reasons++; len(subjects) == 1 && alone[subjects[0]] {
			return
		}
		blocks = append(blocks, blockOf(cause, subjects, blocks))
		for _, s := range subjects {
			told[s], alone[s] = true, alone[s] || len(subjects) == 1
		}
	}
	for _, cause := range r.Causes {
		var subjects []*Subject
		for _, ref := range cause.Subjects {
			if byRef[ref] != nil {
				subjects = append(subjects, byRef[ref])
			}
		}
		if len(subjects) > 0 {
			add(cause, subjects)
		}
	}
	for _, s := range failing {
		if !told[s] {
			add(RootCause{}, []*Subject{s})
		}
	}
	return blocks, reasons
}

func blockOf(cause RootCause, subjects []*Subject, earlier []causeBlock) causeBlock {
	const mostFindings = 4
	first := subjects[0]
	b := causeBlock{Summary: cause.Summary, Subjects: subjects, Message: firstMessage(first)}
	for _, finding := range worthReading(first) {
		if len(subjects) > 1 {
			finding.Summary = strings.TrimSpace(strings.TrimPrefix(finding.Summary, cause.Summary))
		}
		adds := len(subjects) == 1 || finding.Severity == Cause && len(b.Findings) == 0
		if adds && finding.Summary != "" && len(b.Findings) < mostFindings {
			b.Findings = append(b.Findings, finding)
		}
	}
	if len(subjects) > 1 {
		b.Summary = prose.OfEach(b.Summary)
	}
	if len(first.Fixes) == 0 {
		return b
	}
	fix := first.Fixes[0]
	differs := func(s *Subject) bool { return len(s.Fixes) == 0 || s.Fixes[0].Summary != fix.Summary }
	if len(subjects) > 1 && fix.For == "" && (slices.ContainsFunc(subjects,
		differs) || fix.Verified && !cause.SharedFixes && !first.SharedFixes) {
		fix.For = first.Kind + " " + first.Name
	}
	b.Covered = slices.ContainsFunc(earlier, func(other causeBlock) bool {
		same := other.Subjects[0] == first || other.Subjects[0].SharedFixes && first.SharedFixes
		return same && reflect.DeepEqual(other.Fix, &fix)
	})
	if !b.Covered {
		b.Fix = &fix
	}
	return b
}

func firstMessage(s *Subject) string {
	if refusals := ownRefusals(s); len(refusals) > 0 {
		return refusals[0].Message
	}
	if i := slices.IndexFunc(s.Pods, func(pod simulate.PodResult) bool {
		return pod.Verdict == simulate.Unschedulable && !pod.WaitsForGang
	}); i >= 0 {
		return s.Pods[i].Message
	} else if i := slices.IndexFunc(s.Pods, func(pod simulate.PodResult) bool { return pod.Verdict == simulate.Unknown }); i >= 0 {
		return s.Pods[i].Recorded
	}
	return ""
}

// Who names the block's subjects, as in "Deployments shop/web, cart and 27 more".
func (b causeBlock) Who() string {
	first := b.Subjects[0]
	if len(b.Subjects) == 1 {
		return layout.Headline(&first.Subject)
	}
	oneKind := !slices.ContainsFunc(b.Subjects, func(s *Subject) bool { return s.Kind != first.Kind })
	names := make([]string, len(b.Subjects))
	for i, s := range b.Subjects {
		if names[i] = s.Name; i == 0 || s.Namespace != b.Subjects[i-1].Namespace {
			names[i] = s.Namespace + "/" + s.Name
		}
		if !oneKind {
			names[i] = s.Kind + " " + names[i]
		}
	}
	if oneKind {
		return first.Kind + "s " + prose.Few(names)
	}
	return prose.Few(names)
}

// Example words what the block's findings say of its first subject, where it has several.
func (b causeBlock) Example() string {
	if len(b.Subjects) == 1 || len(b.Findings) == 0 {
		return ""
	}
	example := fmt.Sprintf("%s %s, for one: %s", b.Subjects[0].Kind, b.Subjects[0].Name, b.Findings[0].Summary)
	if where := newPlace(b.Findings, 0); where != "" {
		example += " At " + where + "."
	}
	return example
}

const coveredNote = "The fix above covers this too."

// howToSeeMore gives a command only where one is sure to ask the same of the same cluster.
func howToSeeMore(r *Report, s *Subject) (hint, command string) {
	if r.Question != simulate.QuestionInspect || r.Scope == nil || len(r.Scope.Inputs) == 0 || len(r.Scope.WhatIf) > 0 ||
		slices.Contains(r.Scope.Inputs, store.StandardInput) || slices.Contains(r.Scope.Inputs, store.LiveCluster) {
		return "--all prints every workload in full.", ""
	}
	words := []string{"podfit", "explain", strings.ToLower(s.Kind) + "/" + s.Name, "--namespace=" + s.Namespace}
	for _, input := range r.Scope.Inputs {
		words = append(words, "-s", input)
	}
	return "--all prints every workload in full. For one of them:", shellescape.QuoteCommand(words)
}
