package workload

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/controller"

	"github.com/podfit/podfit/internal/store"
)

// This file simulates a custom controller that places or replaces pods in groups.

// grouping is the groups that some pod sets share.
type grouping struct {
	*groupFields
	sets []PodSet
	// models has a pod for each set.
	models []*v1.Pod
	// done are the pods that have succeeded, and are not made again.
	done []*v1.Pod
}

// group has its pods by the name of their set.
type group map[string][]*v1.Pod

func (g group) pods() []*v1.Pod {
	var all []*v1.Pod
	for _, name := range slices.Sorted(maps.Keys(g)) {
		all = append(all, g[name]...)
	}
	return all
}

func (g *grouping) count() int { return g.sets[0].fromController.groups }

// size is the number of pods that a set has in each group.
func (g *grouping) size(set PodSet) int { return set.Size() / max(1, g.count()) }

// label gives a model the labels by which the pods of other workloads' groups know it for one of a group.
func (f *groupFields) label(model *v1.Pod, objects store.Store) {
	key := controller.ComputeHash(&v1.PodTemplateSpec{ObjectMeta: model.ObjectMeta, Spec: model.Spec}, nil)
	if model.Labels[f.KeyLabel] = key; f.PriorityLabel == "" {
		return
	}
	model.Labels[f.PriorityLabel] = "0"
	for class := range store.All[*schedulingv1.PriorityClass](objects) {
		if name := model.Spec.PriorityClassName; class.Name == name || name == "" && class.GlobalDefault {
			model.Labels[f.PriorityLabel] = strconv.Itoa(int(class.Value))
		}
	}
}

// byIndex sorts the sets' pods into groups. Those without the label fill the groups in turn.
func (g *grouping) byIndex(bySet map[string][]*v1.Pod) map[int]group {
	groups := map[int]group{}
	for _, set := range g.sets {
		for i, pod := range bySet[set.Name] {
			index, err := strconv.Atoi(pod.Labels[g.IndexLabel])
			if err != nil {
				index = i / max(1, g.size(set))
			}
			if groups[index] == nil {
				groups[index] = group{}
			}
			groups[index][set.Name] = append(groups[index][set.Name], pod)
		}
	}
	return groups
}

// step has the strategy plan for one stand-in for each group, which is ready once all of the group is.
func (g *grouping) step(s strategy, currentOf, oldOf map[string][]*v1.Pod) (plan Plan) {
	withDone := bySet(g.sets, g.done)
	for _, set := range g.sets {
		withDone[set.Name] = append(withDone[set.Name], currentOf[set.Name]...)
	}
	current, old, members := g.byIndex(withDone), g.byIndex(oldOf), map[*v1.Pod]group{}
	standIns := func(groups map[int]group, whole func(group) bool) (pods []*v1.Pod) {
		for _, index := range slices.Backward(slices.Sorted(maps.Keys(groups))) {
			pod := &v1.Pod{}
			if whole(groups[index]) && !slices.ContainsFunc(groups[index].pods(), func(p *v1.Pod) bool { return !Ready(p) }) {
				pod.Spec.NodeName, pod.Status.Phase = "any", v1.PodRunning
			}
			pods, members[pod] = append(pods, pod), groups[index]
		}
		return pods
	}
	complete := func(own group) bool {
		return !slices.ContainsFunc(g.sets, func(set PodSet) bool { return len(own[set.Name]) < g.size(set) })
	}
	ofGroups := s.step(&Workload{Desired: g.count(), Extra: replicasOf(nil, "")}, standIns(current, complete), standIns(old, func(group) bool { return true }))
	for _, standIn := range ofGroups.Delete {
		plan.Delete = append(plan.Delete, slices.DeleteFunc(members[standIn].pods(), store.Finished)...)
		clear(members[standIn])
	}
	var incomplete []int
	for _, index := range slices.Sorted(maps.Keys(current)) {
		if own := current[index]; len(own) > 0 && !complete(own) {
			incomplete = append(incomplete, index)
		}
	}
	if len(incomplete) > 0 || ofGroups.Create != nil {
		plan.Create = g.creations(current, incomplete, ofGroups.Create)
	}
	return plan
}

