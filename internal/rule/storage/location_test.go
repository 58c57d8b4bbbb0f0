package storage_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestUnreachableVolumes(t *testing.T) {
	onNode := func(claim, node string) string {
		return boundClaim(claim, "ReadWriteOnce", "kubernetes.io/hostname", node)
	}
	web := podMounting("web", "data")
	ruletest.Run(t, map[string]ruletest.Case{
		"no node is in the volume's zone": {
			Cluster: nodeA + claimInZone("data", "west"), Manifests: web,
			Code: explain.VolumeUnreachable, Says: "with topology.kubernetes.io/zone=west, and there is none",
			Fix: "Add 1 node",
		},
		"a node is in the volume's zone": {Cluster: nodeA + claimInZone("data", "a"), Manifests: web, Not: explain.VolumeUnreachable},
		"no node has a zone label": {
			Cluster: ruletest.Node("bare", "", "") + claimInZone("data", "west"), Manifests: web, Code: explain.ZoneLabelsMissing,
		},
		"a claim is selected for a node that is gone": {
			Cluster: nodeA + class("fast", "disk.example.com", "WaitForFirstConsumer") +
				claim("data", "fast", "volume.kubernetes.io/selected-node: retired"),
			Manifests: web, Code: explain.VolumeUnreachable, Says: "for retired, which is gone", Fix: "Remove the selected-node annotation",
		},
		"each node that is gone is a cause": {
			Cluster:   nodeA + onNode("data", "retired") + onNode("logs", "retired") + onNode("reports", "broken"),
			Manifests: web + podMounting("api", "logs") + podMounting("cron", "reports"),
			Causes:    [][]string{{"web", "api"}, {"cron"}},
		},
	})
}

func TestVolumesApart(t *testing.T) {
	cluster := nodeA + ruletest.Node("node-b", "topology.kubernetes.io/zone: b", "") + claimInZone("data", "a")
	web := podMounting("web", "data", "logs")
	ruletest.Run(t, map[string]ruletest.Case{
		"two volumes are in different zones": {
			Cluster: cluster + claimInZone("logs", "b"), Manifests: web,
			Code: explain.VolumesApart, Says: "claim logs needs topology.kubernetes.io/zone=b", Fix: "Copy the data of claim",
		},
		"two volumes are in one zone": {Cluster: cluster + claimInZone("logs", "a"), Manifests: web, Not: explain.VolumesApart},
	})
}
