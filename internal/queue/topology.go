package queue

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file has what is certain about Kueue's topology-aware scheduling. It can rule a flavor out, and never in.

const requiredTopology = thirdparty.KueuePrefix + "podset-required-topology"

var topologyRequests = []string{
	requiredTopology, thirdparty.KueuePrefix + "podset-preferred-topology", thirdparty.KueuePrefix + "podset-unconstrained-topology",
	thirdparty.KueuePrefix + "podset-slice-required-topology", thirdparty.KueuePrefix + "podset-slice-required-topology-constraints",
}

func (s Set) asksForTopology() bool {
	return slices.ContainsFunc(topologyRequests, labels.Set(s.Meta.Annotations).Has)
}

// placesByTopology is true for a set that asks for it, and for any set in a queue whose flavors all have a topology.
func (a *admission) placesByTopology(set counted) bool {
	return set.asksForTopology() || !slices.ContainsFunc(flavorsOf(a.queue.Spec.ResourceGroups), func(offer thirdparty.Flavor) bool {
		_, flavor := thirdparty.ResourceFlavors.Get(a.objects, "", offer.Name)
		return flavor.Spec.TopologyName == ""
	})
}

// topologyMismatch returns a Wait if only one of a set and a flavor goes by topology.
func (a *admission) topologyMismatch(set counted, name string, flavor thirdparty.ResourceFlavor) *Wait {
	switch has := flavor.Spec.TopologyName != ""; {
	case set.asksForTopology() && !has && !a.Lacks(thirdparty.ResourceFlavors.Kind):
		return a.waiting(Mismatch, "it asks for a topology, and flavor %s has none", name)
	case has && !a.placesByTopology(set):
		return a.waiting(Mismatch, "flavor %s takes only pods that ask for a topology", name)
	}
	return nil
}

// noDomainHasRoom returns a Wait if a set must share one value of a node label, and no such group of a flavor's nodes can hold it.
// An admission check may bring new nodes first.
func (a *admission) noDomainHasRoom(set counted, name string, flavor thirdparty.ResourceFlavor) *Wait {
	level, spec := set.Meta.Annotations[requiredTopology], a.queue.Spec
	if level == "" || a.Nodes == nil || len(spec.AdmissionChecks)+len(spec.AdmissionChecksStrategy.AdmissionChecks) > 0 {
		return nil
	}
	ofFlavor, now, ever, mostNow, mostEver := labels.SelectorFromValidatedSet(flavor.Spec.NodeLabels), map[string]int{}, map[string]int{}, 0, 0
	for _, info := range a.Nodes {
		node := info.Node()
		if domain, has := node.Labels[level]; has && ofFlavor.Matches(labels.Set(node.Labels)) {
			allocatable := func(name v1.ResourceName) resource.Quantity { return node.Status.Allocatable[name] }
			ever[domain] += timesIn(set.each, allocatable)
			now[domain] += timesIn(set.each, func(name v1.ResourceName) resource.Quantity { return minus(allocatable(name), requestedOn(info, name)) })
			mostNow, mostEver = max(mostNow, now[domain]), max(mostEver, ever[domain])
		}
	}
	const lead = "it requires one %s for its %s, and in flavor %s "
	if pods := prose.Count(set.Count, "pod"); mostEver < set.Count {
		return a.waiting(Mismatch, lead+"none can hold more than %d", level, pods, name, mostEver)
	} else if mostNow < set.Count {
		return a.waiting(Busy, lead+"none has room for more than %d", level, pods, name, mostNow)
	}
	return nil
}

func requestedOn(node fwk.NodeInfo, name v1.ResourceName) resource.Quantity {
	switch requested := node.GetRequested(); name {
	case v1.ResourceCPU:
		return *resource.NewMilliQuantity(requested.GetMilliCPU(), resource.DecimalSI)
	case v1.ResourceMemory:
		return *resource.NewQuantity(requested.GetMemory(), resource.BinarySI)
	default:
		return *resource.NewQuantity(requested.GetScalarResources()[name], resource.DecimalSI)
	}
}
