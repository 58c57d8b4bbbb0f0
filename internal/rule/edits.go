package rule

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// This file has what the remedies of several topics are made of.

// editWorkload makes a step change the subject itself. The step does nothing, and so is never
// offered, if the subject is generated from an object in which it could not be said.
func (s *PodContext) editWorkload(step fix.Step, change func(store.Object)) fix.Step {
	step = step.For(s.owner.Kind, s.owner.Namespace, s.owner.Name, s.title)
	if s.title != "" {
		step = step.Saying("in %s, %s", s.title, step.Summary)
	}
	switch by := s.manager(); {
	case by.HasNoTemplate():
		return step
	case by.IsOperator():
		step = step.At(by.String())
	case s.nameWorkload:
		step = step.At(s.owner.Kind + " " + s.owner.Name)
	}
	edits := make([]fix.Edit, len(s.holders))
	for i, carrier := range s.holders {
		edits[i] = fix.Changing(carrier, change)
	}
	return step.Doing(edits...)
}

// manager returns nil if the subject is its owner's to edit.
func (s *PodContext) manager() *manager.Manager {
	if len(s.holders) == 0 {
		return nil
	}
	return manager.Of(s.holders[0])
}

// editPodSet makes a step change the template of the scene's pods, as the user wrote it.
func (s *PodContext) editPodSet(step fix.Step, change func(workload.PodSet)) fix.Step {
	return s.editWorkload(step, func(obj store.Object) { workload.Edit(obj, s.set.Name, change) })
}

// editPodSpec is onSet for the pod spec. That may lack what admission, or an earlier template, gave the stuck pod.
func (s *PodContext) editPodSpec(step fix.Step, change func(*v1.PodSpec)) fix.Step {
	return s.editPodSet(step, func(set workload.PodSet) { change(set.Spec) })
}

// objectMeta names an object in the subject's namespace.
func (s *PodContext) objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.subject.Namespace, Name: name}
}

// freshName returns a name that no object of type T has yet.
func freshName[T store.Object](s *PodContext, namespace, stem string) string {
	name := stem
	for n := 2; s.objects.Get(store.KindFor[T](), namespace, name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// recreatePendingPods is for a step that changes what admission gives new pods. Those that wait have the old
// value, and so are deleted or, if nothing would make them again, made again by hand. renew gives a
// pod the new value, and reports whether it had the old.
func recreatePendingPods(s *PodContext, step fix.Step, renew func(*v1.Pod) bool) fix.Step {
	asked := sets.New[string]()
	for i := range s.outcome.Subjects {
		for _, result := range s.outcome.Subjects[i].Pods {
			asked.Insert(store.Name(result.Pod))
		}
	}
	remade, owners := 0, map[string]*workload.Owners{}
	for _, pod := range where(s.podsOn()[""], func(pod *v1.Pod) bool { return store.Stored(pod) && renew(pod.DeepCopy()) }) {
		if owners[pod.Namespace] == nil {
			owners[pod.Namespace] = workload.OwnersIn(s.supplied, pod.Namespace)
		}
		switch top, controller := owners[pod.Namespace].Top(pod); {
		case !asked.Has(store.Name(pod)) && s.owner != (simulate.Ref{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name}):
			continue
		case controller != nil && controller != pod:
			step = step.Doing(fix.Deleting(pod))
		default:
			step = step.Doing(fix.Changing(pod, func(own *v1.Pod) { renew(own) }))
		}
		remade++
	}
	if remade > 0 {
		step = step.Saying("%s, and have the waiting %s made again", step.Summary, prose.Pick(remade, "pod", "pods"))
	}
	return step
}

func containerNamed(spec *v1.PodSpec, name string) *v1.Container {
	for _, c := range workload.Containers(spec) {
		if c.Name == name {
			return c
		}
	}
	return nil
}
