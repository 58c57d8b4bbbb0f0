package typo_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestUnitMistakes(t *testing.T) {
	ruletest.Run(t, map[string]ruletest.Case{
		"millicores without their m": {
			Cluster: node, Manifests: ruletest.Pod("web", "500", ""),
			Code: explain.UnitSlip, Says: "500m was probably meant", Fix: "Write 500m instead of 500",
		},
		"memory in thousandths of a byte": {
			Cluster: node, Manifests: podWith("web", "resources: {requests: {memory: 512m}}", ""),
			Code: explain.UnitSlip, Says: "512Mi was probably meant",
		},
		"a size that machines have is only a guess": {
			Cluster: node, Manifests: ruletest.Pod("web", "64", ""), Code: explain.UnitSlip, Says: "only a guess",
		},
		"a request that is merely too large": {Cluster: node, Manifests: ruletest.Pod("web", "6", ""), Not: explain.UnitSlip},
		"workloads with the same mistake share a cause": {
			Cluster: node, Manifests: ruletest.Pod("api", "500", "") + ruletest.Pod("web", "500", "") + ruletest.Pod("db", "250", ""),
			Causes: [][]string{{"api", "web"}, {"db"}},
		},
	})
}
