package explain

import (
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file writes one subject, or one cause, for a terminal.

// margin is where the text of a labelled row begins.
const margin = "         "

func (t *textWriter) row(label string, s style, text string) {
	t.wrapped(fmt.Sprintf("  %-*s", len(margin)-2, label), s, text)
}

func (t *textWriter) causes(d digest) {
	if d.needsTally() {
		t.tally(d.Families)
	}
	for _, f := range d.Families {
		if d.Titles(f) {
			t.blank()
			t.emphatic(f.Title())
		}
		for _, b := range f.Blocks {
			t.cause(b)
		}
		if f.Hidden > 0 && len(f.Blocks) > 0 {
			t.blank()
			t.line("", faint, fmt.Sprintf("And %s of this kind.", prose.Count(f.Hidden, "more cause")))
		}
	}
}

func (t *textWriter) tally(families []family) {
	const mostRows = 9
	t.blank()
	for i, f := range families {
		if i == mostRows-1 && len(families) > mostRows && !t.report.inFull {
			t.line(margin[:6], faint, fmt.Sprintf("and %d more reasons", len(families)-i))
			return
		}
		names := xslices.Map(f.Subjects[:min(3, len(f.Subjects))], func(s *Subject) string { return prose.Printable(s.Name) })
		t.raw(fmt.Sprintf("%4d  %s%s", len(f.Subjects), t.paint(bold, f.Heading), t.paint(faint, " ("+grid.Nodes(names, len(f.Subjects))+")")))
	}
}

func (t *textWriter) cause(b causeBlock) {
	short := b.Short || t.report.inFull
	t.blank()
	t.emphatic(b.Who())
	switch {
	case len(b.Subjects) > 1:
		t.row("Cause", bold, b.Summary)
		if example := b.Example(); example != "" && !short {
			t.items("", example)
		}
	case short:
		t.leading(b.Findings[:min(1, len(b.Findings))])
	default:
		t.leading(b.Findings)
	}
	if short {
		return
	}
	if b.Covered {
		t.row("Fix", bold+";"+green, coveredNote)
	} else if b.Fix != nil {
		t.fix(*b.Fix, 0, shownChanges/2)
	}
	if b.Message != "" {
		t.line("  ", faint, b.Message)
	}
}

func (t *textWriter) subject(s *Subject, earlier []*Subject) {
	t.blank()
	colour := green
	if !s.OK {
		colour = red
	}
	t.line("", bold+";"+colour, layout.Headline(&s.Subject))
	a := t.report.accountOf(s)
	if len(a.Causes) > 0 {
		t.blank()
	}
	t.leading(a.Causes)
	if by := t.report.coveredBy(s, earlier); by != nil {
		t.row("Fix", bold+";"+green, sharedFixNote(by))
	} else {
		t.fixes(a)
	}
	t.notes(a.Notes, a.More)
	refusals := ownRefusals(s)
	if len(refusals) > 0 {
		t.blank()
		t.line("  ", plain, refusalsLead(s))
	}
	for _, refusal := range refusals {
		t.line("  ", cyan, refusal.Message)
	}
	for _, p := range passages(s, shownGroups) {
		// The message of a subject's only pod needs no introduction.
		if len(s.Pods) == 1 && s.Pods[0].Verdict == simulate.Unschedulable && p.Message != "" {
			p.Sentence = ""
		}
		t.passage(p)
	}
}

// explainedByNext are the findings whose reason is the one that follows them.
var explainedByNext = []Code{RolloutStuck, GangUnschedulable, ZoneDown}

// leading writes the findings that come before the fix.
func (t *textWriter) leading(findings []Finding) {
	for i, f := range findings {
		switch {
		case f.Severity != Cause:
			t.row(f.label(), bold, f.Summary)
		case i == 0 || findings[i-1].Severity != Cause:
			t.items("Cause", f.Summary)
		case findings[i-1].Code == NearestNodes && len(f.Facts.Unpack().Nodes) > 0:
			t.items("", f.Summary)
		case slices.Contains(explainedByNext, findings[i-1].Code):
			t.items("Why", f.Summary)
		default:
			t.items("Also", f.Summary)
		}
		t.place(findings, i)
	}
}

// items is row with a line for each clause of an enumeration.
func (t *textWriter) items(label, text string) {
	lead, clauses := prose.Items(text)
	t.row(label, bold, lead)
	for _, clause := range clauses {
		t.wrapped(margin+"- ", plain, clause)
	}
}

func (t *textWriter) notes(findings []Finding, more int) {
	for i, f := range findings {
		colour := faint
		if f.Severity == Trap {
			colour = yellow
		}
		t.row(f.label(), colour, f.Summary)
		t.place(findings, i)
	}
	if more > 0 {
		t.line(margin, faint, fmt.Sprintf("--all gives %s.", prose.Count(more, "more finding")))
	}
}

func (t *textWriter) place(findings []Finding, i int) {
	if where := newPlace(findings, i); where != "" {
		t.line(margin, faint, "at "+where)
	}
}

func (t *textWriter) fixes(a account) {
	for i, fix := range a.Fixes {
		t.fix(fix, i, shownChanges)
	}
	for _, fix := range a.Others {
		in := sentenceOf(fix)
		t.row(fix.label(1), bold, in.Text)
		t.carryOut(margin, in)
	}
	if hint := othersHint(a.Others); hint != "" {
		t.line(margin, faint, hint)
	}
}

func (t *textWriter) fix(fix Fix, position, mostChanges int) {
	colour := yellow
	if fix.Verified {
		colour = green
	}
	p := t.report.procedureOf(fix, mostChanges)
	t.row(fix.label(position), bold+";"+colour, p.Lead.Text)
	t.carryOut(margin, p.Lead)
	for i, step := range p.Steps {
		t.wrapped(fmt.Sprintf("%s%d. ", margin, i+1), plain, step.Text)
		t.carryOut(margin+"   ", step)
	}
	if p.More > 0 {
		t.line(margin, faint, fmt.Sprintf("--all gives %s.", prose.Count(p.More, "more change")))
	}
	for _, caution := range p.Cautions {
		t.wrapped(margin+"! ", yellow, caution)
	}
}

// carryOut writes the commands and edits of an instruction.
func (t *textWriter) carryOut(indent string, in instruction) {
	if in.Command != "" {
		t.line(indent, cyan, in.Command)
	}
	for _, change := range in.Changes {
		if change.Command != "" {
			t.line(indent, cyan, change.Command)
			continue
		}
		t.line(indent, faint, prose.Sentence(editsLead(change)))
		for _, edit := range editsOf(change) {
			t.line(indent+"  ", cyan, edit)
		}
	}
}

func (t *textWriter) passage(p passage) {
	if p.Sentence != "" || p.Message != "" {
		t.blank()
	}
	if p.Sentence != "" {
		t.wrapped("  ", plain, p.Sentence)
	}
	if p.Message != "" {
		t.line("  ", cyan, p.Message)
	}
	if p.Blocked {
		t.table(p.Table())
	}
}

func (t *textWriter) table(table grid.Table) {
	styles := [...]style{grid.Heading: bold, grid.Failure: red, grid.Aside: faint}
	for i, line := range table.Lines(func(role grid.Role, text string) string { return t.paint(styles[role], text) }) {
		if i == 0 {
			t.blank()
		}
		t.raw("  " + line)
	}
	first := true
	for title, text := range table.FactLines() {
		if first {
			t.blank()
		}
		t.wrapped("  "+title, bold, text)
		first = false
	}
}
