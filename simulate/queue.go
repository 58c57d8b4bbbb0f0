package simulate

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// This file lets queues hold workloads back.

// QueueWait is why a queue of Kueue's or Volcano's has not admitted a subject.
type QueueWait struct {
	// Kind is "ClusterQueue", "LocalQueue" or Volcano's "Queue".
	Kind   string      `json:"kind"`
	Name   string      `json:"name"`
	Reason QueueReason `json:"reason"`
	// Resources are those that the queue lacks.
	Resources []v1.ResourceName `json:"resources,omitempty"`
	// Detail is for people, and Recorded is the queue's own message.
	Detail   string `json:"detail"`
	Recorded string `json:"recorded,omitempty"`
}

// QueueReason sorts waits. Only QueueBusy is known to end by itself.
type QueueReason string

// The reasons.
const (
	QueueMissing   = QueueReason(queue.Missing)   // there is no such queue
	QueueStopped   = QueueReason(queue.Stopped)   // it admits nothing, or the workload is deactivated
	QueueUncovered = QueueReason(queue.Uncovered) // it has no quota at all for a resource
	QueueTooLarge  = QueueReason(queue.TooLarge)  // the workload needs more than its whole quota
	QueueMismatch  = QueueReason(queue.Mismatch)  // it does not serve the namespace, or has no flavor that suits
	QueueBusy      = QueueReason(queue.Busy)      // other workloads have to end first
	QueueOther     = QueueReason(queue.Other)     // anything else, such as an admission check
)

func publicWait(w *queue.Wait) *QueueWait {
	if w == nil {
		return nil
	}
	return &QueueWait{w.Kind, w.Name, QueueReason(w.Reason), w.Resources, w.Detail, w.Recorded}
}

// startWorkload starts the controller of a workload, as far as its queue lets it.
func (r *run) startWorkload(subject Subject, obj store.Object, owners *workload.Owners, barred []Refusal) (*rollout, error) {
	controller, err := workload.For(obj, owners)
	if err != nil {
		return nil, err
	}
	flavors, wait, admitted := r.askKueue(obj, controller)
	if admit := workload.ControlsOf(obj).Admit; admitted && admit != nil {
		resumed := store.Copy(obj)
		workload.ControlsOf(resumed).Admit()
		if controller, err = workload.For(resumed, owners); err != nil {
			return nil, err
		}
	} else if subject.Queue = publicWait(wait); wait != nil {
		controller.Withhold(workload.Queued)
	}
	if s := controller.Scaler; s != nil {
		subject.Scaler = &Scaler{store.KindOf(s.Object).Kind, s.Object.GetName(), s.Min, s.Max}
	}
	if controller.Unchecked != "" {
		r.warnings.add(WarningNotChecked, "%s was not checked in full: %s.", store.Describe(obj), controller.Unchecked)
	}
	ro, err := r.start(subject, controller, barred)
	if err != nil {
		return nil, err
	}
	ro.flavors = flavors
	if err := r.recall(ro, obj); err != nil {
		return nil, err
	}
	return ro, r.askServer(ro, obj, owners)
}

// askKueue returns nothing for a workload that is not Kueue's to start, or that the cluster shows it to have started.
func (r *run) askKueue(obj store.Object, controller *workload.Workload) (_ queue.Flavors, _ *queue.Wait, admitted bool) {
	local, suspended := queue.NameOf(obj), controller.Hold == workload.Suspended
	var record store.Object
	if suspended {
		record = queue.Record(r.objects(), obj)
	}
	seen := !apiserver.Simulated(obj) && store.Stored(obj) || r.observing && record != nil
	if local == "" && record == nil || !suspended && (seen || controller.Hold != "") {
		return nil, nil, false
	}
	seen = seen && r.queuesAsLoaded()
	if record != nil {
		if local = thirdparty.KueueWorkloads.Read(record).Spec.QueueName; seen {
			if wait := queue.Recorded(r.objects(), record); wait != nil {
				return nil, wait, false
			}
		}
	}
	var flavors queue.Flavors
	var wait *queue.Wait
	// Pods that it has already show that it was admitted, and count in the queue's status.
	if r.showsQueues(local, suspended) && len(controller.Current)+len(controller.Old) == 0 {
		flavors, wait = r.ledger.Admit(r.objects(), obj.GetNamespace(), local, podSetsOf(obj, controller))
	}
	if wait == nil && seen {
		wait = queue.Unexplained(r.objects(), obj.GetNamespace(), local)
	}
	return flavors, wait, wait == nil
}

func (r *run) queuesAsLoaded() bool {
	return !slices.ContainsFunc([]*store.Kind{thirdparty.ClusterQueues.Kind, thirdparty.LocalQueues.Kind}, func(kind *store.Kind) bool {
		return !store.Same(r.sim.past().Objects(), r.supplied, kind)
	})
}

// showsQueues warns if it does not. Where a cluster has none, Kueue may not be installed, and only a suspended workload surely waits.
func (r *run) showsQueues(local string, suspended bool) bool {
	shown := func(kind *store.Kind) bool { return r.objects().Len(kind) > 0 || suspended && !r.sim.lacks(kind) }
	if shown(thirdparty.LocalQueues.Kind) && shown(thirdparty.ClusterQueues.Kind) {
		return true
	}
	r.warnings.add(WarningKindMissing, "The snapshot does not show Kueue's queues, so the quota of %s went unchecked. Add to it the output "+
		"of: kubectl get localqueues,clusterqueues,resourceflavors,workloads.kueue.x-k8s.io -A -o yaml", local)
	return false
}

func podSetsOf(obj store.Object, controller *workload.Workload) (all []queue.Set) {
	podSets := workload.PodSets(obj)
	for _, set := range podSets {
		all = append(all, queue.Set{Name: set.Name, Spec: set.Spec, Count: set.Size()})
	}
	if len(all) == 1 {
		all[0].Count = controller.Desired
	}
	return all
}

// noteGates gives a subject the queue behind whose gate one of its pods waits.
func (r *run) noteGates(subject *Subject) {
	i := slices.IndexFunc(subject.Pods, func(p PodResult) bool { return slices.ContainsFunc(p.Pod.Spec.SchedulingGates, queue.IsGate) })
	if i < 0 || subject.Queue != nil {
		return
	}
	var wait *queue.Wait
	pod := subject.Pods[i].Pod
	if record := queue.Record(r.objects(), pod); record != nil {
		wait = queue.Recorded(r.objects(), record)
	}
	if local := queue.NameOf(pod); wait == nil && local != "" {
		if r.showsQueues(local, true) {
			_, wait = queue.Ledger{}.Admit(r.objects(), pod.Namespace, local, []queue.Set{{Spec: &pod.Spec, Count: 1}})
		}
		wait = cmp.Or(wait, queue.Unexplained(r.objects(), pod.Namespace, local))
	}
	subject.Queue = publicWait(wait)
}
