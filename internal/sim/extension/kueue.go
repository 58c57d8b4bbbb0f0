package extension

import (
	"cmp"
	"maps"
	"slices"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// kueue holds back the workloads that their queue would not admit.
type kueue struct {
	// ledger is the quota that the run's workloads have been given.
	ledger queue.Ledger
}

var (
	_ sim.PreStarter = kueue{}
	_ sim.Concluder  = kueue{}
)

func (k kueue) Fork() sim.Extension { return kueue{maps.Clone(k.ledger)} }

func (k kueue) PreStart(r *sim.Run, w *sim.Workload, obj store.Object, owners *workload.Owners) (err error) {
	flavors, wait, admitted := k.admit(r, obj, w.Controller)
	w.Mutate, w.Subject.Queue = flavors.Into, wait
	if wait != nil {
		w.Controller.Withhold(workload.Queued)
	} else if admitted && workload.ControlsOf(obj).Admit != nil {
		resumed := store.Copy(obj)
		workload.ControlsOf(resumed).Admit()
		w.Controller, err = workload.For(resumed, owners)
	}
	return err
}

// admit returns nothing for a workload that is not Kueue's to start, or that the cluster shows it to have started.
func (k kueue) admit(r *sim.Run, obj store.Object, controller *workload.Workload) (flavors queue.Flavors, wait *queue.Wait, admitted bool) {
	local, suspended := queue.NameOf(obj), controller.Hold == workload.Suspended
	var entry store.Object // Kueue's Workload object
	if suspended {
		entry = queue.Record(r.Objects(), obj)
	}
	seenByKueue := !apiserver.Simulated(obj) && store.Stored(obj) || r.ReadOnly && entry != nil
	if local == "" && entry == nil || !suspended && (seenByKueue || controller.Hold != "") {
		return nil, nil, false
	}
	// What Kueue has recorded holds only while the queues are as they were.
	seenByKueue = seenByKueue &&
		store.Same(r.Session.Baseline().Objects(), r.Supplied, thirdparty.ClusterQueues.Kind, thirdparty.LocalQueues.Kind)
	if entry != nil {
		if local = thirdparty.KueueWorkloads.Read(entry).Spec.QueueName; seenByKueue {
			if wait := queue.Recorded(r.Objects(), entry); wait != nil {
				return nil, wait, false
			}
		}
	}
	// If it has pods, it was admitted, and the queue's status counts it.
	if showsQueues(r, local, suspended) && len(controller.Current)+len(controller.Old) == 0 {
		flavors, wait = k.ledger.Admit(r.Objects(), obj.GetNamespace(), local, podSetsOf(obj, controller))
	}
	if wait == nil && seenByKueue {
		wait = queue.Unexplained(r.Objects(), obj.GetNamespace(), local)
	}
	return flavors, wait, wait == nil
}

// showsQueues reports whether the snapshot shows Kueue's queues, and warns if not. An empty list counts only for a
// suspended workload: for any other it may mean that Kueue is not installed.
func showsQueues(r *sim.Run, local string, suspended bool) bool {
	shown := func(kind *store.Kind) bool {
		return r.Objects().Len(kind) > 0 || suspended && !r.Session.Coverage().Lacks(kind)
	}
	if shown(thirdparty.LocalQueues.Kind) && shown(thirdparty.ClusterQueues.Kind) {
		return true
	}
	r.Warnings.Add(store.KindMissing, "The snapshot does not show Kueue's queues, so the quota of %s went unchecked. Add to it the output "+
		"of: kubectl get localqueues,clusterqueues,resourceflavors,workloads.kueue.x-k8s.io -A -o yaml", local)
	return false
}

func podSetsOf(obj store.Object, controller *workload.Workload) (all []queue.Set) {
	for _, set := range workload.PodSets(obj) {
		all = append(all, queue.Set{Name: set.Name, Spec: set.Spec, Count: set.Size()})
	}
	if len(all) == 1 {
		all[0].Count = controller.Desired
	}
	return all
}

// Conclude gives a subject the queue behind whose scheduling gate one of its pods waits.
func (kueue) Conclude(r *sim.Run, _ *sim.Workload, subject *sim.Subject) error {
	i := slices.IndexFunc(subject.Pods, func(p sim.PodResult) bool { return slices.ContainsFunc(p.Pod.Spec.SchedulingGates, queue.IsGate) })
	if i < 0 || subject.Queue != nil {
		return nil
	}
	pod := subject.Pods[i].Pod
	if entry := queue.Record(r.Objects(), pod); entry != nil {
		subject.Queue = queue.Recorded(r.Objects(), entry)
	}
	if local := queue.NameOf(pod); subject.Queue == nil && local != "" {
		if showsQueues(r, local, true) {
			_, subject.Queue = queue.Ledger{}.Admit(r.Objects(), pod.Namespace, local, []queue.Set{{Spec: &pod.Spec, Count: 1}})
		}
		subject.Queue = cmp.Or(subject.Queue, queue.Unexplained(r.Objects(), pod.Namespace, local))
	}
	return nil
}
