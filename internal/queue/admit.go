package queue

import (
	"cmp"
	"sort"
	"strconv"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file works out what Kueue would do with a new Workload. internal/testing/kueue holds it against the real one.

// Request asks for the quota of a whole workload, or of one pod.
type Request struct {
	Route
	// Owner is that workload or pod.
	Owner store.Object
	Sets  []Set
	// Replicas is how many pods like this one must have quota at once.
	Replicas int
	// Nodes is nil if the snapshot hides some.
	Nodes []fwk.NodeInfo
	// Lacks reports whether the snapshot leaves a kind out.
	Lacks func(*store.Kind) bool
}

// Decision is the answer to a Request.
type Decision struct {
	// Wait is nil if it is admitted.
	Wait *Wait
	// Fewer is how many pods a Job gets that is admitted in part, and otherwise 0.
	Fewer int
	// Unchecked, unless it is "", says why Kueue may decide otherwise.
	Unchecked string

	// local and flavors are set if it is admitted.
	local   string
	flavors flavorsBySet
}

// admission is one Request on its way through a ClusterQueue.
type admission struct {
	Request
	*Ledger
	queue    *clusterQueue
	priority int32
	// record is the owner's Workload, if it is in line already.
	record *Record
	// passedBusy is set once a flavor was too full.
	passedBusy bool
}

// Admit takes the quota that a request needs, or says why it waits. Call Follow first.
func (l *Ledger) Admit(request Request) Decision {
	a := &admission{Request: request, Ledger: l, record: l.records.Of(request.Owner)}
	sets, least, wait := a.enter()
	if wait != nil {
		return Decision{Wait: wait}
	}
	got := a.assignAll(sets)
	d, preempts := Decision{}, a.passedBusy && (got.wait != nil || a.prefersPreemption()) && a.mayPreempt()
	if full := sets[0].Count; got.wait != nil && least > 0 {
		with := func(n int) *assignment { sets[0].Count = n; return a.assignAll(sets) }
		d.Fewer = max(least, full-sort.Search(full-least+1, func(fewer int) bool { return with(full-fewer).wait == nil }))
		got = with(d.Fewer)
		preempts = a.passedBusy && a.mayPreempt()
	}
	if d.Wait = got.wait; d.Wait == nil {
		d.Wait = a.blocked()
	}
	d.Unchecked = a.doubt(got, d.Wait, preempts)
	if d.Wait != nil {
		if highest, known := l.turnedAway[a.queue.name]; a.Whole && (!known || a.priority > highest) {
			l.turnedAway[a.queue.name] = a.priority
		}
		return d
	}
	for account, amount := range got.usage {
		l.changes.add(account, amount)
	}
	if d.local, d.flavors = a.Queue, got.flavors; !a.Whole {
		l.pods[store.Name(a.Owner)] = got.usage
	}
	return d
}

// enter does what comes before any quota is looked at. least is the fewest pods that a Job accepts, or 0 if it needs all.
func (a *admission) enter() (sets []counted, least int, wait *Wait) {
	if wait = cmp.Or(a.open(), a.findPriority()); wait != nil {
		return nil, 0, wait
	}
	for _, set := range a.Sets {
		own, fault := count(a.objects, a.Owner.GetNamespace(), set)
		if sets = append(sets, own); fault != "" {
			return nil, 0, a.waiting(Invalid, "%s", fault)
		}
	}
	if text, has := a.Meta.GetAnnotations()[thirdparty.MinParallelism]; has && a.Partial {
		if least, _ = strconv.Atoi(text); least <= 0 || least >= sets[0].Count {
			return nil, 0, a.waiting(Invalid, "Kueue refuses a Job of %d pods whose %s is not between 1 and %d", sets[0].Count,
				thirdparty.MinParallelism, sets[0].Count-1)
		}
	}
	return sets, least, nil
}

func stops(policy string) bool { return policy != "" && policy != "None" }

// open finds the ClusterQueue, and returns a Wait if it admits nothing from the namespace.
func (a *admission) open() *Wait {
	namespace := a.Owner.GetNamespace()
	obj, local := thirdparty.LocalQueues.Get(a.objects, namespace, a.Queue)
	switch a.queue = a.queues.byName[local.Spec.ClusterQueue]; {
	case obj == nil:
		return waiting(thirdparty.LocalQueues.Kind, a.Queue, Missing, "namespace %s has no such queue", namespace)
	case stops(local.Spec.StopPolicy):
		return waiting(thirdparty.LocalQueues.Kind, a.Queue, Stopped, "its stopPolicy is %s", local.Spec.StopPolicy)
	case a.queue == nil:
		return waiting(thirdparty.ClusterQueues.Kind, local.Spec.ClusterQueue, Missing, "LocalQueue %s leads to it, and it does not exist", a.Queue)
	}
	if wait := a.inactive(); wait != nil {
		return wait
	}
	own := labels.Set{v1.LabelMetadataName: namespace}
	if ns := store.Get[*v1.Namespace](a.objects, "", namespace); ns != nil {
		own = labels.Merge(ns.Labels, own)
	}
	if selector, err := metav1.LabelSelectorAsSelector(a.queue.Spec.NamespaceSelector); err != nil || !selector.Matches(own) {
		return a.waiting(Mismatch, "the queue does not select namespace %s", namespace)
	}
	return nil
}

func (a *admission) inactive() *Wait {
	q, showsFlavors := a.queue, !a.Lacks(thirdparty.ResourceFlavors.Kind)
	if stops(q.Spec.StopPolicy) {
		return a.waiting(Stopped, "its stopPolicy is %s", q.Spec.StopPolicy)
	} else if q.root() == nil {
		return a.waiting(Stopped, "the parents of its cohort form a cycle")
	}
	for _, flavor := range flavorsOf(q.Spec.ResourceGroups) {
		if showsFlavors && a.objects.Get(thirdparty.ResourceFlavors.Kind, "", flavor.Name) == nil {
			return a.waiting(Stopped, "the queue names ResourceFlavor %s, which does not exist", flavor.Name)
		}
	}
	// The condition may be older than a change that has mended what it names.
	active := q.Status.Conditions.Of("Active")
	mended := a.moved && (active.Reason == "Stopped" || active.Reason == "FlavorNotFound" && showsFlavors)
	if active.Status != metav1.ConditionFalse || mended {
		return nil
	}
	wait := a.waiting(Stopped, "the queue is not active")
	wait.Recorded = active.Message
	return wait
}

func (a *admission) waiting(reason Reason, format string, args ...any) *Wait {
	return waiting(thirdparty.ClusterQueues.Kind, a.queue.name, reason, format, args...)
}

// findPriority takes that of the WorkloadPriorityClass, or else of the first template that names a PriorityClass.
func (a *admission) findPriority() *Wait {
	if name := a.priorityClass(a.Sets[0]); name != "" {
		obj, class := thirdparty.WorkloadPriorities.Get(a.objects, "", name)
		if a.priority = class.Value; obj == nil && !a.Lacks(thirdparty.WorkloadPriorities.Kind) {
			return waiting(thirdparty.LocalQueues.Kind, a.Queue, Invalid, "it names WorkloadPriorityClass %s, which does not exist", name)
		}
		return nil
	}
	name := ""
	for _, set := range a.Sets {
		name = cmp.Or(name, set.Spec.PriorityClassName)
	}
	for class := range store.All[*schedulingv1.PriorityClass](a.objects) {
		if class.Name == name || name == "" && class.GlobalDefault {
			a.priority = class.Value
		}
	}
	return nil
}

func (q *clusterQueue) strict() bool { return q.Spec.QueueingStrategy == "StrictFIFO" }

// firstWaiting returns the first of a queue's other Workloads that passes a test and is still in line, or nil.
func (a *admission) firstWaiting(q *clusterQueue, passes func(*Record) bool) *Record {
	for _, other := range a.records.pending[q.name] {
		if other != a.record && passes(other) && a.records.stillWaits(other, a.objects) {
			return other
		}
	}
	return nil
}

// blocked returns a Wait if the queue keeps its order strictly, and another Workload is ahead.
func (a *admission) blocked() *Wait {
	if !a.queue.strict() {
		return nil
	} else if highest, known := a.turnedAway[a.queue.name]; known && highest >= a.priority {
		return a.waiting(Other, "the queue is StrictFIFO, and another of these workloads waits ahead of it")
	}
	ahead := a.firstWaiting(a.queue, func(other *Record) bool {
		// Kueue sets aside a Workload whose namespace the queue does not select.
		return !namespaceMismatch.MatchString(other.Status.Conditions.Of("QuotaReserved").Message) &&
			(other.Spec.Priority > a.priority || other.Spec.Priority == a.priority && (a.record == nil || other.olderThan(a.record)))
	})
	if ahead == nil {
		return nil
	}
	return a.waiting(Other, "the queue is StrictFIFO, and Workload %s waits ahead of it", store.Name(ahead.object))
}
