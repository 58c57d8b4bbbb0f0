package explain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func requirementOf(m predicates.LabelMismatch) v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: m.Key, Operator: m.Operator, Values: m.Wanted}
}

// metByAnyNode reports whether a requirement is met somewhere, and so is not a mistake.
func (s *survey) metByAnyNode(m predicates.LabelMismatch) bool {
	switch {
	case m.Key == metav1.ObjectNameField:
		return slices.ContainsFunc(s.nodes, func(node *v1.Node) bool { return match.Meets(node, requirementOf(m)) })
	case m.Operator == v1.NodeSelectorOpIn:
		return slices.ContainsFunc(m.Wanted, func(value string) bool {
			_, has := slices.BinarySearch(s.labels()[m.Key], value)
			return has
		})
	case m.Operator == v1.NodeSelectorOpNotIn || m.Operator == v1.NodeSelectorOpDoesNotExist:
		return true
	}
	return slices.ContainsFunc(s.labels()[m.Key], func(value string) bool {
		return match.Meets(&v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{m.Key: value}}}, requirementOf(m))
	})
}

// correction returns what a requirement that no node meets was probably meant to be, judging
// by one node, and the kind of mistake. The code is "" if it does not look like a mistake.
func (s *survey) correction(m predicates.LabelMismatch, node *v1.Node) (predicates.LabelMismatch, Code) {
	if m.Key == "" || m.Key == metav1.ObjectNameField || s.metByAnyNode(m) {
		return m, ""
	}
	meant, code := m, LabelNearMiss
	if m.Found == nil {
		if meant.Key = s.intendedKey(m.Key, node); meant.Key == "" {
			return m, ""
		} else if meant.Key == nearmiss.Successor(m.Key) {
			code = RetiredLabel
		}
	}
	value := node.Labels[meant.Key]
	switch {
	case match.Meets(node, requirementOf(meant)):
	case m.Operator == v1.NodeSelectorOpIn && slices.ContainsFunc(m.Wanted, func(wanted string) bool {
		return nearmiss.Value(meant.Key, wanted, value) || meant.Key == v1.LabelHostname && wanted == node.Name
	}):
		meant.Wanted = []string{value}
	case m.Operator == v1.NodeSelectorOpGt || m.Operator == v1.NodeSelectorOpLt:
		if meant.Wanted = s.satisfyingDecimals(m); !slices.Contains(meant.Wanted, value) {
			return m, ""
		}
		meant.Operator, code = v1.NodeSelectorOpIn, NonIntegerComparison
	default:
		return m, ""
	}
	return meant, code
}

// intendedKey returns the label of a node that a key was probably meant as, or "".
func (s *survey) intendedKey(key string, node *v1.Node) string {
	if successor := nearmiss.Successor(key); successor != "" && metav1.HasLabel(node.ObjectMeta, successor) {
		return successor
	}
	if len(s.labels()[key]) > 0 {
		return ""
	}
	for _, candidate := range slices.Sorted(maps.Keys(node.Labels)) {
		if nearmiss.Key(key, candidate) {
			return candidate
		}
	}
	return ""
}

// satisfyingDecimals returns the values that would pass Gt or Lt if they compared decimals.
func (s *survey) satisfyingDecimals(m predicates.LabelMismatch) []string {
	if len(m.Wanted) != 1 {
		return nil
	}
	bound, err := strconv.ParseFloat(m.Wanted[0], 64)
	return slices.DeleteFunc(slices.Clone(s.labels()[m.Key]), func(text string) bool {
		value, notNumber := strconv.ParseFloat(text, 64)
		return err != nil || notNumber != nil || value == bound || value > bound != (m.Operator == v1.NodeSelectorOpGt)
	})
}

// runtimeClassBehind returns the RuntimeClass that put a key into the pod's nodeSelector, or nil.
func (b *blockage) runtimeClassBehind(m predicates.LabelMismatch) *nodev1.RuntimeClass {
	if m.Source != predicates.FromNodeSelector || b.pod.Spec.RuntimeClassName == nil {
		return nil
	}
	class := store.Get[*nodev1.RuntimeClass](b.objects, "", *b.pod.Spec.RuntimeClassName)
	if class == nil || class.Scheduling == nil {
		return nil
	}
	if _, merged := class.Scheduling.NodeSelector[m.Key]; !merged {
		return nil
	}
	return class
}

func (b *blockage) selectorField(m predicates.LabelMismatch) string {
	switch m.Source {
	case predicates.FromNodeAffinity:
		return b.field(fmt.Sprintf("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[%d]", m.Term))
	case predicates.FromScheduler:
		return b.field("schedulerName")
	}
	return b.field(string(m.Source))
}

func (b *blockage) labelCauses(c *class) []cause {
	var causes []cause
	for _, m := range b.mismatches(c) {
		causes = append(causes, b.labelCause(c, m).at(b.selectorField(m)))
	}
	if len(causes) > 0 {
		return causes
	}
	// A selector that the user never wrote is worth a word when it alone rules a node out.
	for _, other := range b.classes {
		if unmet := b.mismatches(other); len(other.blockers) == 1 && len(unmet) == 1 && b.runtimeClassBehind(unmet[0]) != nil {
			return []cause{found(LabelMismatch, rankMistake, "RuntimeClass %s adds the selector %s, which rules out %s, where it would otherwise fit.",
				*b.pod.Spec.RuntimeClassName, unmet[0].Requirement(), other.node.Name).at(b.field("runtimeClassName"))}
		}
	}
	return nil
}

