// Package match takes node selectors apart, so that each requirement can be put to upstream's matcher on its own.
package match

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
)

// RequiredAffinity returns a pod's required node affinity, or nil.
func RequiredAffinity(spec *v1.PodSpec) *v1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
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
