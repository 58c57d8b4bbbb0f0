package sim

import (
	"cmp"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file lets the state of the cluster decide: what has waited too long is not OK, whatever the simulation says.

// addPending gives a concluded subject its stage, and the failures whose reasons podfit does not know. Nothing tells which change
// would end those, so they count only for a workload that is untouched.
func (r reconciler) addPending(subject *Subject, untouched bool) {
	baseline, lacksPods := r.baseline(), false
	var stuck, starting *observed.Pending
	for i := range subject.Pods {
		result := &subject.Pods[i]
		if baseline.Objects().GetByKey(result.Pod) == nil {
			lacksPods = true
			continue
		}
		if untouched {
			for _, f := range baseline.OtherFailures(result.Pod) {
				r.add(subject, f, false)
			}
		}
		if !result.Placed() && stuck == nil {
			stuck = baseline.PendingOf(result.Pod)
		} else if starting == nil {
			starting = baseline.PendingOf(result.Pod)
		}
	}
	if r.ReadOnly {
		subject.Pending = cmp.Or(stuck, subject.Pending, starting)
	}
	if about := r.w.Records.about; lacksPods && about != nil && r.ReadOnly && untouched {
		for _, f := range r.w.Records.Others {
			r.add(subject, f, false)
		}
		if subject.Pending == nil {
			r.addLackOfPods(subject, about)
		}
	}
}

func (r reconciler) addLackOfPods(subject *Subject, obj store.Object) {
	if subject.Pending = r.baseline().LackOfPods(obj); subject.Pending == nil {
		return
	} else if subject.Hold == workload.Queued {
		subject.Pending.Stage = observed.Queued
	}
	// The time of a change to its spec is not recorded, and a custom workload's pods may be those of children that are left out.
	if workload.StatusOf(obj).Unobserved && obj.GetGeneration() > 1 || !store.KindOf(obj).Typed() && r.Session.Coverage().MayHidePods() {
		subject.Pending.Seconds, subject.Pending.Overdue = nil, false
	}
	subject.OK = subject.OK && !subject.Pending.Overdue
}
