// Package node has the rules about what a node lacks for a pod: labels, tolerated taints, resources, ports and devices.
package node

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/predicates"
)

func NodeLabels(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, m := range diagnose.LabelMismatches(s.ClusterContext, c) {
		meant, kind := diagnose.Correction(s.ClusterContext, m, c.Node)
		d := unmetLabel(s, c, m)
		if kind != diagnose.NoMistake {
			d = labelMistake(s, c, m, meant, kind)
		}
		if policy := remedy.PolicyBehind(s, m); policy != "" {
			d = d.Advise("have the owner of %s correct it, or exempt this workload", policy)
		}
		all = append(all, d.At(selectorField(s, m)).WithRemedy(func() fix.Choice {
			return slices.Concat(remedy.ChangeSelector(s, c, m, meant, kind), remedy.LabelNode(s, c.Node, m))
		}))
	}
	if len(all) > 0 || s.Pod.Spec.RuntimeClassName == nil {
		return all
	}
	// A selector that the user never wrote is worth a word when it alone rules a node out.
	for _, other := range s.NodeSets {
		if unmet := diagnose.LabelMismatches(s.ClusterContext, other); len(other.Rejections) == 1 && len(unmet) == 1 && remedy.RuntimeClassBehind(s, unmet[0]) != nil {
			return diagnose.Found("LabelMismatch", diagnose.RankMistake,
				"RuntimeClass %s adds the selector %s, which rules out %s, where it would otherwise fit.",
				*s.Pod.Spec.RuntimeClassName, unmet[0].Requirement(), other.Node.Name).At(s.FieldPath("runtimeClassName")).AsList()
		}
	}
	return nil
}

func selectorField(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	switch m.Source {
	case predicates.FromNodeAffinity:
		return s.FieldPath(fmt.Sprintf("affinity.nodeAffinity%s.nodeSelectorTerms[%d]", diagnose.RequiredTerms, m.Term))
	case predicates.FromScheduler:
		return s.FieldPath("schedulerName")
	}
	return s.FieldPath(string(m.Source))
}

// whoSelects begins a sentence.
func whoSelects(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	if class := remedy.RuntimeClassBehind(s, m); class != nil {
		return "RuntimeClass " + class.Name
	} else if own := remedy.NamespaceSelectorBehind(s, m); own != nil {
		return remedy.SelectorOrigin(s, *own)
	} else if policy := remedy.PolicyBehind(s, m); policy != "" {
		return policy
	} else if m.Source == predicates.FromScheduler {
		return "The scheduler's profile"
	}
	return "It"
}

func labelMistake(s *diagnose.PodContext, c *diagnose.NodeSet, m, meant predicates.LabelMismatch, kind diagnose.Mistake) diagnose.Diagnosis {
	wanted := m.Requirement()
	switch kind {
	case diagnose.Retired:
		return diagnose.Found("RetiredLabel", diagnose.RankMistake, "No node has %s, a retired label; %s has its successor %s.",
			m.Key, c.Node.Name, meant.Key).WithBrief("the retired label %s", m.Key)
	case diagnose.DecimalCompared:
		return diagnose.Found("NonIntegerComparison", diagnose.RankMistake,
			"%s can match no node, because Gt and Lt compare only whole numbers; the nodes have %s.",
			wanted, prose.Few(s.NodeLabels()[m.Key])).WithBrief("the comparison %s", wanted)
	}
	d := diagnose.Found("LabelNearMiss", diagnose.RankMistake, "%s selects %s, but %s has %s, and labels must match exactly.",
		whoSelects(s, m), wanted, c.Node.Name, meant.Requirement())
	if meant.Key == m.Key {
		return d.WithBrief("the selector value %q (the label has %q)", m.Wanted[0], meant.Wanted[0])
	}
	return d.WithBrief("the selector key %s (the label is %s)", m.Key, meant.Key)
}

func unmetLabel(s *diagnose.PodContext, c *diagnose.NodeSet, m predicates.LabelMismatch) diagnose.Diagnosis {
	wanted := m.Requirement()
	switch {
	case m.Key == "":
		return diagnose.Found("LabelOnNoNode", diagnose.RankMistake, "Its node affinity has an empty term, which matches no node.").
			WithBrief("an empty affinity term")
	case len(remedy.RivalsOf(s, m)) > 0:
		return diagnose.Found("LabelMismatch", diagnose.RankMistake, "No node meets both %s and %s.", remedy.Sourced(s, m), prose.AnyOf(remedy.RivalsOf(s, m))).
			WithBrief("its selector %s", wanted)
	case diagnose.MetByAnyNode(s.ClusterContext, m):
		return diagnose.Found("LabelMismatch", diagnose.RankFilter, "%s selects %s, which %s does not meet, and the nodes that do fail other rules.",
			whoSelects(s, m), wanted, c.Node.Name).WithBrief("its selector %s", wanted)
	case m.Key == metav1.ObjectNameField:
		return diagnose.Found("LabelOnNoNode", diagnose.RankMistake, "It is pinned to %s, and there is no such node.", prose.List(m.Wanted)).
			WithBrief("its pin to %s", prose.List(m.Wanted))
	}
	aside := "no node or pool has that label"
	if s.Autoscaled() {
		aside = "no node has that label"
	}
	if values := s.NodeLabels()[m.Key]; len(values) > 0 {
		aside = "the nodes have only " + prose.Few(values)
	}
	if i := slices.IndexFunc(s.NodeTemplates, func(t *v1.Node) bool { return match.Meets(t, diagnose.RequirementOf(m)) }); i >= 0 {
		aside = "only the template " + s.NodeTemplates[i].Name + " has it, and that pool has no node"
	} else if successor := nearmiss.Successor(m.Key); successor != "" {
		aside += "; it is retired in favour of " + successor
	}
	return diagnose.Found("LabelOnNoNode", diagnose.RankMistake, "%s selects %s, but %s.", whoSelects(s, m), wanted, aside).
		WithBrief("its selector %s (no node meets it)", wanted)
}

// SelectorContradiction finds two requirements that clash, if every affinity term has such a pair.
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
	var text string
	for _, term := range required.NodeSelectorTerms {
		all := slices.Concat(selector, term.MatchExpressions)
		first, second := clashIn(all)
		switch {
		case first < 0:
			return nil
		case first < len(selector):
			text = fmt.Sprintf("Its nodeSelector wants %s and its node affinity wants %s", diagnose.DescribeRequirement(all[first]), diagnose.DescribeRequirement(all[second]))
		default:
			text = fmt.Sprintf("Its node affinity wants both %s and %s", diagnose.DescribeRequirement(all[first]), diagnose.DescribeRequirement(all[second]))
		}
	}
	return diagnose.Found("SelectorContradiction", diagnose.RankContradiction, "%s, which exclude each other.", text).
		At(s.FieldPath("affinity.nodeAffinity")).AsList()
}

// clashIn returns the positions of two requirements that no node meets together, or -1.
func clashIn(all []v1.NodeSelectorRequirement) (first, second int) {
	for i, one := range all {
		if j := slices.IndexFunc(all[i+1:], func(other v1.NodeSelectorRequirement) bool { return diagnose.Exclusive(one, other) }); j >= 0 {
			return i, i + 1 + j
		}
	}
	return -1, -1
}
