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

// splitBySituation returns a part's first scene, and one for each other situation that its pods are in.
func splitBySituation(first *PodContext) []*PodContext {
	// Each scene reads a matrix. Past so many rows, further pods appear in the matrices only.
	const mostRows, fewestScenes = 20_000, 8
	scenes, rows := []*PodContext{first}, len(first.matrix)
	first.podNames = []string{first.Result.Name}
	known := map[situation]*PodContext{situationOf(first, first.Result): first}
	for i := range first.Subject.Pods {
		result := &first.Subject.Pods[i]
		if result == first.Result || result.Verdict != simulate.Unschedulable || result.WaitsForGang {
			continue
		}
		own := situationOf(first, result)
		if known[own] == nil && (rows < mostRows || len(scenes) < fewestScenes) {
			scene := first.forPod(result)
			scene.secondary, rows = true, rows+len(scene.matrix)
			known[own], scenes = scene, append(scenes, scene)
		}
		if known[own] != nil {
			known[own].podNames = append(known[own].podNames, result.Name)
		}
	}
	return scenes
}

// namePods names the pods of some scenes, which are all that have a finding.
func namePods(scenes []*PodContext, all []*PodContext) string {
	var names []string
	onNodes := true
	for _, scene := range scenes {
		inPart := func(other *PodContext) bool { return other.Subject == scene.Subject }
		switch wholePart := len(xslices.Filter(scenes, inPart)) == len(xslices.Filter(all, inPart)); {
		case wholePart && scene.secondary:
		case wholePart:
			names, onNodes = append(names, scene.Title), false
		case scene.Traits().PerNode:
			names = append(names, workload.PinnedNode(scene.Pod))
		default:
			names, onNodes = append(names, scene.podNames...), false
		}
	}
	if onNodes {
		return "On " + prose.Few(names)
	}
	return prose.Few(names)
}
