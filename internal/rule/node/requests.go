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
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/predicates"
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

// requestOrigin says where a request comes from if the user did not write it. Otherwise it returns "".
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

// oversizedDefault returns the LimitRange's default that makes the pod request half a node or more, or nil.
func oversizedDefault(s *diagnose.PodContext, summary *diagnose.ShortageSummary) *predicates.InjectedDefault {
	name, parts := summary.Best.Resource, summary.Best.Parts
	if len(parts) == 0 || evidence.Units(name, summary.Best.Requested)*2 < evidence.Units(name, summary.Largest) {
		return nil
	}
	return remedy.DefaultBehind(s, remedy.Request(name), parts[0])
}
