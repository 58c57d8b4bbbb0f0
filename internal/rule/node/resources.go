package node

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

func Resources(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for i, b := range c.Rejections {
		if b.Shortage == nil {
			continue
		}
		r := diagnose.SummarizeShortage(s, c, i)
		field := requestField(s, r.Best)
		all = append(all, shortage(s, c, r).At(field))
		if origin := requestOrigin(s, r.Best); origin != "" {
			all = append(all, diagnose.Found("RequestOrigin", diagnose.RankNote, "%s.", origin).At(field))
		}
	}
	return all
}

func shortage(s *diagnose.PodContext, c *diagnose.NodeSet, r *diagnose.ShortageSummary) diagnose.Diagnosis {
	short, name := r.Best, r.Best.Resource
	if name == v1.ResourcePods {
		return noPodSlots(s, c, r)
	}
	free, breakdown := prose.Amount(short.Free()), requestAside(s, short)
	needs := fmt.Sprintf("It requests %s %s%s", prose.Amount(short.Requested), name, breakdown.text)
	remedies := func() fix.Choice {
		return append(askingLess(s, r), remedy.RaisePriority(s, c)...)
	}
	usable := prose.Few(r.Nodes)
	if len(r.Free) > 4 {
		usable = fmt.Sprintf("%s and %d more", r.Nodes[0], len(r.Free)-1)
	}
	// Full nodes are one cause, however what is free is divided between them.
	sharedAsFull := func(d diagnose.Diagnosis) diagnose.Diagnosis {
		if s.Traits().PerNode {
			return d.SharedAs("The nodes that they must run on have too little %s unrequested.", name).Keyed("own-nodes-full", string(name))
		}
		return d.SharedAs("The nodes that they can use (%s) have too little %s unrequested.", usable, name).
			Keyed("nodes-full", string(name), usable)
	}
	var d diagnose.Diagnosis
	switch meant := remedy.IntendedResource(s.ClusterContext, name); {
	case meant != "":
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankMistake, "%s, which no node has; %s was probably meant.", needs, meant).
			Keyed("resource-near-miss", string(name), prose.Amount(short.Requested), breakdown.id, string(meant))
		remedies = func() fix.Choice { return fix.Choice{renamingResource(s, name, meant)} }
	case r.Largest.IsZero() && !s.NodeResources()[name]:
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter,
			"%s, which no node advertises: the hardware or its device plugin is missing.", needs).
			SharedAs("No node advertises %s.", name).Keyed("resource-on-no-node", string(name))
	case r.Largest.IsZero():
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter, "%s, and there is none on %s.", needs, r.DescribeNodes(s)).
			SharedAs("There is no %s on the nodes that they can use (%s).", name, usable).Keyed("resource-on-other-nodes", string(name), usable)
	case r.Largest.Cmp(short.Requested) < 0:
		d = diagnose.Found("LargerThanAnyNode", diagnose.RankFilter, "%s, and even when empty there is at most %s on %s.",
			needs, prose.Amount(r.Largest), r.DescribeNodes(s)).
			SharedAs("They request more %s than the %s of an empty node (%s).", name, prose.Amount(r.Largest), usable).
			Keyed("larger-than-any-node", string(name), prose.Amount(r.Largest), usable)
	case r.Total >= evidence.Units(name, short.Requested):
		d = sharedAsFull(diagnose.Found("FragmentedRoom", diagnose.RankFilter, "%s; %s is free over %d nodes, but at most %s on one (%s).",
			needs, prose.Amount(evidence.Quantity(name, r.Total)), len(r.Free), free, r.Roomiest))
	default:
		d = sharedAsFull(diagnose.Found("NodesFull", diagnose.RankFilter, "%s, and %s has %s unrequested; %s %s the most.",
			needs, roomiestNode(s, r), free, prose.List(prose.Strings(short.Holders)), prose.Pick(len(short.Holders), "holds", "hold")))
	}
	switch {
	case r.Largest.IsZero() && helper.IsExtendedResourceName(name) && remedy.IntendedResource(s.ClusterContext, name) == "":
		d = d.Advise("check that the device plugin for %s runs on the nodes that have the hardware", name)
		d.NeedsRepair, d.FallbackAdvice = diagnose.ListsResource(c.Node, name), true
	case r.Largest.IsZero() && strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix):
		d = d.Advise("reserve %s on %s, and restart the kubelet there", name, usable)
	case !diagnose.ExceedsAllocatable(short) && len(r.Free) == 1 && diagnose.IsPinned(s):
		d = d.Advise("free %s %s on %s by moving other pods off it", prose.Amount(short.Short), name, r.Roomiest)
	}
	if origin := outsizedDefault(s, r); origin != nil {
		d = d.SharedAs("LimitRange %s/%s gives them a %s request of %s, for which no node has room.",
			s.Subject.Namespace, origin.LimitRange, name, prose.Amount(origin.Value)).
			Keyed("default-request-too-large", s.Subject.Namespace, origin.LimitRange, string(name), prose.Amount(origin.Value))
	}
	return d.WithBrief("too little %s (%s wanted, %s free)", name, prose.Amount(short.Requested), free).WithRemedy(remedies)
}

