package topology_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestSpread(t *testing.T) {
	const hard = "whenUnsatisfiable: DoNotSchedule"
	twoZones := nodeIn("n1", "a", "") + nodeIn("n2", "b", "")
	oneZoneTainted := nodeIn("n1", "a", "") + nodeIn("n2", "b", "taints: [{key: dedicated, value: db, effect: NoSchedule}]")
	spreadOut := func(name string, replicas int, topologyKey, fields string) string {
		return ruletest.Deployment(name, replicas, "100m", spread(name, topologyKey, fields))
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"both zones take pods": {Cluster: twoZones, Manifests: spreadOut("web", 4, zone, hard), Not: explain.SpreadHeldDown},
		"a tainted zone still counts": {
			Cluster: oneZoneTainted, Manifests: spreadOut("web", 2, zone, hard),
			Code: explain.SpreadHeldDown, Says: "is tainted dedicated=db:NoSchedule", Fix: "nodeTaintsPolicy: Honor",
		},
		"there are fewer zones than minDomains": {
			Cluster: twoZones, Manifests: spreadOut("web", 3, zone, hard+", minDomains: 3"),
			Code: explain.MoreReplicasThanDomains, Says: "has minDomains 3, and there are only 2", Fix: "Remove minDomains",
		},
		"the topology key is misspelt": {
			Cluster: twoZones, Manifests: spreadOut("web", 1, "topology.kubernetes.io/zones", hard),
			Code: explain.TopologyLabelMissing, Says: "no node has that label", Fix: "Write topology.kubernetes.io/zone instead",
		},
		"workloads that the same zone stops share a cause": {
			Cluster:   oneZoneTainted,
			Manifests: spreadOut("api", 2, zone, hard) + spreadOut("web", 3, zone, hard) + spreadOut("db", 1, "rack", hard),
			Causes:    [][]string{{"api", "web"}, {"db"}},
		},
	})
}
