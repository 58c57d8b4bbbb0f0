package layout

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Matrix returns the rows of a pod's matrix that matter: for a pod that is pinned by name, as
// a DaemonSet's is, only its own node's.
func Matrix(pod *simulate.PodResult) []simulate.Row {
	if pod.Pod == nil {
		return pod.Matrix
	}
	pinned := pod.Pod.Spec.NodeName
	if workload.OwnerOf(pod.Pod).Traits().PerNode {
		pinned = workload.PinnedNode(pod.Pod)
	}
	if i := slices.IndexFunc(pod.Matrix, func(row simulate.Row) bool { return row.Node == pinned }); i >= 0 {
		return pod.Matrix[i : i+1]
	}
	return pod.Matrix
}

// Fold is grid.Fold for a simulated matrix.
func Fold(matrix []simulate.Row, nearest ...string) grid.Table {
	rows, resources := make([]grid.Row, len(matrix)), Resources{}
	for i, row := range matrix {
		rows[i] = grid.Row{Node: row.Node, Rejections: make([]grid.Rejection, len(row.Rejections))}
		for j := range row.Rejections {
			rows[i].Rejections[j] = resources.InGrid(&row.Rejections[j])
		}
	}
	return grid.Fold(rows, nearest...)
}

// Resources has the resource that each reason is about, so that its evidence is gathered once.
type Resources map[string]v1.ResourceName

// InGrid returns what a table shows of a rejection.
func (known Resources) InGrid(r *simulate.Rejection) grid.Rejection {
	rejection := grid.Rejection{Rule: string(r.Predicate), Reason: r.Reason, Counted: r.Counted, Facts: func() []string { return r.Evidence().Facts() }}
	if r.Predicate != predicates.NodeResourcesFit {
		return rejection
	}
	if known[r.Reason] == "" {
		if shortage := r.Evidence().Shortage; shortage != nil {
			known[r.Reason] = shortage.Resource
		}
	}
	rejection.Resource = known[r.Reason]
	return rejection
}
