// Package match takes node selectors and tolerations apart, so that each part can be put
// to upstream's matchers on its own.
package match

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/predicates"
)

// Pod lists what a node fails of a pod's nodeSelector and required node affinity.
func Pod(spec *v1.PodSpec, node *v1.Node) []predicates.LabelMismatch {
	var unmet []predicates.LabelMismatch
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		if found, has := node.Labels[key]; !has || found != spec.NodeSelector[key] {
			unmet = append(unmet, predicates.LabelMismatch{
				Source: predicates.FromNodeSelector, Key: key, Operator: v1.NodeSelectorOpIn,
				Wanted: []string{spec.NodeSelector[key]}, Found: Label(node, key),
			})
		}
	}
	if required := RequiredAffinity(spec); required != nil {
		unmet = append(unmet, Terms(predicates.FromNodeAffinity, required.NodeSelectorTerms, node)...)
	}
	return unmet
}

// RequiredAffinity returns a pod's required node affinity, or nil.
func RequiredAffinity(spec *v1.PodSpec) *v1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// Terms lists what a node fails of each term, or nothing if it meets one of them.
func Terms(source predicates.LabelSource, terms []v1.NodeSelectorTerm, node *v1.Node) []predicates.LabelMismatch {
	if len(terms) == 0 {
		return []predicates.LabelMismatch{{Source: source}}
	}
	var unmet []predicates.LabelMismatch
	for i, term := range terms {
		before := len(unmet)
		fail := func(r v1.NodeSelectorRequirement, found *string) {
			unmet = append(unmet, predicates.LabelMismatch{
				Source: source, Term: i, Key: r.Key, Operator: r.Operator, Wanted: slices.Clone(r.Values), Found: found,
			})
		}
		if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
			fail(v1.NodeSelectorRequirement{}, nil)
		}
		for _, r := range term.MatchExpressions {
			if !Meets(node, r) {
				fail(r, Label(node, r.Key))
			}
		}
		for _, r := range term.MatchFields {
			if !Meets(node, r) {
				fail(r, new(node.Name))
			}
		}
		if len(unmet) == before {
			return nil
		}
	}
	return unmet
}

// Meets reports whether a node meets one requirement. None meets one that does not parse.
func Meets(node *v1.Node, r v1.NodeSelectorRequirement) bool {
	if r.Operator == v1.NodeSelectorOpIn && r.Key != metav1.ObjectNameField {
		// By far the commonest case, and upstream's parser is slow.
		value, has := node.Labels[r.Key]
		return has && slices.Contains(r.Values, value)
	}
	term := v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{r}}
	if r.Key == metav1.ObjectNameField {
		term = v1.NodeSelectorTerm{MatchFields: term.MatchExpressions}
	}
	meets, _ := corehelpers.MatchNodeSelectorTerms(node, &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}})
	return meets
}

// Label returns a node's value for a label, or nil.
func Label(node *v1.Node, key string) *string {
	if value, has := node.Labels[key]; has {
		return &value
	}
	return nil
}

// Untolerated lists the taints that keep a pod off a node.
func Untolerated(tolerations []v1.Toleration, node *v1.Node) []v1.Taint {
	var taints []v1.Taint
	for _, taint := range node.Spec.Taints {
		hard := taint.Effect == v1.TaintEffectNoSchedule || taint.Effect == v1.TaintEffectNoExecute
		if hard && !corehelpers.TolerationsTolerateTaint(klog.Logger{}, tolerations, &taint, false) {
			taint.TimeAdded = nil
			taints = append(taints, taint)
		}
	}
	return taints
}
