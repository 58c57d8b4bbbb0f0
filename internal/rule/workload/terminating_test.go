package workload_test

import (
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestAfterTermination(t *testing.T) {
	cluster := func(cpu, deleted string) string {
		leaving := strings.Replace(podOf("ReplicaSet", "web-a", "3", "nodeName: node-1,", ready),
			"name: web-a,", `name: web-a, deletionTimestamp: "`+deleted+`",`, 1)
		clock := ruletest.Object("v1", "Namespace", `metadata: {name: default, creationTimestamp: "2026-01-01T12:00:00Z"}`)
		return worker + clock + controller("ReplicaSet", "web", cpu, "replicas: 1,", "") + leaving +
			podOf("ReplicaSet", "web-b", cpu, "", "phase: Pending")
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the earlier pod is stopping": {
			Cluster: cluster("3", "2026-01-01T12:00:20Z"), Code: explain.WaitingOnPod, Says: "web-a is Terminating on node-1",
			Fix: "Wait for web-a to stop", Manual: true,
		},
		"the earlier pod should have stopped long ago": {
			Cluster: cluster("3", "2026-01-01T09:00:00Z"), Code: explain.WaitingOnPod, Says: "3h past its grace period",
		},
		"the pod would not fit then either": {Cluster: cluster("8", "2026-01-01T12:00:20Z"), Not: explain.WaitingOnPod},
	})
}