func roomiestNode(s *diagnose.PodContext, r *diagnose.ShortageSummary) string {
	if s.Traits().PerNode {
		return "its node, " + r.Roomiest + ","
	} else if len(r.Free) == 1 {
		return r.Roomiest
	}
	return "the roomiest node that it can use, " + r.Roomiest + ","
}

func noPodSlots(s *diagnose.PodContext, c *diagnose.NodeSet, r *diagnose.ShortageSummary) diagnose.Diagnosis {
	slots := &r.Best.Allocatable
	d := diagnose.Found("NodesFull", diagnose.RankFilter, "All pod slots are taken on %s (%s holds at most %s pods).",
		prose.Few(r.Nodes), r.Roomiest, slots)
	if len(r.Free) == 1 {
		d.Summary = fmt.Sprintf("All %s pod slots of %s are taken.", slots, r.Roomiest)
	}
	d = d.SharedAs("All pod slots are taken on the nodes that they can use.").Keyed("pod-slots-taken")
	return d.WithBrief("the limit of %s pods", slots).WithRemedy(func() fix.Choice { return remedy.RaisePriority(s, c) })
}

// outsizedDefault returns the LimitRange's default that makes the pod want half a node or more, or nil.
func outsizedDefault(s *diagnose.PodContext, r *diagnose.ShortageSummary) *predicates.InjectedDefault {
	name, parts := r.Best.Resource, r.Best.Parts
	if len(parts) == 0 || evidence.Units(name, r.Best.Requested)*2 < evidence.Units(name, r.Largest) {
		return nil
	}
	return remedy.DefaultBehind(s, remedy.Request(name), parts[0])
}

// askingLess proposes the largest round request with which every pod fits and leaves some room.
func askingLess(s *diagnose.PodContext, r *diagnose.ShortageSummary) fix.Choice {
	request := remedy.Request(r.Best.Resource)
	target := remedy.LessHeadroom(request.Name, r.LargestRequest(s))
	// A default is for any container, and so should be a small part of a node.
	modest := min(target, evidence.Units(request.Name, r.Largest)/8)
	if inLimitRange, inPod := remedy.OverrideDefault(s, request, modest, outsizedDefault(s, r) != nil); inPod != nil {
		return append(inLimitRange, inPod...)
	}
	options := remedy.LowerTotal(s, request, target)
	if len(options) > 0 && remedy.CopiedFromPodLimit(s, r.Best.Parts[0], request.Name) {
		options[0].Cost = fix.CostUndo // nobody asked for that much
	}
	return options
}

func renamingResource(s *diagnose.PodContext, from, to v1.ResourceName) fix.Step {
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

func requestField(s *diagnose.PodContext, short *predicates.Shortage) string {
	if len(short.Parts) == 0 {
		return ""
	}
	list, containers := "containers", s.Pod.Spec.Containers
	switch short.Parts[0].Kind {
	case predicates.PartOverhead:
		return s.FieldPath("runtimeClassName")
	case predicates.PartPodLevel:
		return s.FieldPath("resources")
	case predicates.PartInitContainer, predicates.PartSidecar:
		list, containers = "initContainers", s.Pod.Spec.InitContainers
	}
	i := slices.IndexFunc(containers, func(c v1.Container) bool { return c.Name == short.Parts[0].Name })
	return s.FieldPath(fmt.Sprintf("%s[%d].resources.requests.%s", list, i, short.Resource))
}

// requestAside explains, in brackets, a request that is not simply its containers' sum.
func requestAside(s *diagnose.PodContext, short *predicates.Shortage) phrase {
	if !slices.ContainsFunc(short.Parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartContainer }) {
		return phrase{}
	}
	switch first := short.Parts[0]; {
	case first.Kind == predicates.PartInitContainer && len(short.Parts) == 1:
		return phrase{fmt.Sprintf(" (for init container %s, reserved for the pod's whole life)", first.Name), "initContainer=" + first.Name}
	case remedy.CopiedFromPodLimit(s, first, short.Resource):
		return phrase{" (its pod-level limit, which became the request)", "resources.limits"}
	}
	parts, ids := prose.Strings(short.Parts), prose.Strings(short.Parts)
	for i, part := range short.Parts {
		if part.Kind == predicates.PartOverhead && s.Pod.Spec.RuntimeClassName != nil {
			parts[i] += " of RuntimeClass " + *s.Pod.Spec.RuntimeClassName
			ids = append(ids, *s.Pod.Spec.RuntimeClassName)
		}
	}
	return phrase{" (" + strings.Join(parts, " + ") + ")", strings.Join(ids, ",")}
}

// requestOrigin says where a request comes from that the user never wrote.
func requestOrigin(s *diagnose.PodContext, short *predicates.Shortage) string {
	name := short.Resource
	for _, part := range short.Parts {
		if d := remedy.DefaultBehind(s, remedy.Request(name), part); d != nil {
			return prose.Sentence(d.String())
		}
		c := diagnose.ContainerNamed(s.WrittenSpec(), part.Name)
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