func (b *blockage) labelCause(c *class, m predicates.LabelMismatch) cause {
	wanted, node := m.Requirement(), c.node.Name
	who := "It"
	if class := b.runtimeClassBehind(m); class != nil {
		who = "RuntimeClass " + class.Name
	} else if m.Source == predicates.FromScheduler {
		who = "The scheduler's profile"
	}
	switch meant, code := b.correction(m, c.node); {
	case code == RetiredLabel:
		return found(code, rankMistake, "No node has %s, a retired label; %s has its successor %s.", m.Key, node, meant.Key).briefly("the retired label %s", m.Key)
	case code == NonIntegerComparison:
		return found(code, rankMistake, "%s can match no node, because Gt and Lt compare only whole numbers; the nodes have %s.", wanted, prose.Few(b.labels()[m.Key])).briefly("the comparison %s", wanted)
	case code == LabelNearMiss:
		brief := fmt.Sprintf("the selector key %s (the label is %s)", m.Key, meant.Key)
		if meant.Key == m.Key {
			brief = fmt.Sprintf("the selector value %q (the label has %q)", m.Wanted[0], meant.Wanted[0])
		}
		return found(code, rankMistake, "%s selects %s, but %s has %s, and labels must match exactly.", who, wanted, node, meant.Requirement()).briefly("%s", brief)
	case m.Key == "":
		return found(LabelOnNoNode, rankMistake, "Its node affinity has an empty term, which matches no node.").briefly("an empty affinity term")
	case b.metByAnyNode(m):
		return found(LabelMismatch, rankRule, "%s selects %s, which %s does not meet, and the nodes that do fail other rules.", who, wanted, node).briefly("its selector %s", wanted)
	case m.Key == metav1.ObjectNameField:
		return found(LabelOnNoNode, rankMistake, "It is pinned to %s, and there is no such node.", prose.List(m.Wanted)).briefly("its pin to %s", prose.List(m.Wanted))
	}
	aside := "no node or pool has that label"
	if values := b.labels()[m.Key]; len(values) > 0 {
		aside = "the nodes have only " + prose.Few(values)
	}
	if i := slices.IndexFunc(b.templates, func(t *v1.Node) bool { return match.Meets(t, requirementOf(m)) }); i >= 0 {
		aside = "only the template " + b.templates[i].Name + " has it, and that pool has no node"
	} else if successor := nearmiss.Successor(m.Key); successor != "" {
		aside += "; it is retired in favour of " + successor
	}
	return found(LabelOnNoNode, rankMistake, "%s selects %s, but %s.", who, wanted, aside).briefly("its selector %s, which no node meets", wanted)
}

// nearToleration returns the toleration that the user probably wrote for a taint, and how it misses.
func (b *blockage) nearToleration(taint v1.Taint) (v1.Toleration, string) {
	for _, t := range b.written().Tolerations {
		// One with a time limit is about staying on a failing node, not about getting onto one.
		if t.TolerationSeconds != nil && pools.Ailment(taint) != "" {
			continue
		}
		switch {
		case t.Key == taint.Key && t.Effect != "" && t.Effect != taint.Effect:
			return t, fmt.Sprintf("covers only the effect %s", t.Effect)
		case t.Key == taint.Key && t.Value == "":
			return t, "has no operator, so it matches only an empty value"
		case t.Key == taint.Key:
			return t, fmt.Sprintf("is for the value %s", t.Value)
		case nearmiss.Successor(t.Key) == taint.Key:
			return t, "is for the retired key " + t.Key
		case nearmiss.Key(t.Key, taint.Key):
			return t, "is for the key " + t.Key
		}
	}
	return v1.Toleration{}, ""
}

func (b *blockage) taintCauses(c *class) []cause {
	var causes []cause
	// Where other nodes in focus fail for reasons of the pod's own, a sick node is a bystander.
	r := rankRule
	if len(names(b.focus, func(other *class) bool { return len(other.taints()) == 0 && !other.cordoned() })) > 0 {
		r = rankBystander
	}
	if c.cordoned() {
		nodes := names(b.focus, (*class).cordoned)
		causes = append(causes, found(NodeCordoned, r, "%s %s cordoned.", prose.Few(nodes), prose.Pick(len(nodes), "is", "are")).briefly("a cordon"))
	}
	for _, taint := range c.taints() {
		nodes := names(b.focus, func(other *class) bool { return slices.Contains(other.taints(), taint) })
		there, has, text := prose.Few(nodes), prose.Pick(len(nodes), "has", "have"), taint.ToString()
		next := found(UntoleratedTaint, r, "%s %s the taint %s, which the pod does not tolerate.", there, has, text)
		if _, miss := b.nearToleration(taint); miss != "" {
			next = found(TolerationNearMiss, rankMistake, "%s %s the taint %s, and the pod's toleration %s.", there, has, text, miss)
		} else if ailment := pools.Ailment(taint); ailment != "" {
			next = found(UnhealthyNode, r, "%s %s %s (taint %s), which needs repair rather than a toleration.", there, prose.Pick(len(nodes), "is", "are"), ailment, taint.Key)
		}
		causes = append(causes, next.at(b.field("tolerations")).briefly("the taint %s", text))
	}
	return causes
}
