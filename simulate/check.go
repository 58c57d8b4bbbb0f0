package simulate

import (
	"cmp"
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// Check returns the matrix of a new pod in a cluster of some objects, which are those that [snapshot.New] takes.
// It runs admission and all the scheduler's filters. To ask more than once, use a [Simulator].
func Check(ctx context.Context, pod *v1.Pod, objects ...runtime.Object) (predicates.Matrix, error) {
	snap, err := snapshot.New(objects...)
	if err != nil {
		return predicates.Matrix{}, err
	}
	sim, err := New(snap)
	if err != nil {
		return predicates.Matrix{}, err
	}
	defer sim.Close()
	outcome, err := sim.Apply(ctx, pod)
	if err != nil {
		return predicates.Matrix{}, err
	}
	subject := &outcome.Subjects[0]
	matrix := subject.Pods[0].Table()
	if len(subject.Refusals) > 0 {
		matrix.Held = subject.Refusals[0].Message
	} else if len(subject.Records) > 0 && len(matrix.Feasible()) > 0 && !subject.OK {
		matrix.Held = "The cluster records a failure: " + cmp.Or(subject.Records[0].Message, subject.Records[0].Reason)
	}
	for _, warning := range outcome.Warnings {
		// A caller who gives only nodes knows that they are empty.
		if warning.Code != WarningNoPods {
			matrix.Warnings = append(matrix.Warnings, warning.Message)
		}
	}
	return matrix, nil
}

// Table returns the pod's Matrix with all its evidence, in the form that prints itself and can be asked about one node and one rule.
func (r *PodResult) Table() predicates.Matrix {
	matrix := predicates.Matrix{Message: cmp.Or(r.Message, r.Recorded)}
	for _, row := range r.Matrix {
		own := predicates.Row{Node: row.Node}
		for _, rejection := range row.Rejections {
			own.Rejections = append(own.Rejections, predicates.Rejection{
				Predicate: rejection.Predicate, Reason: rejection.Reason, Counted: rejection.Counted, Evidence: rejection.Evidence(),
			})
		}
		matrix.Rows = append(matrix.Rows, own)
	}
	if !r.Placed() && (r.Verdict != Unschedulable || len(r.Feasible()) > 0) {
		matrix.Held = "The pod cannot run: " + r.obstacle() + "."
	}
	return matrix
}

// obstacle says what holds a pod that the filters alone do not.
func (r *PodResult) obstacle() string {
	switch {
	case r.Detail != "":
		return r.Detail
	case r.Kubelet != nil:
		return cmp.Or(r.Kubelet.Message, r.Kubelet.Reason, "its kubelet has not started it")
	case len(r.Provisioning) > 0:
		return "it waits for the volume of claim " + r.Provisioning[0]
	case r.WaitsForGang:
		return "it waits for the rest of its gang"
	}
	return "its verdict is " + string(r.Verdict)
}
