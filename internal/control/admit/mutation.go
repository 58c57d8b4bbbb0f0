package admit

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/predicates"
)

// diffPods returns the differences between two versions of a pod that affect scheduling, or nil.
func diffPods(before, after *core.Pod) *predicates.Mutation {
	var m predicates.Mutation
	changed := func(field string, was, is any) {
		if !equality.Semantic.DeepEqual(was, is) && !slices.Contains(m.Fields, field) {
			m.Fields = append(m.Fields, field)
		}
	}
	own := slices.Concat(before.Spec.InitContainers, before.Spec.Containers)
	for _, c := range slices.Concat(after.Spec.InitContainers, after.Spec.Containers) {
		if i := slices.IndexFunc(own, func(other core.Container) bool { return other.Name == c.Name }); i < 0 {
			m.Containers = append(m.Containers, c.Name)
		} else {
			changed("resources", own[i].Resources, c.Resources)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after.Spec.NodeSelector)) {
		if value, had := before.Spec.NodeSelector[key]; !had || value != after.Spec.NodeSelector[key] {
			m.NodeSelector = append(m.NodeSelector, key+"="+after.Spec.NodeSelector[key])
		}
	}
	for _, t := range after.Spec.Tolerations {
		// The memory-pressure toleration is left out, because PodTolerationRestriction adds it to nearly every pod.
		if t.Key != v1.TaintNodeMemoryPressure && !slices.ContainsFunc(before.Spec.Tolerations, func(was core.Toleration) bool {
			return was.MatchToleration(&t)
		}) {
			taint := core.Taint{Key: cmp.Or(t.Key, "*"), Value: t.Value, Effect: t.Effect}
			m.Tolerations = append(m.Tolerations, taint.ToString())
		}
	}
	changed("affinity", before.Spec.Affinity, after.Spec.Affinity)
	changed("topologySpreadConstraints", before.Spec.TopologySpreadConstraints, after.Spec.TopologySpreadConstraints)
	changed("priorityClassName", before.Spec.PriorityClassName, after.Spec.PriorityClassName)
	changed("runtimeClassName", before.Spec.RuntimeClassName, after.Spec.RuntimeClassName)
	changed("schedulerName", before.Spec.SchedulerName, after.Spec.SchedulerName)
	changed("schedulingGates", before.Spec.SchedulingGates, after.Spec.SchedulingGates)
	if len(m.Containers)+len(m.NodeSelector)+len(m.Tolerations)+len(m.Fields) == 0 {
		return nil
	}
	return &m
}

// MutationBetween describes what a step that podfit did not run has done to a pod. It returns nil if no change affects scheduling.
func MutationBetween(step predicates.Name, before, after *v1.Pod) (*predicates.Mutation, error) {
	was, errBefore := apiserver.ToInternal(before)
	is, errAfter := apiserver.ToInternal(after)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	m := diffPods(was.(*core.Pod), is.(*core.Pod))
	if m != nil {
		m.Step = step
	}
	return m, nil
}
