package node

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/predicates"
)

// Resources explains each resource of which the nodes have less free than the pod requests.
// It adds a note if the user did not write that request.
func Resources(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for i, rejection := range c.Rejections {
		if rejection.Shortage == nil {
			continue
		}
		summary := diagnose.SummarizeShortage(s, c, i)
		if summary.Largest.IsZero() && len(c.Node.Status.Allocatable) == 0 {
			return noAllocatable(c.Node).AsList()
		}
		field := requestField(s, summary.Best)
		best := predicates.Evidence{Shortage: summary.Best}
		d := diagnoseShortage(s, c, summary)
		if isFull := d.Code == "NodesFull" && summary.Best.Resource != v1.ResourcePods; isFull && len(all) == 0 {
			d.Summary += " Requests count, not limits or actual use." + largestHolders(summary.Best)
		} else if isFull {
			d.Summary += largestHolders(summary.Best)
		}
		all = append(all, d.At(field).From(best))
		if origin := requestOrigin(s, summary.Best); origin != "" {
			all = append(all, diagnose.Found("RequestOrigin", diagnose.RankNote, "%s.", origin).At(field).From(best))
		}
	}
	return all
}

// noAllocatable is for a Node that was written by hand, or whose kubelet has yet to report.
func noAllocatable(node *v1.Node) diagnose.Diagnosis {
	return diagnose.Found("LargerThanAnyNode", diagnose.RankMistake, "Node %s has no status.allocatable, so no pod fits on it.", node.Name).
		Keyed("node-without-allocatable", node.Name).WithBrief("the node has no allocatable resources").
		Advise("check that the kubelet of %s runs; in a file written by hand, give the Node a status.allocatable with cpu, memory and pods",
			node.Name).WithoutRemedy()
}

// diagnoseShortage tells a misspelt resource from a missing one, and nodes that are too small from nodes that are full.
func diagnoseShortage(s *diagnose.PodContext, c *diagnose.NodeSet, summary *diagnose.ShortageSummary) diagnose.Diagnosis {
	short, name := summary.Best, summary.Best.Resource
	if name == v1.ResourcePods {
		return noPodSlots(s, c, summary)
	}
	free, breakdown := freeOf(short), requestBreakdown(s, short)
	needs := fmt.Sprintf("It requests %s %s%s", prose.Amount(short.Requested), name, breakdown.text)
	remedies := func() fix.Choice {
		return append(lowerRequest(s, summary), remedy.RaisePriority(s, c)...)
	}
	usable := prose.Few(summary.Nodes)
	if len(summary.Nodes) > 4 {
		usable = fmt.Sprintf("%s and %d more", summary.Nodes[0], len(summary.Nodes)-1)
	}
	// FragmentedRoom and NodesFull are one cause: smaller and larger pods are kept off the same full nodes.
	sharedAsFull := func(d diagnose.Diagnosis) diagnose.Diagnosis {
		if s.Traits().PerNode {
			return d.SharedAs("The nodes that they must run on have too little %s free.", name).Keyed("own-nodes-full", string(name))
		}
		return d.SharedAs("The nodes that they can use (%s) have too little %s free.", usable, name).
			Keyed("nodes-full", string(name), usable)
	}
	var d diagnose.Diagnosis
	switch meant := remedy.IntendedResource(s.ClusterContext, name); {
	case meant != "":
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankMistake, "%s, which no node has; %s was probably meant.", needs, meant).
			Keyed("resource-near-miss", string(name), prose.Amount(short.Requested), breakdown.id, string(meant))
		remedies = func() fix.Choice { return fix.Choice{renameResource(s, name, meant)} }
	case summary.Largest.IsZero() && !new(c.Node.Status.Capacity[name]).IsZero() && helper.IsExtendedResourceName(name):
		return unhealthyDevices(c.Node, name, needs, usable).WithRemedy(remedies)
	case summary.Largest.IsZero() && !s.NodeResources()[name] && name == v1.ResourceEphemeralStorage:
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter, "%s, which no node reports.", needs).
			SharedAs("No node reports %s.", name).Keyed("resource-on-no-node", string(name))
		remedies = func() fix.Choice { return fix.Choice{dropResource(s, name)} }
	case summary.Largest.IsZero() && !s.NodeResources()[name]:
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter,
			"%s, which no node advertises: the hardware or its device plugin is missing.", needs).
			SharedAs("No node advertises %s.", name).Keyed("resource-on-no-node", string(name))
	case summary.Largest.IsZero():
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter, "%s, and there is none on %s.", needs, summary.DescribeNodes(s)).
			SharedAs("There is no %s on the nodes that they can use (%s).", name, usable).
			Keyed("resource-on-other-nodes", string(name), usable)
	case summary.Largest.Cmp(short.Requested) < 0:
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter, "%s, which is more than a whole node has: there is at most %s %s on %s.",
			needs, prose.Amount(summary.Largest), name, summary.DescribeNodes(s)).
			SharedAs("They request more %s than an empty node has. The nodes that they can use (%s) have at most %s.", name, usable, prose.Amount(summary.Largest)).
			Keyed("larger-than-any-node", string(name), prose.Amount(summary.Largest), usable)
	case summary.Total >= units.Of(name, short.Requested):
		d = sharedAsFull(diagnose.Found("FragmentedRoom", diagnose.RankFilter, "%s, and no single node has that much free. %d nodes have %s %s free in all, and %s has the most: %s.",
			needs, len(summary.Nodes), prose.Amount(units.Quantity(name, summary.Total)), name, summary.MostFree, prose.Amount(short.Free())))
	default:
		d = sharedAsFull(diagnose.Found("NodesFull", diagnose.RankFilter, "%s, and %s has %s free.", needs, nodeWithMostFree(s, summary), free))
	}
	switch {
	case summary.Largest.IsZero() && helper.IsExtendedResourceName(name) && remedy.IntendedResource(s.ClusterContext, name) == "":
		d = d.Advise("check that the device plugin for %s runs on the nodes that have the hardware", name)
		d.NeedsRepair, d.FallbackAdvice = diagnose.ListsResource(c.Node, name), true
	case summary.Largest.IsZero() && strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix):
		d = d.Advise("reserve %s on %s, and restart the kubelet there", name, usable)
	case !diagnose.ExceedsAllocatable(short) && len(summary.Nodes) == 1 && diagnose.IsPinned(s):
		d = d.AdviseTradeOff("free %s %s on %s by moving other pods off it", prose.Amount(short.Short), name, summary.MostFree)
	}
	d = capAutoscaler(s, d, summary)
	d.Heading = "Too little " + string(name)
	if origin := oversizedDefault(s, summary); origin != nil {
		d = d.SharedAs("LimitRange %s/%s gives them a %s request of %s, for which no node has room.",
			s.Subject.Namespace, origin.LimitRange, name, prose.Amount(origin.Value)).
			Keyed("default-request-too-large", s.Subject.Namespace, origin.LimitRange, string(name), prose.Amount(origin.Value))
	}
	return d.WithBrief("it requests %s %s, and %s is free there", prose.Amount(short.Requested), name, freeOf(short)).WithRemedy(remedies)
}

