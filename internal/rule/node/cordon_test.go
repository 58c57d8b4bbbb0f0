package node_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestCordon(t *testing.T) {
	cordoned := ruletest.Node("n1", "", "unschedulable: true")
	ruletest.Run(t, map[string]ruletest.Case{
		"the only node is cordoned": {
			Cluster: cordoned, Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.NodeCordoned, Says: "n1 is cordoned", Not: explain.UntoleratedTaint, Fix: "Uncordon n1",
		},
		"another node takes the pod": {
			Cluster: cordoned + ruletest.Node("n2", "", ""), Manifests: ruletest.Pod("web", "1", ""), Not: explain.NodeCordoned,
		},
		"workloads that one cordon stops share a cause": {
			Cluster: cordoned, Manifests: ruletest.Pod("api", "1", "") + ruletest.Pod("web", "2", ""), Causes: [][]string{{"api", "web"}},
		},
	})
}
