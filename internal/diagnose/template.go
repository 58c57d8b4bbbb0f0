package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// PodTemplate is those pods of a subject that come from one template, and so take the same change.
type PodTemplate struct {
	// Subject has only those pods, and counts only them.
	Subject *simulate.Subject
	// Set is the template as it was written. For pods whose owner the snapshot lacks, it is the first.
	Set workload.PodSet
	changeTarget
}

// changeTarget is the objects that a change to a template is made in.
type changeTarget struct {
	// Owner is the kind, namespace and name of the subject.
	Owner simulate.Ref
	// holders are the supplied objects that hold the pod spec: the workload, or else the pods.
	holders []store.Object
	// Title names the template if the subject has others.
	Title string
}

func (s *ClusterContext) templatesOf(subject *simulate.Subject) (templates []PodTemplate, err error) {
	if obj := WorkloadOf(subject); obj != nil {
		templates = templatesBySet(subject, s.templateSource(obj, subject.Namespace))
	} else if s.hasControllers(subject) {
		templates = s.templatesByController(subject)
	} else if templates, err = s.templatesByShape(subject); err != nil {
		return nil, err
	}
	for i := range templates {
		templates[i].Owner = RefOf(subject)
	}
	if obj := WorkloadOf(subject); obj != nil && templates[0].holders[0] != obj {
		templates[0].Set.Count = nil // the count is not in the template's source
	}
	if len(templates) == 1 {
		templates[0].Subject, templates[0].Title = subject, ""
	}
	return templates, nil
}

// WorkloadOf returns the subject as it was supplied, or nil if it is missing or runs no pods.
func WorkloadOf(subject *simulate.Subject) store.Object {
	if obj, ok := subject.Object.(store.Object); ok && workload.Is(obj) {
		return obj
	}
	return nil
}

func templatesBySet(subject *simulate.Subject, obj store.Object) []PodTemplate {
	var templates []PodTemplate
	all := workload.PodSets(obj)
	for _, set := range all {
		pods := xslices.Filter(subject.Pods, func(r simulate.PodResult) bool { return workload.SetOf(all, r.Pod).Name == set.Name })
		own := changeTarget{holders: []store.Object{obj}, Title: "pod set " + set.Name}
		templates = append(templates, PodTemplate{withPods(subject, pods, set.Size()), set, own})
	}
	return templates
}

// templateSource returns the workload whose template obj refers to, or else obj.
func (s *ClusterContext) templateSource(obj store.Object, namespace string) store.Object {
	name := workload.PodSets(obj)[0].TemplateRef
	for _, m := range s.Outcome.Manifests {
		if other, ok := m.(store.Object); ok && workload.Is(other) && workload.AsOwner(other) == name &&
			cmp.Or(other.GetNamespace(), metav1.NamespaceDefault) == namespace {
			return other
		}
	}
	return cmp.Or(workload.Get(s.Supplied, name.Kind, namespace, name.Name), obj)
}

// controllerOf returns the supplied workload that controls a pod, or nil.
func (s *ClusterContext) controllerOf(pod *v1.Pod) store.Object {
	owner := workload.OwnerOf(pod)
	return workload.Get(s.Supplied, owner.Kind, pod.Namespace, owner.Name)
}

func (s *ClusterContext) hasControllers(subject *simulate.Subject) bool {
	return len(subject.Pods) > 0 && !slices.ContainsFunc(subject.Pods, func(r simulate.PodResult) bool { return s.controllerOf(r.Pod) == nil })
}

// templatesByController is for a custom workload of which the snapshot has only the ReplicaSets, Jobs and the like.
func (s *ClusterContext) templatesByController(subject *simulate.Subject) (templates []PodTemplate) {
	byController := map[store.Object][]simulate.PodResult{}
	for _, result := range subject.Pods {
		byController[s.controllerOf(result.Pod)] = append(byController[s.controllerOf(result.Pod)], result)
	}
	for _, controller := range slices.SortedFunc(maps.Keys(byController), store.Compare) {
		set, pods := workload.PodSets(controller)[0], byController[controller]
		own := changeTarget{holders: []store.Object{controller}, Title: store.KindOf(controller).Kind + " " + controller.GetName()}
		templates = append(templates, PodTemplate{withPods(subject, pods, max(set.Size(), len(pods))), set, own})
	}
	return templates
}

// templatesByShape is for pods whose owner the snapshot lacks. An operator's may be quite unlike.
func (s *ClusterContext) templatesByShape(subject *simulate.Subject) ([]PodTemplate, error) {
	var shapes []workload.Shape
	byShape := map[workload.Shape][]simulate.PodResult{}
	for _, result := range subject.Pods {
		shape, err := workload.ShapeOf(result.Pod)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", store.KindAndName(result.Pod), err)
		}
		if byShape[shape] == nil {
			shapes = append(shapes, shape)
		}
		byShape[shape] = append(byShape[shape], result)
	}
	templates := make([]PodTemplate, max(1, len(shapes)))
	for i, shape := range shapes {
		pods, p := byShape[shape], &templates[i]
		p.Subject, p.Title = withPods(subject, pods, len(pods)), pods[0].Name
		if len(pods) > 1 {
			p.Title += fmt.Sprintf(" and %d like it", len(pods)-1)
		}
		for _, result := range pods {
			if supplied := s.Supplied.GetByKey(result.Pod); supplied != nil {
				p.holders = append(p.holders, supplied)
			}
		}
		if len(p.holders) > 0 {
			p.Set = workload.PodSets(p.holders[0])[0]
		}
	}
	return templates, nil
}

func withPods(subject *simulate.Subject, pods []simulate.PodResult, desired int) *simulate.Subject {
	own := *subject
	own.Pods, own.Desired, own.Running = pods, desired, max(0, desired-len(pods))
	if !slices.ContainsFunc(pods, func(r simulate.PodResult) bool { return r.Verdict == simulate.NotCreated }) {
		own.Refusals = nil
	}
	return &own
}
