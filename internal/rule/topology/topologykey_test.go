package topology_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestUnknownTopologyKeys(t *testing.T) {
	node := nodeIn("n1", "a", "")
	ruletest.Run(t, map[string]ruletest.Case{
		"an anti-affinity with a misspelt key does nothing": {
			Cluster: node, Manifests: ruletest.Deployment("web", 2, "1", antiAffinity("web", "kubernetes.io/hostnmae")),
			Code: explain.UnknownTopologyKey, Says: "the nodes have kubernetes.io/hostname",
		},
		"a soft constraint with an unknown key does nothing": {
			Cluster: node, Manifests: ruletest.Pod("web", "1", spread("web", "rack", "whenUnsatisfiable: ScheduleAnyway")),
			Code: explain.UnknownTopologyKey, Says: "spread constraint does nothing",
		},
		"a key that a node has": {
			Cluster: node, Manifests: ruletest.Pod("web", "1", antiAffinity("web", hostname)), Not: explain.UnknownTopologyKey,
		},
	})
}
