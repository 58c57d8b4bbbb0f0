package rule

import (
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// This file tells apart the replicas of one template that are stuck in different ways.

// situation is equal for pods that the nodes reject for the same reasons.
type situation struct{ message, node, volumes string }

func situationOf(s *Scene, result *simulate.PodResult) situation {
	own := situation{message: result.Message, node: workload.PinnedNode(result.Pod)}
	for _, claim := range volumes.Claims(s.objects, result.Pod) {
		for _, anchor := range anchorsOf(store.Get[*v1.PersistentVolume](s.objects, "", claim.Spec.VolumeName)) {
			own.volumes += wording(anchor) + "\n"
		}
	}
	return own
}

// withSiblings returns a part's first scene, and one for each other situation that its pods are in.
func withSiblings(first *Scene) []*Scene {
	// Each scene reads a matrix. Past so many rows, further pods appear in the matrices only.
	const mostRows, fewestScenes = 20_000, 8
	scenes, rows := []*Scene{first}, len(first.matrix)
	first.pods = []string{first.result.Name}
	known := map[situation]*Scene{situationOf(first, first.result): first}
	for i := range first.subject.Pods {
		result := &first.subject.Pods[i]
		if result == first.result || result.Verdict != simulate.Unschedulable || result.WaitsForGang {
			continue
		}
		own := situationOf(first, result)
		if known[own] == nil && (rows < mostRows || len(scenes) < fewestScenes) {
			scene := first.about(result)
			scene.sibling, rows = true, rows+len(scene.matrix)
			known[own], scenes = scene, append(scenes, scene)
		}
		if known[own] != nil {
			known[own].pods = append(known[own].pods, result.Name)
		}
	}
	return scenes
}

// whose names the pods of some scenes, which are all that have a finding.
func whose(scenes []*Scene, all []*Scene) string {
	var names []string
	onNodes := true
	for _, scene := range scenes {
		inPart := func(other *Scene) bool { return other.subject == scene.subject }
		switch wholePart := len(where(scenes, inPart)) == len(where(all, inPart)); {
		case wholePart && scene.sibling:
		case wholePart:
			names, onNodes = append(names, scene.title), false
		case scene.traits().PerNode:
			names = append(names, workload.PinnedNode(scene.pod))
		default:
			names, onNodes = append(names, scene.pods...), false
		}
	}
	if onNodes {
		return "On " + prose.Few(names)
	}
	return prose.Few(names)
}
