package manifest

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file tells what a manifest changes in a workload that the cluster has.

// placementRules are the parts of a pod's spec, besides its requests, that say where it may run.
var placementRules = []struct {
	name string
	of   func(*v1.PodSpec) v1.PodSpec
}{
	{"nodeSelector", func(s *v1.PodSpec) v1.PodSpec { return v1.PodSpec{NodeSelector: s.NodeSelector, NodeName: s.NodeName} }},
	{"affinity", func(s *v1.PodSpec) v1.PodSpec { return v1.PodSpec{Affinity: s.Affinity} }},
	{"tolerations", func(s *v1.PodSpec) v1.PodSpec { return v1.PodSpec{Tolerations: s.Tolerations} }},
	{"topology spread", func(s *v1.PodSpec) v1.PodSpec {
		return v1.PodSpec{TopologySpreadConstraints: s.TopologySpreadConstraints}
	}},
	{"priority class", func(s *v1.PodSpec) v1.PodSpec { return v1.PodSpec{PriorityClassName: s.PriorityClassName} }},
	{"runtime class", func(s *v1.PodSpec) v1.PodSpec { return v1.PodSpec{RuntimeClassName: s.RuntimeClassName} }},
	{"scheduler", func(s *v1.PodSpec) v1.PodSpec {
		return v1.PodSpec{SchedulerName: s.SchedulerName, SchedulingGates: s.SchedulingGates}
	}},
	{"devices", func(s *v1.PodSpec) v1.PodSpec { return v1.PodSpec{ResourceClaims: s.ResourceClaims} }},
	{"claims", func(s *v1.PodSpec) v1.PodSpec {
		return v1.PodSpec{Volumes: xslices.Filter(s.Volumes, func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })}
	}},
	{"host ports", func(s *v1.PodSpec) v1.PodSpec {
		var ports []v1.ContainerPort
		for _, c := range workload.Containers(s) {
			ports = append(ports, xslices.Filter(c.Ports, func(p v1.ContainerPort) bool { return p.HostPort != 0 || s.HostNetwork })...)
		}
		return v1.PodSpec{Containers: []v1.Container{{Ports: ports}}}
	}},
}

// noteChanges says what differs between two versions of a workload. Its own labels and annotations do not count.
func noteChanges(subject *sim.Subject, live, next store.Object) {
	if _, isPod := live.(*v1.Pod); isPod && apiserver.Simulated(live) {
		return // it is replaced by a new one
	} else if subject.Unchanged = live == next; subject.Unchanged {
		return
	}
	live, next = store.Copy(live), store.Copy(next)
	apiserver.Default(live)
	apiserver.Default(next)
	earlier, templateChanges := workload.PodSets(live), 0
	for _, set := range workload.PodSets(next) {
		i := slices.IndexFunc(earlier, func(other workload.PodSet) bool { return other.Name == set.Name })
		if i < 0 {
			subject.Changes, subject.Moved = append(subject.Changes, "pod set "+set.Name), true
			continue
		}
		was := earlier[i]
		if was.Size() != set.Size() {
			subject.Changes = append(subject.Changes, fmt.Sprintf("replicas %d → %d", was.Size(), set.Size()))
		}
		changes := requestChanges(was.Spec, set.Spec)
		for _, rule := range placementRules {
			if !equality.Semantic.DeepEqual(rule.of(was.Spec), rule.of(set.Spec)) {
				changes = append(changes, rule.name)
			}
		}
		subject.Moved = subject.Moved || len(changes) > 0
		if !slices.EqualFunc(workload.Containers(was.Spec), workload.Containers(set.Spec), func(a, b *v1.Container) bool { return a.Image == b.Image }) {
			changes = append(changes, "images")
		}
		subject.Changes, templateChanges = xslices.AppendNew(subject.Changes, changes...), templateChanges+len(changes)
	}
	switch {
	case templateChanges == 0 && !workload.SameTemplates(live, next):
		subject.Changes = append(subject.Changes, "pod template")
	case len(subject.Changes) == 0 && !sameSpecField(live, next):
		subject.Changes = []string{"spec"}
	}
	subject.Unchanged = len(subject.Changes) == 0
}

func requestChanges(was, is *v1.PodSpec) (changes []string) {
	requestsOf := func(spec *v1.PodSpec) v1.ResourceList {
		// Only a pod, and not a template, gets its limits for requests.
		pod := &v1.Pod{Spec: *spec.DeepCopy()}
		apiserver.Default(pod)
		return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	}
	before, after := requestsOf(was), requestsOf(is)
	amount := func(q resource.Quantity) string {
		if q.IsZero() {
			return "none"
		}
		return prose.Amount(q)
	}
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if !before[name].Equal(after[name]) {
			changes = append(changes, fmt.Sprintf("%s request %s → %s", name, amount(before[name]), amount(after[name])))
		}
	}
	return changes
}

func sameSpecField(a, b store.Object) bool {
	first, errFirst := runtime.DefaultUnstructuredConverter.ToUnstructured(a)
	second, errSecond := runtime.DefaultUnstructuredConverter.ToUnstructured(b)
	return errFirst == nil && errSecond == nil && equality.Semantic.DeepEqual(first["spec"], second["spec"])
}
