package diagnose

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file finds the one event from which the causes of many subjects follow.

// Outage is nodes of the snapshot that are not ready, while others are.
type Outage struct {
	// Zone is set if they are all the nodes of one.
	Zone  string
	Nodes []string
}

func (o *Outage) heading() string {
	if o.Zone != "" {
		return "Zone " + o.Zone + " is down"
	}
	return "Node " + o.Nodes[0] + " is not ready"
}

// outages has an entry for each node that is not ready. The nodes of a zone that is down share theirs.
func (s *ClusterContext) outages() map[string]*Outage {
	type key struct{}
	return Once(s, key{}, func() map[string]*Outage {
		up, byZone, byNode := sets.New[string](), map[string]*Outage{}, map[string]*Outage{}
		down := xslices.Filter(s.Nodes, func(node *v1.Node) bool {
			if !isDown(node) {
				up.Insert(pools.Zone(node))
			}
			return isDown(node)
		})
		if len(up) == 0 {
			return nil
		}
		for _, node := range down {
			o := &Outage{}
			if zone := pools.Zone(node); zone != "" && !up.Has(zone) {
				o = cmp.Or(byZone[zone], &Outage{Zone: zone})
				byZone[zone] = o
			}
			o.Nodes, byNode[node.Name] = append(o.Nodes, node.Name), o
		}
		return byNode
	})
}

// isDown is false for a new node that only waits for its network plugin.
func isDown(node *v1.Node) bool {
	if notReady := observed.NotReady(node); notReady != nil {
		return message.ParseAs(message.NodeHealth, notReady.Message).Fault != message.NoNetwork
	}
	return slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Key == v1.TaintNodeUnreachable })
}

// HasOutage reports whether some nodes are down.
func (s *ClusterContext) HasOutage() bool { return len(s.outages()) > 0 }

// Outage returns the one that stops the pod, or nil. It does if the pod would fit on one of those nodes were it ready,
// or if the subject waits for a pod of its own there.
func (s *PodContext) Outage() *Outage {
	outages := s.outages()
	if len(outages) == 0 || s.Subject.OK || len(s.Refusals()) > 0 {
		return nil
	}
	var own []string
	if obj := WorkloadOf(s.Subject); obj != nil {
		own = xslices.Map(s.Observed().PodsOf(obj), func(pod *v1.Pod) string { return pod.Spec.NodeName })
	}
	if awaited := store.Get[*v1.Pod](s.Supplied, s.Subject.Namespace, s.Subject.WaitingOn); awaited != nil {
		own = append(own, awaited.Spec.NodeName)
	}
	if s.Result != nil && s.Result.Kubelet != nil {
		own = []string{s.Result.Node}
		if holder := store.Get[*v1.Pod](s.Supplied, s.Subject.Namespace, s.Result.Kubelet.Holder); holder != nil {
			own = append(own, holder.Spec.NodeName)
		}
	}
	if !s.HasVerdict(simulate.Unschedulable) {
		return cmp.Or(xslices.Map(own, func(node string) *Outage { return outages[node] })...)
	}
	for _, c := range s.NodeSets {
		o := outages[c.Node.Name]
		if o == nil || c.tooSmall() > 0 {
			continue
		}
		// The pods that were evicted from such a node stay Terminating, and still hold their room.
		evicted := slices.ContainsFunc(s.PodsOn()[c.Node.Name], func(pod *v1.Pod) bool { return pod.DeletionTimestamp != nil })
		lasting := func(t v1.Taint) bool { return !convention.IsTransient(t) && !IsCordon(t) }
		other := func(r Rejection) bool {
			return slices.ContainsFunc(r.Taints, lasting) || len(r.Taints) == 0 && r.Predicate != predicates.NodeUnschedulable && (!r.Preemptible || !evicted)
		}
		if !slices.ContainsFunc(c.Rejections, other) {
			return o
		}
	}
	return nil
}

// event names what has happened to the subject, or is empty.
func (s *PodContext) event() string {
	if by := s.Subject.PreemptedBy; by != "" {
		return "Preempted by " + by
	} else if o := s.Outage(); o != nil {
		return o.heading()
	}
	return ""
}
