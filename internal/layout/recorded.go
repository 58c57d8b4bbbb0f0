package layout

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// FoldRecorded returns the table that the real scheduler's message shows, with a row for each reason. Its nodes have no names.
// It has no columns if the message counts no nodes.
func FoldRecorded(reasons []simulate.RecordedReason) (table grid.Table) {
	reasons = xslices.Filter(reasons, func(r simulate.RecordedReason) bool { return r.Nodes > 0 && positionOf(r.Predicate) >= 0 })
	slices.SortStableFunc(reasons, func(a, b simulate.RecordedReason) int {
		return cmp.Compare(positionOf(a.Predicate), positionOf(b.Predicate))
	})
	for _, r := range reasons {
		table.Columns = xslices.AppendNew(table.Columns, titleOfRecorded(r))
	}
	for _, r := range slices.Backward(reasons) {
		row := grid.TableRow{Nodes: []string{prose.Count(r.Nodes, "node")}}
		for _, column := range table.Columns {
			first := reasons[slices.IndexFunc(reasons, func(other simulate.RecordedReason) bool { return titleOfRecorded(other) == column })]
			switch {
			case column == titleOfRecorded(r):
				row.Cells = append(row.Cells, grid.Counted)
			case positionOf(first.Predicate) < positionOf(r.Predicate):
				row.Cells = append(row.Cells, grid.Pass)
			default:
				row.Cells = append(row.Cells, grid.Untried)
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func positionOf(rule predicates.Name) int { return grid.Position(string(rule)) }

func titleOfRecorded(r simulate.RecordedReason) string {
	rejection := grid.Rejection{Rule: string(r.Predicate)}
	if r.Predicate == predicates.NodeResourcesFit {
		rejection.Resource = v1.ResourcePods
		if name, short := strings.CutPrefix(r.Reason, "Insufficient "); short {
			rejection.Resource = v1.ResourceName(name)
		}
	}
	return rejection.Column()
}
