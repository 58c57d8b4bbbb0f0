// Package pools groups nodes into the pools that an autoscaler would grow, and makes their next nodes.
package pools

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Pool is nodes that are made alike.
type Pool struct {
	// Label is the one that has Name. It is empty for nodes with no pool label, which are
	// grouped by size and taints and named after the first of them.
	Label, Name string
	Size        int
	// Models has one node for each zone, by zone: the largest, since a pool may mix sizes, and then the healthiest.
	Models []*v1.Node
}

// Place follows "a node" in a sentence: "in pool general", or "like worker-1".
func (p *Pool) Place() string {
	if p.Label == "" {
		return "like " + p.Name
	}
	return "in pool " + p.Name
}

// ID is equal for the nodes of one pool.
type ID struct{ label, name, traits string }

// labelOf returns the label that names a node's pool, or "".
func labelOf(node *v1.Node) string {
	for _, label := range convention.PoolLabels {
		if node.Labels[label] != "" {
			return label
		}
	}
	return ""
}

// NameOf returns the name that a label gives to a node's pool, or "".
func NameOf(node *v1.Node) string { return node.Labels[labelOf(node)] }

// Of returns the pool of a node. Nodes that differ in their lasting taints are in different ones.
func Of(node *v1.Node) ID {
	var traits []string
	for _, taint := range lasting(node.Spec.Taints) {
		traits = append(traits, taint.ToString())
	}
	label := labelOf(node)
	if label == "" {
		traits = append(traits, node.Status.Capacity.Cpu().String(), node.Labels[v1.LabelOSStable], node.Labels[v1.LabelArchStable])
		for key, value := range node.Labels {
			if !strings.Contains(key, "kubernetes.io/") && value != node.Name {
				traits = append(traits, key+"="+value)
			}
		}
		for name := range node.Status.Capacity {
			traits = append(traits, string(name))
		}
	}
	slices.Sort(traits)
	return ID{label, node.Labels[label], strings.Join(traits, " ")}
}

// Capacity returns a node's capacity. One that is written by hand may give only what is allocatable, or neither.
func Capacity(node *v1.Node) v1.ResourceList {
	if node.Status.Capacity == nil {
		return node.Status.Allocatable
	}
	return node.Status.Capacity
}

// Zone returns a node's zone, or "".
func Zone(node *v1.Node) string {
	return cmp.Or(node.Labels[v1.LabelTopologyZone], node.Labels[v1.LabelFailureDomainBetaZone])
}

// Group returns the pools of some nodes and templates by name, leaving out a control plane that is dedicated or has workers.
func Group(nodes, templates []*v1.Node) []*Pool {
	byID, hasWorkers := map[ID]*Pool{}, convention.HasWorkers(nodes)
	for i, node := range slices.Concat(nodes, templates) {
		if slices.ContainsFunc(node.Spec.Taints, convention.IsControlPlane) || hasWorkers && convention.RunsControlPlane(node) {
			continue
		}
		id := Of(node)
		if byID[id] == nil {
			byID[id] = &Pool{Label: id.label, Name: id.name}
			if id.label == "" {
				byID[id].Name = node.Name
			}
		}
		pool := byID[id]
		if i < len(nodes) {
			pool.Size++
		}
		at, found := slices.BinarySearchFunc(pool.Models, Zone(node), func(m *v1.Node, zone string) int {
			return cmp.Compare(Zone(m), zone)
		})
		if !found {
			pool.Models = slices.Insert(pool.Models, at, node)
		} else if betterModel(node, pool.Models[at]) {
			pool.Models[at] = node
		}
	}
	sameName := map[ID]int{}
	for id := range byID {
		sameName[ID{label: id.label, name: id.name}]++
	}
	for id, pool := range byID {
		if id.label != "" && id.traits != "" && sameName[ID{label: id.label, name: id.name}] > 1 {
			pool.Name += " (tainted " + id.traits + ")"
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *Pool) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Label, b.Label))
	})
}

// FreshNames returns n names for a pool's new nodes that no node has yet.
func FreshNames(objects store.Store, pool string, n int) (names []string) {
	stem := strings.ToLower(pool)
	if len(validation.IsDNS1123Label(stem+"-new-0000")) > 0 {
		stem = "node"
	}
	for i := 1; len(names) < n; i++ {
		if name := fmt.Sprintf("%s-new-%d", stem, i); store.Get[*v1.Node](objects, "", name) == nil {
			names = append(names, name)
		}
	}
	return names
}

func betterModel(node, than *v1.Node) bool {
	transient := func(n *v1.Node) int { return len(n.Spec.Taints) - len(lasting(n.Spec.Taints)) }
	return cmp.Or(node.Status.Capacity.Cpu().Cmp(*than.Status.Capacity.Cpu()), transient(than)-transient(node)) > 0
}

func lasting(taints []v1.Taint) []v1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t v1.Taint) bool {
		return convention.IsTransient(t) || t.Key == v1.TaintNodeUnschedulable
	})
}

// NewNode returns a fresh node like model, followed by what its drivers would publish.
func NewNode(objects store.Store, model *v1.Node, name string) (*v1.Node, []store.Object) {
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}},
		Spec:       v1.NodeSpec{Taints: lasting(model.Spec.Taints)},
		Status: v1.NodeStatus{
			Capacity: quota.Add(Capacity(model), nil), Allocatable: quota.Add(model.Status.Allocatable, nil),
			DeclaredFeatures: model.Status.DeclaredFeatures,
		},
	}
	if model.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity.DeepCopy()
	}
	for key, value := range model.Labels {
		if value == model.Name && value != "" || key == v1.LabelHostname {
			value = name
		}
		node.Labels[key] = value
	}
	var published []store.Object
	if drivers := store.Get[*storagev1.CSINode](objects, "", model.Name); drivers != nil {
		published = append(published, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *drivers.Spec.DeepCopy()})
	}
	for slice := range store.All[*resourcev1.ResourceSlice](objects) {
		if ptr.Equal(slice.Spec.NodeName, &model.Name) {
			copied := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name + "-" + slice.Name}, Spec: *slice.Spec.DeepCopy()}
			copied.Spec.NodeName, copied.Spec.Pool.Name = &name, name+"-"+slice.Spec.Pool.Name
			published = append(published, copied)
		}
	}
	return node, published
}

// Daemons returns the pods that would run on a new node from its start. modelPods run on the node that it is a copy of.
func Daemons(objects store.Store, modelPods []*v1.Pod, node *v1.Node) []store.Object {
	var daemons []store.Object
	for _, pod := range workload.Daemons(objects, modelPods, node) {
		pod.ObjectMeta = metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: workload.OwnerOf(pod).Name + "-" + node.Name,
			Labels: pod.Labels, OwnerReferences: pod.OwnerReferences,
		}
		pod.Spec.NodeName, pod.Status = node.Name, v1.PodStatus{Phase: v1.PodRunning}
		daemons = append(daemons, pod)
	}
	return daemons
}
