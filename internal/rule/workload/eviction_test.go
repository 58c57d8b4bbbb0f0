package workload_test

import (
	"context"
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
)

func TestUnmovablePods(t *testing.T) {
	drain := func(ctx context.Context, sim *simulate.Simulator) (*simulate.Outcome, error) {
		return sim.Drain(ctx, "node-1")
	}
	loseZone := func(ctx context.Context, sim *simulate.Simulator) (*simulate.Outcome, error) {
		return sim.LoseZone(ctx, "a")
	}
	nodes := worker + ruletest.Node("node-2", "topology.kubernetes.io/zone: b", "")
	// running returns a controller and its one pod on node-1. podSpec goes into both.
	running := func(kind, podSpec string) string {
		web := controller(kind, "web", "1", "replicas: 1,", "")
		return nodes + strings.Replace(web, "spec: {containers", "spec: {"+podSpec+" containers", 1) +
			podOf(kind, "web-0", "1", "nodeName: node-1, "+strings.TrimPrefix(podSpec, "nodeName: node-1,"), ready)
	}
	budget := func(spec string) string {
		return ruletest.Object("policy/v1", "PodDisruptionBudget",
			"metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, "+spec+"}")
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"a budget allows no eviction": {
			Cluster: running("ReplicaSet", "") + budget("minAvailable: 1"), Ask: drain,
			Code: explain.EvictionBlocked, Says: "web-0 cannot be evicted", Fix: "Run 2 pods instead of 1",
		},
		"a budget allows one eviction": {
			Cluster: running("ReplicaSet", "") + budget("maxUnavailable: 1"), Ask: drain, Not: explain.EvictionBlocked,
		},
		"pods without a controller are lost, as one cause": {
			Cluster: nodes + ruletest.Pod("api", "1", "nodeName: node-1") + ruletest.Pod("web", "1", "nodeName: node-1"), Ask: drain,
			Code: explain.NotRecreated, Fix: "finish first", Manual: true, Causes: [][]string{{"api", "web"}},
		},
		"a template names the drained node": {
			Cluster: running("ReplicaSet", "nodeName: node-1,"), Ask: drain, Code: explain.PinnedToNode, Fix: "emove nodeName",
		},
		"a pod tolerates the lost node for good": {
			Cluster: running("ReplicaSet", "tolerations: [{operator: Exists}],"), Ask: loseZone,
			Code: explain.StaysOnLostNode, Says: "web-0 stays on node-1, which is lost",
		},
		"a StatefulSet waits for its pod on the lost node": {
			Cluster: running("StatefulSet", ""), Ask: loseZone,
			Code: explain.StaysOnLostNode, Says: "web-0 stays Terminating", Fix: "out-of-service", Manual: true,
		},
		"a ReplicaSet replaces its pod on the lost node": {
			Cluster: running("ReplicaSet", ""), Ask: loseZone, Not: explain.StaysOnLostNode,
		},
	})
}
