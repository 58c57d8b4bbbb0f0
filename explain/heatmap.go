package explain

import (
	"slices"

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
	// Deciding are the columns that reject the node nearest to fitting.
	Deciding []string `json:"deciding"`

	// The rest shows without the script. Nearest is that node, or "" if a node fits.
	// NearestFacts are its evidence, and OtherFacts that of the next nodes.
	Nearest                  string      `json:"-"`
	NearestFacts, OtherFacts []grid.Fact `json:"-"`
}

// heatBand is nodes that fail alike.
type heatBand struct {
	Nodes []heatNode `json:"nodes"`
	// Others are the further nodes, whose evidence the page leaves out.
	Others nodeBits `json:"others,omitempty"`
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

	heat := &heatMap{Deciding: []string{}, OtherFacts: table.Facts(grid.ShownFacts)}
	if nearest := table.Rows[0].Nodes[0]; told.Blocked {
		heat.leadWith(simulate.Row{Node: nearest, Rejections: rejections[nearest]})
	}
	for _, column := range table.Columns {
		heat.Columns = append(heat.Columns, prose.Printable(column))
	}
	var reasons numbering[heatReason]
	var facts numbering[string]
	resources := layout.Resources{}
	for _, row := range table.Rows {
		sample := row.Nodes[:min(listed, len(row.Nodes))]
		band := heatBand{Others: p.addNodes(nil, row.Nodes[len(sample):]...)}
		for _, name := range sample {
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

// leadWith sets one node's columns and facts apart from those of the others.
func (h *heatMap) leadWith(nearest simulate.Row) {
	own := layout.Fold([]simulate.Row{nearest})
	for _, column := range own.Columns {
		h.Deciding = append(h.Deciding, prose.Printable(column))
	}
	all, ownFacts := h.OtherFacts, own.Facts(grid.ShownFacts)
	h.Nearest, h.OtherFacts = nearest.Node, nil
	for _, fact := range all {
		if slices.ContainsFunc(ownFacts, func(f grid.Fact) bool { return f.Column == fact.Column && f.Text == fact.Text }) {
			h.NearestFacts = append(h.NearestFacts, fact)
		} else {
			h.OtherFacts = append(h.OtherFacts, fact)
		}
	}
}

// recordedTable is the table of a pod that is known only from the scheduler's message. Its nodes have no names and no evidence.
type recordedTable struct{ grid.Table }

// recordedTableOf returns nil for any other passage, and for a message that counts no nodes.
func recordedTableOf(told passage) *recordedTable {
	if len(told.Matrix) > 0 {
		return nil
	} else if table := told.Table(); len(table.Columns) > 0 {
		return &recordedTable{table}
	}
	return nil
}

// Rejects reports whether a cell is marked as failing.
func (recordedTable) Rejects(cell grid.Cell) bool { return cell == grid.Fail || cell == grid.Counted }

// Mark is what a cell shows.
func (recordedTable) Mark(cell grid.Cell) string {
	return [...]string{grid.Pass: "·", grid.Fail: "✗", grid.Counted: "✗*", grid.Untried: "?"}[cell]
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
