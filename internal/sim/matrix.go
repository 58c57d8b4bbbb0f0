package sim

import (
	"cmp"
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/predicates"
)

// Matrix is every rejection of one pod by every node. It never changes, and equal pods share one.
// A run may hold thousands, so each rejection takes only two numbers.
type Matrix struct {
	// Evidence gathers what lies behind a rejection.
	Evidence *evidence.Source

	state *cluster.State
	// only, unless it is nil, names the nodes that have a row.
	only map[string]bool
	// cells are in the order of the nodes, and then of the scheduler's filters.
	cells      []cell
	rejections []Rejection
}

// cell has indexes into the state's nodes and the matrix's rejections.
type cell struct{ node, rejection int32 }

// Rejection is one reason of one filter. simulate.Rejection describes the fields.
type Rejection struct {
	Predicate            predicates.Name
	Reason               string
	Counted, Preemptible bool
}

// newMatrix returns nil if the decision has no matrix.
func newMatrix(state *cluster.State, pod *v1.Pod, decision engine.Decision) *Matrix {
	if decision.Rejections == nil {
		return nil
	}
	m := &Matrix{Evidence: evidence.For(state, pod, decision.PluginArgs, decision.Schedulers), state: state}
	if decision.OnlyRow != "" {
		m.only = map[string]bool{decision.OnlyRow: true}
	}
	m.cells = make([]cell, 0, len(decision.Rejections))
	for _, r := range decision.Rejections {
		reasons := r.Status.Reasons()
		if len(reasons) == 0 {
			reasons = []string{""}
		} else if !slices.IsSorted(reasons) {
			// NodeResourcesFit lists extended resources in map order.
			reasons = slices.Sorted(slices.Values(reasons))
		}
		for _, reason := range reasons {
			m.add(r.Node, Rejection{predicates.Name(r.Plugin), reason, r.Counted, r.Status.Code() == fwk.Unschedulable})
		}
	}
	return m
}

// MatrixOf returns that of a pod in the run's present state. No rejection in it is Counted.
func (r *Run) MatrixOf(pod *v1.Pod) (*Matrix, error) {
	decision, err := r.Worker.Engine.Matrix(r.Ctx, r.State, r.Visible(pod))
	return newMatrix(r.State, pod, decision), err
}

func (m *Matrix) add(node int, rejection Rejection) {
	// Most nodes fail for the same few reasons. Looking further back would be quadratic where each has its own.
	const lookBack = 16
	first := max(0, len(m.rejections)-lookBack)
	i := first + slices.Index(m.rejections[first:], rejection)
	if i < first {
		i, m.rejections = len(m.rejections), append(m.rejections, rejection)
	}
	m.cells = append(m.cells, cell{int32(node), int32(i)})
}

// Size returns the number of rejections, and at least the number of rows.
func (m *Matrix) Size() (rejections, rows int) {
	return len(m.cells), cmp.Or(len(m.only), len(m.state.Nodes()))
}

// Row is the rejections of one node.
type Row struct {
	Node string
	// Index is the node's, by which Matrix.Evidence knows it.
	Index int
	// Rejections is valid until the next row is yielded.
	Rejections []Rejection
}

// Rows yields the nodes by name. A nil matrix has none.
func (m *Matrix) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if m == nil {
			return
		}
		cells, row := m.cells, Row{}
		for i, info := range m.state.Nodes() {
			row = Row{Node: info.Node().Name, Index: i, Rejections: row.Rejections[:0]}
			for ; len(cells) > 0 && int(cells[0].node) == i; cells = cells[1:] {
				row.Rejections = append(row.Rejections, m.rejections[cells[0].rejection])
			}
			if (m.only == nil || m.only[row.Node]) && !yield(row) {
				return
			}
		}
	}
}

// count returns the number of rows that pass a test.
func (m *Matrix) count(passes func(Row) bool) (n int) {
	for row := range m.Rows() {
		if passes(row) {
			n++
		}
	}
	return n
}
