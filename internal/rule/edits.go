package rule

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file has what the remedies of several topics are made of.

// onWorkload makes a step change the subject itself.
func (s *Scene) onWorkload(step fix.Step, change func(store.Object)) fix.Step {
	step = step.For(s.owner.Kind, s.owner.Namespace, s.owner.Name, s.title)
	if s.title != "" {
		step = step.Saying("in %s, %s", s.title, step.Summary)
	}
	if len(s.outcome.Subjects) > 1 && s.outcome.Manifests != nil {
		step = step.Saying("in %s %s, %s", s.owner.Kind, s.owner.Name, step.Summary)
	}
	edits := make([]fix.Edit, len(s.carriers))
	for i, carrier := range s.carriers {
		edits[i] = fix.Changing(carrier, change)
	}
	return step.Doing(edits...)
}

// onSet makes a step change the template of the scene's pods, as the user wrote it.
func (s *Scene) onSet(step fix.Step, change func(workload.PodSet)) fix.Step {
	return s.onWorkload(step, func(obj store.Object) { workload.Edit(obj, s.set.Name, change) })
}

// onPod is onSet for the pod spec. That may lack what admission, or an earlier template, gave the stuck pod.
func (s *Scene) onPod(step fix.Step, change func(*v1.PodSpec)) fix.Step {
	return s.onSet(step, func(set workload.PodSet) { change(set.Spec) })
}

// meta names an object in the subject's namespace.
func (s *Scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.subject.Namespace, Name: name}
}

// freshName returns a name that no object of type T has yet.
func freshName[T store.Object](s *Scene, namespace, stem string) string {
	name := stem
	for n := 2; s.objects.Get(store.KindFor[T](), namespace, name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// evicting proposes to delete pods, given as "namespace/name", if no controller would bring them back.
func evicting(s *Scene, why string, pods ...string) fix.Choice {
	step := fix.ToCluster("delete-pods", fix.CostEvict+fix.Cost(len(pods)), pods...).
		Saying("delete %s, %s", prose.Few(pods), why).
		Warning("This stops running pods, and nothing will create them again.")
	for _, key := range pods {
		namespace, name := store.SplitName(key)
		pod := store.Get[*v1.Pod](s.supplied, namespace, name)
		if pod == nil || !ownerless(pod) || s.isSibling(key) {
			return nil
		}
		if step = step.Doing(fix.Deleting(pod)); namespace == metav1.NamespaceSystem {
			step.Cost = fix.CostLastResort
		}
	}
	return fix.Choice{step}
}

func ownerless(pod *v1.Pod) bool { return workload.OwnerOf(pod) == workload.Owner{} }

func containerNamed(spec *v1.PodSpec, name string) *v1.Container {
	for _, c := range workload.Containers(spec) {
		if c.Name == name {
			return c
		}
	}
	return nil
}