// creations yields the pods that some groups lack, and then a new group for each item of more, which may be nil.
func (g *grouping) creations(current map[int]group, incomplete []int, more iter.Seq[Creation]) iter.Seq[Creation] {
	return func(yield func(Creation) bool) {
		for _, index := range incomplete {
			if !g.fill(index, current[index], yield) {
				return
			}
		}
		if more == nil {
			return
		}
		index := 0
		for range more {
			for len(current[index]) > 0 {
				index++
			}
			if !g.fill(index, nil, yield) {
				return
			}
			index++
		}
	}
}

// extra yields the pods of groups beyond those desired, without end.
func (g *grouping) extra(yield func(Creation) bool) {
	for index := g.count(); g.fill(index, nil, yield); {
		index++
	}
}

// fill yields the pods that a group lacks, and reports whether to go on.
func (g *grouping) fill(index int, own group, yield func(Creation) bool) bool {
	key := g.models[0].Labels[g.KeyLabel] + "-" + strconv.Itoa(index)
	for _, pod := range own.pods() {
		key = cmp.Or(pod.Labels[g.KeyLabel], key)
	}
	for i, set := range g.sets {
		pod := g.models[i].DeepCopy()
		pod.Labels = labels.Merge(pod.Labels, labels.Set{g.IndexLabel: strconv.Itoa(index), g.KeyLabel: key})
		if topologyKey := set.fromController.exclusiveBy; topologyKey != "" {
			g.makeExclusive(pod, topologyKey)
		}
		for range g.size(set) - len(own[set.Name]) {
			if !yield(Creation{Pod: pod, Set: set.Name}) {
				return false
			}
		}
	}
	return true
}

// makeExclusive draws a pod to its group and keeps it from all others. The webhooks do that to a group's first pod, and give the
// rest a selector for its domain, which comes to the same.
func (g *grouping) makeExclusive(pod *v1.Pod, topologyKey string) {
	own := []string{pod.Labels[g.KeyLabel]}
	with := v1.PodAffinityTerm{TopologyKey: topologyKey, LabelSelector: &metav1.LabelSelector{MatchLabels: labels.Set{g.KeyLabel: own[0]}}}
	apart := v1.PodAffinityTerm{TopologyKey: topologyKey, LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: g.KeyLabel, Operator: metav1.LabelSelectorOpExists}, {Key: g.KeyLabel, Operator: metav1.LabelSelectorOpNotIn, Values: own},
	}}}
	if g.PriorityLabel != "" {
		apart.LabelSelector.MatchLabels = labels.Set{g.PriorityLabel: pod.Labels[g.PriorityLabel]}
	}
	if g.AllNamespaces {
		apart.NamespaceSelector = &metav1.LabelSelector{}
	}
	a := cmp.Or(pod.Spec.Affinity, &v1.Affinity{})
	pod.Spec.Affinity, a.PodAffinity, a.PodAntiAffinity = a, cmp.Or(a.PodAffinity, &v1.PodAffinity{}), cmp.Or(a.PodAntiAffinity, &v1.PodAntiAffinity{})
	a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = append(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, with)
	a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = append(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, apart)
}

// exclusiveGaps is for a Job or a StatefulSet that such a controller has made. Its template shows only the annotation.
func exclusiveGaps(obj store.Object) (gaps []Gap) {
	if !store.KindOf(obj).Typed() || OwnerOf(obj) == (Owner{}) || Of(obj) == (barePod{}) {
		return nil
	}
	annotations := PodSets(obj)[0].Meta.Annotations
	for _, kind := range bundledKinds() {
		if f := kind.(*customKind).Groups; f != nil && annotations[f.Exclusive] != "" {
			gaps = append(gaps, Gap{What: "a webhook keeps its new pods in one " + annotations[f.Exclusive] + ", apart from other groups, and that was not simulated"})
		}
	}
	return gaps
}

// ExclusiveAnnotation returns the annotation that has given pods an affinity term with some selector, or "".
func ExclusiveAnnotation(selector string) string {
	for _, kind := range bundledKinds() {
		if f := kind.(*customKind).Groups; f != nil && strings.Contains(selector, f.KeyLabel) {
			return f.Exclusive
		}
	}
	return ""
}
