package rule

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func nodeLabels(s *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for _, m := range labelMismatches(s.ClusterContext, c) {
		meant, kind := correction(s.ClusterContext, m, c.node)
		d := unmetLabel(s, c, m)
		if kind != noMistake {
			d = labelMistake(s, c, m, meant, kind)
		}
		if policy := policyBehind(s, m); policy != "" {
			d = d.advise("have the owner of %s correct it, or exempt this workload", policy)
		}
		all = append(all, d.at(selectorField(s, m)).withRemedy(func() fix.Choice {
			return slices.Concat(changeSelector(s, c, m, meant, kind), labelNode(s, c.node, m))
		}))
	}
	if len(all) > 0 || s.pod.Spec.RuntimeClassName == nil {
		return all
	}
	// A selector that the user never wrote is worth a word when it alone rules a node out.
	for _, other := range s.nodeSets {
		if unmet := labelMismatches(s.ClusterContext, other); len(other.rejections) == 1 && len(unmet) == 1 && runtimeClassBehind(s, unmet[0]) != nil {
			return found("LabelMismatch", rankMistake,
				"RuntimeClass %s adds the selector %s, which rules out %s, where it would otherwise fit.",
				*s.pod.Spec.RuntimeClassName, unmet[0].Requirement(), other.node.Name).at(s.fieldPath("runtimeClassName")).asList()
		}
	}
	return nil
}

// runtimeClassBehind returns the RuntimeClass that put a key into the pod's nodeSelector, or nil.
func runtimeClassBehind(s *PodContext, m predicates.LabelMismatch) *nodev1.RuntimeClass {
	if m.Source != predicates.FromNodeSelector || s.pod.Spec.RuntimeClassName == nil {
		return nil
	}
	class := store.Get[*nodev1.RuntimeClass](s.objects, "", *s.pod.Spec.RuntimeClassName)
	if class == nil || class.Scheduling == nil {
		return nil
	}
	if _, merged := class.Scheduling.NodeSelector[m.Key]; !merged {
		return nil
	}
	return class
}

func selectorField(s *PodContext, m predicates.LabelMismatch) string {
	switch m.Source {
	case predicates.FromNodeAffinity:
		return s.fieldPath(fmt.Sprintf("affinity.nodeAffinity%s.nodeSelectorTerms[%d]", requiredTerms, m.Term))
	case predicates.FromScheduler:
		return s.fieldPath("schedulerName")
	}
	return s.fieldPath(string(m.Source))
}

// whoSelects begins a sentence.
func whoSelects(s *PodContext, m predicates.LabelMismatch) string {
	if class := runtimeClassBehind(s, m); class != nil {
		return "RuntimeClass " + class.Name
	} else if own := namespaceSelectorBehind(s, m); own != nil {
		return selectorOrigin(s, *own)
	} else if policy := policyBehind(s, m); policy != "" {
		return policy
	} else if m.Source == predicates.FromScheduler {
		return "The scheduler's profile"
	}
	return "It"
}

func labelMistake(s *PodContext, c *NodeSet, m, meant predicates.LabelMismatch, kind mistake) Diagnosis {
	wanted := m.Requirement()
	switch kind {
	case retired:
		return found("RetiredLabel", rankMistake, "No node has %s, a retired label; %s has its successor %s.",
			m.Key, c.node.Name, meant.Key).withBrief("the retired label %s", m.Key)
	case decimalCompared:
		return found("NonIntegerComparison", rankMistake,
			"%s can match no node, because Gt and Lt compare only whole numbers; the nodes have %s.",
			wanted, prose.Few(s.nodeLabels()[m.Key])).withBrief("the comparison %s", wanted)
	}
	d := found("LabelNearMiss", rankMistake, "%s selects %s, but %s has %s, and labels must match exactly.",
		whoSelects(s, m), wanted, c.node.Name, meant.Requirement())
	if meant.Key == m.Key {
		return d.withBrief("the selector value %q (the label has %q)", m.Wanted[0], meant.Wanted[0])
	}
	return d.withBrief("the selector key %s (the label is %s)", m.Key, meant.Key)
}

