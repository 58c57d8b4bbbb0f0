package diagnose

import (
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file tells apart the replicas of one template that are stuck in different ways.

// situation is equal for pods that the nodes reject for the same reasons.
type situation struct{ message, node, volumes string }

func situationOf(s *PodContext, result *simulate.PodResult) situation {
	own := situation{message: result.Message, node: workload.PinnedNode(result.Pod)}
	for _, claim := range volumes.Claims(s.Objects, result.Pod) {
		for _, anchor := range VolumeRequirements(store.Get[*v1.PersistentVolume](s.Objects, "", claim.Spec.VolumeName)) {
			own.volumes += DescribeRequirement(anchor) + "\n"
		}
	}
	return own
}

// splitBySituation returns a template's first context, and one for each other situation that its pods are in.
func splitBySituation(first *PodContext) []*PodContext {
	// Each context reads a matrix. Past so many rows, further pods appear in the matrices only.
	const maxRows, minContexts = 20_000, 8
	contexts, rows := []*PodContext{first}, len(first.matrix)
	first.podNames = []string{first.Result.Name}
	known := map[situation]*PodContext{situationOf(first, first.Result): first}
	for i := range first.Subject.Pods {
		result := &first.Subject.Pods[i]
		if result == first.Result || result.Verdict != simulate.Unschedulable || result.WaitsForGang {
			continue
		}
		own := situationOf(first, result)
		if known[own] == nil && (rows < maxRows || len(contexts) < minContexts) {
			pc := first.forPod(result)
			pc.secondary, rows = true, rows+len(pc.matrix)
			known[own], contexts = pc, append(contexts, pc)
		}
		if known[own] != nil {
			known[own].podNames = append(known[own].podNames, result.Name)
		}
	}
	return contexts
}

// namePods names the pods of those contexts that have a finding.
func namePods(contexts []*PodContext, all []*PodContext) string {
	var names []string
	onNodes := true
	for _, pc := range contexts {
		sameTemplate := func(other *PodContext) bool { return other.Subject == pc.Subject }
		switch wholeTemplate := len(xslices.Filter(contexts, sameTemplate)) == len(xslices.Filter(all, sameTemplate)); {
		case wholeTemplate && pc.secondary:
		case wholeTemplate:
			names, onNodes = append(names, pc.Title), false
		case pc.Traits().PerNode:
			names = append(names, workload.PinnedNode(pc.Pod))
		default:
			names, onNodes = append(names, pc.podNames...), false
		}
	}
	if onNodes {
		return "On " + prose.Few(names)
	}
	return prose.Few(names)
}
