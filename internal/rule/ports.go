package rule

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

func hostPorts(s *Scene, c *Class) []Diagnosis {
	conflicts := portConflicts(c)
	if len(conflicts) == 0 {
		return nil
	}
	var held []string
	for _, other := range s.focus {
		if own := portConflicts(other); len(own) > 0 {
			held = append(held, fmt.Sprintf("%d by %s on %s", own[0].Port, own[0].Holder, other.node.Name))
		}
	}
	lead, field := "Its host ports are taken", "containers[].ports"
	drop := fix.ToWorkload("drop-host-ports", fix.CostLoosen).Saying("drop the host ports and reach the pods through a Service")
	if s.pod.Spec.HostNetwork {
		lead, field = "With hostNetwork every container port is a host port, and they are taken", "hostNetwork"
		drop = fix.ToWorkload("drop-host-network", fix.CostLoosen+fix.CostTypo).
			Saying("drop hostNetwork and reach the pods through a Service")
	}
	d := found("HostPortTaken", rankRule, "%s: %s.", lead, prose.Few(held))
	return d.at(s.field(field)).briefly("the taken host port %d", conflicts[0].Port).curedBy(func() fix.Choice {
		holders := sets.New[string]()
		for _, conflict := range conflicts {
			holders.Insert(conflict.Holder)
		}
		return append(fix.Choice{s.onPod(drop, dropHostPorts)}, evicting(s, "to free the host port", sets.List(holders)...)...)
	}).alone()
}

func portConflicts(c *Class) []predicates.PortConflict {
	for _, b := range c.blockers {
		if len(b.Ports) > 0 {
			return b.Ports
		}
	}
	return nil
}

func dropHostPorts(spec *v1.PodSpec) {
	spec.HostNetwork = false
	for _, c := range workload.Containers(spec) {
		for i := range c.Ports {
			c.Ports[i].HostPort = 0
		}
	}
}
