package evict

import (
	"cmp"
	"iter"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file has the controllers replace the pods that an evacuation takes from them.

const stillTerminating = "no kubelet confirms that it has gone, and its controller waits for that"

// displacement is what one workload loses in an evacuation.
type displacement struct {
	*sim.Workload
	// creator is the controller that creates its pods, or nil if the snapshot lacks that.
	creator store.Object
	// gone are the pods that it must replace.
	gone []*v1.Pod
	// fates are the results of the pods that get no replacement.
	fates []sim.PodResult
}

func (d *displacement) addFate(pod *v1.Pod, fate sim.Fate, why string) *sim.PodResult {
	d.fates = append(d.fates, sim.PodResult{Verdict: sim.Bound, Node: pod.Spec.NodeName, Fate: fate, Detail: why}.For(pod))
	return &d.fates[len(d.fates)-1]
}

func (e *Evacuation) ownersIn(namespace string) *workload.Owners {
	if e.owners[namespace] == nil {
		e.owners[namespace] = workload.OwnersIn(e.Objects(), namespace)
	}
	return e.owners[namespace]
}

// ControllerOf returns the workload that would replace a pod, or nil if the snapshot has none.
func (e *Evacuation) ControllerOf(pod *v1.Pod) store.Object {
	return e.ownersIn(pod.Namespace).ControllerOf(pod)
}

// displacementOf starts the controller that creates a pod, unless that runs already.
func (e *Evacuation) displacementOf(pod *v1.Pod) (_ *displacement, err error) {
	if err := e.Ctx.Err(); err != nil {
		return nil, err
	} else if p := e.Tracked(pod); p != nil {
		return e.byWorkload[p.Workload], nil
	}
	owners := e.ownersIn(pod.Namespace)
	d := &displacement{creator: owners.ControllerOf(pod)}
	top, topObject := owners.Top(cmp.Or(d.creator, store.Object(pod)))
	subject := sim.Subject{Ref: sim.Ref{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name}, Displaced: true}
	key := subject.Ref
	e.watchAvailability(subject.Ref, top, pod)
	if d.creator != nil {
		key = sim.RefOf(d.creator)
	}
	if known := e.displaced[key]; known != nil {
		return known, nil
	}
	controller := workload.Unmanaged(nil)
	if d.creator != nil {
		if controller, err = workload.For(d.creator, owners); err != nil {
			return nil, err
		}
		// A victim of preemption has gone already.
		absent := func(pod *v1.Pod) bool { return e.Objects().GetByKey(pod) == nil }
		controller.Current = slices.DeleteFunc(slices.Concat(controller.Current, controller.Old), absent)
		controller.Old, controller.Children = nil, nil
	}
	if topObject != nil {
		subject.Object = e.Session.AsSupplied(topObject)
	}
	e.warnOfShortcuts(pod, d.creator, topObject)
	if d.Workload, err = e.StartController(subject, controller); err != nil {
		return nil, err
	}
	e.displaced[key], e.byWorkload[d.Workload] = d, d
	sync := controller.Sync
	controller.Sync = func(current, old []*v1.Pod) workload.Plan { return d.onlyReplacements(sync(current, old)) }
	if topObject == nil {
		return d, nil
	}
	return d, e.LoadRecordsForReplacements(d.Workload, topObject, d.creator != nil)
}

// warnOfShortcuts says where the replacement of a pod is simpler here than in a cluster. Either of its owners may be nil.
func (e *Evacuation) warnOfShortcuts(pod *v1.Pod, creator, top store.Object) {
	objects, owner := e.Objects(), workload.OwnerOf(pod)
	mayRefuse := store.Has[*admissionv1.ValidatingAdmissionPolicy](objects) || store.Has[*admissionv1.ValidatingWebhookConfiguration](objects) ||
		len(store.List[*v1.LimitRange](objects, pod.Namespace)) > 0
	if creator == nil && owner.Name != "" && mayRefuse {
		e.Warnings.Add(store.NotModelled, "The snapshot lacks %s %s/%s, so copies stand in for its new pods, and do not go through admission.",
			owner.Kind, pod.Namespace, owner.Name)
	} else if top != nil && workload.Is(top) && workload.StatusOf(top).Updating {
		e.Warnings.Add(store.NotModelled, "%s is being rolled out, and was taken to stand still meanwhile.", store.KindAndName(top))
	}
}

// onlyReplacements keeps only those creations of a plan that replace the pods that have gone.
func (d *displacement) onlyReplacements(plan workload.Plan) workload.Plan {
	owed := len(d.gone)
	for _, p := range d.Pods {
		if !p.Existed && !p.Deleted {
			owed--
		}
	}
	keep := func(creations iter.Seq[workload.Creation]) iter.Seq[workload.Creation] {
		if creations == nil {
			return nil
		}
		var kept []workload.Creation
		for creation := range creations {
			sameName := func(pod *v1.Pod) bool { return pod.Name == creation.Pod.Name }
			if owed > 0 && (creation.Pod.Name == "" || slices.ContainsFunc(d.gone, sameName)) {
				kept, owed = append(kept, creation), owed-1
			}
		}
		return slices.Values(kept)
	}
	return workload.Plan{Create: keep(plan.Create), Later: keep(plan.Later), WaitingOn: plan.WaitingOn}
}

// replace has a controller replace a pod. If the snapshot lacks the controller, a copy of the pod stands in.
func (e *Evacuation) replace(d *displacement, pod *v1.Pod) error {
	owner, deleted := workload.OwnerOf(pod), e.Objects().GetByKey(pod) == nil
	// A replacement that is itself preempted is still owed.
	if p := e.Tracked(pod); p == nil || p.Existed {
		d.gone = append(d.gone, pod)
	}
	switch {
	case d.creator != nil:
		e.countAsFailures(d, deleted)
		return nil
	case owner == workload.Owner{}:
		d.gone = d.gone[:len(d.gone)-1]
		d.addFate(pod, sim.Lost, sim.NoController)
		return nil
	case owner.Traits().Identity && !deleted:
		d.gone = d.gone[:len(d.gone)-1]
		d.addFate(pod, sim.Lingers, stillTerminating)
		return nil
	}
	again := workload.Unbound(pod)
	if !deleted {
		again.Name, again.UID = apiserver.GenerateName(cmp.Or(pod.GenerateName, pod.Name+"-"), len(d.gone)), pod.UID+"-again"
	}
	e.Add(again)
	_, err := e.Track(d.Workload, again)
	return err
}

// countAsFailures gives up the pods that have gone, if their controller would, as a Job does at its backoff limit.
func (e *Evacuation) countAsFailures(d *displacement, deleted bool) {
	evicted := workload.ControlsOf(d.creator).Evicted
	if evicted == nil {
		return
	}
	reaction := evicted(len(d.gone)+len(d.fates), deleted)
	if reaction == workload.Replaces {
		return
	}
	for _, pod := range d.gone {
		d.addFate(pod, sim.Lost, "the "+store.KindOf(d.creator).Kind+" counts an eviction as a failure, and gives up")
	}
	d.gone = nil
	if reaction == workload.GivesUp {
		for _, p := range d.Pods {
			if !p.Deleted {
				e.DeletePod(p.Object)
			}
		}
	}
}

// complete adds to a concluded subject the pods that did not simply move.
func (d *displacement) complete(subject sim.Subject, closed sets.Set[string]) sim.Subject {
	objects := subject.After.Objects()
	awaited := store.Get[*v1.Pod](objects, subject.Namespace, subject.WaitingOn)
	for i := range subject.Pods {
		switch result := &subject.Pods[i]; {
		case result.Verdict == sim.Bound && closed.Has(result.Node):
			result.Fate, result.Detail, result.Kubelet = sim.Returns, "its template names that node", nil
		case result.Verdict == sim.NotCreated && awaited != nil && awaited.DeletionTimestamp != nil && closed.Has(awaited.Spec.NodeName):
			// It stands for the pod of its name or, where names are generated, for any pod that has gone.
			own := cmp.Or(store.Get[*v1.Pod](objects, result.Pod.Namespace, result.Name), d.gone[min(i, len(d.gone)-1)])
			result.Fate, result.Detail, result.Name, result.Node = sim.Lingers, stillTerminating, own.Name, own.Spec.NodeName
		}
	}
	subject.Pods = slices.Concat(subject.Pods, d.fates)
	subject.Desired, subject.Running, subject.Outdated, subject.Hold = len(subject.Pods), 0, 0, ""
	subject.OK = subject.OK && subject.AllPlaced()
	return subject
}
