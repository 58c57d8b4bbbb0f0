package rule

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

func hostPorts(s *PodContext, c *NodeSet) []Diagnosis {
	conflicts := portConflicts(c)
	if len(conflicts) == 0 {
		return nil
	}
	var held []string
	for _, other := range s.candidates {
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
	d := found("HostPortTaken", rankFilter, "%s: %s.", lead, prose.Few(held))
	if by := s.manager(); by.HasNoTemplate() {
		d = d.adviseOnly("give %s %s/%s another port than %d%s", by.Kind, by.Namespace, by.Name, conflicts[0].Port,
			rivalFor(s, conflicts[0]))
	} else if s.traits().PerNode && !s.isSibling(conflicts[0].Holder) {
		d = d.advise("move %s off port %d, or keep one of the two off that node", conflicts[0].Holder, conflicts[0].Port)
	}
	d = d.sharedAs("Host port %d is taken on the nodes that they can use.", conflicts[0].Port)
	return d.at(s.fieldPath(field)).withBrief("the taken host port %d", conflicts[0].Port).
		withRemedy(func() fix.Choice { return fix.Choice{s.editPodSpec(drop, dropHostPorts)} }).asList()
}

// rivalFor is an aside about the object for which the holder of a port was generated, if it was.
func rivalFor(s *PodContext, conflict predicates.PortConflict) string {
	namespace, name := store.SplitName(conflict.Holder)
	if holder := store.Get[*v1.Pod](s.objects, namespace, name); holder != nil && manager.Of(holder).HasNoTemplate() {
		by := manager.Of(holder)
		return fmt.Sprintf(", or put it behind %s %s/%s, which has that port", by.Kind, by.Namespace, by.Name)
	}
	return ""
}

func portConflicts(c *NodeSet) []predicates.PortConflict {
	for _, b := range c.rejections {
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
