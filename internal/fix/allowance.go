package fix

import (
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/simulate"
)

// Allowance is work that searches may do, one after another. It is counted in pairs of a pod and a node, read off
// each trial's outcome, so it runs out at the same place on every machine.
type Allowance struct {
	Left int
	// RanOut is set once a trial has been turned down.
	RanOut bool
	// Failure is the first error that has cost a trial, other than an invalid object or a limit of the simulator.
	Failure error
}

// Spent reports whether nothing is left, and notes that a trial is turned down if so.
func (a *Allowance) Spent() bool {
	a.RanOut = a.RanOut || a.Left <= 0
	return a.Left <= 0
}

func workOf(outcome *simulate.Outcome) int {
	// Creating a pod costs about as much as filtering perPod nodes. Setting up a trial costs about as much as perTrial pods.
	const perPod, perTrial = 200, 10
	pods := perTrial
	for i := range outcome.Subjects {
		pods += max(1, len(outcome.Subjects[i].Pods)) + ptr.Deref(outcome.Subjects[i].Headroom, 0)
	}
	return pods * (outcome.Scope.Nodes + perPod)
}
