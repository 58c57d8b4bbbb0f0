package scheduler_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

var priorityClasses = ruletest.Object("scheduling.k8s.io/v1", "PriorityClass", "metadata: {name: high}, value: 1000") +
	ruletest.Object("scheduling.k8s.io/v1", "PriorityClass", "metadata: {name: patient}, value: 1000, preemptionPolicy: Never")

func TestPreempts(t *testing.T) {
	cluster := node + priorityClasses + ruletest.Pod("batch", "3", "nodeName: n1")
	budget := ruletest.Object("policy/v1", "PodDisruptionBudget",
		"metadata: {name: keep-batch}, spec: {maxUnavailable: 0, selector: {matchLabels: {app: batch}}}, status: {disruptionsAllowed: 0}")
	ruletest.Run(t, map[string]ruletest.Case{
		"it evicts a pod of lower priority": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "2", "priorityClassName: high"),
			Code: explain.Preemption, Says: "only by evicting default/batch from n1.",
		},
		"a budget does not stop it": {
			Cluster: cluster + budget, Manifests: ruletest.Pod("web", "2", "priorityClassName: high"),
			Code: explain.Preemption, Says: "PodDisruptionBudget keep-batch allows no disruption",
		},
		"it fits beside that pod": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "1", "priorityClassName: high"), Not: explain.Preemption,
		},
	})
}

func TestCannotPreempt(t *testing.T) {
	terminatingVictim := ruletest.Object("v1", "Pod", `metadata: {name: batch, deletionTimestamp: "2026-01-01T00:10:00Z"}, `+
		`spec: {nodeName: n1, containers: [{name: app, image: app, resources: {requests: {cpu: "3"}}}]}, `+
		`status: {phase: Running, conditions: [{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler}]}`)
	cluster := node + priorityClasses + ruletest.Pod("batch", "3", "nodeName: n1")
	ruletest.Run(t, map[string]ruletest.Case{
		"its preemptionPolicy is Never": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "2", "priorityClassName: patient"),
			Code: explain.Preemption, Says: "has the preemptionPolicy Never",
		},
		"it outranks nothing": {Cluster: cluster, Manifests: ruletest.Pod("web", "2", ""), Not: explain.Preemption},
		"its victim is still terminating": {
			Cluster: node + terminatingVictim + pendingPod("web", "2", "priority: 1000", "nominatedNodeName: n1"),
			Code:    explain.AwaitingVictims, Says: "preempted pods on n1", Fix: "Wait for the preempted pods on n1", Manual: true,
		},
	})
}
