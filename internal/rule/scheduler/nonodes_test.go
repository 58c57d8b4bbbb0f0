package scheduler_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestNoNodes(t *testing.T) {
	namespace := ruletest.Object("v1", "Namespace", "metadata: {name: default}")
	ruletest.Run(t, map[string]ruletest.Case{
		"the cluster has no node": {
			Cluster: namespace, Manifests: ruletest.Pod("api", "1", "") + ruletest.Pod("web", "2", ""),
			Code: explain.NoNodes, Says: "There is no Node object",
			Fix: "Create worker nodes", Manual: true, Causes: [][]string{{"api", "web"}},
		},
		"it has one that is too small": {Cluster: node, Manifests: ruletest.Pod("web", "6", ""), Not: explain.NoNodes},
		"the pod does not reach the scheduler": {
			Cluster: namespace, Manifests: ruletest.Pod("web", "1", "schedulingGates: [{name: example.com/approval}]"),
			Code: explain.SchedulingGated, Not: explain.NoNodes,
		},
	})
}
