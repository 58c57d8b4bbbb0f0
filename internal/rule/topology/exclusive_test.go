package topology_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestExclusiveTopology(t *testing.T) {
	groups := func(key string, replicas, size int) string {
		return ruletest.Object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", fmt.Sprintf(
			`metadata: {name: serve, annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: %s}}, spec: {replicas: %d, leaderWorkerTemplate: `+
				`{size: %d, workerTemplate: {spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "2"}}}]}}}}`, key, replicas, size))
	}
	twoZones := nodeIn("n1", "a", "") + nodeIn("n2", "b", "")
	ruletest.Run(t, map[string]ruletest.Case{
		"each group has a zone": {Cluster: twoZones, Manifests: groups(zone, 2, 1), Not: explain.MoreReplicasThanDomains},
		"one group is left over": {
			Cluster: twoZones, Manifests: groups(zone, 3, 1),
			Code: explain.MoreReplicasThanDomains, Says: "to itself, and a and b each have another group", Fix: "run fewer groups", Manual: true,
		},
		"a group does not fit in one zone": {
			Cluster: twoZones, Manifests: groups(zone, 1, 3), Code: explain.AffinityUnmet, Says: "fits no node in that of its group",
		},
		"no node has the label": {
			Cluster: twoZones, Manifests: groups("example.com/rack", 1, 1), Code: explain.TopologyLabelMissing, Says: "Its annotation leaderworkerset",
		},
	})
}
