package node_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestTaints(t *testing.T) {
	tainted := ruletest.Node("db-1", "", "taints: [{key: dedicated, value: db, effect: NoSchedule}]")
	ruletest.Run(t, map[string]ruletest.Case{
		"a label that only the control plane has does not send the pod there": {
			Cluster:   ruletest.Node("boss", "disk: ssd", "taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]") + ruletest.Node("w1", "", ""),
			Manifests: ruletest.Pod("web", "1", "nodeSelector: {disk: ssd}"), Fix: "Add 1 node like w1",
		},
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
		"near misses share a cause only if they are the same mistake": {
			Cluster: tainted,
			Manifests: ruletest.Pod("api", "1", "tolerations: [{key: dedicated, value: database}]") +
				ruletest.Pod("web", "1", "tolerations: [{key: dedicated, value: database, effect: NoSchedule}]") +
				ruletest.Pod("db", "1", "tolerations: [{key: dedicated, value: db, effect: NoExecute}]"),
			Causes: [][]string{{"api", "web"}, {"db"}},
		},
		"an unhealthy node is to be repaired, not tolerated": {
			Cluster:   ruletest.Node("n1", "", "taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]"),
			Manifests: ruletest.Pod("web", "1", ""),
			Code:      explain.UnhealthyNode, Says: "n1 is short of disk", Not: explain.UntoleratedTaint, Fix: "Free disk space on n1", Manual: true,
		},
		"a start-up taint names what removes it": {
			Cluster:   ruletest.Node("n1", "", "taints: [{key: node.cilium.io/agent-not-ready, effect: NoSchedule}]"),
			Manifests: ruletest.Pod("web", "1", ""),
			Code:      explain.UnhealthyNode, Says: "until the Cilium agent removes it", Fix: "Check that the Cilium agent runs on n1", Manual: true,
		},
	})
}