func unmetLabel(s *PodContext, c *NodeSet, m predicates.LabelMismatch) Diagnosis {
	wanted := m.Requirement()
	switch {
	case m.Key == "":
		return found("LabelOnNoNode", rankMistake, "Its node affinity has an empty term, which matches no node.").
			withBrief("an empty affinity term")
	case len(rivalsOf(s, m)) > 0:
		return found("LabelMismatch", rankMistake, "No node meets both %s and %s.", sourced(s, m), prose.AnyOf(rivalsOf(s, m))).
			withBrief("its selector %s", wanted)
	case metByAnyNode(s.ClusterContext, m):
		return found("LabelMismatch", rankFilter, "%s selects %s, which %s does not meet, and the nodes that do fail other rules.",
			whoSelects(s, m), wanted, c.node.Name).withBrief("its selector %s", wanted)
	case m.Key == metav1.ObjectNameField:
		return found("LabelOnNoNode", rankMistake, "It is pinned to %s, and there is no such node.", prose.List(m.Wanted)).
			withBrief("its pin to %s", prose.List(m.Wanted))
	}
	aside := "no node or pool has that label"
	if s.autoscaled() {
		aside = "no node has that label"
	}
	if values := s.nodeLabels()[m.Key]; len(values) > 0 {
		aside = "the nodes have only " + prose.Few(values)
	}
	if i := slices.IndexFunc(s.Templates, func(t *v1.Node) bool { return match.Meets(t, requirementOf(m)) }); i >= 0 {
		aside = "only the template " + s.Templates[i].Name + " has it, and that pool has no node"
	} else if successor := nearmiss.Successor(m.Key); successor != "" {
		aside += "; it is retired in favour of " + successor
	}
	return found("LabelOnNoNode", rankMistake, "%s selects %s, but %s.", whoSelects(s, m), wanted, aside).
		withBrief("its selector %s (no node meets it)", wanted)
}

// sourced words a requirement with where it comes from.
func sourced(s *PodContext, m predicates.LabelMismatch) string {
	source := "its " + string(m.Source)
	if class := runtimeClassBehind(s, m); class != nil {
		source = "RuntimeClass " + class.Name
	} else if own := namespaceSelectorBehind(s, m); own != nil && own.Default {
		source = fmt.Sprintf("OpenShift's defaultNodeSelector, since namespace %s has no annotation %s", s.subject.Namespace,
			own.Annotation)
	} else if own != nil {
		source = "namespace " + s.subject.Namespace
	} else if policy := policyBehind(s, m); policy != "" {
		source = policy
	}
	return fmt.Sprintf("%s (from %s)", m.Requirement(), source)
}

// rivalsOf words the pod's other requirements, if they rule out every node that meets one.
func rivalsOf(s *PodContext, m predicates.LabelMismatch) (rivals []string) {
	for _, c := range where(s.nodeSets, func(c *NodeSet) bool { return match.Meets(c.node, requirementOf(m)) }) {
		unmet := where(labelMismatches(s.ClusterContext, c), inPodSpec)
		if len(unmet) == 0 {
			return nil
		}
		if rival := sourced(s, unmet[0]); !slices.Contains(rivals, rival) {
			rivals = append(rivals, rival)
		}
	}
	return rivals
}

func inPodSpec(m predicates.LabelMismatch) bool {
	return m.Source == predicates.FromNodeSelector || m.Source == predicates.FromNodeAffinity
}

// selectorContradiction finds two requirements that clash, if every affinity term has such a pair.
func selectorContradiction(s *PodContext) []Diagnosis {
	required := match.RequiredAffinity(&s.pod.Spec)
	if len(s.candidates) == 0 || required == nil || len(required.NodeSelectorTerms) == 0 {
		return nil
	}
	var selector []v1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(s.pod.Spec.NodeSelector)) {
		value := s.pod.Spec.NodeSelector[key]
		selector = append(selector, v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}})
	}
	var text string
	for _, term := range required.NodeSelectorTerms {
		all := slices.Concat(selector, term.MatchExpressions)
		first, second := clashIn(all)
		switch {
		case first < 0:
			return nil
		case first < len(selector):
			text = fmt.Sprintf("Its nodeSelector wants %s and its node affinity wants %s", describeRequirement(all[first]), describeRequirement(all[second]))
		default:
			text = fmt.Sprintf("Its node affinity wants both %s and %s", describeRequirement(all[first]), describeRequirement(all[second]))
		}
	}
	return found("SelectorContradiction", rankContradiction, "%s, which exclude each other.", text).
		at(s.fieldPath("affinity.nodeAffinity")).asList()
}

// clashIn returns the positions of two requirements that no node meets together, or -1.
func clashIn(all []v1.NodeSelectorRequirement) (first, second int) {
	for i, one := range all {
		if j := slices.IndexFunc(all[i+1:], func(other v1.NodeSelectorRequirement) bool { return exclusive(one, other) }); j >= 0 {
			return i, i + 1 + j
		}
	}
	return -1, -1
}
