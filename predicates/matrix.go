package predicates

import (
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/prose"
)

// Matrix is every rule that rejects one pod on each node. It prints itself as a table.
// [Check] fills it by five rules, and simulate.Check by all of them.
type Matrix struct {
	// Rows has one for each node, by name.
	Rows []Row `json:"rows"`
	// Message is the scheduler's, if it was asked and found no node that fits as it is.
	Message string `json:"message,omitempty"`
	// Held says what stops the pod whatever the rows show, such as a quota or a scheduling gate.
	Held string `json:"held,omitempty"`
	// Warnings say what went unchecked.
	Warnings []string `json:"warnings,omitempty"`
}

// Row is every rejection on one node, in the scheduler's order.
type Row struct {
	Node       string      `json:"node"`
	Rejections []Rejection `json:"rejections,omitempty"`
}

// Rejection is one reason of one rule. NodeResourcesFit gives one for each resource.
type Rejection struct {
	Predicate Name `json:"predicate"`
	// Reason is the plugin's own text, and Counted is set if the scheduler's message blames it. [Check] sets neither.
	Reason   string   `json:"reason,omitempty"`
	Counted  bool     `json:"counted,omitempty"`
	Evidence Evidence `json:"evidence"`
}

// Feasible returns the nodes that no rule rejects. There are none for a pod that is Held.
func (m Matrix) Feasible() (nodes []string) {
	for _, row := range m.Rows {
		if len(row.Rejections) == 0 && m.Held == "" {
			nodes = append(nodes, row.Node)
		}
	}
	return nodes
}

// Fits reports whether a node is among the Feasible ones.
func (m Matrix) Fits(node string) bool { return slices.Contains(m.Feasible(), node) }

// Rejections returns the reasons for which one rule rejects one node. There are none if the node passes it, or is not in the matrix.
func (m Matrix) Rejections(node string, rule Name) []Rejection {
	i := slices.IndexFunc(m.Rows, func(row Row) bool { return row.Node == node })
	if i < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Rows[i].Rejections), func(r Rejection) bool { return r.Predicate != rule })
}

// String joins the nodes that fail alike, and gives the evidence of those nearest to fitting.
func (m Matrix) String() string {
	rows := make([]grid.Row, len(m.Rows))
	for i, row := range m.Rows {
		rows[i].Node = row.Node
		for j := range row.Rejections {
			r := &row.Rejections[j]
			rejection := grid.Rejection{Rule: string(r.Predicate), Reason: r.Reason, Counted: r.Counted, Facts: r.Evidence.Facts}
			if r.Evidence.Shortage != nil {
				rejection.Resource = r.Evidence.Shortage.Resource
			}
			rows[i].Rejections = append(rows[i].Rejections, rejection)
		}
	}
	table := grid.Fold(rows).String()
	if len(m.Rows) == 0 {
		table = "There are no nodes."
	} else if table == "" {
		table = "No rule rejects " + prose.Pick(len(m.Rows), "the only node.", "any of the "+prose.Count(len(m.Rows), "node")+".")
	}
	paragraphs := []string{prose.Printable(m.Held), prose.Printable(m.Message), table}
	for _, warning := range m.Warnings {
		paragraphs = append(paragraphs, "Warning: "+prose.Printable(warning))
	}
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}
