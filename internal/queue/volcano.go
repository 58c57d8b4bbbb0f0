package queue

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// OfGroup returns why Volcano's queue holds a gang that has not started, or nil.
func OfGroup(objects store.Store, g *gang.Group) *Wait {
	kind := thirdparty.VolcanoQueues.Kind
	if g.Kind != thirdparty.VolcanoGroups.Kind || g.Object == nil || len(g.Placed)+g.Succeeded > 0 || objects.Len(kind) == 0 {
		return nil
	}
	group := thirdparty.VolcanoGroups.Read(g.Object)
	name := cmp.Or(group.Spec.Queue, "default")
	obj, own := thirdparty.VolcanoQueues.Get(objects, "", name)
	var wait *Wait
	switch {
	case obj == nil && name != "default": // Volcano makes that one itself
		wait = waiting(kind, name, Missing, "there is no such queue")
	case own.Status.State != "" && own.Status.State != "Open":
		wait = waiting(kind, name, Stopped, "the queue is %s", own.Status.State)
	default:
		wait = overCapability(objects, g, name, own)
	}
	if condition := group.Status.Conditions.Of("Unschedulable"); wait != nil && condition.Status == metav1.ConditionTrue {
		wait.Recorded = condition.Message
	}
	return wait
}

func overCapability(objects store.Store, g *gang.Group, name string, own thirdparty.VolcanoQueue) (busy *Wait) {
	var wanted, simulated v1.ResourceList
	for _, pod := range g.Waiting[:min(g.Minimum, len(g.Waiting))] {
		wanted = quotav1.Add(wanted, Set{Spec: &pod.Spec, Count: 1}.requests())
	}
	wanted = quotav1.Max(wanted, thirdparty.VolcanoGroups.Read(g.Object).Spec.MinResources)
	// The queue's status does not count the pods that podfit has placed.
	for pod := range store.All[*v1.Pod](objects) {
		if ref, _ := gang.Of(objects, pod); ref.Kind == g.Kind && pod.Spec.NodeName != "" && apiserver.Simulated(pod) {
			if _, group := thirdparty.VolcanoGroups.Get(objects, ref.Namespace, ref.Name); cmp.Or(group.Spec.Queue, "default") == name {
				simulated = quotav1.Add(simulated, Set{Spec: &pod.Spec, Count: 1}.requests())
			}
		}
	}
	taken := quotav1.Add(own.Status.Allocated, simulated)
	for _, resource := range namesOf(own.Spec.Capability) {
		wait := shortage(thirdparty.VolcanoQueues.Kind, name, resource, "", wanted[resource], own.Spec.Capability[resource], taken[resource])
		if busy = cmp.Or(busy, wait); wait != nil && wait.Reason == TooLarge {
			return wait
		}
	}
	return busy
}
