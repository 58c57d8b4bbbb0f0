package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/nearmiss"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

func resources(s *Scene, c *Class) []Diagnosis {
	var all []Diagnosis
	for i, b := range c.blockers {
		if b.Shortage == nil {
			continue
		}
		r := roomOf(s, c, i)
		field := requestField(s, r.best)
		all = append(all, shortage(s, c, r).at(field))
		if origin := requestOrigin(s, r.best); origin != "" {
			all = append(all, found("RequestOrigin", rankNote, "%s.", origin).at(field))
		}
	}
	return all
}

func shortage(s *Scene, c *Class, r *room) Diagnosis {
	short, name := r.best, r.best.Resource
	if name == v1.ResourcePods {
		return noPodSlots(s, c, r)
	}
	free := prose.Amount(short.Free())
	needs := fmt.Sprintf("It requests %s %s%s", prose.Amount(short.Requested), name, requestAside(s, short))
	remedies := func() fix.Choice {
		lower := lowering(s, amount{requests, name}, r.largestRequest(s))
		return slices.Concat(lower, outranking(s, c), makingRoom(s, c, r))
	}
	var d Diagnosis
	switch meant := intendedResource(s.Survey, name); {
	case meant != "":
		d = found("LargerThanAnyNode", rankMistake, "%s, which no node has; %s was probably meant.", needs, meant)
		remedies = func() fix.Choice { return fix.Choice{renamingResource(s, name, meant)} }
	case r.largest.IsZero() && !s.offered()[name]:
		d = found("LargerThanAnyNode", rankRule, "%s, which no node advertises: the hardware or its device plugin is missing.", needs)
		if helper.IsExtendedResourceName(name) {
			d = d.advising("check that the device plugin for %s runs on the nodes that have the hardware", name)
		}
	case r.largest.IsZero():
		d = found("LargerThanAnyNode", rankRule, "%s, and there is none on %s.", needs, r.scope(s))
	case r.largest.Cmp(short.Requested) < 0:
		d = found("LargerThanAnyNode", rankRule, "%s, and even when empty there is at most %s on %s.",
			needs, prose.Amount(r.largest), r.scope(s))
	case r.total >= evidence.Units(name, short.Requested):
		d = found("FragmentedRoom", rankRule, "%s; %s is free over %d nodes, but at most %s on one (%s).",
			needs, prose.Amount(evidence.Quantity(name, r.total)), len(r.free), free, r.roomiest)
	default:
		d = found("NodesFull", rankRule, "%s, and %s has %s unrequested; %s %s the most.", needs, roomiestNode(s, r), free,
			prose.List(prose.Strings(short.Holders)), prose.Pick(len(short.Holders), "holds", "hold"))
	}
	return d.briefly("too little %s (%s wanted, %s free)", name, prose.Amount(short.Requested), free).curedBy(remedies)
}

func roomiestNode(s *Scene, r *room) string {
	if s.traits().PerNode {
		return "its node, " + r.roomiest + ","
	} else if len(r.free) == 1 {
		return r.roomiest
	}
	return "the roomiest node that it can use, " + r.roomiest + ","
}

func noPodSlots(s *Scene, c *Class, r *room) Diagnosis {
	slots := &r.best.Allocatable
	d := found("NodesFull", rankRule, "All pod slots are taken on %s (%s holds at most %s pods).",
		prose.Few(slices.Sorted(maps.Keys(r.free))), r.roomiest, slots)
	return d.briefly("the limit of %s pods", slots).curedBy(func() fix.Choice {
		var leastImportant []string
		if pods := where(s.podsOn()[c.node.Name], ownerless); len(pods) > 0 {
			leastImportant = []string{store.Name(slices.MinFunc(pods, func(a, b *v1.Pod) int {
				return cmp.Compare(corehelpers.PodPriority(a), corehelpers.PodPriority(b))
			}))}
		}
		return append(outranking(s, c), evicting(s, "to free a pod slot on "+c.node.Name, leastImportant...)...)
	})
}

