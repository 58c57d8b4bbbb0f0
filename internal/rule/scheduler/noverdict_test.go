package scheduler_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestNoVerdict(t *testing.T) {
	const api = "resource.k8s.io/v1"
	claimWithBadSelector := ruletest.Object(api, "DeviceClass", "metadata: {name: gpu}, spec: {}") +
		ruletest.Object(api, "ResourceSlice", "metadata: {name: n1-gpus}, spec: {driver: gpu.example.com, nodeName: n1, "+
			"pool: {name: n1, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}]}") +
		ruletest.Object(api, "ResourceClaim", "metadata: {name: gpu}, spec: {devices: {requests: [{name: gpu, exactly: "+
			`{deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "a100"'}}]}}]}}`)
	scheduledBy := func(name, scheduler string) string { return ruletest.Pod(name, "1", "schedulerName: "+scheduler) }
	ruletest.Run(t, map[string]ruletest.Case{
		"an unknown scheduler": {
			Cluster: node, Manifests: scheduledBy("web", "packer"),
			Code: explain.UnknownScheduler, Says: "its schedulerName is packer", Fix: "Remove schedulerName packer",
		},
		"the default scheduler": {Cluster: node, Manifests: scheduledBy("web", "default-scheduler"), Not: explain.UnknownScheduler},
		"each scheduler is one cause": {
			Cluster: node, Manifests: scheduledBy("api", "packer") + scheduledBy("web", "packer") + scheduledBy("db", "spreader"),
			Causes: [][]string{{"api", "web"}, {"db"}},
		},
		"a plugin fails on an attribute that the device does not have": {
			Cluster:   node + claimWithBadSelector,
			Manifests: ruletest.Pod("train", "1", "resourceClaims: [{name: gpu, resourceClaimName: gpu}]"),
			Code:      explain.SchedulerError, Says: "no such key: model",
		},
	})
}
