package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// part is those pods of a subject that come from one template, and so take the same change.
type part struct {
	// subject has only those pods, and counts only them.
	subject *simulate.Subject
	// set is the template as it was written. For pods whose owner the snapshot lacks, it is the first.
	set workload.PodSet
	scope
}

// scope is what a change to a part's template changes.
type scope struct {
	// owner is the kind, namespace and name of the subject.
	owner simulate.Ref
	// carriers are the supplied objects that hold the pod spec: the workload, or else the pods.
	carriers []store.Object
	// title names the part if the subject has others.
	title string
}

func (s *Survey) partsOf(subject *simulate.Subject) (parts []part, err error) {
	if obj := workloadOf(subject); obj != nil {
		parts = partsBySet(subject, s.lenderOr(obj, subject.Namespace))
	} else if s.hasMakers(subject) {
		parts = s.partsByMaker(subject)
	} else if parts, err = s.partsByShape(subject); err != nil {
		return nil, err
	}
	for i := range parts {
		parts[i].owner = refOf(subject)
	}
	if obj := workloadOf(subject); obj != nil && parts[0].carriers[0] != obj {
		parts[0].set.Count = nil // the count is not the lender's
	}
	if len(parts) == 1 {
		parts[0].subject, parts[0].title = subject, ""
	}
	return parts, nil
}

// workloadOf returns the subject as it was supplied, or nil if it is missing or runs no pods.
func workloadOf(subject *simulate.Subject) store.Object {
	if obj, ok := subject.Object.(store.Object); ok && workload.Is(obj) {
		return obj
	}
	return nil
}

func partsBySet(subject *simulate.Subject, obj store.Object) []part {
	var parts []part
	all := workload.PodSets(obj)
	for _, set := range all {
		pods := where(subject.Pods, func(r simulate.PodResult) bool { return workload.SetOf(all, r.Pod).Name == set.Name })
		own := scope{carriers: []store.Object{obj}, title: "pod set " + set.Name}
		parts = append(parts, part{narrowed(subject, pods, set.Size()), set, own})
	}
	return parts
}

// lenderOr returns the workload whose template another uses, or else that other itself.
func (s *Survey) lenderOr(obj store.Object, namespace string) store.Object {
	name := workload.PodSets(obj)[0].Lender
	for _, m := range s.outcome.Manifests {
		if other, ok := m.(store.Object); ok && workload.Is(other) && workload.AsOwner(other) == name &&
			cmp.Or(other.GetNamespace(), metav1.NamespaceDefault) == namespace {
			return other
		}
	}
	return cmp.Or(workload.Get(s.supplied, name.Kind, namespace, name.Name), obj)
}

// makerOf returns the supplied workload that controls a pod, or nil.
func (s *Survey) makerOf(pod *v1.Pod) store.Object {
	owner := workload.OwnerOf(pod)
	return workload.Get(s.supplied, owner.Kind, pod.Namespace, owner.Name)
}

func (s *Survey) hasMakers(subject *simulate.Subject) bool {
	return len(subject.Pods) > 0 && !slices.ContainsFunc(subject.Pods, func(r simulate.PodResult) bool { return s.makerOf(r.Pod) == nil })
}

// partsByMaker is for a custom workload of which the snapshot has only the ReplicaSets, Jobs and the like.
func (s *Survey) partsByMaker(subject *simulate.Subject) (parts []part) {
	byMaker := map[store.Object][]simulate.PodResult{}
	for _, result := range subject.Pods {
		byMaker[s.makerOf(result.Pod)] = append(byMaker[s.makerOf(result.Pod)], result)
	}
	for _, maker := range slices.SortedFunc(maps.Keys(byMaker), store.Compare) {
		set, own := workload.PodSets(maker)[0], scope{carriers: []store.Object{maker}, title: store.KindOf(maker).Kind + " " + maker.GetName()}
		parts = append(parts, part{narrowed(subject, byMaker[maker], max(set.Size(), len(byMaker[maker]))), set, own})
	}
	return parts
}

// partsByShape is for pods whose owner the snapshot lacks. An operator's may be quite unlike.
func (s *Survey) partsByShape(subject *simulate.Subject) ([]part, error) {
	var shapes []workload.Shape
	byShape := map[workload.Shape][]simulate.PodResult{}
	for _, result := range subject.Pods {
		shape, err := workload.ShapeOf(result.Pod)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", store.Describe(result.Pod), err)
		}
		if byShape[shape] == nil {
			shapes = append(shapes, shape)
		}
		byShape[shape] = append(byShape[shape], result)
	}
	parts := make([]part, max(1, len(shapes)))
	for i, shape := range shapes {
		pods, p := byShape[shape], &parts[i]
		p.subject, p.title = narrowed(subject, pods, len(pods)), pods[0].Name
		if len(pods) > 1 {
			p.title += fmt.Sprintf(" and %d like it", len(pods)-1)
		}
		for _, result := range pods {
			if supplied := s.supplied.Twin(result.Pod); supplied != nil {
				p.carriers = append(p.carriers, supplied)
			}
		}
		if len(p.carriers) > 0 {
			p.set = workload.PodSets(p.carriers[0])[0]
		}
	}
	return parts, nil
}

func narrowed(subject *simulate.Subject, pods []simulate.PodResult, desired int) *simulate.Subject {
	own := *subject
	own.Pods, own.Desired, own.Running = pods, desired, max(0, desired-len(pods))
	if !slices.ContainsFunc(pods, func(r simulate.PodResult) bool { return r.Verdict == simulate.NotCreated }) {
		own.Refusals = nil
	}
	return &own
}
