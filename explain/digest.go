package explain

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file arranges a report of many subjects by cause, for text, Markdown and HTML.

// digest is what a person reads of a report.
type digest struct {
	// Title is the first line.
	Title string
	// Families is empty unless several subjects fail, and Causes has all their blocks.
	Families []family
	Causes   []causeBlock
	// Whole are the subjects to print in full, and Passing those that get a line each.
	Whole, Passing []*Subject
	// MorePassing counts the other subjects that are OK.
	MorePassing string
	// Asides are lines about the workloads and objects that get no line of their own.
	Asides []string
	// Hint says how to see more, and Command is what it leads to.
	Hint, Command string
}

// needsTally reports whether the causes take so many screens that a table of them should come first.
func (d digest) needsTally() bool { return len(d.Families) > 1 && len(d.Causes) > 4 }

// Titles reports whether a family's blocks stand under its title. A lone workload needs none.
func (d digest) Titles(f family) bool {
	return len(f.Blocks) > 0 && (len(f.Subjects) > 1 || d.needsTally())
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
		if d.Families = familiesOf(r, failing); !r.inFull {
			shorten(d.Families)
		}
		d.Causes, d.Whole = fillIn(d.Families), nil
		reasons := len(d.Families)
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
		return warned, fmt.Sprintf("%d workloads are ok: they want no pods, or nothing stops their missing pods. --all lists them.", len(quiet))
	case hidden > 1:
		quiet, more = quiet[:most], fmt.Sprintf("and %d more workloads are ok", hidden)
	}
	return append(warned, quiet...), more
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
