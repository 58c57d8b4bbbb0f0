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
	"github.com/podfit/podfit/internal/grid"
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
	shownFindings = 8
	shownChanges  = 6
	// shownCauses get a fix each. Further ones get two lines, up to listedCauses.
	shownCauses, listedCauses = 4, 12
)

const defaultWidth = 100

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
	report *Report
	begun  bool
}

// WriteText writes the report for a terminal. Where several subjects fail it gives each cause once,
// unless the report is [Report.InFull]. Control characters in names and messages are escaped.
func (r *Report) WriteText(w io.Writer, options TextOptions) (err error) {
	defer fault.Recover(&err)
	options.Width = max(40, cmp.Or(options.Width, defaultWidth))
	t := &textWriter{Writer: bufio.NewWriter(w), TextOptions: options, report: r}
	d := digestOf(r)
	if d.Title != "" {
		t.line("", faint, d.Title)
	}
	if len(r.Subjects) == 0 {
		t.blank()
		t.line("", green, nothingToReport(r))
	}
	t.causes(d.Causes)
	for i, s := range d.Whole {
		t.subject(s, d.Whole[:i])
	}
	t.passing(d.Passing, d.MorePassing)
	if len(d.Asides) > 0 {
		t.blank()
	}
	for _, line := range d.Asides {
		t.wrapped("", plain, line)
	}
	if d.Hint != "" {
		t.blank()
		t.line("", faint, d.Hint)
	}
	if d.Command != "" {
		t.line("  ", cyan, d.Command)
	}
	t.caveats(caveatsOf(r))
	return t.Flush()
}

func (t *textWriter) causes(blocks []causeBlock) {
	for i, b := range blocks {
		t.blank()
		if i == listedCauses && len(blocks) > i+1 && !t.report.inFull {
			t.line("", plain, fmt.Sprintf("And %s.", prose.Count(len(blocks)-i, "more cause")))
			return
		}
		brief := i >= shownCauses || t.report.inFull
		switch {
		case len(b.Subjects) > 1:
			t.emphatic(b.Summary)
			t.wrapped("  ", plain, b.Who())
		case brief:
			t.emphatic(b.Who())
			t.findings(b.Findings[:min(1, len(b.Findings))], 0)
		default:
			t.emphatic(b.Who())
			t.findings(b.Findings, 0)
		}
		if !brief {
			t.causeDetails(b)
		}
	}
}

func (t *textWriter) causeDetails(b causeBlock) {
	if example := b.Example(); example != "" {
		t.wrapped("  ", plain, example)
	}
	if b.Message != "" {
		t.line("  ", cyan, b.Message)
	}
	if b.Covered {
		t.line("  ", plain, coveredNote)
	} else if b.Fix != nil {
		t.fix(*b.Fix, 0, shownChanges/2)
	}
}

func (t *textWriter) passing(shown []*Subject, more string) {
	if len(shown) > 0 || more != "" {
		t.blank()
	}
	for _, s := range shown {
		t.line("", green, layout.Headline(&s.Subject))
		t.findings(trapsOf(s), 0)
	}
	if more != "" {
		t.line("", green, more)
	}
}

func (t *textWriter) emphatic(text string) {
	for line := range strings.SplitSeq(wordwrap.WrapString(prose.Printable(text), uint(t.Width)), "\n") {
		t.line("", bold+";"+red, line)
	}
}

func (t *textWriter) caveats(c caveats) {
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

func (t *textWriter) paint(s style, text string) string {
	if text = prose.Printable(text); !t.Color || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// The writer keeps its first error for Flush.
func (t *textWriter) raw(text string) {
	t.begun = true
	_, _ = t.WriteString(strings.TrimRight(text, " ") + "\n")
}

// blank sets off what follows, unless that comes first.
func (t *textWriter) blank() {
	if t.begun {
		t.raw("")
	}
}

func (t *textWriter) line(indent string, s style, text string) { t.raw(indent + t.paint(s, text)) }

// wrapped writes prose that hangs from a painted lead.
func (t *textWriter) wrapped(lead string, s style, text string) {
	lead = prose.Printable(lead)
	indent := utf8.RuneCountInString(lead)
	lead = t.paint(s, lead)
	for line := range strings.SplitSeq(wordwrap.WrapString(prose.Printable(text), uint(max(30, t.Width-indent))), "\n") {
		t.raw(lead + line)
		lead = strings.Repeat(" ", indent)
	}
}

func (t *textWriter) subject(s *Subject, earlier []*Subject) {
	t.blank()
	colour := green
	if !s.OK {
		colour = red
	}
	t.line("", bold+";"+colour, layout.Headline(&s.Subject))
	t.findings(t.report.findingsOf(s))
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
	if by := t.report.coveredBy(s, earlier); by != nil {
		t.blank()
		t.line("  ", plain, sharedFixNote(by))
		return
	}
	for i, fix := range s.Fixes {
		t.blank()
		t.fix(fix, i, shownChanges)
	}
}

func (t *textWriter) findings(findings []Finding, more int) {
	for i, finding := range findings {
		switch {
		case finding.Severity == Trap:
			t.wrapped("  ! ", yellow, finding.Summary)
		case i == 0:
			t.wrapped("  ", plain, finding.Summary)
		default:
			t.wrapped("  - ", faint, finding.Summary)
		}
		if where := newPlace(findings, i); where != "" {
			t.line("    ", faint, "at "+where)
		}
	}
	if more > 0 {
		t.line("  ", faint, fmt.Sprintf("- and %d more with --all", more))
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

func (t *textWriter) fix(fix Fix, position, mostChanges int) {
	colour := yellow
	if fix.Verified {
		colour = green
	}
	t.line("  ", bold+";"+colour, fixHeading(fix, position))
	for i, step := range fix.Steps {
		lead := "    "
		if len(fix.Steps) > 1 {
			lead += fmt.Sprintf("%d. ", i+1)
		}
		// A command that ends a step stays on one line, so that it can be pasted.
		if at := max(strings.LastIndex(step, ": kubectl "), strings.LastIndex(step, ": helm ")); at >= 0 && fix.Kind == Manual {
			t.wrapped(lead, plain, step[:at+1])
			t.line("      ", cyan, step[at+2:])
		} else {
			t.wrapped(lead, plain, step)
		}
	}
	changes, more := t.report.changesOf(fix, mostChanges)
	for _, change := range changes {
		if len(change.Edits) > 0 {
			t.line("      ", faint, editsLead(change))
		}
		for _, edit := range editsOf(change) {
			t.line("        ", cyan, edit)
		}
		if change.Command != "" {
			t.line("      ", cyan, change.Command)
		}
	}
	if more > 0 {
		t.line("      ", faint, fmt.Sprintf("and %d more with --all", more))
	}
	for _, caution := range fix.Cautions {
		t.wrapped("    ! ", yellow, caution)
	}
}
