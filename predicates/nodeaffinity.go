package predicates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/match"
)

const (
	// NodeAffinity rejects a node that fails the pod's nodeSelector or required node affinity.
	NodeAffinity Name = "NodeAffinity"
	// NodeName rejects every node but the one in spec.nodeName.
	NodeName Name = "NodeName"
)

// UnmetNodeSelector returns the entries of the pod's nodeSelector that the node does not have, by key.
func UnmetNodeSelector(pod *v1.Pod, node *v1.Node) []LabelMismatch {
	var unmet []LabelMismatch
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		if found, has := node.Labels[key]; !has || found != pod.Spec.NodeSelector[key] {
			unmet = append(unmet, LabelMismatch{
				Source: FromNodeSelector, Key: key, Operator: v1.NodeSelectorOpIn, Wanted: []string{pod.Spec.NodeSelector[key]}, Found: match.Label(node, key),
			})
		}
	}
	return unmet
}

// UnmetNodeAffinity returns what the node fails of each term of the pod's required node affinity, or nothing if it meets one term.
// No node meets a requirement that does not parse.
func UnmetNodeAffinity(pod *v1.Pod, node *v1.Node) []LabelMismatch {
	if required := match.RequiredAffinity(&pod.Spec); required != nil {
		return unmetTerms(FromNodeAffinity, required.NodeSelectorTerms, node)
	}
	return nil
}

func unmetTerms(source LabelSource, terms []v1.NodeSelectorTerm, node *v1.Node) []LabelMismatch {
	if len(terms) == 0 {
		return []LabelMismatch{{Source: source}}
	}
	var unmet []LabelMismatch
	for i, term := range terms {
		before := len(unmet)
		fail := func(r v1.NodeSelectorRequirement, found *string) {
			unmet = append(unmet, LabelMismatch{Source: source, Term: i, Key: r.Key, Operator: r.Operator, Wanted: slices.Clone(r.Values), Found: found})
		}
		if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
			fail(v1.NodeSelectorRequirement{}, nil)
		}
		for _, r := range term.MatchExpressions {
			if !match.Meets(node, r) {
				fail(r, match.Label(node, r.Key))
			}
		}
		for _, r := range term.MatchFields {
			if !match.Meets(node, r) {
				fail(r, new(node.Name))
			}
		}
		if len(unmet) == before {
			return nil
		}
	}
	return unmet
}

// LabelSource says where a requirement on a node was written.
type LabelSource string

// The places that can ask something of a node's labels or name.
const (
	FromNodeSelector LabelSource = "nodeSelector"
	FromNodeAffinity LabelSource = "nodeAffinity"
	FromNodeName     LabelSource = "nodeName"
	FromScheduler    LabelSource = "scheduler" // addedAffinity in the scheduler's profile
	FromVolume       LabelSource = "volume"
	FromStorageClass LabelSource = "storageClass"
)

// LabelMismatch is one requirement that a node fails: what is wanted against what is found.
type LabelMismatch struct {
	Source LabelSource `json:"source"`
	// Term is the index of the affinity term. A node needs to meet only one whole term.
	Term int `json:"term"`
	// Key is the label, "metadata.name" for the node's name, or "" for an empty term.
	Key      string                  `json:"key"`
	Operator v1.NodeSelectorOperator `json:"operator"`
	Wanted   []string                `json:"wanted,omitempty"`
	// Found is the node's value, or nil if it lacks the label.
	Found *string `json:"found,omitempty"`
}

// Requirement words what is wanted, as in "disk=ssd" or "zone in (a, b)".
func (m LabelMismatch) Requirement() string {
	values := strings.Join(m.Wanted, ", ")
	switch m.Operator {
	case v1.NodeSelectorOpExists:
		return m.Key
	case v1.NodeSelectorOpDoesNotExist:
		return "no " + m.Key
	case v1.NodeSelectorOpNotIn:
		return fmt.Sprintf("%s not in (%s)", m.Key, values)
	case v1.NodeSelectorOpGt:
		return m.Key + " > " + values
	case v1.NodeSelectorOpLt:
		return m.Key + " < " + values
	}
	if len(m.Wanted) == 1 {
		return m.Key + "=" + visible(values)
	}
	return fmt.Sprintf("%s in (%s)", m.Key, values)
}

func (m LabelMismatch) String() string {
	switch {
	case m.Key == "":
		return fmt.Sprintf("%s has an empty term, which matches no node", m.Source)
	case m.Found == nil:
		return fmt.Sprintf("%s wants %s, the node has no such label", m.Source, m.Requirement())
	}
	return fmt.Sprintf("%s wants %s, the node has %s", m.Source, m.Requirement(), visible(*m.Found))
}

func visible(value string) string {
	if value == "" {
		return `""`
	}
	return value
}
