package predicates

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
)

const (
	// NodeAffinity rejects a node that fails the pod's nodeSelector or required node affinity.
	NodeAffinity Name = "NodeAffinity"
	// NodeName rejects every node but the one in spec.nodeName.
	NodeName Name = "NodeName"
)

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
