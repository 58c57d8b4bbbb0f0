// Package autoscale reads what autoscalers may add to a cluster. Each autoscaler has a file, and implements Autoscaler.
package autoscale

import (
	"iter"
	"slices"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// Autoscaler is a controller that adds nodes for pods that fit none. Its methods take the simulated cluster,
// and what the real one has recorded.
type Autoscaler interface {
	Traits() Traits
	// Present reports, at little cost, whether Groups may find any.
	Present(store.Store, *observed.Index) bool
	// Groups returns those that it manages, in the order in which it tries them.
	Groups(store.Store, *observed.Index) []*Group
	// Warnings say what podfit cannot tell about it.
	Warnings(store.Store, *observed.Index) store.Warnings
	// Launcher returns its own scheduler. If that is nil, podfit adds copies of the nodes that a group has.
	Launcher() Launcher
}

// Traits are the ways in which autoscalers differ.
type Traits struct {
	// Name is its own, and GroupNoun its word for a group.
	Name, GroupNoun string
	// GroupLabel is the label by which a node names its group, if there is one.
	GroupLabel string
	// LeastPriority is the lowest of a pod for which it adds a node.
	LeastPriority int32
	// Config is the kind whose objects configure its groups, and LimitsField the path of a group's resource limits there.
	// Both are nil if it is configured outside the cluster. The only limit is then a maximum size.
	Config      *store.Kind
	LimitsField []string
	// NeedsTemplate is set if it knows a group that has no node only by that group's node template.
	NeedsTemplate bool
}

// Set is the autoscalers that podfit knows.
type Set []Autoscaler

// All returns them in the order in which they are asked for nodes. karpenterScheduler may be nil.
func All(karpenterScheduler Launcher) Set {
	return Set{karpenter{karpenterScheduler}, clusterAutoscaler{}}
}

// Present reports, at little cost, whether Groups may find any.
func (s Set) Present(objects store.Store, records *observed.Index) bool {
	return slices.ContainsFunc(s, func(a Autoscaler) bool { return a.Present(objects, records) })
}

// Groups returns those of all the autoscalers.
func (s Set) Groups(objects store.Store, records *observed.Index) (groups []*Group) {
	for _, a := range s {
		groups = append(groups, a.Groups(objects, records)...)
	}
	return groups
}

// Reconfigured reports whether two versions of a cluster differ in an object that configures a group.
func (s Set) Reconfigured(before, after store.Store) bool {
	return slices.ContainsFunc(s, func(a Autoscaler) bool {
		kind := a.Traits().Config
		return kind != nil && !store.Same(before, after, kind)
	})
}

// Launchers yields each autoscaler's own scheduler that podfit has, with those of some groups that it answers for.
func Launchers(groups []*Group) iter.Seq2[Launcher, []*Group] {
	return func(yield func(Launcher, []*Group) bool) {
		for rest := groups; len(rest) > 0; {
			first := rest[0].Autoscaler
			own := xslices.Filter(rest, func(g *Group) bool { return g.Autoscaler == first })
			if first.Launcher() != nil && !yield(first.Launcher(), own) {
				return
			}
			rest = xslices.Filter(rest, func(g *Group) bool { return g.Autoscaler != first })
		}
	}
}

// NewNode is one that an autoscaler would add. simulate.NewNode describes the fields.
type NewNode struct{ Name, Autoscaler, Group, InstanceType, Zone string }
