package remedy

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// RecreatePendingPods extends a step that changes what admission gives new pods, since pending pods keep the old value.
// It deletes those that a controller creates again, and replaces the others.
// update gives a pod the new value, and reports whether it had the old one.
func RecreatePendingPods(s *diagnose.PodContext, step fix.Step, update func(*v1.Pod) bool) fix.Step {
	asked := sets.New[string]()
	for i := range s.Outcome.Subjects {
		for _, result := range s.Outcome.Subjects[i].Pods {
			asked.Insert(store.Name(result.Pod))
		}
	}
	deleted, replaced, owners := 0, 0, map[string]*workload.Owners{}
	for _, pod := range xslices.Filter(s.PodsOn()[""], func(pod *v1.Pod) bool { return store.Stored(pod) && update(pod.DeepCopy()) }) {
		if owners[pod.Namespace] == nil {
			owners[pod.Namespace] = workload.OwnersIn(s.Supplied, pod.Namespace)
		}
		switch top, controller := owners[pod.Namespace].Top(pod); {
		case !asked.Has(store.Name(pod)) && s.Owner != (simulate.Ref{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name}):
			continue
		case controller != nil && controller != pod:
			step, deleted = step.Doing(fix.Deleting(pod)), deleted+1
		default:
			step, replaced = step.Doing(fix.Changing(pod, func(own *v1.Pod) { update(own) })), replaced+1
		}
	}
	if deleted > 0 {
		step = step.Then("delete the waiting %s, so that %s created again with the new value", prose.Pick(deleted, "pod", "pods"), prose.Pick(deleted, "it is", "they are"))
	}
	if replaced > 0 {
		step = step.Saying("%s, and create the waiting %s again", step.Summary, prose.Pick(replaced, "pod", "pods"))
	}
	return step
}
