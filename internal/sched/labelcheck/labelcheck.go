// Package labelcheck tells a selector or a toleration that is a mistake from one that no node happens to meet.
package labelcheck

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// Checker knows the labels of a cluster's nodes. It is safe for concurrent use.
type Checker struct {
	// NodeLabels has the sorted values of each label on the nodes.
	NodeLabels func() map[string][]string
	nodes      []*v1.Node
}

// New reads nothing until it is asked.
func New(nodes []*v1.Node) *Checker {
	return &Checker{nodes: nodes, NodeLabels: sync.OnceValue(func() map[string][]string { return collectLabels(nodes) })}
}

func collectLabels(nodes []*v1.Node) map[string][]string {
	labels := map[string][]string{}
	for _, node := range nodes {
		for key, value := range node.Labels {
			if values := labels[key]; len(values) == 0 || values[len(values)-1] != value {
				labels[key] = append(values, value)
			}
		}
	}
	for key, values := range labels {
		slices.Sort(values)
		labels[key] = slices.Compact(values)
	}
	return labels
}

// RequirementOf returns the requirement that a node has failed.
func RequirementOf(m predicates.LabelMismatch) v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: m.Key, Operator: m.Operator, Values: m.Wanted}
}

// ValueMeets reports whether a label's value meets a requirement.
func ValueMeets(value string, r v1.NodeSelectorRequirement) bool {
	return match.Meets(&v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{r.Key: value}}}, r)
}

// MetByAnyNode reports whether a requirement is met somewhere, and so is not a mistake.
func (c *Checker) MetByAnyNode(m predicates.LabelMismatch) bool {
	switch {
	case m.Key == metav1.ObjectNameField:
		return slices.ContainsFunc(c.nodes, func(node *v1.Node) bool { return match.Meets(node, RequirementOf(m)) })
	case m.Operator == v1.NodeSelectorOpIn:
		return slices.ContainsFunc(m.Wanted, func(value string) bool {
			_, has := slices.BinarySearch(c.NodeLabels()[m.Key], value)
			return has
		})
	case m.Operator == v1.NodeSelectorOpNotIn || m.Operator == v1.NodeSelectorOpDoesNotExist:
		return true
	}
	return slices.ContainsFunc(c.NodeLabels()[m.Key], func(value string) bool { return ValueMeets(value, RequirementOf(m)) })
}

// Mistake is a kind of mistake in a requirement.
type Mistake int

// The mistakes.
const (
	NoMistake Mistake = iota
	misspelt
	Retired
	DecimalCompared
)

// Correction returns what a requirement that no node meets was probably meant to be, judging by one node.
func (c *Checker) Correction(m predicates.LabelMismatch, node *v1.Node) (predicates.LabelMismatch, Mistake) {
	if m.Key == "" || m.Key == metav1.ObjectNameField || c.MetByAnyNode(m) {
		return m, NoMistake
	}
	meant, kind := m, misspelt
	if m.Found == nil {
		if meant.Key = c.IntendedKey(m.Key, node); meant.Key == "" {
			return m, NoMistake
		} else if meant.Key == nearmiss.Successor(m.Key) {
			kind = Retired
		}
	}
	value := node.Labels[meant.Key]
	nearly := func(wanted string) bool {
		return nearmiss.Value(meant.Key, wanted, value) || meant.Key == v1.LabelHostname && wanted == node.Name
	}
	switch {
	case match.Meets(node, RequirementOf(meant)):
	case m.Operator == v1.NodeSelectorOpIn && slices.ContainsFunc(m.Wanted, nearly):
		meant.Wanted = []string{value}
	case slices.Contains(c.satisfyingDecimals(m), value):
		meant.Operator, meant.Wanted, kind = v1.NodeSelectorOpIn, c.satisfyingDecimals(m), DecimalCompared
	default:
		return m, NoMistake
	}
	return meant, kind
}

// IsMistake reports whether Correction finds one.
func (c *Checker) IsMistake(m predicates.LabelMismatch, node *v1.Node) bool {
	_, kind := c.Correction(m, node)
	return kind != NoMistake
}

// IntendedKey returns the label of a node that a key was probably meant as, or "".
func (c *Checker) IntendedKey(key string, node *v1.Node) string {
	if successor := nearmiss.Successor(key); successor != "" && metav1.HasLabel(node.ObjectMeta, successor) {
		return successor
	}
	if len(c.NodeLabels()[key]) > 0 {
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
func (c *Checker) satisfyingDecimals(m predicates.LabelMismatch) []string {
	if len(m.Wanted) != 1 || m.Operator != v1.NodeSelectorOpGt && m.Operator != v1.NodeSelectorOpLt {
		return nil
	}
	bound, notNumber := strconv.ParseFloat(m.Wanted[0], 64)
	if notNumber != nil {
		return nil
	}
	return xslices.Filter(c.NodeLabels()[m.Key], func(text string) bool {
		value, notNumber := strconv.ParseFloat(text, 64)
		return notNumber == nil && value != bound && value > bound == (m.Operator == v1.NodeSelectorOpGt)
	})
}
