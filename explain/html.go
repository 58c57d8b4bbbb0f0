package explain

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/simulate"
)

var (
	//go:embed page/page.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// What a page shows of a long answer.
const (
	pageGroups  = 10
	pageChanges = 50
	// pageNodes is how many nodes the matrices of a page list in full.
	// After that, each set of nodes that fail alike is a sample of pageSample.
	pageNodes  = 100_000
	pageSample = 5
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text":          layout.Printable,
		"headline":      func(s *Subject) string { return layout.Headline(&s.Subject) },
		"scopeLine":     scopeLine,
		"caveats":       caveatsOf,
		"saveLead":      func() string { return saveLead },
		"ownRefusals":   ownRefusals,
		"refusalsLead":  refusalsLead,
		"passages":      func(s *Subject) []passage { return passages(s, pageGroups) },
		"sharedFixNote": sharedFixNote,
		"fixHeading":    fixHeading,
		"firstChanges":  func(fix Fix) []Change { return fix.Changes[:min(pageChanges, len(fix.Changes))] },
		"moreChanges":   func(fix Fix) int { return max(0, len(fix.Changes)-pageChanges) },
	}).Parse(pageMarkup))
})

// WriteHTML writes the report as one page that loads nothing else: each matrix is a heat map
// with a filter, and a cell shows its evidence. Subjects that are not OK come first.
func (r *Report) WriteHTML(w io.Writer) (err error) {
	defer fault.Recover(&err)
	// A browser hashes these with plain line ends, whatever a checkout gave them.
	style, script := strings.ReplaceAll(pageStyle, "\r\n", "\n"), strings.ReplaceAll(pageScript, "\r\n", "\n")
	out := bufio.NewWriter(w)
	err = pageTemplate().Execute(out, &page{
		Report:    r,
		Title:     layout.Printable(overview(r)),
		Ordered:   failingFirst(r),
		Policy:    fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s", policyHash(style), policyHash(script)),
		Style:     template.CSS(style),
		Script:    template.JS(script),
		nodesLeft: pageNodes,
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// page is what the template reads.
type page struct {
	*Report
	Title, Policy string
	Ordered       []Subject
	Style         template.CSS
	Script        template.JS
	// nodesLeft is what remains of pageNodes.
	nodesLeft int
}

// heatMap is a matrix as the page's script reads it. Reasons and facts repeat, so each is stored once.
type heatMap struct {
	Columns []string     `json:"columns"`
	Bands   []heatBand   `json:"bands"`
	Reasons []heatReason `json:"reasons"`
	Facts   []string     `json:"facts"`
	// Nearest is the evidence of the nodes nearest to fitting, which shows without the script.
	Nearest []layout.Fact `json:"-"`
}

// heatBand is nodes that fail alike.
type heatBand struct {
	Total int        `json:"total"`
	Nodes []heatNode `json:"nodes"`
}

type heatNode struct {
	Name string `json:"name"`
	// Each of Rejections is an index into Reasons, followed by indexes into Facts.
	Rejections [][]int `json:"rejections"`
}

type heatReason struct {
	Column      string `json:"column"`
	Predicate   string `json:"predicate"`
	Reason      string `json:"reason"`
	Counted     bool   `json:"counted"`
	Preemptible bool   `json:"preemptible"`
}

// HeatMap returns nil for a matrix in which nothing is rejected.
func (p *page) HeatMap(matrix []simulate.Row) *heatMap {
	table := layout.Fold(matrix)
	if len(table.Columns) == 0 {
		return nil
	}
	listed := pageSample
	if len(matrix) <= p.nodesLeft {
		listed, p.nodesLeft = len(matrix), p.nodesLeft-len(matrix)
	}
	rejections := make(map[string][]simulate.Rejection, len(matrix))
	for _, row := range matrix {
		rejections[row.Node] = row.Rejections
	}

	heat := &heatMap{Nearest: table.Facts(shownFacts)}
	for _, column := range table.Columns {
		heat.Columns = append(heat.Columns, layout.Printable(column))
	}
	var reasons numbering[heatReason]
	var facts numbering[string]
	for _, row := range table.Rows {
		band := heatBand{Total: len(row.Nodes)}
		for _, name := range row.Nodes[:min(listed, len(row.Nodes))] {
			node := heatNode{Name: layout.Printable(name), Rejections: [][]int{}}
			for _, r := range rejections[name] {
				indexes := []int{reasons.of(heatReason{
					Column: layout.Printable(table.Title(&r)), Predicate: layout.Printable(string(r.Predicate)),
					Reason: layout.Printable(r.Reason), Counted: r.Counted, Preemptible: r.Preemptible,
				})}
				for _, fact := range r.Evidence().Facts() {
					indexes = append(indexes, facts.of(layout.Printable(fact)))
				}
				node.Rejections = append(node.Rejections, indexes)
			}
			band.Nodes = append(band.Nodes, node)
		}
		heat.Bands = append(heat.Bands, band)
	}
	heat.Reasons, heat.Facts = reasons.values, append([]string{}, facts.values...)
	return heat
}

// numbering gives each distinct value an index.
type numbering[T comparable] struct {
	values  []T
	indexes map[T]int
}

func (n *numbering[T]) of(value T) int {
	index, known := n.indexes[value]
	if !known {
		if n.indexes == nil {
			n.indexes = map[T]int{}
		}
		index, n.indexes[value], n.values = len(n.values), len(n.values), append(n.values, value)
	}
	return index
}
