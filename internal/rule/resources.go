package rule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

func resources(s *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for i, b := range c.rejections {
		if b.Shortage == nil {
			continue
		}
		r := summarizeShortage(s, c, i)
		field := requestField(s, r.best)
		all = append(all, shortage(s, c, r).at(field))
		if origin := requestOrigin(s, r.best); origin != "" {
			all = append(all, found("RequestOrigin", rankNote, "%s.", origin).at(field))
		}
	}
	return all
}

func shortage(s *PodContext, c *NodeSet, r *shortageSummary) Diagnosis {
	short, name := r.best, r.best.Resource
	if name == v1.ResourcePods {
		return noPodSlots(s, c, r)
	}
	free := prose.Amount(short.Free())
	needs := fmt.Sprintf("It requests %s %s%s", prose.Amount(short.Requested), name, requestAside(s, short))
	remedies := func() fix.Choice {
		return append(askingLess(s, r), raisePriority(s, c)...)
	}
	usable := prose.Few(r.nodes)
	if len(r.free) > 4 {
		usable = fmt.Sprintf("%s and %d more", r.nodes[0], len(r.free)-1)
	}
	full := fmt.Sprintf("The nodes that they can use (%s) have too little %s unrequested.", usable, name)
	if s.traits().PerNode {
		full = fmt.Sprintf("The nodes that they must run on have too little %s unrequested.", name)
	}
	var d Diagnosis
	switch meant := intendedResource(s.ClusterContext, name); {
	case meant != "":
		d = found("LargerThanAnyNode", rankMistake, "%s, which no node has; %s was probably meant.", needs, meant)
		remedies = func() fix.Choice { return fix.Choice{renamingResource(s, name, meant)} }
	case r.largest.IsZero() && !s.nodeResources()[name]:
		d = found("LargerThanAnyNode", rankFilter, "%s, which no node advertises: the hardware or its device plugin is missing.", needs)
		d = d.sharedAs("No node advertises %s.", name)
	case r.largest.IsZero():
		d = found("LargerThanAnyNode", rankFilter, "%s, and there is none on %s.", needs, r.describeNodes(s)).
			sharedAs("There is no %s on the nodes that they can use (%s).", name, usable)
	case r.largest.Cmp(short.Requested) < 0:
		d = found("LargerThanAnyNode", rankFilter, "%s, and even when empty there is at most %s on %s.",
			needs, prose.Amount(r.largest), r.describeNodes(s)).
			sharedAs("They request more %s than the %s of an empty node (%s).", name, prose.Amount(r.largest), usable)
	case r.total >= evidence.Units(name, short.Requested):
		d = found("FragmentedRoom", rankFilter, "%s; %s is free over %d nodes, but at most %s on one (%s).",
			needs, prose.Amount(evidence.Quantity(name, r.total)), len(r.free), free, r.roomiest).sharedAs("%s", full)
	default:
		d = found("NodesFull", rankFilter, "%s, and %s has %s unrequested; %s %s the most.", needs, roomiestNode(s, r), free,
			prose.List(prose.Strings(short.Holders)), prose.Pick(len(short.Holders), "holds", "hold")).sharedAs("%s", full)
	}
	switch {
	case r.largest.IsZero() && helper.IsExtendedResourceName(name) && intendedResource(s.ClusterContext, name) == "":
		d = d.advise("check that the device plugin for %s runs on the nodes that have the hardware", name)
		d.needsRepair, d.fallbackAdvice = listsResource(c.node, name), true
	case r.largest.IsZero() && strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix):
		d = d.advise("reserve %s on %s, and restart the kubelet there", name, usable)
	case !exceedsAllocatable(short) && len(r.free) == 1 && isPinned(s):
		d = d.advise("free %s %s on %s by moving other pods off it", prose.Amount(short.Short), name, r.roomiest)
	}
	if origin := outsizedDefault(s, r); origin != nil {
		d = d.sharedAs("LimitRange %s/%s gives them a %s request of %s, for which no node has room.",
			s.subject.Namespace, origin.LimitRange, name, prose.Amount(origin.Value))
	}
	return d.withBrief("too little %s (%s wanted, %s free)", name, prose.Amount(short.Requested), free).withRemedy(remedies)
}

func roomiestNode(s *PodContext, r *shortageSummary) string {
	if s.traits().PerNode {
		return "its node, " + r.roomiest + ","
	} else if len(r.free) == 1 {
		return r.roomiest
	}
	return "the roomiest node that it can use, " + r.roomiest + ","
}

