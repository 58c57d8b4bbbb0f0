package explain

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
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
	t.causes(d)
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

func (t *textWriter) passing(shown []*Subject, more string) {
	if len(shown) > 0 || more != "" {
		t.blank()
	}
	for _, s := range shown {
		t.line("", green, layout.Headline(&s.Subject))
		t.notes(trapsOf(s), 0)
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
		t.line(saveLead+" ", cyan, command)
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
