// Package autoscale reads what autoscalers may add to a cluster, and adds it.
package autoscale

import (
	"cmp"
	"path"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// The autoscalers.
const (
	Karpenter         = "Karpenter"
	ClusterAutoscaler = "cluster-autoscaler"
)

// LeastPriority is cluster-autoscaler's default. It adds no node for a pod below that.
const LeastPriority = -10

// Nodes is the resource by which a limit counts them.
const Nodes v1.ResourceName = "nodes"

// Group is a NodePool of Karpenter's or a node group of cluster-autoscaler's.
type Group struct {
	Name string
	// Object and NodePool are set for one of Karpenter's.
	Object   store.Object
	NodePool *thirdparty.NodePool
	// Pools are its kinds of node. There is none if the snapshot shows neither a node nor a template.
	Pools []*pools.Pool
	// Used leaves out the nodes that are on their way, since they are what a waiting pod would be given.
	Limits, Used v1.ResourceList
	// UnderWay names the NodeClaims of those nodes.
	UnderWay []string
	// HaltReason says why it adds no node whatever the pod, to follow its name. Failure is the record of that, if there is one.
	HaltReason string
	Failure    *observed.Failure
}

// Autoscaler returns the one that grows the group.
func (g *Group) Autoscaler() string {
	if g.NodePool != nil {
		return Karpenter
	}
	return ClusterAutoscaler
}

func (g *Group) String() string {
	if g.NodePool != nil {
		return "NodePool " + g.Name
	}
	return "node group " + path.Base(g.Name) // GKE's names are URLs
}

// Size counts its nodes.
func (g *Group) Size() int { return int(g.Used.Name(Nodes, "").Value()) }

// Needed returns what the limits that are too low would have to be for some further nodes.
func (g *Group) Needed(nodes ...*v1.Node) v1.ResourceList {
	total, needed := g.Used, v1.ResourceList{}
	for _, node := range nodes {
		total = quota.Add(total, weightOf(node.Status.Capacity))
	}
	for name, limit := range g.Limits {
		if amount := total[name]; amount.Cmp(limit) > 0 {
			needed[name] = amount
		}
	}
	return needed
}

// weightOf is what a node counts against limits.
func weightOf(capacity v1.ResourceList) v1.ResourceList { return quota.Add(capacity, count(1)) }

func count(nodes int) v1.ResourceList {
	return v1.ResourceList{Nodes: *resource.NewQuantity(int64(nodes), resource.DecimalSI)}
}

// Any reports, at little cost, whether Read may find a group.
func Any(objects store.Store, book *observed.Index) bool {
	recorded, _ := book.NodeGroups()
	return len(recorded) > 0 || objects.Len(thirdparty.NodePools.Kind) > 0 || len(machineGroups(objects)) > 0
}

// Read returns the groups among some objects: the NodePools, the heaviest first, and then the rest.
// book is the snapshot as it was loaded.
func Read(objects store.Store, book *observed.Index) []*Group {
	return slices.Concat(nodePools(objects, book), nodeGroups(objects, book))
}

func nodePools(objects store.Store, book *observed.Index) (groups []*Group) {
	if objects.Len(thirdparty.NodePools.Kind) == 0 {
		return nil
	}
	members, loaded := membersByPool(objects), membersByPool(book.Objects())
	for obj, own := range thirdparty.NodePools.In(objects, "") {
		launches := book.Launches()[obj.GetName()]
		g := &Group{Name: obj.GetName(), Object: obj, NodePool: &own, Limits: own.Spec.Limits}
		starting, seen := sets.New[string](), v1.ResourceList{}
		for _, claim := range launches.UnderWay {
			status := thirdparty.NodeClaims.Read(claim).Status
			// A node that takes pods is no longer on its way, whatever its claim says.
			node := store.Get[*v1.Node](objects, "", status.NodeName)
			if node == nil {
				seen = quota.Add(seen, weightOf(status.Capacity))
			} else if len(node.Spec.Taints) <= len(own.Spec.Template.Spec.Taints) {
				continue
			}
			g.UnderWay = append(g.UnderWay, claim.GetName())
			starting.Insert(status.NodeName)
		}
		for _, node := range loaded[g.Name] {
			seen = quota.Add(seen, weightOf(node.Status.Capacity))
		}
		// Its status also counts the nodes that the snapshot lacks.
		g.Used = quota.SubtractWithNonNegativeResult(own.Status.Resources, seen)
		var nodes []*v1.Node
		for _, node := range members[g.Name] {
			if !starting.Has(node.Name) {
				g.Used, nodes = quota.Add(g.Used, weightOf(node.Status.Capacity)), append(nodes, node)
			}
		}
		g.Pools = pools.Group(nodes, nil)
		g.HaltReason, g.Failure = haltOf(obj, &own, launches.Failure)
		groups = append(groups, g)
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(b.NodePool.Spec.Weight, a.NodePool.Spec.Weight) })
	return groups
}

func membersByPool(objects store.Store) map[string][]*v1.Node {
	members := map[string][]*v1.Node{}
	for node := range store.All[*v1.Node](objects) {
		if pool := node.Labels[thirdparty.NodePoolLabel]; pool != "" {
			members[pool] = append(members[pool], node)
		}
	}
	return members
}

// haltOf takes a pool with no conditions, as one in a manifest has, to become ready.
func haltOf(obj store.Object, own *thirdparty.NodePool, launch *observed.Failure) (string, *observed.Failure) {
	recorded := func(c metav1.Condition) *observed.Failure {
		return &observed.Failure{
			Stage: observed.ScaleUp, About: obj, Condition: c.Type, Reason: c.Reason, Message: c.Message, At: c.LastTransitionTime.Time,
		}
	}
	conditions := own.Status.Conditions
	switch {
	case obj.GetDeletionTimestamp() != nil:
		return "is being deleted", nil
	case own.Spec.Replicas != nil:
		return "has a fixed number of replicas, and does not grow for pods", nil
	case conditions.Of("Ready").Type != "" && conditions.Of("Ready").Status != metav1.ConditionTrue:
		// The condition that it sums up says more.
		i := slices.IndexFunc(conditions, func(c metav1.Condition) bool { return c.Status == metav1.ConditionFalse && c.Type != "Ready" })
		if i < 0 {
			return "is not ready", recorded(conditions.Of("Ready"))
		}
		return "is not ready", recorded(conditions[i])
	case launch != nil:
		return "fails to bring up nodes", launch
	case conditions.Of("NodeRegistrationHealthy").Status == metav1.ConditionFalse:
		return "fails to bring up nodes", recorded(conditions.Of("NodeRegistrationHealthy"))
	}
	return "", nil
}

// NodePools returns those of the groups that are Karpenter's.
func NodePools(groups []*Group) []*Group {
	return slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool { return g.NodePool == nil })
}
