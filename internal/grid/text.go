package grid

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/podfit/podfit/internal/prose"
)

// A screen shows so many rows, and for each column so many facts.
const ShownRows, ShownFacts = 10, 3

// Role is what a piece of a line is, for a caller that gives it a colour.
type Role int

// The roles.
const (
	Heading Role = iota
	Failure
	Aside
)

// Lines returns the heading, the rows and the legend. It returns none if nothing is rejected.
func (t Table) Lines(paint func(Role, string) string) []string {
	if len(t.Columns) == 0 {
		return nil
	}
	rows, width := t.Rows[:min(ShownRows, len(t.Rows))], len("NODES")
	for _, row := range rows {
		width = max(width, len(row.Label()))
	}
	heading := pad("NODES", width)
	for _, title := range t.Columns {
		heading += pad(strings.ToUpper(title), 0)
	}
	lines := []string{paint(Heading, strings.TrimRight(heading, " "))}
	for _, row := range rows {
		line := pad(row.Label(), width)
		for i, cell := range row.Cells {
			mark := marks[cell]
			line += paint(mark.role, mark.text) + pad("", len(t.Columns[i])-utf8.RuneCountInString(mark.text))
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	hidden := 0
	for _, row := range t.Rows[len(rows):] {
		hidden += len(row.Nodes)
	}
	if hidden > 0 {
		lines = append(lines, paint(Aside, fmt.Sprintf("and %s, none nearer to fitting", prose.Count(hidden, "more node"))))
	}
	if legend := t.Legend(); legend != "" {
		lines = append(lines, paint(Aside, legend))
	}
	return lines
}

var marks = [...]struct {
	role Role
	text string
}{Pass: {Aside, "·"}, Fail: {Failure, "✗"}, Counted: {Failure, "✗*"}, Untried: {Aside, "?"}}

// Legend explains the marks of the rows that are shown. It is "" if they need none.
func (t Table) Legend() string {
	has := func(cell Cell) bool {
		return slices.ContainsFunc(t.Rows[:min(ShownRows, len(t.Rows))], func(row TableRow) bool { return slices.Contains(row.Cells, cell) })
	}
	if has(Untried) {
		return "* counted in the scheduler's message; ? not shown by it"
	} else if has(Counted) {
		return "* counted in the scheduler's message"
	}
	return ""
}

// FactLines yields each fact after its column's title, which is padded, and blank where it would repeat.
func (t Table) FactLines() iter.Seq2[string, string] {
	return func(yield func(title, text string) bool) {
		width, last := 0, ""
		for _, title := range t.Columns {
			width = max(width, len(title))
		}
		for _, fact := range t.Facts(ShownFacts) {
			title := fact.Column
			if title == last {
				title = ""
			}
			if last = fact.Column; fact.Nodes != "" {
				fact.Text = fact.Nodes + ": " + fact.Text
			}
			if !yield(pad(title, width), prose.Printable(fact.Text)) {
				return
			}
		}
	}
}

// String is the lines and then the facts, as plain text. It is empty if nothing is rejected.
func (t Table) String() string {
	lines := append(t.Lines(func(_ Role, text string) string { return text }), "")
	for title, text := range t.FactLines() {
		lines = append(lines, title+text)
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// pad fills a cell to a width, and adds the gap to the next.
func pad(text string, width int) string {
	text = prose.Printable(text)
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text))+2)
}
