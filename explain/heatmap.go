package explain

import (
	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// heatMap is a matrix as the page's script reads it. Reasons and facts repeat, so each is stored once.
type heatMap struct {
	Columns []string     `json:"columns"`
	Bands   []heatBand   `json:"bands"`
	Reasons []heatReason `json:"reasons"`
	Facts   []string     `json:"facts"`
	// Nearest is the evidence of the nodes nearest to fitting, which shows without the script.
	Nearest []grid.Fact `json:"-"`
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
func (p *page) HeatMap(told passage) *heatMap {
	matrix, table := told.Matrix, told.Table()
	if len(table.Columns) == 0 || len(matrix) == 0 {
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

	heat := &heatMap{Nearest: table.Facts(grid.ShownFacts)}
	for _, column := range table.Columns {
		heat.Columns = append(heat.Columns, prose.Printable(column))
	}
	var reasons numbering[heatReason]
	var facts numbering[string]
	resources := layout.Resources{}
	for _, row := range table.Rows {
		band := heatBand{Total: len(row.Nodes)}
		for _, name := range row.Nodes[:min(listed, len(row.Nodes))] {
			node := heatNode{Name: prose.Printable(name), Rejections: [][]int{}}
			for _, r := range rejections[name] {
				indexes := []int{reasons.of(heatReason{
					Column: prose.Printable(resources.InGrid(&r).Column()), Predicate: prose.Printable(string(r.Predicate)),
					Reason: prose.Printable(r.Reason), Counted: r.Counted, Preemptible: r.Preemptible,
				})}
				for _, fact := range r.Evidence().Facts() {
					indexes = append(indexes, facts.of(prose.Printable(fact)))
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
