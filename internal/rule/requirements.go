package rule

import (
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/predicates"
)

// This file holds requirements on node labels against the labels that nodes have.

func requirementOf(m predicates.LabelMismatch) v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: m.Key, Operator: m.Operator, Values: m.Wanted}
}

func describeRequirement(r v1.NodeSelectorRequirement) string {
	return predicates.LabelMismatch{Key: r.Key, Operator: r.Operator, Wanted: r.Values}.Requirement()
}

// detailsOf identifies a requirement within a step.
func detailsOf(m predicates.LabelMismatch) []string {
	return append([]string{m.Key, string(m.Operator)}, m.Wanted...)
}

func valueMeets(value string, r v1.NodeSelectorRequirement) bool {
	return match.Meets(&v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{r.Key: value}}}, r)
}

// metByAnyNode reports whether a requirement is met somewhere, and so is not a mistake.
func metByAnyNode(s *ClusterContext, m predicates.LabelMismatch) bool {
	switch {
	case m.Key == metav1.ObjectNameField:
		return slices.ContainsFunc(s.nodes, func(node *v1.Node) bool { return match.Meets(node, requirementOf(m)) })
	case m.Operator == v1.NodeSelectorOpIn:
		return slices.ContainsFunc(m.Wanted, func(value string) bool {
			_, has := slices.BinarySearch(s.nodeLabels()[m.Key], value)
			return has
		})
	case m.Operator == v1.NodeSelectorOpNotIn || m.Operator == v1.NodeSelectorOpDoesNotExist:
		return true
	}
	return slices.ContainsFunc(s.nodeLabels()[m.Key], func(value string) bool { return valueMeets(value, requirementOf(m)) })
}

// mistake is a kind of mistake in a requirement.
type mistake int

const (
	noMistake mistake = iota
	misspelt
	retired
	decimalCompared
)

// correction returns what a requirement that no node meets was probably meant to be, judging by one node.
func correction(s *ClusterContext, m predicates.LabelMismatch, node *v1.Node) (predicates.LabelMismatch, mistake) {
	if m.Key == "" || m.Key == metav1.ObjectNameField || metByAnyNode(s, m) {
		return m, noMistake
	}
	meant, kind := m, misspelt
	if m.Found == nil {
		if meant.Key = intendedKey(s, m.Key, node); meant.Key == "" {
			return m, noMistake
		} else if meant.Key == nearmiss.Successor(m.Key) {
			kind = retired
		}
	}
	value := node.Labels[meant.Key]
	nearly := func(wanted string) bool {
		return nearmiss.Value(meant.Key, wanted, value) || meant.Key == v1.LabelHostname && wanted == node.Name
	}
	switch {
	case match.Meets(node, requirementOf(meant)):
	case m.Operator == v1.NodeSelectorOpIn && slices.ContainsFunc(m.Wanted, nearly):
		meant.Wanted = []string{value}
	case slices.Contains(satisfyingDecimals(s, m), value):
		meant.Operator, meant.Wanted, kind = v1.NodeSelectorOpIn, satisfyingDecimals(s, m), decimalCompared
	default:
		return m, noMistake
	}
	return meant, kind
}

func isMistake(s *ClusterContext, m predicates.LabelMismatch, node *v1.Node) bool {
	_, kind := correction(s, m, node)
	return kind != noMistake
}

// intendedKey returns the label of a node that a key was probably meant as, or "".
func intendedKey(s *ClusterContext, key string, node *v1.Node) string {
	if successor := nearmiss.Successor(key); successor != "" && metav1.HasLabel(node.ObjectMeta, successor) {
		return successor
	}
	if len(s.nodeLabels()[key]) > 0 {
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
func satisfyingDecimals(s *ClusterContext, m predicates.LabelMismatch) []string {
	if len(m.Wanted) != 1 || m.Operator != v1.NodeSelectorOpGt && m.Operator != v1.NodeSelectorOpLt {
		return nil
	}
	bound, notNumber := strconv.ParseFloat(m.Wanted[0], 64)
	if notNumber != nil {
		return nil
	}
	return where(s.nodeLabels()[m.Key], func(text string) bool {
		value, notNumber := strconv.ParseFloat(text, 64)
		return notNumber == nil && value != bound && value > bound == (m.Operator == v1.NodeSelectorOpGt)
	})
}

// labelMismatches returns what a class fails of the selector and of the affinity term nearest to it.
func labelMismatches(s *ClusterContext, c *NodeSet) []predicates.LabelMismatch {
	var all []predicates.LabelMismatch
	perTerm := map[int]int{}
	for _, b := range c.rejections {
		for _, m := range b.Labels {
			if all = append(all, m); m.Source != predicates.FromNodeAffinity {
				continue
			}
			if perTerm[m.Term] += 3; isMistake(s, m, c.node) {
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
	return where(all, func(m predicates.LabelMismatch) bool {
		return m.Source != predicates.FromNodeAffinity || m.Term == nearest
	})
}

// selectorDistance is how unlike a class is to what the pod selects.
func selectorDistance(s *ClusterContext, c *NodeSet) (n int) {
	for _, m := range labelMismatches(s, c) {
		switch {
		case isMistake(s, m, c.node):
			n++
		case m.Key == v1.LabelOSStable:
			n += 9
		default:
			n += 3
		}
	}
	return n
}

// exclusive reports whether no value of a label meets two requirements.
func exclusive(x, y v1.NodeSelectorRequirement) bool {
	if y.Operator == v1.NodeSelectorOpIn || y.Operator == v1.NodeSelectorOpExists && x.Operator != v1.NodeSelectorOpIn {
		x, y = y, x
	}
	switch {
	case x.Key != y.Key:
		return false
	case x.Operator == v1.NodeSelectorOpIn:
		return !slices.ContainsFunc(x.Values, func(value string) bool { return valueMeets(value, y) })
	}
	return x.Operator == v1.NodeSelectorOpExists && y.Operator == v1.NodeSelectorOpDoesNotExist
}
