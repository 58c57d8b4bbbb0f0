package diagnose

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file compares requirements on node labels with the labels that nodes have.

// DescribeRequirement words a requirement, as in "zone=a".
func DescribeRequirement(r v1.NodeSelectorRequirement) string {
	return predicates.LabelMismatch{Key: r.Key, Operator: r.Operator, Wanted: r.Values}.Requirement()
}

// DetailsOf identifies a requirement within a step.
func DetailsOf(m predicates.LabelMismatch) []string {
	return append([]string{m.Key, string(m.Operator)}, m.Wanted...)
}

// LabelMismatches returns what a node set fails of the pod's selector, and of the affinity term that it comes nearest to meeting.
func LabelMismatches(s *ClusterContext, c *NodeSet) []predicates.LabelMismatch {
	var all []predicates.LabelMismatch
	perTerm := map[int]int{}
	for _, b := range c.Rejections {
		for _, m := range b.Labels {
			if all = append(all, m); m.Source != predicates.FromNodeAffinity {
				continue
			}
			if perTerm[m.Term] += 3; s.IsMistake(m, c.Node) {
				perTerm[m.Term] -= 2
			}
		}
	}
	nearest := 0
	for term := range len(perTerm) {
		if perTerm[term] < perTerm[nearest] {
			nearest = term
		}
	}
	return xslices.Filter(all, func(m predicates.LabelMismatch) bool {
		return m.Source != predicates.FromNodeAffinity || m.Term == nearest
	})
}

// SelectorDistance measures how far a node set is from what the pod selects.
func SelectorDistance(s *ClusterContext, c *NodeSet) (n int) {
	for _, m := range LabelMismatches(s, c) {
		switch {
		case s.IsMistake(m, c.Node):
			n++
		case m.Key == v1.LabelOSStable:
			n += 9
		default:
			n += 3
		}
	}
	return n
}

// Exclusive reports whether no value of a label meets two requirements.
func Exclusive(x, y v1.NodeSelectorRequirement) bool {
	if y.Operator == v1.NodeSelectorOpIn || y.Operator == v1.NodeSelectorOpExists && x.Operator != v1.NodeSelectorOpIn {
		x, y = y, x
	}
	switch {
	case x.Key != y.Key:
		return false
	case x.Operator == v1.NodeSelectorOpIn:
		return !slices.ContainsFunc(x.Values, func(value string) bool { return labelcheck.ValueMeets(value, y) })
	}
	return x.Operator == v1.NodeSelectorOpExists && y.Operator == v1.NodeSelectorOpDoesNotExist
}

// RequiredTerms ends the field path of the terms that an affinity requires.
const RequiredTerms = ".requiredDuringSchedulingIgnoredDuringExecution"

// PodTerms returns the pod's own required terms of one kind. It never returns nil.
func PodTerms(spec *v1.PodSpec, rule predicates.AffinityRule) *[]v1.PodAffinityTerm {
	switch a := spec.Affinity; {
	case a != nil && rule == predicates.OwnAffinity && a.PodAffinity != nil:
		return &a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	case a != nil && rule == predicates.OwnAntiAffinity && a.PodAntiAffinity != nil:
		return &a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return new([]v1.PodAffinityTerm)
}

// Selects reports whether a term matches a pod's labels. As in the scheduler, a selector that does not parse matches nothing.
func Selects(term v1.PodAffinityTerm, pod *v1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// VolumeRequirements returns what every node that reaches a volume must meet. The volume may be nil.
func VolumeRequirements(pv *v1.PersistentVolume) (required []v1.NodeSelectorRequirement) {
	if pv == nil {
		return nil
	}
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil && len(a.Required.NodeSelectorTerms) == 1 {
		required = slices.Clone(a.Required.NodeSelectorTerms[0].MatchExpressions)
	}
	for _, key := range []string{v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone} {
		if zone := pv.Labels[key]; zone != "" {
			required = append(required, v1.NodeSelectorRequirement{
				Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn, Values: volumes.Zones(zone),
			})
		}
	}
	return required
}