// makingRoom evicts the smallest holder that is enough on its own, or else the largest ones together.
func makingRoom(s *Scene, c *Class, r *room) fix.Choice {
	name := r.best.Resource
	short, freed := evidence.Units(name, r.best.Short), int64(0)
	var victims []string
	for _, holder := range r.best.Holders {
		switch held := evidence.Units(name, holder.Amount); {
		case evicting(s, "", holder.Name) == nil:
		case held >= short:
			victims, freed = []string{holder.Name}, held
		case freed < short:
			victims, freed = append(victims, holder.Name), freed+held
		}
	}
	if freed < short || len(c.blockers) > 1 {
		return nil
	}
	return evicting(s, "to free "+string(name)+" on "+r.roomiest, victims...)
}

// intendedResource returns the resource that one which no node has was probably meant as, or "".
func intendedResource(s *Survey, name v1.ResourceName) v1.ResourceName {
	if s.offered()[name] {
		return ""
	}
	for _, other := range slices.Sorted(maps.Keys(s.offered())) {
		if nearmiss.Key(string(name), string(other)) || name == other+"s" {
			return other
		}
	}
	return ""
}

func renamingResource(s *Scene, from, to v1.ResourceName) fix.Step {
	step := fix.ToWorkload("rename-resource", fix.CostTypo, string(from), string(to)).Saying("ask for %s instead of %s", to, from)
	return s.onPod(step, func(spec *v1.PodSpec) {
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

func requestField(s *Scene, short *predicates.Shortage) string {
	if len(short.Parts) == 0 {
		return ""
	}
	list, containers := "containers", s.pod.Spec.Containers
	switch short.Parts[0].Kind {
	case predicates.PartOverhead:
		return s.field("runtimeClassName")
	case predicates.PartPodLevel:
		return s.field("resources")
	case predicates.PartInitContainer, predicates.PartSidecar:
		list, containers = "initContainers", s.pod.Spec.InitContainers
	}
	i := slices.IndexFunc(containers, func(c v1.Container) bool { return c.Name == short.Parts[0].Name })
	return s.field(fmt.Sprintf("%s[%d].resources.requests.%s", list, i, short.Resource))
}

// requestAside explains, in brackets, a request that is not simply its containers' sum.
func requestAside(s *Scene, short *predicates.Shortage) string {
	if !slices.ContainsFunc(short.Parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartContainer }) {
		return ""
	}
	switch first, podLevel := short.Parts[0], s.written().Resources; {
	case first.Kind == predicates.PartInitContainer && len(short.Parts) == 1:
		return fmt.Sprintf(" (for init container %s, reserved for the pod's whole life)", first.Name)
	case first.Kind == predicates.PartPodLevel && podLevel != nil && podLevel.Requests.Name(short.Resource, "").IsZero():
		return " (its pod-level limit, which became the request)"
	}
	return " (" + strings.Join(prose.Strings(short.Parts), " + ") + ")"
}

// requestOrigin says how a container's limit bears on its request.
func requestOrigin(s *Scene, short *predicates.Shortage) string {
	name := short.Resource
	for _, part := range short.Parts {
		for _, d := range s.subject.Defaults {
			if d.Container == part.Name && d.Resource == name && d.Field == "request" {
				return prose.Sentence(d.String())
			}
		}
		c := containerNamed(s.written(), part.Name)
		if c == nil || !helper.IsOvercommitAllowed(name) {
			continue
		}
		limit, limited := c.Resources.Limits[name]
		if _, requested := c.Resources.Requests[name]; limited && !requested {
			return prose.Sentence(predicates.InjectedDefault{Container: c.Name, Field: "request", Resource: name, Value: limit}.String())
		} else if limited && limit.Cmp(part.Amount) > 0 {
			return fmt.Sprintf("Only requests count: the %s limit of %s on container %s plays no part, nor does what pods really use",
				name, &limit, c.Name)
		}
	}
	return ""
}
