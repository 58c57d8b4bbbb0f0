package queue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file finds what podfit does not follow, and may make Kueue decide otherwise.

func (a *admission) prefersPreemption() bool {
	f := a.queue.Spec.FlavorFungibility
	return f.WhenCanPreempt != "" && f.WhenCanPreempt != tryNextFlavor || f.Preference == "PreemptionOverBorrowing"
}

// mayPreempt reports whether the queue's policies may find a victim.
func (a *admission) mayPreempt() bool {
	allows := func(policy string, q *clusterQueue) bool {
		lowest, known := a.records.lowest[q.name]
		return policy != "" && policy != "Never" && (policy == "Any" || !known || lowest < a.priority || a.record != nil && lowest == a.priority)
	}
	return allows(a.queue.Spec.Preemption.WithinClusterQueue, a.queue) || a.queue.root().anyQueue(func(other *clusterQueue) bool {
		return other != a.queue && allows(a.queue.Spec.Preemption.ReclaimWithinCohort, other) && other.borrows(a.changes)
	})
}

// doubt says why Kueue may decide otherwise, or returns "".
func (a *admission) doubt(got *assignment, wait *Wait, preempts bool) string {
	key := unknownKey(a.Meta)
	for _, set := range a.Sets {
		key = cmp.Or(key, unknownKey(set.Meta))
	}
	switch {
	case key != "":
		return "podfit does not follow " + key
	case preempts:
		return "Kueue may preempt other workloads for it, which podfit does not simulate"
	case got.crowdedOut:
		return "Kueue may find another way to share the flavors among its pod sets"
	case a.lost && a.passedBusy:
		return "the snapshot lacks the Workloads that say which quota the deleted pods give back"
	case got.wait != nil && a.queue.parent != nil && a.Lacks(thirdparty.Cohorts.Kind) && (wait.Reason == Busy || wait.Reason == TooLarge):
		return leftOut(thirdparty.Cohorts.Kind)
	case got.wait != nil || wait != nil && !a.moved:
		return ""
	}
	return cmp.Or(got.doubt, a.doubtOfOthers(), a.doubtOfPass(got))
}

func leftOut(kind *store.Kind) string {
	return fmt.Sprintf("the snapshot has no %s. If the cluster has some, add the output of: kubectl get %s -o yaml", kind.Kind, kind.GroupResource())
}

// doubtOfOthers is about the Workloads that wait already.
func (a *admission) doubtOfOthers() string {
	hidden := a.Lacks(thirdparty.KueueWorkloads.Kind)
	competes := func(q *clusterQueue) bool {
		// The head of a StrictFIFO queue is tried in every cycle, and may reserve what is free of its cohort's quota.
		return (a.moved || q.strict() && (hidden || q != a.queue)) &&
			(hidden && q.Status.PendingWorkloads > 0 || a.firstWaiting(q, func(*Record) bool { return true }) != nil)
	}
	if a.queue.root().anyQueue(competes) {
		return "other workloads wait for the same quota, and may get it first"
	}
	return ""
}

// doubtOfPass is about what only an admitted workload meets, and what the snapshot may hide.
func (a *admission) doubtOfPass(got *assignment) string {
	q := a.queue
	checks := slices.Clone(q.Spec.AdmissionChecks)
	for _, check := range q.Spec.AdmissionChecksStrategy.AdmissionChecks {
		assigned := func(account account) bool { return slices.Contains(check.OnFlavors, account.flavor) }
		if len(check.OnFlavors) == 0 || len(got.usage) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(got.usage)), assigned) {
			checks = append(checks, check.Name)
		}
	}
	borrowsFromOutside := func(other *clusterQueue) bool { return other.root() != q.root() && other.borrows(a.changes) }
	switch {
	case len(checks) > 0:
		return "it must also pass admission check " + checks[0]
	case a.records.stale:
		return "the queues' statuses do not count the pods that an earlier question admitted"
	case !a.Tested:
		return "podfit is not tested against how Kueue counts the pods of its kind"
	case slices.ContainsFunc(a.Sets, func(set Set) bool { return len(set.Spec.ResourceClaims) > 0 }):
		return "the quota of its devices depends on Kueue's configuration"
	case a.priorityClass(a.Sets[0]) != "" && a.Lacks(thirdparty.WorkloadPriorities.Kind):
		return leftOut(thirdparty.WorkloadPriorities.Kind)
	case a.Lacks(thirdparty.ResourceFlavors.Kind):
		return leftOut(thirdparty.ResourceFlavors.Kind)
	case q.parent != nil && a.Lacks(thirdparty.Cohorts.Kind) && slices.ContainsFunc(slices.Collect(maps.Values(a.queues.byName)), borrowsFromOutside):
		return leftOut(thirdparty.Cohorts.Kind)
	case q.Spec.QueueingStrategy == "" && apiserver.FromCluster(q.object): // a cluster defaults it, and earlier captures dropped it
		return "the snapshot has only some fields of the queue, so save it again"
	}
	return ""
}
