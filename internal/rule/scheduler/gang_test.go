package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestGangs(t *testing.T) {
	group := func(minimum int) string {
		return ruletest.Object("scheduling.k8s.io/v1beta1", "PodGroup",
			fmt.Sprintf("metadata: {name: training}, spec: {schedulingPolicy: {gang: {minCount: %d}}}", minimum))
	}
	members := func(name string, replicas int, cpu string) string {
		return ruletest.Deployment(name, replicas, cpu, "schedulingGroup: {podGroupName: training}")
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the whole gang fits": {Cluster: node + group(2), Manifests: members("workers", 2, "2"), Not: explain.GangUnschedulable},
		"the group does not exist": {
			Cluster: node, Manifests: members("workers", 2, "1"),
			Code: explain.GangMissing, Says: "PodGroup default/training does not exist",
			Fix: "Create PodGroup default/training", Manual: true,
		},
		"it has fewer pods than its minimum": {
			Cluster: node + group(3), Manifests: members("workers", 2, "1"),
			Code: explain.GangShort, Says: "has minCount 3 and only 2 pods", Fix: "instead of 2",
		},
		"too few of its pods fit": {
			Cluster: node + group(3), Manifests: members("workers", 3, "2"),
			Code: explain.GangUnschedulable, Says: "2 of its 3 pods fit", Fix: "Add 1 node",
		},
		"the members share the cause, whichever of them does not fit": {
			Cluster: node + group(3), Manifests: members("workers", 2, "1") + members("head", 1, "6"),
			Causes: [][]string{{"head", "workers"}},
		},
	})
}
