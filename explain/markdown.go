package explain

import (
	"fmt"
	"io"
	"strings"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
)

// These are in bytes, of which a character has at least one.
const (
	// markdownLimit leaves room, below the 65,536 characters of a GitHub comment, for a caller's own lines.
	markdownLimit         = 64_000
	markdownWarningsLimit = 8_000
	markdownTextLimit     = 3_000
)

const markdownCutShort = "\n_Cut short to fit a comment. The HTML and JSON reports have the rest._\n"

// WriteMarkdown writes the report as GitHub-flavoured Markdown of under 65,000 characters, for a
// pull-request comment. It is arranged as WriteText arranges it, and says what it left out.
// No name or message becomes markup, a link or a mention.
func (r *Report) WriteMarkdown(w io.Writer) (err error) {
	defer fault.Recover(&err)
	warnings := markdownWriter{limit: markdownWarningsLimit}
	caveats := caveatsOf(r)
	for i, line := range caveats.Lines {
		if warnings.paragraph("> **Warning:** " + markdownProse(line)); warnings.full {
			fmt.Fprintf(&warnings, "\n> The JSON report has %s.\n", prose.Count(len(caveats.Lines)-i, "more warning"))
			break
		}
	}
	for _, command := range caveats.Commands {
		warnings.paragraph(saveLead + " `" + command + "`")
	}

	m := markdownWriter{limit: markdownLimit - warnings.Len(), report: r}
	m.add("## podfit: " + markdownProse(overview(r)) + "\n")
	d := digestOf(r)
	if d.Title != "" {
		m.paragraph(markdownProse(d.Title))
	}
	m.causes(d)
	for i := 0; i < len(d.Whole) && !m.full; i++ {
		m.subject(d.Whole[i], d.Whole[:i])
	}
	m.passing(d.Passing, d.MorePassing)
	for _, line := range d.Asides {
		m.paragraph(markdownProse(line))
	}
	if m.full {
		m.WriteString(markdownCutShort)
	}
	_, err = io.WriteString(w, m.String()+warnings.String())
	return err
}

// markdownWriter takes whole lines and blocks until one does not fit, and then no more.
type markdownWriter struct {
	strings.Builder
	limit  int
	full   bool
	report *Report
}

func (m *markdownWriter) add(text string) {
	if m.full = m.full || m.Len()+len(text) > m.limit; !m.full {
		m.WriteString(text)
	}
}

func (m *markdownWriter) paragraph(text string) { m.add("\n" + text + "\n") }

// code never shortens a line, as half a command is worse than none.
func (m *markdownWriter) code(language string, lines ...string) {
	printable := make([]string, len(lines))
	for i, line := range lines {
		printable[i] = prose.Printable(line)
	}
	text := strings.Join(printable, "\n")
	if len(text) > markdownTextLimit {
		m.paragraph("_This is too long for a comment; the JSON report has it._")
		return
	}
	fence := backticksAround(text, 3)
	m.paragraph(fence + language + "\n" + text + "\n" + fence)
}

func (m *markdownWriter) causes(d digest) {
	if d.needsTally() {
		m.paragraph("| workloads | cause |\n|--:|:--|")
		for _, f := range d.Families {
			m.add(fmt.Sprintf("| %d | %s |\n", len(f.Subjects), markdownCell(f.Heading)))
		}
	}
	for _, f := range d.Families {
		if d.Titles(f) {
			m.paragraph("**" + markdownProse(f.Title()) + "**")
		}
		for _, b := range f.Blocks {
			m.cause(b)
		}
		if f.Hidden > 0 && len(f.Blocks) > 0 {
			m.paragraph(fmt.Sprintf("And %s of this kind, in the JSON report.", prose.Count(f.Hidden, "more cause")))
		}
	}
}

func (m *markdownWriter) cause(b causeBlock) {
	if len(b.Subjects) == 1 {
		m.paragraph("### ❌ " + markdownProse(b.Who()))
		m.findings(b.Findings, 0)
	} else {
		m.paragraph("### ❌ " + markdownProse(b.Summary))
		m.paragraph(markdownProse(b.Who()))
	}
	if m.report.inFull || b.Short {
		return
	}
	if example := b.Example(); example != "" {
		m.paragraph(markdownProse(example))
	}
	if b.Covered {
		m.paragraph(coveredNote)
	} else if b.Fix != nil {
		m.fix(*b.Fix, 0)
	}
	if b.Message != "" {
		m.code("text", b.Message)
	}
}

func (m *markdownWriter) passing(shown []*Subject, more string) {
	for _, s := range shown {
		m.paragraph("✅ " + markdownProse(layout.Headline(&s.Subject)))
		m.findings(trapsOf(s), 0)
	}
	if more != "" {
		m.paragraph("✅ " + more)
	}
}

