package node

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/workload"
)

// This file is about a resource of which a node has none to give.

// unhealthyDevices is for a node that has a capacity of some devices, none of which is allocatable.
func unhealthyDevices(node *v1.Node, name v1.ResourceName, needs, nodes string) diagnose.Diagnosis {
	return diagnose.Found("LargerThanAnyNode", diagnose.RankFilter, "%s. %s has a capacity of %s and none allocatable, so its device plugin "+
		"reports them all as unhealthy, or has stopped.", needs, node.Name, prose.Amount(node.Status.Capacity[name])).
		SharedAs("The devices behind %s are unhealthy on %s.", name, nodes).Keyed("devices-unhealthy", string(name), nodes).
		WithBrief("no %s is healthy there", name).AdviseRepair("on %s, %s", nodes, convention.ForUnhealthyDevices(name))
}

// ResourceWithheld quotes the controller that says why it gives a node none of a resource that the pod requests, and compares
// that node with one that has some.
func ResourceWithheld(s *diagnose.PodContext) []diagnose.Diagnosis {
	for _, c := range s.NodeSets {
		if short := c.Rejections[0].Shortage; short != nil && short.Allocatable.IsZero() && helper.IsExtendedResourceName(short.Resource) {
			warning, own := s.RecordFrom(s.Observed().NodeWarning(c.Node)), c.Node.Labels[v1.LabelInstanceTypeStable]
			if warning != nil && (strings.Contains(warning.Message, string(short.Resource)) || own != "" && strings.Contains(warning.Message, own)) {
				return withheld(s, c.Node, short.Resource).Cite(warning).AsList()
			}
		}
	}
	return nil
}

func withheld(s *diagnose.PodContext, node *v1.Node, name v1.ResourceName) diagnose.Diagnosis {
	d := diagnose.Found("SupplierStuck", diagnose.RankSecondary, "%s has been given no %s.", node.Name, name).Keyed("resource-withheld", node.Name, string(name))
	for _, other := range s.Nodes {
		theirs := other.Labels[v1.LabelInstanceTypeStable]
		if !new(other.Status.Allocatable[name]).IsZero() && theirs != "" && theirs != node.Labels[v1.LabelInstanceTypeStable] {
			return d.AdviseRepair("replace %s by a node of an instance type that gets %s, such as the %s of %s", node.Name, name, theirs, other.Name)
		}
	}
	return d.Advise("replace %s by a node of an instance type that gets %s", node.Name, name)
}

func dropResource(s *diagnose.PodContext, name v1.ResourceName) fix.Step {
	step := fix.ToWorkload("drop-resource", fix.CostUndo, string(name)).Saying("remove the requests and limits for %s", name).
		Warning("Nothing then reserves that resource for the pod, or limits its use.")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		for _, c := range workload.Containers(spec) {
			delete(c.Resources.Requests, name)
			delete(c.Resources.Limits, name)
		}
	})
}

func renameResource(s *diagnose.PodContext, from, to v1.ResourceName) fix.Step {
	step := fix.ToWorkload("rename-resource", fix.CostTypo, string(from), string(to)).Saying("ask for %s instead of %s", to, from)
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		for _, c := range workload.Containers(spec) {
			for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
				if quantity, has := list[from]; has {
					list[to] = quantity
					delete(list, from)
				}
			}
		}
	})
}
