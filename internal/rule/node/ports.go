package node

import (
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// HostPorts explains nodes on which another pod holds a host port that the pod needs.
func HostPorts(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	conflicts := portConflicts(c)
	if len(conflicts) == 0 {
		return nil
	}
	var held []string
	for _, other := range s.Candidates {
		if own := portConflicts(other); len(own) > 0 {
			held = append(held, fmt.Sprintf("port %d by %s on %s", own[0].Port, own[0].Holder, other.Node.Name))
		}
	}
	lead, field := "Other pods hold the host ports that it needs", "containers[].ports"
	drop := fix.ToWorkload("drop-host-ports", fix.CostLoosen).Saying("drop the host ports and reach the pods through a Service")
	if s.Pod.Spec.HostNetwork {
		lead, field = "With hostNetwork every container port is a host port, and other pods hold those", "hostNetwork"
		drop = fix.ToWorkload("drop-host-network", fix.CostLoosen+fix.CostTypo).
			Saying("drop hostNetwork and reach the pods through a Service")
	}
	d := diagnose.Found("HostPortTaken", diagnose.RankFilter, "%s: %s.", lead, prose.Few(held))
	if by := s.Manager(); by.HasNoTemplate() {
		d = d.AdviseOnly("give %s %s/%s another port than %d%s", by.Kind, by.Namespace, by.Name, conflicts[0].Port,
			sharePortHint(s, conflicts[0]))
	} else if s.Traits().PerNode && !s.IsSibling(conflicts[0].Holder) {
		d = d.Advise("move %s off port %d, or keep one of the two off that node", conflicts[0].Holder, conflicts[0].Port)
	}
	d = d.SharedAs("Host port %d is taken on the nodes that they can use.", conflicts[0].Port).
		Keyed("host-port-taken", strconv.Itoa(int(conflicts[0].Port)))
	return d.At(s.FieldPath(field)).WithBrief("host port %d is taken there", conflicts[0].Port).
		WithRemedy(func() fix.Choice { return fix.Choice{s.EditPodSpec(drop, remedy.DropHostPorts)} }).AsList()
}

// sharePortHint names the object for which the pod that holds a port was generated, such as the Service of a load balancer pod.
// It returns "" for any other pod.
func sharePortHint(s *diagnose.PodContext, conflict predicates.PortConflict) string {
	namespace, name := store.SplitName(conflict.Holder)
	if holder := store.Get[*v1.Pod](s.Objects, namespace, name); holder != nil && manager.Of(holder).HasNoTemplate() {
		by := manager.Of(holder)
		return fmt.Sprintf(", or put it behind %s %s/%s, which has that port", by.Kind, by.Namespace, by.Name)
	}
	return ""
}

func portConflicts(c *diagnose.NodeSet) []predicates.PortConflict {
	for _, rejection := range c.Rejections {
		if len(rejection.Ports) > 0 {
			return rejection.Ports
		}
	}
	return nil
}
