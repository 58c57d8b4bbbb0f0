package autoscale

import (
	"path"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Nodes is the resource by which a limit counts them.
const Nodes v1.ResourceName = "nodes"

// Group is nodes that one autoscaler manages under one limit: a NodePool, or a node group.
type Group struct {
	Name       string
	Autoscaler Autoscaler
	// Object is the one that configures the group, if Traits.Config is set. NodePool is that object as Karpenter's Launcher reads it.
	Object   store.Object
	NodePool *thirdparty.NodePool
	// Pools are its kinds of node. There are none if the snapshot shows neither a node nor a template.
	Pools []*pools.Pool
	// Used leaves out the nodes that are on their way, since they are what a waiting pod would be given.
	Limits, Used v1.ResourceList
	// UnderWay names the NodeClaims of those nodes.
	UnderWay []string
	// HaltReason says why it adds no node for any pod, in words that follow its name. Failure is the record of that, if there is one.
	HaltReason string
	Failure    *observed.Failure
}

// String returns the group as its autoscaler calls it, such as "NodePool gpu".
func (g *Group) String() string {
	return g.Autoscaler.Traits().GroupNoun + " " + path.Base(g.Name) // GKE's names are URLs
}

// Size counts its nodes.
func (g *Group) Size() int { return int(g.Used.Name(Nodes, "").Value()) }

// Needed returns what the limits that are too low would have to be for some further nodes.
func (g *Group) Needed(nodes ...*v1.Node) v1.ResourceList {
	total, needed := g.Used, v1.ResourceList{}
	for _, node := range nodes {
		total = quota.Add(total, weightOf(pools.Capacity(node)))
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

// GroupAnnotation names the group of a node that podfit has added.
const GroupAnnotation = "podfit/group"
