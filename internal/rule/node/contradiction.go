package node

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/match"
)

// SelectorContradiction finds a pod that no node could match: every term of its node affinity contradicts itself or
// the pod's nodeSelector.
func SelectorContradiction(s *diagnose.PodContext) []diagnose.Diagnosis {
	required := match.RequiredAffinity(&s.Pod.Spec)
	if len(s.Candidates) == 0 || required == nil || len(required.NodeSelectorTerms) == 0 {
		return nil
	}
	var selector []v1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(s.Pod.Spec.NodeSelector)) {
		value := s.Pod.Spec.NodeSelector[key]
		selector = append(selector, v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}})
	}
	var d diagnose.Diagnosis
	for _, term := range required.NodeSelectorTerms {
		all := slices.Concat(selector, term.MatchExpressions)
		first, second := findContradiction(all)
		if first < 0 {
			return nil
		}
		one, other := diagnose.DescribeRequirement(all[first]), diagnose.DescribeRequirement(all[second])
		if first < len(selector) {
			d = diagnose.Found("SelectorContradiction", diagnose.RankContradiction,
				"Its nodeSelector requires %s, and its node affinity requires %s. No node can match both.", one, other).
				Keyed("selector-contradicts-node-affinity", one, other)
		} else {
			d = diagnose.Found("SelectorContradiction", diagnose.RankContradiction,
				"Its node affinity requires both %s and %s. No node can match both.", one, other).
				Keyed("node-affinity-contradiction", one, other)
		}
	}
	return d.At(s.FieldPath("affinity.nodeAffinity")).AsList()
}

// findContradiction returns the positions of two requirements that no node meets together, or -1.
func findContradiction(all []v1.NodeSelectorRequirement) (first, second int) {
	for i, one := range all {
		if j := slices.IndexFunc(all[i+1:], func(other v1.NodeSelectorRequirement) bool { return diagnose.Exclusive(one, other) }); j >= 0 {
			return i, i + 1 + j
		}
	}
	return -1, -1
}
