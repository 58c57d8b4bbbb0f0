package extension

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// kueue holds back the workloads and the pods that their queue would not admit.
type kueue struct {
	// ledger is nil until it is needed.
	ledger *queue.Ledger
	// routes has the run's workloads that go through a queue.
	routes map[*sim.Workload]queue.Route
}

var (
	_ sim.PreStarter  = &kueue{}
	_ sim.PostStarter = &kueue{}
	_ sim.PreEnqueuer = &kueue{}
	_ sim.Concluder   = &kueue{}
)

func (k *kueue) Fork() sim.Extension { return &kueue{ledger: k.ledger.Fork()} }

func records(r *sim.Run) *queue.Records { return r.Session.Baseline().Queues() }

// follow returns the ledger, up to date.
func (k *kueue) follow(r *sim.Run) *queue.Ledger {
	if k.ledger == nil {
		k.ledger = queue.NewLedger(records(r))
	}
	k.ledger.Follow(r.Objects())
	return k.ledger
}

func (k *kueue) admit(r *sim.Run, w *sim.Workload, request queue.Request) queue.Decision {
	if request.Lacks = r.Session.Coverage().Lacks; !r.Session.Coverage().HidesNodes() {
		request.Nodes = r.State.Nodes()
	}
	d := k.follow(r).Admit(request)
	if d.Wait != nil && request.ByDefault {
		d.Wait.Detail += " (it names no queue, so Kueue gives it LocalQueue " + request.Queue + ")"
	}
	if d.Unchecked != "" {
		warnOfQueue(r, w, d.Unchecked)
	}
	return d
}

func warnOfQueue(r *sim.Run, w *sim.Workload, why string) {
	r.Warnings.Add(store.NotModelled, "Whether Kueue admits %s went unchecked: %s.", w.Subject.Ref, why)
}

func (k *kueue) PreStart(r *sim.Run, w *sim.Workload, obj store.Object, owners *workload.Owners) (err error) {
	route := queue.RouteOf(r.Objects(), obj, !apiserver.FromCluster(obj))
	var entry *queue.Record
	if route.Whole || w.Controller.Hold == workload.Suspended {
		entry = records(r).Of(obj)
	}
	if entry != nil && !route.Whole { // Kueue can be set to take jobs that name no queue
		route = queue.Route{Integration: queue.Integration{Whole: true}, Queue: entry.Spec.QueueName, Meta: obj}
	} else if route.Queue == "" || !route.Whole && route.PassedOver(r.Objects(), slices.Concat(w.Controller.Current, w.Controller.Old)) {
		return nil
	}
	if k.routes == nil {
		k.routes = map[*sim.Workload]queue.Route{}
	}
	if k.routes[w] = route; !route.Whole {
		return nil
	}
	d, admitted := k.admitWhole(r, w, obj, entry)
	w.Mutate, w.Subject.Queue = d.Into, d.Wait
	if d.Wait != nil {
		w.Controller.Withhold(workload.Queued)
	} else if admitted && workload.ControlsOf(obj).Admit != nil {
		resumed := store.Copy(obj)
		if workload.ControlsOf(resumed).Admit(); d.Fewer > 0 {
			*workload.PodSets(resumed)[0].Count = new(int32(d.Fewer)) //nolint:gosec // it is below the parallelism
		}
		w.Controller, err = workload.For(resumed, owners)
	}
	return err
}

// admitWhole returns nothing for a workload that the cluster shows Kueue to have started. entry may be nil.
func (k *kueue) admitWhole(r *sim.Run, w *sim.Workload, obj store.Object, entry *queue.Record) (d queue.Decision, admitted bool) {
	route, controller := k.routes[w], w.Controller
	suspended, seen := controller.Hold == workload.Suspended, apiserver.FromCluster(obj) || r.ReadOnly && entry != nil
	if !suspended && (seen || controller.Hold != "") {
		return d, false
	}
	// What Kueue has recorded holds only while the queues are as they were.
	if seen = seen && queue.SameQueues(r.Session.Baseline().Objects(), r.Supplied); seen && entry != nil {
		if d.Wait = entry.Wait(r.Objects()); d.Wait != nil {
			return d, false
		}
	}
	switch {
	case !showsQueues(r, route.Queue, suspended):
	case entry.Reserved() || len(controller.Current)+len(controller.Old) > 0:
		d.Wait = changeOfAdmitted(r, w, obj, route)
	default:
		d = k.admit(r, w, queue.Request{Route: route, Owner: obj, Sets: podSetsOf(obj, controller)})
	}
	if d.Wait == nil && seen {
		d.Wait = queue.Unexplained(r.Objects(), obj.GetNamespace(), route.Queue)
	}
	return d, d.Wait == nil
}

// changeOfAdmitted is for a workload that is in its queue already. It returns a Wait if Kueue refuses the manifest's change to
// it, and warns if Kueue has to admit it anew.
func changeOfAdmitted(r *sim.Run, w *sim.Workload, obj store.Object, route queue.Route) *queue.Wait {
	sizes := func(obj store.Object) []int { return xslices.Map(workload.PodSets(obj), workload.PodSet.Size) }
	live := cmp.Or(r.Session.Baseline().Objects().GetByKey(obj), obj)
	switch was, is := sizes(live), sizes(obj); {
	case route.FixedSize && live.GetLabels()[thirdparty.QueueLabel] != "" && is[0] > was[0]:
		wait := queue.Unexplained(r.Objects(), obj.GetNamespace(), route.Queue)
		wait.Reason, wait.Detail = queue.Invalid, "Kueue refuses a change to the replicas of a "+w.Subject.Kind+", unless it is from or to 0"
		return wait
	case workload.Of(obj).Traits().Runs:
		warnOfQueue(r, w, "its last run still holds quota")
	case w.Subject.Moved || !slices.Equal(was, is) || !r.ReadOnly && live.GetLabels()[thirdparty.QueueLabel] != route.Queue:
		warnOfQueue(r, w, "Kueue may refuse this change, or stop its pods and queue it again")
	}
	return nil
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
		"of: kubectl get localqueues,clusterqueues,cohorts,resourceflavors,workloadpriorityclasses,workloads.kueue.x-k8s.io -A -o yaml", local)
	return false
}

