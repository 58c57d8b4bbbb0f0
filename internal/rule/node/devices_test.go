package node_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestDevices(t *testing.T) {
	const api = "resource.k8s.io/v1"
	noDriver := ruletest.Node("n1", "", "") + ruletest.Object(api, "DeviceClass", "metadata: {name: gpu.example.com}, spec: {}")
	twoGPUs := noDriver + ruletest.Object(api, "ResourceSlice", "metadata: {name: n1-gpus}, spec: {driver: gpu.example.com, nodeName: n1, "+
		"pool: {name: n1, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}, {name: gpu-1}]}")
	template := func(name, class string, count int) string {
		return ruletest.Object(api, "ResourceClaimTemplate", fmt.Sprintf(
			"metadata: {name: %s}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: %s, count: %d}}]}}}",
			name, class, count))
	}
	claiming := func(name, template string) string {
		return ruletest.Pod(name, "1", "resourceClaims: [{name: gpu, resourceClaimTemplateName: "+template+"}]")
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the node has enough devices": {
			Cluster: twoGPUs + template("gpus", "gpu.example.com", 2), Manifests: claiming("train", "gpus"),
			Not: explain.DevicesUnavailable,
		},
		"the node has too few": {
			Cluster: twoGPUs + template("gpus", "gpu.example.com", 3), Manifests: claiming("train", "gpus"),
			Code: explain.DevicesUnavailable, Says: "needs 3 devices of class gpu.example.com", Fix: "Ask for 2 instead of 3",
		},
		"no driver publishes any": {
			Cluster: noDriver + template("gpus", "gpu.example.com", 1), Manifests: claiming("train", "gpus"),
			Code: explain.DevicesUnavailable, Says: "publishes a device", Fix: "start the DRA driver", Manual: true,
		},
		"the class is misspelt": {
			Cluster: twoGPUs + template("gpus", "gpu.exampel.com", 1), Manifests: claiming("train", "gpus"),
			Code: explain.DevicesUnavailable, Says: "(gpu.example.com does,", Fix: "Ask for DeviceClass gpu.example.com",
		},
		"the template is misspelt": {
			Cluster: twoGPUs + template("single-gpu", "gpu.example.com", 1), Manifests: claiming("train", "singel-gpu"),
			Code: explain.DevicesUnavailable, Says: "no claim is made", Fix: "Write single-gpu instead of",
		},
		"pods that need as many devices share a cause": {
			Cluster:   twoGPUs + template("three", "gpu.example.com", 3) + template("four", "gpu.example.com", 4),
			Manifests: claiming("train", "three") + claiming("tune", "three") + claiming("serve", "four"),
			Causes:    [][]string{{"train", "tune"}, {"serve"}},
		},
	})
}
