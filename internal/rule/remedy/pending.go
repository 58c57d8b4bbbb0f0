package remedy

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// RecreatePendingPods extends a step that changes what admission gives new pods, since pending pods keep the old value.
// It deletes those that a controller creates again, and replaces the others.
// update gives a pod the new value, and reports whether it had the old one.
func RecreatePendingPods(s *diagnose.PodContext, step fix.Step, update func(*v1.Pod) bool) fix.Step {
	subjects, asked := s.Outcome.Subjects, sets.New[string]()
	if s.IsPeer {
		subjects = []simulate.Subject{*s.Subject} // the step that this one joins has the others' pods
	}
	for i := range subjects {
		for _, result := range subjects[i].Pods {
			asked.Insert(store.Name(result.Pod))
		}
	}
	var edits []fix.Edit
	deleted, replaced, owners := 0, 0, map[string]*workload.Owners{}
	for _, pod := range s.PodsOn()[""] {
		if owners[pod.Namespace] == nil {
			owners[pod.Namespace] = workload.OwnersIn(s.Supplied, pod.Namespace)
		}
		switch top, controller := owners[pod.Namespace].Top(pod); {
		case !asked.Has(store.Name(pod)) && s.Owner != (simulate.Ref{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name}):
		case !store.Stored(pod) || !update(pod.DeepCopy()):
		case controller != nil && controller != pod:
			edits, deleted = append(edits, fix.Deleting(pod)), deleted+1
		default:
			edits, replaced = append(edits, fix.Changing(pod, func(own *v1.Pod) { update(own) })), replaced+1
		}
	}
	if step = step.Doing(edits...); deleted > 0 {
		step = step.Then("delete the waiting %s, so that %s created again with the new value", prose.Pick(deleted, "pod", "pods"), prose.Pick(deleted, "it is", "they are"))
	}
	if replaced > 0 {
		step = step.Saying("%s, and create the waiting %s again", step.Summary, prose.Pick(replaced, "pod", "pods"))
	}
	return step
}
