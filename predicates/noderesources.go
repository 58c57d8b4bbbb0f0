package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/prose"
)

// NodeResourcesFit rejects a node whose unrequested resources are less than the pod requests.
const NodeResourcesFit Name = "NodeResourcesFit"

// Shortage is one resource of which a node has too little.
type Shortage struct {
	Resource    v1.ResourceName   `json:"resource"`
	Requested   resource.Quantity `json:"requested"`
	Used        resource.Quantity `json:"used"`
	Allocatable resource.Quantity `json:"allocatable"`
	Short       resource.Quantity `json:"short"`
	// Parts add up to Requested, largest first: the first drives the request.
	Parts []RequestPart `json:"parts,omitempty"`
	// Holders are the three pods on the node that request the most of it.
	Holders []Holder `json:"holders,omitempty"`
}

// PartKind is a kind of contribution to a pod's request.
type PartKind string

// What a pod's request is made of.
const (
	PartContainer     PartKind = "container"
	PartInitContainer PartKind = "init container"
	PartSidecar       PartKind = "sidecar"
	PartPodLevel      PartKind = "pod-level request"
	PartOverhead      PartKind = "overhead"
)

// RequestPart is one contribution to a pod's request.
type RequestPart struct {
	Kind PartKind `json:"kind"`
	// Name is the container's, where there is one.
	Name   string            `json:"name,omitempty"`
	Amount resource.Quantity `json:"amount"`
}

// Holder is an object that takes up a share of a node or a quota.
type Holder struct {
	// Name is the object's "namespace/name".
	Name   string            `json:"name"`
	Amount resource.Quantity `json:"amount"`
}

// Free is what the node has left, and never less than zero.
func (s Shortage) Free() resource.Quantity {
	free := s.Allocatable.DeepCopy()
	if free.Sub(s.Used); free.Sign() < 0 {
		return resource.Quantity{}
	}
	return free
}

func (s Shortage) String() string {
	free := s.Free()
	switch {
	case s.Allocatable.IsZero():
		return fmt.Sprintf("needs %s %s, the node has none", &s.Requested, s.Resource)
	case s.Resource == v1.ResourcePods:
		return fmt.Sprintf("all %s pod slots are taken", &s.Allocatable)
	}
	return fmt.Sprintf("needs %s %s, %s of %s is free, short by %s", prose.Amount(s.Requested), s.Resource,
		prose.Amount(free), prose.Amount(s.Allocatable), prose.Amount(s.Short))
}

func (p RequestPart) String() string {
	if p.Name == "" {
		return fmt.Sprintf("%s %s", p.Kind, prose.Amount(p.Amount))
	}
	return fmt.Sprintf("%s %s %s", p.Kind, p.Name, prose.Amount(p.Amount))
}

func (h Holder) String() string { return fmt.Sprintf("%s (%s)", h.Name, prose.Amount(h.Amount)) }