func noPodSlots(s *PodContext, c *NodeSet, r *shortageSummary) Diagnosis {
	slots := &r.best.Allocatable
	d := found("NodesFull", rankFilter, "All pod slots are taken on %s (%s holds at most %s pods).",
		prose.Few(r.nodes), r.roomiest, slots)
	if len(r.free) == 1 {
		d.Summary = fmt.Sprintf("All %s pod slots of %s are taken.", slots, r.roomiest)
	}
	d = d.sharedAs("All pod slots are taken on the nodes that they can use.")
	return d.withBrief("the limit of %s pods", slots).withRemedy(func() fix.Choice { return raisePriority(s, c) })
}

// outsizedDefault returns the LimitRange's default that makes the pod want half a node or more, or nil.
func outsizedDefault(s *PodContext, r *shortageSummary) *predicates.InjectedDefault {
	name, parts := r.best.Resource, r.best.Parts
	if len(parts) == 0 || evidence.Units(name, r.best.Requested)*2 < evidence.Units(name, r.largest) {
		return nil
	}
	return defaultBehind(s, amount{requests, name}, parts[0])
}

// askingLess proposes the largest round request with which every pod fits and leaves some room.
func askingLess(s *PodContext, r *shortageSummary) fix.Choice {
	request := amount{requests, r.best.Resource}
	target := lessHeadroom(request.name, r.largestRequest(s))
	// A default is for any container, and so should be a small part of a node.
	modest := min(target, evidence.Units(request.name, r.largest)/8)
	if inLimitRange, inPod := overrideDefault(s, request, modest, outsizedDefault(s, r) != nil); inPod != nil {
		return append(inLimitRange, inPod...)
	}
	options := lowerTotal(s, request, target)
	if len(options) > 0 && copiedFromPodLimit(s, r.best.Parts[0], request.name) {
		options[0].Cost = fix.CostUndo // nobody asked for that much
	}
	return options
}

// intendedResource returns the resource that one which no node has was probably meant as, or "".
func intendedResource(s *ClusterContext, name v1.ResourceName) v1.ResourceName {
	if s.nodeResources()[name] {
		return ""
	}
	for _, other := range slices.Sorted(maps.Keys(s.nodeResources())) {
		if nearmiss.Key(string(name), string(other)) || name == other+"s" {
			return other
		}
	}
	return ""
}

func renamingResource(s *PodContext, from, to v1.ResourceName) fix.Step {
	step := fix.ToWorkload("rename-resource", fix.CostTypo, string(from), string(to)).Saying("ask for %s instead of %s", to, from)
	return s.editPodSpec(step, func(spec *v1.PodSpec) {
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

func requestField(s *PodContext, short *predicates.Shortage) string {
	if len(short.Parts) == 0 {
		return ""
	}
	list, containers := "containers", s.pod.Spec.Containers
	switch short.Parts[0].Kind {
	case predicates.PartOverhead:
		return s.fieldPath("runtimeClassName")
	case predicates.PartPodLevel:
		return s.fieldPath("resources")
	case predicates.PartInitContainer, predicates.PartSidecar:
		list, containers = "initContainers", s.pod.Spec.InitContainers
	}
	i := slices.IndexFunc(containers, func(c v1.Container) bool { return c.Name == short.Parts[0].Name })
	return s.fieldPath(fmt.Sprintf("%s[%d].resources.requests.%s", list, i, short.Resource))
}

// requestAside explains, in brackets, a request that is not simply its containers' sum.
func requestAside(s *PodContext, short *predicates.Shortage) string {
	if !slices.ContainsFunc(short.Parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartContainer }) {
		return ""
	}
	switch first := short.Parts[0]; {
	case first.Kind == predicates.PartInitContainer && len(short.Parts) == 1:
		return fmt.Sprintf(" (for init container %s, reserved for the pod's whole life)", first.Name)
	case copiedFromPodLimit(s, first, short.Resource):
		return " (its pod-level limit, which became the request)"
	}
	parts := prose.Strings(short.Parts)
	for i, part := range short.Parts {
		if part.Kind == predicates.PartOverhead && s.pod.Spec.RuntimeClassName != nil {
			parts[i] += " of RuntimeClass " + *s.pod.Spec.RuntimeClassName
		}
	}
	return " (" + strings.Join(parts, " + ") + ")"
}

// requestOrigin says where a request comes from that the user never wrote.
func requestOrigin(s *PodContext, short *predicates.Shortage) string {
	name := short.Resource
	for _, part := range short.Parts {
		if d := defaultBehind(s, amount{requests, name}, part); d != nil {
			return prose.Sentence(d.String())
		}
		c := containerNamed(s.writtenSpec(), part.Name)
		if c == nil || !helper.IsOvercommitAllowed(name) {
			continue
		}
		limit, limited := c.Resources.Limits[name]
		if _, requested := c.Resources.Requests[name]; limited && !requested {
			return prose.Sentence(predicates.InjectedDefault{Container: c.Name, Field: "request", Resource: name, Value: limit}.String())
		}
	}
	return ""
}
