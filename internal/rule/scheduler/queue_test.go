package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestQueued(t *testing.T) {
	const api = "kueue.x-k8s.io/v1beta2"
	queueOfTwoCPU := func(used string) string {
		return node + ruletest.Object(api, "ResourceFlavor", "metadata: {name: standard}, spec: {}") +
			ruletest.Object(api, "LocalQueue", "metadata: {name: team}, spec: {clusterQueue: shared}") +
			ruletest.Object(api, "ClusterQueue", "metadata: {name: shared}, spec: {namespaceSelector: {}, resourceGroups: "+
				"[{coveredResources: [cpu], flavors: [{name: standard, resources: [{name: cpu, nominalQuota: 2}]}]}]}, "+
				fmt.Sprintf("status: {flavorsReservation: [{name: standard, resources: [{name: cpu, total: %q}]}]}", used))
	}
	job := func(name, queue, cpu string) string {
		return ruletest.Object("batch/v1", "Job", fmt.Sprintf("metadata: {name: %s, labels: {kueue.x-k8s.io/queue-name: %s}}, "+
			"spec: {suspend: true, template: {spec: {restartPolicy: Never, "+
			"containers: [{name: app, image: app, resources: {requests: {cpu: %q}}}]}}}", name, queue, cpu))
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the queue admits the job": {Cluster: queueOfTwoCPU("0"), Manifests: job("build", "team", "2"), Not: explain.Queued},
		"the job is larger than the quota": {
			Cluster: queueOfTwoCPU("0"), Manifests: job("build", "team", "3"),
			Code: explain.Queued, Says: "Waiting will not help", Fix: "Raise the quota of ClusterQueue shared for cpu", Manual: true,
		},
		"others hold the quota": {
			Cluster: queueOfTwoCPU("1"), Manifests: job("build", "team", "2"),
			Code: explain.Queued, Says: "It can start once others have ended", Fix: "Wait for other workloads", Manual: true,
		},
		"the queue does not exist": {
			Cluster: queueOfTwoCPU("0"), Manifests: job("build", "nightly", "1"),
			Code: explain.Queued, Says: "LocalQueue nightly", Fix: "Create the queue", Manual: true,
		},
		"jobs that are too large share a cause, but not with one that only has to wait": {
			Cluster: queueOfTwoCPU("1"), Manifests: job("build", "team", "3") + job("test", "team", "4") + job("lint", "team", "2"),
			Causes: [][]string{{"build", "test"}, {"lint"}},
		},
	})
}
