package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// TextOptions shape WriteText. The zero value gives plain text for 100 columns.
type TextOptions struct {
	// Color adds ANSI colours.
	Color bool
	// Width is where prose wraps. The scheduler's message and commands stay on one line.
	Width int
}

// What a screen shows of a long answer. JSON has it all.
const (
	shownGroups   = 3
	shownRows     = 10
	shownFacts    = 3
	shownFindings = 8
	shownChanges  = 6
)

type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

type textWriter struct {
	*bufio.Writer
	TextOptions
}

// WriteText writes the report for a terminal. Control characters in names and messages are escaped.
func (r *Report) WriteText(w io.Writer, options TextOptions) (err error) {
	defer fault.Recover(&err)
	options.Width = max(40, cmp.Or(options.Width, 100))
	t := textWriter{bufio.NewWriter(w), options}
	if scope := scopeLine(r); scope != "" {
		t.line("", faint, scope)
		t.blank()
	}
	if len(r.Subjects) == 0 {
		t.line("", green, nothingToReport(r))
	}
	for i := range r.Subjects {
		if i > 0 {
			t.blank()
		}
		t.subject(&r.Subjects[i], r.Subjects[:i])
	}
	t.caveats(caveatsOf(r))
	return t.Flush()
}

func (t textWriter) caveats(c caveats) {
	if len(c.Lines) > 0 {
		t.blank()
	}
	for _, line := range c.Lines {
		t.wrapped("Warning: ", yellow, line)
	}
	for _, command := range c.Commands {
		t.line("", plain, saveLead)
		t.line("  ", cyan, command)
	}
}

func (t textWriter) paint(s style, text string) string {
	if text = layout.Printable(text); !t.Color || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// The writer keeps its first error for Flush.
func (t textWriter) raw(text string) { _, _ = t.WriteString(strings.TrimRight(text, " ") + "\n") }

func (t textWriter) blank() { t.raw("") }

func (t textWriter) line(indent string, s style, text string) { t.raw(indent + t.paint(s, text)) }

// wrapped writes prose that hangs from a painted lead.
func (t textWriter) wrapped(lead string, s style, text string) {
	lead = layout.Printable(lead)
	indent := utf8.RuneCountInString(lead)
	lead = t.paint(s, lead)
	for line := range strings.SplitSeq(wordwrap.WrapString(layout.Printable(text), uint(max(30, t.Width-indent))), "\n") {
		t.raw(lead + line)
		lead = strings.Repeat(" ", indent)
	}
}

func (t textWriter) subject(s *Subject, earlier []Subject) {
	colour := green
	if !s.OK {
		colour = red
	}
	t.line("", bold+";"+colour, layout.Headline(&s.Subject))
	t.findings(s.Findings)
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
	if note := sharedFixNote(s, earlier); note != "" {
		t.blank()
		t.line("  ", plain, note)
		return
	}
	for i, fix := range s.Fixes {
		t.fix(fix, i)
	}
}

func (t textWriter) findings(findings []Finding) {
	for i, finding := range findings[:min(shownFindings, len(findings))] {
		switch {
		case finding.Severity == Trap:
			t.wrapped("  ! ", yellow, finding.Summary)
		case i == 0:
			t.wrapped("  ", plain, finding.Summary)
		default:
			t.wrapped("  - ", faint, finding.Summary)
		}
	}
	if hidden := len(findings) - shownFindings; hidden > 0 {
		t.line("  ", faint, fmt.Sprintf("- and %d more in -o json", hidden))
	}
}

func (t textWriter) passage(p passage) {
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
		t.table(p.Matrix)
	}
}

func (t textWriter) table(matrix []simulate.Row) {
	table := layout.Fold(matrix)
	if len(table.Columns) == 0 {
		return
	}
	rows := table.Rows[:min(shownRows, len(table.Rows))]
	pad := func(text string, width int) string {
		text = layout.Printable(text)
		return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text))+2)
	}
	width, titleWidth := len("NODES"), 0
	for _, row := range rows {
		width = max(width, len(row.Label()))
	}
	header := pad("NODES", width)
	for _, title := range table.Columns {
		header += pad(strings.ToUpper(title), 0)
		titleWidth = max(titleWidth, len(title))
	}
	t.blank()
	t.line("  ", bold, strings.TrimRight(header, " "))
	counted := false
	for _, row := range rows {
		line := "  " + pad(row.Label(), width)
		for i, cell := range row.Cells {
			mark := []struct {
				style
				text string
			}{layout.Pass: {faint, "·"}, layout.Fail: {red, "✗"}, layout.Counted: {red, "✗*"}}[cell]
			line += t.paint(mark.style, mark.text) + pad("", len(table.Columns[i])-utf8.RuneCountInString(mark.text))
			counted = counted || cell == layout.Counted
		}
		t.raw(line)
	}
	if hidden := table.Rows[len(rows):]; len(hidden) > 0 {
		nodes := 0
		for _, row := range hidden {
			nodes += len(row.Nodes)
		}
		t.line("  ", faint, fmt.Sprintf("and %s, none nearer to fitting", prose.Count(nodes, "more node")))
	}
	if counted {
		t.line("  ", faint, "* counted in the scheduler's message")
	}
	t.blank()
	last := ""
	for _, fact := range table.Facts(shownFacts) {
		title := fact.Column
		if title == last {
			title = ""
		}
		if last = fact.Column; fact.Nodes != "" {
			fact.Text = fact.Nodes + ": " + fact.Text
		}
		t.wrapped("  "+pad(title, titleWidth), bold, fact.Text)
	}
}

func (t textWriter) fix(fix Fix, position int) {
	colour := yellow
	if fix.Verified {
		colour = green
	}
	t.blank()
	t.line("  ", bold+";"+colour, fixHeading(fix, position))
	for i, step := range fix.Steps {
		lead := "    "
		if len(fix.Steps) > 1 {
			lead += fmt.Sprintf("%d. ", i+1)
		}
		t.wrapped(lead, plain, step)
	}
	for _, change := range fix.Changes[:min(shownChanges, len(fix.Changes))] {
		if len(change.Edits) > 0 {
			t.line("      ", faint, fmt.Sprintf("in the manifest of %s %s:", change.Kind, change.Name))
		}
		for _, edit := range change.Edits {
			t.line("        ", cyan, edit)
		}
		if change.Command != "" {
			t.line("      ", cyan, change.Command)
		}
	}
	if hidden := len(fix.Changes) - shownChanges; hidden > 0 && fix.Kind != AddCapacity {
		t.line("      ", faint, fmt.Sprintf("and %d more in -o json", hidden))
	}
	for _, caution := range fix.Cautions {
		t.wrapped("    ! ", yellow, caution)
	}
}
