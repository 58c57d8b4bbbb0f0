package node

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// requestField returns the path of the field that adds most to a request.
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

// requestBreakdown explains, in brackets, a request that is not simply the sum of its containers' requests.
func requestBreakdown(s *diagnose.PodContext, short *predicates.Shortage) phrase {
	if set := injectedRequest(s, short); set != nil {
		setter, written := "something such as a webhook", "none"
		if set.Autoscaler != "" {
			setter = "VerticalPodAutoscaler " + set.Autoscaler
		}
		if set.Written != nil {
			written = prose.Amount(*set.Written)
		}
		return phrase{fmt.Sprintf(" (%s sets that; the template has %s for container %s)", setter, written, set.Container), setter + written}
	} else if !slices.ContainsFunc(short.Parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartContainer }) {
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

// injectedRequest returns the largest part of a request that something else than the template sets, or nil.
func injectedRequest(s *diagnose.PodContext, short *predicates.Shortage) *simulate.InjectedRequest {
	for _, part := range short.Parts {
		if set := s.InjectedRequest(part.Name, short.Resource); set != nil {
			return set
		}
	}
	return nil
}

// capAutoscaler advises a bound for the VerticalPodAutoscaler that sets a request, if there is one.
func capAutoscaler(s *diagnose.PodContext, d diagnose.Diagnosis, summary *diagnose.ShortageSummary) diagnose.Diagnosis {
	set, name := injectedRequest(s, summary.Best), summary.Best.Resource
	if set == nil || set.Autoscaler == "" {
		return d
	}
	others := units.Of(name, summary.Best.Requested) - units.Of(name, set.Value)
	most := remedy.RoundDown(name, max(0, remedy.LessHeadroom(name, summary.LargestRequest(s))-others))
	if most == 0 {
		return d
	}
	d.NeedsRepair = diagnose.ExceedsAllocatable(summary.Best)
	return d.Advise("if container %s can do with %s %s, set that as maxAllowed in the resourcePolicy of VerticalPodAutoscaler %s, "+
		"and then delete the waiting pod", set.Container, prose.Amount(units.Quantity(name, most)), name, set.Autoscaler)
}

// requestOrigin says where a request comes from if the user did not write it. Otherwise it returns "".
func requestOrigin(s *diagnose.PodContext, short *predicates.Shortage) string {
	name := short.Resource
	for _, part := range short.Parts {
		if d := remedy.DefaultBehind(s, remedy.Request(name), part); d != nil {
			return prose.Sentence(d.String())
		}
		c := workload.ContainerNamed(s.WrittenSpec(), part.Name)
		if c == nil || s.InjectedRequest(part.Name, name) != nil || !helper.IsOvercommitAllowed(name) {
			continue
		}
		limit, limited := c.Resources.Limits[name]
		if _, requested := c.Resources.Requests[name]; limited && !requested {
			return prose.Sentence(predicates.InjectedDefault{Container: c.Name, Field: "request", Resource: name, Value: limit}.String())
		}
	}
	return ""
}

// oversizedDefault returns the LimitRange's default that makes the pod request half a node or more, or nil.
func oversizedDefault(s *diagnose.PodContext, summary *diagnose.ShortageSummary) *predicates.InjectedDefault {
	name, parts := summary.Best.Resource, summary.Best.Parts
	if len(parts) == 0 || units.Of(name, summary.Best.Requested)*2 < units.Of(name, summary.Largest) {
		return nil
	}
	return remedy.DefaultBehind(s, remedy.Request(name), parts[0])
}
