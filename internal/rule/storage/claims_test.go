package storage_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestMissingClaimsAndClasses(t *testing.T) {
	fast := class("fast-ssd", "disk.example.com", "WaitForFirstConsumer")
	ruletest.Run(t, map[string]ruletest.Case{
		"a typo in the claim's name is corrected": {
			Cluster: nodeA + claimInZone("uploads", "a"), Manifests: podMounting("web", "upload"),
			Code: explain.ClaimMissing, Says: "uploads does, and was probably meant", Fix: "Write uploads instead of upload",
		},
		"a claim that exists is mounted": {
			Cluster: nodeA + claimInZone("uploads", "a"), Manifests: podMounting("web", "uploads"), Not: explain.ClaimMissing,
		},
		"each missing claim is a cause": {
			Cluster:   nodeA + claimInZone("uploads", "a"),
			Manifests: podMounting("api", "data") + podMounting("web", "data") + podMounting("cron", "reports"),
			Causes:    [][]string{{"api", "web"}, {"cron"}},
		},
		"a typo in the class's name is corrected": {
			Cluster: nodeA + fast, Manifests: claim("data", "fast-sdd", "") + podMounting("web", "data"),
			Code: explain.StorageClassMissing, Says: "fast-ssd was probably meant", Fix: "Write fast-ssd instead of fast-sdd",
		},
		"different claims share a missing class as their cause": {
			Cluster:   nodeA + fast + claim("data", "gold", "") + claim("logs", "gold", ""),
			Manifests: podMounting("api", "logs") + podMounting("web", "data"),
			Causes:    [][]string{{"api", "web"}},
		},
	})
}

func TestUnboundClaims(t *testing.T) {
	volume := func(spec, phase string) string {
		return ruletest.Object("v1", "PersistentVolume", `metadata: {name: disk-1}, spec: {storageClassName: manual,
  capacity: {storage: 10Gi}, nfs: {server: nfs.example, path: /}, `+spec+"}, status: {phase: "+phase+"}")
	}
	web := podMounting("web", "data")
	ruletest.Run(t, map[string]ruletest.Case{
		"a claim with no volume gets one": {
			Cluster: nodeA + manual + claim("data", "manual", ""), Manifests: web,
			Code: explain.ClaimUnbound, Says: "StorageClass manual provisions none", Fix: "Create a PersistentVolume",
		},
		"a volume that matches binds": {
			Cluster:   nodeA + manual + volume("accessModes: [ReadWriteOnce]", "Available"),
			Manifests: claim("data", "manual", "") + web, Not: explain.ClaimUnbound,
		},
		"a volume lacks the claim's access mode": {
			Cluster: nodeA + manual + claim("data", "manual", "") + volume("accessModes: [ReadOnlyMany]", "Available"), Manifests: web,
			Code: explain.ClaimUnbound, Says: "closest match is volume disk-1", Fix: "Add ReadWriteOnce to the access modes of volume disk-1",
		},
		"a Released volume names a deleted claim": {
			Cluster: nodeA + manual + claim("data", "manual", "") +
				volume("accessModes: [ReadWriteOnce], claimRef: {namespace: default, name: old, uid: old-1}", "Released"),
			Manifests: web, Code: explain.VolumeReleased, Fix: "Remove the claimRef of the Released volume disk-1",
		},
		"a WaitForFirstConsumer claim gets a volume on the node": {
			Cluster: nodeA + local + claim("data", "local", ""), Manifests: web,
			Code: explain.NoVolumeForNode, Says: "On node-a, claim data finds no volume", Fix: "PersistentVolume on node-a",
		},
		"an Immediate claim holds up a WaitForFirstConsumer one": {
			Cluster:   nodeA + local + manual + claim("data", "manual", "") + claim("logs", "local", ""),
			Manifests: podMounting("web", "data", "logs"),
			Code:      explain.MixedBindingModes, Says: "waits for claim data, which is Immediate",
		},
		"a claim without a class needs a default": {
			Cluster: nodeA + class("fast", "disk.example.com", "WaitForFirstConsumer"), Manifests: claim("data", "null", "") + web,
			Code: explain.ClassOrigin, Says: "no StorageClass is the default", Fix: "Make fast the default StorageClass",
		},
	})
}
