package autoscale

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Launcher is an autoscaler's own scheduler. Package simulate/karpenter supplies Karpenter's. It is safe for concurrent use.
type Launcher interface {
	// Launch returns the nodes that the pools would give the pods. They have no names yet.
	Launch(context.Context, Demand) ([]*v1.Node, error)
	// Judge answers for the first pod and one pool.
	Judge(context.Context, Demand, *Group) (Verdict, error)
	// Validate returns why the autoscaler would not take a pool into use, or nil.
	Validate(*Group) error
	// Unchecked returns the labels that a pool asks for and that no known instance type says anything of.
	Unchecked(store.Store, *Group) []string
}

// Demand is pods that no node takes.
type Demand struct {
	Objects store.Store
	// Pools are all the groups of the launcher's autoscaler.
	Pools []*Group
	Pods  []*v1.Pod
	// LostZones get no node.
	LostZones []string
}

// Verdict is what one NodePool makes of a pod. It has either a Node, or all that stands in the way of one.
type Verdict struct {
	Node *v1.Node
	// Taints are the pool's that the pod does not tolerate.
	Taints    []v1.Taint
	Conflicts []Conflict
	Shortage  *Shortage
	// Limits are what those that are too low would have to be, for all the pods. Type is the instance type that takes.
	// It is empty if none is known, and then Limits are only a lower bound.
	Limits v1.ResourceList
	Type   string
	// Allow are the labels of a node that would do, as far as the pool's requirements rule them out.
	Allow labels.Set
	// Refusal is Karpenter's own words, where nothing else says why.
	Refusal string
	// Unknown says what podfit would need to know to tell.
	Unknown string
}

// Conflict is a label on which a pod and a pool disagree.
type Conflict struct {
	// Wanted has no Source if one of the pod's volumes wants it.
	Wanted predicates.LabelMismatch
	// Offered is what the pool's nodes can have, in words. It is empty if they have no such label.
	Offered string
}

// Shortage is a resource of which even the roomiest instance type has too little.
type Shortage struct {
	Resource v1.ResourceName
	Type     string
	// Overhead is what the DaemonSets request.
	Requested, Allocatable, Overhead resource.Quantity
	DaemonSets                       []string
}
