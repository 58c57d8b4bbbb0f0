package simtest

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeBuilder describes a node. Each method returns a changed copy.
type NodeBuilder struct{ steps recipe[v1.Node] }

// Node starts a ready linux/amd64 node with 4 CPUs, 16Gi of memory, 100Gi of ephemeral
// storage and room for 110 pods. Its hostname label is its name.
func Node(name string) NodeBuilder {
	return NodeBuilder{}.then(func(node *v1.Node) {
		node.Name, node.Labels[v1.LabelHostname] = name, name
	})
}

func (b NodeBuilder) then(step func(*v1.Node)) NodeBuilder { return NodeBuilder{b.steps.then(step)} }

// CPU sets the allocatable CPU.
func (b NodeBuilder) CPU(amount string) NodeBuilder { return b.Allocatable(v1.ResourceCPU, amount) }

// Memory sets the allocatable memory.
func (b NodeBuilder) Memory(amount string) NodeBuilder {
	return b.Allocatable(v1.ResourceMemory, amount)
}

// Allocatable sets how much of any resource, such as "nvidia.com/gpu", pods can request.
func (b NodeBuilder) Allocatable(name v1.ResourceName, amount string) NodeBuilder {
	return NodeBuilder{b.steps.try(func(node *v1.Node) error { return setAmount(&node.Status.Allocatable, name, amount) })}
}

// Label sets a label.
func (b NodeBuilder) Label(key, value string) NodeBuilder {
	return b.then(func(node *v1.Node) { node.Labels[key] = value })
}

// Zone sets the zone label.
func (b NodeBuilder) Zone(zone string) NodeBuilder { return b.Label(v1.LabelTopologyZone, zone) }

// Taint adds a taint.
func (b NodeBuilder) Taint(key, value string, effect v1.TaintEffect) NodeBuilder {
	return b.then(func(node *v1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: key, Value: value, Effect: effect})
	})
}

// Cordoned makes the node unschedulable, with the taint that a cluster then gives it.
func (b NodeBuilder) Cordoned() NodeBuilder {
	return b.then(func(node *v1.Node) { node.Spec.Unschedulable = true }).Taint(v1.TaintNodeUnschedulable, "", v1.TaintEffectNoSchedule)
}

// Build returns a new node.
func (b NodeBuilder) Build(t testing.TB) *v1.Node {
	t.Helper()
	node := b.steps.build(t, &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1.LabelOSStable: "linux", v1.LabelArchStable: "amd64"}},
		Status: v1.NodeStatus{
			Allocatable: v1.ResourceList{
				v1.ResourceCPU: resource.MustParse("4"), v1.ResourceMemory: resource.MustParse("16Gi"),
				v1.ResourceEphemeralStorage: resource.MustParse("100Gi"), v1.ResourcePods: resource.MustParse("110"),
			},
			Conditions: []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}},
		},
	})
	node.Status.Capacity = node.Status.Allocatable.DeepCopy()
	return node
}

// BuildPool returns size such nodes, NAME-1 and up, which have the label pool=NAME
// and take the zones in turn.
func (b NodeBuilder) BuildPool(t testing.TB, size int, zones ...string) *v1.NodeList {
	t.Helper()
	if size < 0 {
		t.Fatalf("simtest: a pool cannot have %d nodes", size)
	}
	pool := &v1.NodeList{}
	for i := range size {
		node := b.Build(t)
		node.Labels["pool"] = node.Name
		node.Name = fmt.Sprintf("%s-%d", node.Name, i+1)
		node.Labels[v1.LabelHostname] = node.Name
		if len(zones) > 0 {
			node.Labels[v1.LabelTopologyZone] = zones[i%len(zones)]
		}
		pool.Items = append(pool.Items, *node)
	}
	return pool
}