func (m *markdownWriter) subject(s *Subject, earlier []*Subject) {
	mark := "✅"
	if !s.OK {
		mark = "❌"
	}
	m.paragraph("### " + mark + " " + markdownProse(layout.Headline(&s.Subject)))
	a := m.report.accountOf(s)
	m.findings(a.Causes, 0)
	if by := m.report.coveredBy(s, earlier); by != nil {
		m.paragraph(markdownProse(sharedFixNote(by)))
	} else {
		m.fixes(a)
	}
	m.findings(a.Notes, a.More)
	refusals := ownRefusals(s)
	if len(refusals) > 0 {
		m.paragraph(refusalsLead(s))
	}
	for _, refusal := range refusals {
		m.code("text", refusal.Message)
	}
	for _, p := range passages(s, shownGroups) {
		if p.Sentence != "" {
			m.paragraph(markdownProse(p.Sentence))
		}
		if p.Message != "" {
			m.code("text", p.Message)
		}
		if p.Blocked && !m.full {
			m.table(p.Table())
		}
	}
}

func (m *markdownWriter) findings(findings []Finding, more int) {
	if len(findings) > 0 {
		m.add("\n")
	}
	for i, finding := range findings {
		lead := "- "
		if finding.Severity == Trap {
			lead += "⚠️ "
		}
		if where := newPlace(findings, i); where != "" {
			finding.Summary += " At " + where + "."
		}
		m.add(lead + markdownProse(finding.Summary) + "\n")
	}
	if more > 0 {
		m.add(fmt.Sprintf("- and %d more in the JSON report\n", more))
	}
}

// markdownCell has no bar, since parsers disagree on an escaped one inside a code span.
func markdownCell(text string) string { return markdownProse(strings.ReplaceAll(text, "|", `\x7c`)) }

func (m *markdownWriter) table(table grid.Table) {
	if len(table.Columns) == 0 {
		return
	}
	header, rule := "| nodes |", "|:--|"
	for _, column := range table.Columns {
		header, rule = header+" "+markdownCell(column)+" |", rule+":-:|"
	}
	m.paragraph(header + "\n" + rule)
	hidden := 0
	for i, row := range table.Rows {
		if i >= grid.ShownRows {
			hidden += len(row.Nodes)
			continue
		}
		line := "| " + markdownCell(row.Label()) + " |"
		for _, state := range row.Cells {
			line += []string{grid.Pass: " · |", grid.Fail: " ✗ |", grid.Counted: ` ✗\* |`, grid.Untried: " ? |"}[state]
		}
		m.add(line + "\n")
	}
	if hidden > 0 {
		m.paragraph(fmt.Sprintf("And %s, none nearer to fitting.", prose.Count(hidden, "more node")))
	}
	if legend := table.Legend(); legend != "" {
		m.paragraph(`\` + legend)
	}
	m.add("\n")
	for _, fact := range table.Facts(grid.ShownFacts) {
		if fact.Nodes != "" {
			fact.Text = fact.Nodes + ": " + fact.Text
		}
		m.add("- **" + markdownProse(fact.Column) + "** — " + markdownProse(fact.Text) + "\n")
	}
}

func (m *markdownWriter) fixes(a account) {
	for i, fix := range a.Fixes {
		m.fix(fix, i)
	}
	for _, fix := range a.Others {
		in := sentenceOf(fix)
		m.paragraph("**" + fix.label(1) + "** " + markdownProse(in.Text))
		m.carryOut(in)
	}
}

func (m *markdownWriter) fix(fix Fix, position int) {
	// A fix is shown whole or not at all, so that none loses a step or a caution.
	whole, p := markdownWriter{limit: m.limit}, m.report.procedureOf(fix, shownChanges)
	whole.paragraph("**" + fix.label(position) + "** " + markdownProse(p.Lead.Text))
	whole.carryOut(p.Lead)
	for i, step := range p.Steps {
		whole.paragraph(fmt.Sprintf("%d. %s", i+1, markdownProse(step.Text)))
		whole.carryOut(step)
	}
	if p.More > 0 {
		whole.paragraph(fmt.Sprintf("And %d more in the JSON report.", p.More))
	}
	for _, caution := range p.Cautions {
		whole.paragraph("⚠️ " + markdownProse(caution))
	}
	m.full = m.full || whole.full
	m.add(whole.String())
}

func (m *markdownWriter) carryOut(in instruction) {
	if in.Command != "" {
		m.code("sh", in.Command)
	}
	for _, change := range in.Changes {
		if change.Command != "" {
			m.code("sh", change.Command)
		} else {
			m.paragraph(markdownProse(prose.Sentence(editsLead(change))))
			m.code("text", editsOf(change)...)
		}
	}
}
