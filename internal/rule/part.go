package rule

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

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
		parts = partsBySet(subject, obj)
	} else if parts, err = s.partsByShape(subject); err != nil {
		return nil, err
	}
	for i := range parts {
		parts[i].owner = refOf(subject)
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
		desired := 1
		if set.Count != nil {
			desired = int(ptr.Deref(*set.Count, 1))
		}
		own := scope{carriers: []store.Object{obj}, title: "pod set " + set.Name}
		parts = append(parts, part{narrowed(subject, pods, desired), set, own})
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
