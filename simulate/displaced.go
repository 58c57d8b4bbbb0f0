package simulate

import (
	"cmp"
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file has the controllers make up for the pods that an evacuation takes from them.

const noController = "it has no controller"

// displacement is what one workload loses in an evacuation.
type displacement struct {
	// maker is nil if the snapshot has no workload that makes the pods.
	maker store.Object
	// gone are the pods that it must make up for.
	gone []*v1.Pod
	// fates are the pods that get no replacement.
	fates []PodResult
}

func (d *displacement) befall(pod *v1.Pod, fate Fate, why string) *PodResult {
	d.fates = append(d.fates, PodResult{Verdict: Bound, Node: pod.Spec.NodeName, Fate: fate, Detail: why}.of(pod))
	return &d.fates[len(d.fates)-1]
}

func (e *evacuation) ownersIn(namespace string) *workload.Owners {
	if e.owners[namespace] == nil {
		e.owners[namespace] = workload.OwnersIn(e.objects(), namespace)
	}
	return e.owners[namespace]
}

// rolloutOf starts the controller that makes a pod, unless that runs already.
func (e *evacuation) rolloutOf(pod *v1.Pod) (*rollout, error) {
	if m := e.members[store.Name(pod)]; m != nil && m.rollout.displaced != nil {
		return m.rollout, nil
	}
	owners := e.ownersIn(pod.Namespace)
	d := &displacement{maker: owners.Maker(pod)}
	top, topObject := owners.Top(cmp.Or(d.maker, store.Object(pod)))
	key := Ref{top.Kind, pod.Namespace, top.Name}
	if d.maker != nil {
		key = Ref{store.KindOf(d.maker).Kind, pod.Namespace, d.maker.GetName()}
	}
	if ro := e.byMaker[key]; ro != nil {
		return ro, nil
	}
	controller := workload.Unmanaged(nil)
	if d.maker != nil {
		var err error
		if controller, err = workload.For(d.maker, owners); err != nil {
			return nil, err
		}
		// A victim of preemption has gone already.
		absent := func(pod *v1.Pod) bool { return e.objects().GetByKey(pod) == nil }
		controller.Current = slices.DeleteFunc(slices.Concat(controller.Current, controller.Old), absent)
		controller.Old, controller.Children = nil, nil
	}
	subject := Subject{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name, Displaced: true}
	if topObject != nil {
		subject.Object = e.sim.asSupplied(topObject)
	}
	ro, err := e.start(subject, controller, nil)
	if err != nil {
		return nil, err
	}
	ro.displaced, e.byMaker[key] = d, ro
	if topObject != nil && d.maker != nil && e.stillInjects() {
		ro.injections = e.sim.past().Injections(topObject)
	}
	sync := controller.Sync
	controller.Sync = func(current, old []*v1.Pod) workload.Plan { return d.restrict(ro, sync(current, old)) }
	return ro, e.recallRefusal(ro, topObject)
}

// restrict leaves of a plan only what makes up for the pods that have gone.
func (d *displacement) restrict(ro *rollout, plan workload.Plan) workload.Plan {
	owed := len(d.gone)
	for _, m := range ro.members {
		if !m.existed && !m.gone {
			owed--
		}
	}
	wanted := func(creations iter.Seq[workload.Creation]) iter.Seq[workload.Creation] {
		var kept []workload.Creation
		if creations == nil {
			return nil
		}
		for creation := range creations {
			namesake := func(pod *v1.Pod) bool { return pod.Name == creation.Pod.Name }
			if owed > 0 && (creation.Pod.Name == "" || slices.ContainsFunc(d.gone, namesake)) {
				kept, owed = append(kept, creation), owed-1
			}
		}
		return slices.Values(kept)
	}
	return workload.Plan{Create: wanted(plan.Create), Later: wanted(plan.Later), WaitingOn: plan.WaitingOn}
}

// replace has a controller make up for a pod. If the snapshot lacks the controller, a copy of the pod stands in.
func (e *evacuation) replace(ro *rollout, pod *v1.Pod) error {
	d := ro.displaced
	// A replacement that is itself preempted is still owed.
	if m := e.members[store.Name(pod)]; m == nil || m.existed {
		d.gone = append(d.gone, pod)
	}
	switch {
	case d.maker != nil:
		e.react(ro, e.objects().GetByKey(pod) == nil)
		return nil
	case workload.OwnerOf(pod) == workload.Owner{}:
		d.gone = d.gone[:len(d.gone)-1]
		d.befall(pod, Lost, noController)
		return nil
	case workload.OwnerOf(pod).Traits().Identity && e.objects().GetByKey(pod) != nil:
		d.gone = d.gone[:len(d.gone)-1]
		d.befall(pod, Lingers, lingering)
		return nil
	}
	again := workload.Unbound(pod)
	if e.objects().GetByKey(pod) != nil {
		again.Name, again.UID = apiserver.GenerateName(cmp.Or(pod.GenerateName, pod.Name+"-"), len(d.gone)), pod.UID+"-again"
	}
	e.add(again)
	_, err := e.enrol(ro, again)
	return err
}

// react gives up the pods that have gone, if their controller would.
func (e *evacuation) react(ro *rollout, ended bool) {
	d, evicted := ro.displaced, workload.ControlsOf(ro.displaced.maker).Evicted
	if evicted == nil {
		return
	}
	reaction := evicted(len(d.gone)+len(d.fates), ended)
	if reaction == workload.Replaces {
		return
	}
	for _, pod := range d.gone {
		d.befall(pod, Lost, "the "+store.KindOf(d.maker).Kind+" counts an eviction as a failure, and gives up")
	}
	d.gone = nil
	if reaction == workload.GivesUp {
		for _, m := range ro.members {
			e.remove(m.pod)
		}
	}
}

const lingering = "no kubelet confirms that it has gone, and its controller waits for that"

// complete gives a concluded rollout the pods that did not simply move.
func (d *displacement) complete(subject Subject, closed sets.Set[string]) Subject {
	objects := (*store.Contents)(subject.After).Objects()
	awaited := store.Get[*v1.Pod](objects, subject.Namespace, subject.WaitingOn)
	for i := range subject.Pods {
		switch result := &subject.Pods[i]; {
		case result.Verdict == Bound && closed.Has(result.Node):
			result.Fate, result.Detail, result.Kubelet = Returns, "its template names that node", nil
		case result.Verdict == NotCreated && awaited != nil && awaited.DeletionTimestamp != nil && closed.Has(awaited.Spec.NodeName):
			// It stands for its namesake or, where names are generated, for any pod that has gone.
			own := store.Get[*v1.Pod](objects, result.Namespace, result.Name)
			own = cmp.Or(own, d.gone[min(i, len(d.gone)-1)])
			result.Fate, result.Detail, result.Name, result.Node = Lingers, lingering, own.Name, own.Spec.NodeName
		}
	}
	subject.Pods = slices.Concat(subject.Pods, d.fates)
	subject.Desired, subject.Running, subject.Outdated, subject.Hold = len(subject.Pods), 0, 0, ""
	subject.OK = subject.OK && !slices.ContainsFunc(subject.Pods, func(result PodResult) bool { return !result.Placed() })
	return subject
}