// freeOf is as in "500m cpu" or "no cpu".
func freeOf(short *predicates.Shortage) string {
	if free := short.Free(); free.Sign() > 0 {
		return "only " + prose.Amount(free) + " " + string(short.Resource)
	}
	return "no " + string(short.Resource)
}

// largestHolders is a sentence after a space, or "".
func largestHolders(short *predicates.Shortage) string {
	isStandIn := func(h predicates.Holder) bool { return strings.HasPrefix(h.Name, coverage.StandInNamespace+"/") }
	if len(short.Holders) == 0 || slices.ContainsFunc(short.Holders, isStandIn) {
		return ""
	}
	return fmt.Sprintf(" On that node, %s %s the most.", prose.List(prose.Strings(short.Holders)), prose.Pick(len(short.Holders), "requests", "request"))
}

func nodeWithMostFree(s *diagnose.PodContext, summary *diagnose.ShortageSummary) string {
	if s.Traits().PerNode {
		return "its node, " + summary.MostFree + ","
	} else if len(summary.Nodes) == 1 {
		return summary.MostFree
	}
	return "the usable node with the most room, " + summary.MostFree + ","
}

func noPodSlots(s *diagnose.PodContext, c *diagnose.NodeSet, summary *diagnose.ShortageSummary) diagnose.Diagnosis {
	slots := &summary.Best.Allocatable
	d := diagnose.Found("NodesFull", diagnose.RankFilter, "%s each run as many pods as they allow (%s allows %s).",
		prose.Few(summary.Nodes), summary.MostFree, slots)
	if len(summary.Nodes) == 1 {
		d.Summary = fmt.Sprintf("%s runs as many pods as it allows (%s).", summary.MostFree, slots)
	}
	d = d.SharedAs("The nodes that they can use run as many pods as they allow.").Keyed("pod-slots-taken")
	d.Heading = "Too many pods on the nodes"
	if s.Traits().PerNode {
		// No other node will do for it, and what fills this one may all be needed there too.
		d = d.Advise("move a pod off that node, or raise its kubelet's maxPods; where that follows from the instance type, use a larger one")
	}
	return d.WithBrief("the node runs the %s pods that it allows", slots).WithRemedy(func() fix.Choice { return remedy.RaisePriority(s, c) })
}

// lowerRequest proposes the largest round request with which every pod fits and some headroom is left.
func lowerRequest(s *diagnose.PodContext, summary *diagnose.ShortageSummary) fix.Choice {
	request := remedy.Request(summary.Best.Resource)
	target := remedy.LessHeadroom(request.Name, summary.LargestRequest(s))
	// A LimitRange's default applies to every container, so it should be a small part of a node.
	smallDefault := min(target, units.Of(request.Name, summary.Largest)/8)
	inLimitRange, inPod := remedy.OverrideDefault(s, request, smallDefault, oversizedDefault(s, summary) != nil)
	if inPod != nil {
		return append(inLimitRange, inPod...)
	}
	options := remedy.LowerTotal(s, request, target)
	if len(options) > 0 && remedy.CopiedFromPodLimit(s, summary.Best.Parts[0], request.Name) {
		options[0].Cost = fix.CostUndo // the user set only a limit, and never requested that much
	}
	return options
}