func podSetsOf(obj store.Object, controller *workload.Workload) (all []queue.Set) {
	for _, set := range workload.PodSets(obj) {
		all = append(all, queue.Set{Name: set.Name, Meta: set.Meta, Spec: set.Spec, Count: set.Size()})
	}
	if len(all) == 1 {
		all[0].Count = controller.Desired
	}
	return all
}

// PostStart keeps new pods from inheriting the flavor of an existing one, where each pod gets its own.
func (k *kueue) PostStart(r *sim.Run, w *sim.Workload, _ store.Object, _ *workload.Owners) error {
	if route, queued := k.routes[w]; !queued || route.Whole {
		return nil
	}
	for set, injection := range w.Records.Injections {
		rest := *injection
		rest.NodeSelector, rest.Tolerations = maps.Clone(rest.NodeSelector), slices.Clone(rest.Tolerations)
		for _, flavor := range thirdparty.ResourceFlavors.In(r.Objects(), "") {
			// A flavor with a topology also ties each pod to its own domain.
			placed := flavor.Spec.TopologyName != "" && labels.SelectorFromValidatedSet(flavor.Spec.NodeLabels).Matches(labels.Set(rest.Pod.Spec.NodeSelector))
			maps.DeleteFunc(rest.NodeSelector, func(key, value string) bool { return placed || flavor.Spec.NodeLabels[key] == value })
			rest.Tolerations = slices.DeleteFunc(rest.Tolerations, func(t v1.Toleration) bool {
				return slices.ContainsFunc(flavor.Spec.Tolerations, func(own v1.Toleration) bool { return own.Key == t.Key })
			})
		}
		w.Records.Injections[set] = &rest
	}
	return nil
}

// PreEnqueue admits a pod that is a Workload of its own, or gates it.
func (k *kueue) PreEnqueue(r *sim.Run, p *sim.Pod) {
	w, pod := p.Workload, p.Object
	route, queued := k.routes[w]
	if route.Whole && !p.Existed && len(w.Pods) > w.Controller.Desired && len(w.Controller.Old) == 0 {
		warnOfQueue(r, w, "its quota was checked only for the pods that it asks for")
	}
	if !queued || route.Whole || p.Deleted || p.Existed && !queue.IsGated(pod) || !showsQueues(r, route.Queue, false) {
		return
	}
	// What Kueue has recorded of a gated pod holds until quota comes free.
	if ledger := k.follow(r); ledger.HasAdmitted(pod) || p.Existed && (!ledger.Moved() || records(r).Of(pod).Reserved()) {
		return
	}
	d := k.admit(r, w, requestOf(route, pod, min(len(w.Pods), w.Controller.Desired+1)))
	if d.Wait != nil {
		if w.Subject.Queue = d.Wait; queue.IsGated(pod) {
			return
		}
	}
	pod = d.Into("", pod.DeepCopy())
	pod.Labels, pod.Status.Conditions = labels.Merge(pod.Labels, labels.Set{thirdparty.QueueLabel: route.Queue}), nil
	if pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, queue.IsGate); d.Wait != nil {
		pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, v1.PodSchedulingGate{Name: thirdparty.AdmissionGate})
	}
	r.Update(p, pod)
}

func requestOf(route queue.Route, pod *v1.Pod, replicas int) queue.Request {
	return queue.Request{Route: route, Owner: pod, Sets: []queue.Set{{Meta: &pod.ObjectMeta, Spec: &pod.Spec, Count: 1}}, Replicas: replicas}
}

// Conclude gives a subject the queue behind whose scheduling gate one of its pods waits.
func (k *kueue) Conclude(r *sim.Run, w *sim.Workload, subject *sim.Subject) error {
	if subject.Displaced && len(subject.Pods) > 0 {
		top, _ := subject.Object.(store.Object)
		if route := queue.RouteOf(r.Objects(), cmp.Or[store.Object](top, subject.Pods[0].Pod), false); route.Queue != "" && !route.Whole {
			warnOfQueue(r, w, "podfit does not send the replacements of evicted pods through their queue")
		}
	}
	i := slices.IndexFunc(subject.Pods, func(p sim.PodResult) bool { return queue.IsGated(p.Pod) })
	if route, queued := k.routes[w]; i < 0 && queued && !route.Whole {
		subject.Queue = nil // the pods that waited have been admitted since
	}
	if i < 0 || subject.Queue != nil {
		return nil
	}
	pod := subject.Pods[i].Pod
	if entry := records(r).Of(pod); entry != nil {
		subject.Queue = entry.Wait(r.Objects())
	}
	if route := queue.RouteOf(r.Objects(), pod, false); subject.Queue == nil && route.Queue != "" {
		if showsQueues(r, route.Queue, true) {
			aside := r.Fork()
			subject.Queue = (&kueue{ledger: k.ledger.Fork()}).admit(aside, w, requestOf(route, pod, 1)).Wait
		}
		subject.Queue = cmp.Or(subject.Queue, queue.Unexplained(r.Objects(), pod.Namespace, route.Queue))
	}
	return nil
}
