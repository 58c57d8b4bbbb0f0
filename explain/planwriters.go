package explain

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
)

// WriteJSON writes the plan on one line. A stored one opens with json.Unmarshal.
func (p *Plan) WriteJSON(w io.Writer) (err error) {
	defer fault.Recover(&err)
	return json.NewEncoder(w).Encode(p)
}

// WriteText writes the plan for a terminal, on about one screen unless it is [Plan.InFull].
func (p *Plan) WriteText(w io.Writer, options TextOptions) (err error) {
	defer fault.Recover(&err)
	options.Width = max(40, cmp.Or(options.Width, defaultWidth))
	t, v := &textWriter{Writer: bufio.NewWriter(w), TextOptions: options}, viewOf(p)
	colours := map[bool]style{true: green, false: red}
	t.line("", faint, v.Title)
	t.blank()
	t.line("", bold+";"+colours[v.OK], v.Verdict)
	for _, sentence := range v.Before {
		t.wrapped("  ", plain, sentence)
	}
	const widestLabel = 32
	width := len(v.Heading[0])
	for _, row := range v.Rows {
		width = max(width, min(widestLabel, utf8.RuneCountInString(row.Label)))
	}
	if len(v.Rows) > 0 {
		t.blank()
		t.line("  ", bold, strings.ToUpper(fmt.Sprintf("%-*s  %s", width, v.Heading[0], v.Heading[1])))
	}
	for _, row := range v.Rows {
		if utf8.RuneCountInString(row.Label) > width {
			t.wrapped("  ", plain, row.Label)
			row.Label = ""
		}
		for _, result := range row.Results {
			t.wrapped(fmt.Sprintf("  %-*s  ", width, row.Label), colours[row.OK], result)
			row.Label = ""
		}
	}
	if len(v.After) > 0 || v.More != "" {
		t.blank()
	}
	for _, sentence := range v.After {
		t.wrapped("", plain, sentence)
	}
	if v.More != "" {
		t.line("", faint, v.More)
	}
	t.caveats(caveats{Lines: v.Warnings})
	return t.Flush()
}

// WriteMarkdown writes the plan as [Report.WriteMarkdown] does a report.
func (p *Plan) WriteMarkdown(w io.Writer) (err error) {
	defer fault.Recover(&err)
	m, v := markdownWriter{limit: markdownLimit}, viewOf(p)
	m.add("## podfit: " + markdownProse(v.Verdict) + "\n")
	for _, warning := range v.Warnings {
		m.paragraph("> **Warning:** " + markdownProse(warning))
	}
	for _, sentence := range slices.Concat([]string{v.Title}, v.Before) {
		m.paragraph(markdownProse(sentence))
	}
	if len(v.Rows) > 0 {
		m.paragraph("| " + v.Heading[0] + " | " + v.Heading[1] + " |\n|:--|:--|")
	}
	for _, row := range v.Rows {
		m.add("| " + markdownCell(row.Label) + " | " + strings.Join(xslices.Map(row.Results, markdownCell), "<br>") + " |\n")
	}
	for _, sentence := range append(v.After, v.More) {
		m.paragraph(markdownProse(sentence))
	}
	if m.full {
		m.WriteString(markdownCutShort)
	}
	_, err = io.WriteString(w, m.String())
	return err
}

//go:embed page/plan.html
var planMarkup string

var planTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"text": prose.Printable}
	return template.Must(template.New("plan").Funcs(functions).Parse(planMarkup))
})

// planPage is what the template reads.
type planPage struct {
	*planView
	Policy string
	Style  template.CSS
	Zones  []*drawnZone
}

type drawnZone struct {
	Name string
	drawnStep
	Pools []*drawnPool
}

type drawnPool struct {
	Name  string
	Nodes []drawnNode
}

type drawnNode struct {
	PlanNode
	drawnStep
}

// drawnStep is what the plan says of a node or a zone. It is zero for one that the plan is not about.
type drawnStep struct{ Class, Caption string }

// WriteHTML writes the plan as one page that loads nothing else. It draws the nodes by zone and pool, with how full each is and
// whether its step fails.
func (p *Plan) WriteHTML(w io.Writer) (err error) {
	defer fault.Recover(&err)
	style := strings.ReplaceAll(pageStyle, "\r\n", "\n")
	out := bufio.NewWriter(w)
	page := planPage{viewOf(p.InFull()), "default-src 'none'; img-src data:; style-src " + policyHash(style), template.CSS(style), drawingOf(p)}
	if err := planTemplate().Execute(out, page); err != nil {
		return err
	}
	return out.Flush()
}

func drawingOf(p *Plan) (zones []*drawnZone) {
	steps := map[string]drawnStep{}
	for i, step := range p.Steps {
		drawn := drawnStep{"passes", "✓ ok"}
		if !step.OK {
			drawn = drawnStep{"fails", "✗ " + prose.Count(len(step.Subjects), "workload") + " stuck"}
		} else if p.Kind == Shrink {
			drawn.Caption = "✓ can go"
		}
		if p.Kind != Outages {
			drawn.Caption = fmt.Sprintf("%s, step %d", drawn.Caption, i+1)
		}
		steps[step.name()] = drawn
	}
	for _, step := range p.Stays {
		steps[step.name()] = drawnStep{"stays", "stays"}
	}
	for _, node := range slices.SortedStableFunc(slices.Values(p.Nodes), func(a, b PlanNode) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Pool, b.Pool))
	}) {
		if len(zones) == 0 || zones[len(zones)-1].Name != node.Zone {
			zones = append(zones, &drawnZone{Name: node.Zone, drawnStep: steps["zone "+node.Zone]})
		}
		zone := zones[len(zones)-1]
		if len(zone.Pools) == 0 || zone.Pools[len(zone.Pools)-1].Name != node.Pool {
			zone.Pools = append(zone.Pools, &drawnPool{Name: node.Pool})
		}
		pool := zone.Pools[len(zone.Pools)-1]
		pool.Nodes = append(pool.Nodes, drawnNode{node, steps[node.Name]})
	}
	return zones
}
