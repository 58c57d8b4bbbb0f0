// Package grid folds a matrix to fit a screen. It knows no public type, so that package predicates can print one too.
package grid

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
)

// Row is every rejection on one node.
type Row struct {
	Node       string
	Rejections []Rejection
}

// Rejection is one reason of one rule.
type Rejection struct {
	Rule, Reason string
	// Resource is the one that is short, if one is.
	Resource v1.ResourceName
	Counted  bool
	// Facts words the evidence. It is called for a few nodes only.
	Facts func() []string
}

// Cell is how one rule treats one node.
type Cell byte

// The cells.
const (
	Pass    Cell = iota
	Fail         // the scheduler's message does not show it
	Counted      // the scheduler's message counts it
	Untried      // the message does not show whether the node passes it
)

// Table is a matrix folded to fit a screen.
type Table struct {
	// Columns are short lower-case titles, such as "taints" or "cpu", for the rules that reject anything.
	Columns []string
	// Rows join the nodes that fail alike, those nearest to fitting first.
	Rows []TableRow
}

// TableRow is nodes with the same cells.
type TableRow struct {
	Nodes   []string
	Cells   []Cell
	rows    []*Row
	nearest bool
}

// Fold groups a matrix's rows. The nodes that are named as nearest come first, in that order and in rows of their own.
func Fold(matrix []Row, nearest ...string) Table {
	table := Table{Columns: columnsOf(matrix)}
	index := map[string]int{}
	// The last byte keeps the nearest nodes apart.
	key := make([]byte, len(table.Columns)+1)
	cells := key[:len(table.Columns)]
	order, near := nearestFirst(matrix, nearest)
	for position, i := range order {
		if clear(key); position < near {
			key[len(cells)] = 1
		}
		for j := range matrix[i].Rejections {
			r := &matrix[i].Rejections[j]
			column, cell := slices.Index(table.Columns, r.Column()), Fail
			if r.Counted {
				cell = Counted
			}
			cells[column] = max(cells[column], byte(cell))
		}
		at, seen := index[string(key)]
		if !seen {
			at, index[string(key)] = len(table.Rows), len(table.Rows)
			row := TableRow{nearest: position < near}
			for _, cell := range cells {
				row.Cells = append(row.Cells, Cell(cell))
			}
			table.Rows = append(table.Rows, row)
		}
		table.Rows[at].Nodes = append(table.Rows[at].Nodes, matrix[i].Node)
		table.Rows[at].rows = append(table.Rows[at].rows, &matrix[i])
	}
	slices.SortStableFunc(table.Rows, func(a, b TableRow) int { return cmp.Compare(a.failures(), b.failures()) })
	return table
}

// nearestFirst returns the indexes of a matrix's rows, and how many at their start are of the named nodes.
func nearestFirst(matrix []Row, nearest []string) (order []int, near int) {
	rank := make(map[string]int, len(nearest))
	for i, node := range nearest {
		rank[node] = i - len(nearest)
	}
	for i := range matrix {
		if order = append(order, i); rank[matrix[i].Node] < 0 {
			near++
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[matrix[a].Node], rank[matrix[b].Node]) })
	return order, near
}

func (r TableRow) failures() (n int) {
	if r.nearest {
		return 0
	}
	for _, cell := range r.Cells {
		if cell != Pass {
			n++
		}
	}
	return n
}

// Label names a row's nodes in about a third of a line.
func (r TableRow) Label() string { return Nodes(r.Nodes, len(r.Nodes)) }

// Nodes names the first of total nodes in about a third of a line.
func Nodes(names []string, total int) string {
	const width = 34
	label, shown := names[0], 1
	for ; shown < len(names) && len(label)+2+len(names[shown]) <= width; shown++ {
		label += ", " + names[shown]
	}
	if shown < total {
		return fmt.Sprintf("%s +%d", label, total-shown)
	}
	return label
}

// Fact is one piece of evidence and the nodes of which it is true.
type Fact struct {
	Column string
	// Nodes is a short list, or "" if the fact holds on every node.
	Nodes string
	Text  string
}

// Facts returns the evidence of the nodes nearest to fitting: for each column, that of at
// most perColumn sets of nodes.
func (t Table) Facts(perColumn int) []Fact {
	// Evidence is gathered only for so many nodes; beyond them a fact names just a sample.
	const mostNodes = 24
	total := 0
	for _, row := range t.Rows {
		total += len(row.Nodes)
	}
	var facts []Fact
	for column, name := range t.Columns {
		var texts []string
		nodes := map[string][]string{}
		looked := 0
		for _, group := range t.Rows {
			for i := 0; group.Cells[column] != Pass && i < len(group.rows) && looked < mostNodes; i, looked = i+1, looked+1 {
				for _, text := range factsOf(group.rows[i], name) {
					if nodes[text] == nil {
						texts = append(texts, text)
					}
					nodes[text] = append(nodes[text], group.rows[i].Node)
				}
			}
		}
		for _, text := range texts[:min(perColumn, len(texts))] {
			fact := Fact{Column: name, Text: text}
			if len(nodes[text]) < total || total == 1 {
				fact.Nodes = Nodes(nodes[text], len(nodes[text]))
			}
			if looked == mostNodes && len(nodes[text]) > 1 {
				fact.Nodes = prose.List([]string{nodes[text][0], "others"})
			}
			facts = append(facts, fact)
		}
	}
	return facts
}

func factsOf(row *Row, column string) (texts []string) {
	for _, r := range row.Rejections {
		if r.Column() != column {
			continue
		}
		facts := r.Facts()
		if len(facts) == 0 {
			facts = []string{r.Reason}
		}
		for _, text := range facts {
			texts = xslices.AppendNew(texts, text)
		}
	}
	return texts
}
