package node_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestSelectorContradiction(t *testing.T) {
	nodes := ruletest.Node("n1", "disk: ssd", "") + ruletest.Node("n2", "disk: tape", "")
	const onTape = "{key: disk, operator: In, values: [tape]}"
	ruletest.Run(t, map[string]ruletest.Case{
		"the selector contradicts the affinity": {
			Cluster: nodes, Manifests: ruletest.Pod("web", "1", "nodeSelector: {disk: ssd}, "+nodeAffinity(onTape)),
			Code: explain.SelectorContradiction, Says: "nodeSelector requires disk=ssd, and its node affinity requires disk=tape", Fix: "disk=",
		},
		"a term contradicts itself": {
			Cluster: nodes, Manifests: ruletest.Pod("web", "1", nodeAffinity(onTape+", {key: disk, operator: DoesNotExist}")),
			Code: explain.SelectorContradiction, Says: "requires both disk=tape and no disk",
		},
		"requirements on different keys do not contradict each other": {
			Cluster: nodes, Manifests: ruletest.Pod("web", "1", "nodeSelector: {team: red}, "+nodeAffinity(onTape)),
			Code: explain.LabelOnNoNode, Not: explain.SelectorContradiction,
		},
	})
}
