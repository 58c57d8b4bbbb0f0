package node_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestTaints(t *testing.T) {
	tainted := ruletest.Node("db-1", "", "taints: [{key: dedicated, value: db, effect: NoSchedule}]")
	ruletest.Run(t, map[string]ruletest.Case{
		"a pod that has no other node tolerates the taint": {
			Cluster: tainted, Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.UntoleratedTaint, Says: "db-1 has the taint dedicated=db:NoSchedule", Fix: "Tolerate dedicated=db:NoSchedule",
		},
		"a toleration of another value is a near miss": {
			Cluster: tainted, Manifests: ruletest.Pod("web", "1", "tolerations: [{key: dedicated, value: database}]"),
			Code: explain.TolerationNearMiss, Says: "is for the value database", Not: explain.UntoleratedTaint,
		},
		"workloads that one taint stops share a cause": {
			Cluster: tainted, Manifests: ruletest.Deployment("api", 2, "1", "") + ruletest.Deployment("web", 1, "500m", ""),
			Causes: [][]string{{"api", "web"}},
		},
	})
}
