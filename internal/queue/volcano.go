package queue

import (
	"cmp"
	"regexp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file has what Volcano and the coscheduling plugin have recorded, and what is certain from their objects' specs.
// podfit is not tested against either, so nothing here can tell that a gang is admitted.

// Allowance is what Volcano's queue leaves for one gang. The zero value allows everything.
type Allowance struct {
	queue             string
	capability, taken v1.ResourceList
	// own is what the gang's pods have of taken.
	own v1.ResourceList
}

// volcanoQueueOf returns the queue of a pod, or "" if it is not Volcano's or the snapshot lacks its group.
func volcanoQueueOf(objects store.Store, pod *v1.Pod) string {
	ref, _ := gang.Of(objects, pod)
	if ref.Alone {
		return cmp.Or(pod.Annotations[thirdparty.VolcanoQueueAnnotation], defaultQueue)
	} else if obj, group := thirdparty.VolcanoGroups.Get(objects, ref.Namespace, ref.Name); obj != nil && ref.Kind == thirdparty.VolcanoGroups.Kind {
		return cmp.Or(group.Spec.Queue, defaultQueue)
	}
	return ""
}

// OfGroup returns what a gang's waiting pods may take, or why none of them is scheduled. baseline is the snapshot as it was loaded.
func OfGroup(baseline, objects store.Store, g *gang.Group) (*Allowance, *Wait) {
	kind, name, started := thirdparty.VolcanoQueues.Kind, volcanoQueueOf(objects, g.Waiting[0]), len(g.Placed)+g.Succeeded > 0
	obj, own := thirdparty.VolcanoQueues.Get(objects, "", name)
	switch {
	case name == "" || objects.Len(kind) == 0:
		return &Allowance{}, nil
	case !started && obj == nil && name != defaultQueue: // Volcano makes that one itself
		return nil, waiting(kind, name, Missing, "there is no such queue")
	case !started && own.Status.State != "" && own.Status.State != "Open":
		return nil, waiting(kind, name, Stopped, "the queue is %s", own.Status.State)
	case len(own.Spec.Capability) == 0:
		return &Allowance{}, nil
	}
	a := &Allowance{queue: name, capability: own.Spec.Capability, taken: allocated(baseline, objects, name), own: requestsOfAll(g.Placed)}
	if started {
		return a, nil
	}
	wanted := requestsOfAll(g.Waiting[:min(g.Minimum, len(g.Waiting))])
	if g.Object != nil {
		wanted = quotav1.Max(wanted, thirdparty.VolcanoGroups.Read(g.Object).Spec.MinResources)
	}
	return a, a.exceeded(wanted)
}

func requestsOfAll(pods []*v1.Pod) (total v1.ResourceList) {
	for _, pod := range pods {
		total = quotav1.Add(total, requestsOf(&pod.Spec))
	}
	return total
}

// allocated returns what a queue's status gives, with the pods that have come and gone since. With no status, it counts all pods.
func allocated(baseline, objects store.Store, queue string) v1.ResourceList {
	_, recorded := thirdparty.VolcanoQueues.Get(baseline, "", queue)
	total, since := recorded.Status.Allocated, baseline
	if total == nil {
		since = store.Store{}
	}
	share := func(in store.Store, obj store.Object) v1.ResourceList {
		if pod, is := obj.(*v1.Pod); is && pod.Spec.NodeName != "" && !store.Finished(pod) && volcanoQueueOf(in, pod) == queue {
			return requestsOf(&pod.Spec)
		}
		return nil
	}
	for was, is := range store.Changes(since, objects, store.KindFor[*v1.Pod]()) {
		total = quotav1.Subtract(quotav1.Add(total, share(objects, is)), share(since, was))
	}
	return total
}

// exceeded returns a Wait if the gang cannot have more.
func (a *Allowance) exceeded(more v1.ResourceList) (busy *Wait) {
	for _, name := range namesOf(quotav1.Mask(a.capability, namesOf(quotav1.RemoveZeros(more)))) {
		most := a.capability[name]
		wait := shortage(thirdparty.VolcanoQueues.Kind, a.queue, name, "", sum(a.own[name], more[name]), most, sum(minus(most, a.taken[name]), a.own[name]))
		if busy = cmp.Or(busy, wait); wait != nil && wait.Reason == TooLarge {
			return wait
		}
	}
	return busy
}

// Exceeded returns a Wait if some more pods would take the queue past its capability.
func (a *Allowance) Exceeded(pods []*v1.Pod) *Wait {
	if len(a.capability) == 0 {
		return nil
	}
	return a.exceeded(requestsOfAll(pods))
}

// Take counts a pod that has got a node.
func (a *Allowance) Take(pod *v1.Pod) {
	if len(a.capability) > 0 {
		requests := requestsOf(&pod.Spec)
		a.taken, a.own = quotav1.Add(a.taken, requests), quotav1.Add(a.own, requests)
	}
}

// NotEnqueued returns a Wait if a PodGroup records that Volcano has looked at it, and has kept it out of its queue. event is the
// message in which Volcano says why, or "".
func NotEnqueued(g *gang.Group, event string) *Wait {
	if g.Kind != thirdparty.VolcanoGroups.Kind || g.Object == nil || len(g.Placed) > 0 {
		return nil
	}
	group := thirdparty.VolcanoGroups.Read(g.Object)
	if condition := group.Status.Conditions.Of("Unschedulable"); condition.Status == metav1.ConditionTrue {
		event = cmp.Or(event, condition.Message)
	}
	if group.Status.Phase != "Pending" || event == "" {
		return nil
	}
	wait := waiting(thirdparty.VolcanoQueues.Kind, cmp.Or(group.Spec.Queue, defaultQueue), Other, "Volcano has not enqueued PodGroup %s", g.Name)
	wait.Recorded = event
	return wait
}

// BeyondCluster returns a Wait if the minResources of a coscheduling group exceed all that the nodes have. That plugin then
// schedules none of its pods.
func BeyondCluster(objects store.Store, g *gang.Group) *Wait {
	if g.Kind != thirdparty.CoschedulingGroups.Kind || g.Object == nil || len(g.Placed) > 0 {
		return nil
	}
	wanted, all := thirdparty.CoschedulingGroups.Read(g.Object).Spec.MinResources, v1.ResourceList{}
	if len(wanted) == 0 {
		return nil
	}
	for node := range store.All[*v1.Node](objects) {
		all = quotav1.Add(all, node.Status.Allocatable)
	}
	for _, name := range namesOf(wanted) {
		if has := all[name]; has.Cmp(wanted[name]) < 0 {
			return waiting(g.Kind, g.Name, TooLarge, "its minResources has %s %s, and all nodes together have %s",
				prose.Amount(wanted[name]), name, prose.Amount(has)).about(name)
		}
	}
	return nil
}

// noTasks matches Volcano's condition for a group in which it sees no pod.
var noTasks = regexp.MustCompile(`^\d+/0 tasks in gang`)

// Leftovers returns the PodGroups that Volcano keeps room for, although they have no pods and no owner to make any. Do not change the result.
func Leftovers(objects store.Store) []store.Object {
	type key struct{}
	return store.Indexed(objects, key{}, []*store.Kind{thirdparty.VolcanoGroups.Kind}, func() (all []store.Object) {
		for obj, group := range thirdparty.VolcanoGroups.In(objects, "") {
			if group.Status.Phase == "Inqueue" && len(group.Spec.MinResources) > 0 && len(obj.GetOwnerReferences()) == 0 &&
				noTasks.MatchString(group.Status.Conditions.Of("Unschedulable").Message) {
				all = append(all, obj)
			}
		}
		return all
	})
}
