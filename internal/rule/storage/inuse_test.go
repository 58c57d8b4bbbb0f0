package storage_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestVolumesInUse(t *testing.T) {
	usedAs := func(accessMode string) string {
		return nodeA + boundClaim("data", accessMode, "topology.kubernetes.io/zone", "a") +
			ruletest.Pod("db", "1", "nodeName: node-a, "+mounts("data"))
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"a ReadWriteOncePod claim has one user": {
			Cluster: usedAs("ReadWriteOncePod"), Manifests: podMounting("web", "data"),
			Code: explain.VolumeInUse, Says: "in use by default/db", Fix: "Wait for default/db to end", Manual: true,
		},
		"a ReadWriteOnce claim is shared on one node": {
			Cluster: usedAs("ReadWriteOnce"), Manifests: podMounting("web", "data"), Not: explain.VolumeInUse,
		},
	})
}

func TestAttachLimits(t *testing.T) {
	attachesOne := nodeA + claimInZone("data", "a") + claimInZone("logs", "a") + ruletest.Object("storage.k8s.io/v1", "CSINode",
		"metadata: {name: node-a}, spec: {drivers: [{name: disk.example.com, nodeID: node-a, allocatable: {count: 1}}]}")
	ruletest.Run(t, map[string]ruletest.Case{
		"a second volume is over the limit": {
			Cluster: attachesOne, Manifests: podMounting("web", "data", "logs"),
			Code: explain.AttachLimitReached, Says: "On node-a, disk.example.com attaches at most 1",
		},
		"one volume is within the limit": {Cluster: attachesOne, Manifests: podMounting("web", "data"), Not: explain.AttachLimitReached},
	})
}

func TestSharedReadWriteOnce(t *testing.T) {
	cluster := nodeA + claimInZone("data", "a")
	ruletest.Run(t, map[string]ruletest.Case{
		"two replicas share the claim": {
			Cluster: cluster, Manifests: ruletest.Deployment("web", 2, "1", mounts("data")),
			Code: explain.SharedReadWriteOnce, Says: "Its 2 replicas share the ReadWriteOnce claim data",
		},
		"one replica has it alone": {
			Cluster: cluster, Manifests: ruletest.Deployment("web", 1, "1", mounts("data")), Not: explain.SharedReadWriteOnce,
		},
	})
}
