package scheduler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/rule/scheduler"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
)

func TestMessageDiffers(t *testing.T) {
	const (
		threeNodes = "0/3 nodes are available: 3 Insufficient cpu."
		oneNode    = "0/1 nodes are available: 1 Insufficient cpu. " +
			"preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."
	)
	// A node with no uid was added by hand, so the scheduler's message would not be about it.
	node := ruletest.Object("v1", "Node", `metadata: {name: n1, uid: n1, creationTimestamp: "2025-12-01T00:00:00Z"}, `+
		`status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}`)
	dumped := node + ruletest.Object("v1", "ServiceAccount", "metadata: {name: default, namespace: kube-system}") +
		ruletest.Object("v1", "Namespace", "metadata: {name: default}")
	ruletest.Run(t, map[string]ruletest.Case{
		"an older release's words agree": {
			Cluster: dumped + pendingPod("web", "6", "", unschedulable("No nodes are available that match all of the predicates: Insufficient cpu (1).")),
			Not:     explain.MessageDiffers,
		},
		"the message names another resource": {
			Cluster: dumped + pendingPod("web", "6", "", unschedulable("0/1 nodes are available: 1 Insufficient memory.")),
			Code:    explain.MessageDiffers, Says: "differs from podfit's",
		},
		"the message is no scheduler's that podfit knows": {
			Cluster: dumped + pendingPod("web", "6", "", unschedulable("the budget of team blue is spent")),
			Code:    explain.MessageDiffers, Says: "a custom scheduler or plugin",
		},
		"the pods that fill the node are left out": {
			Cluster: node + pendingPod("web", "1", "", unschedulable(oneNode)),
			Code:    explain.Unseen, Says: "lacks some of the pods", Not: explain.MessageDiffers,
		},
		"podfit reproduces the message": {
			Cluster: dumped + pendingPod("web", "6", "", unschedulable(oneNode)), Not: explain.MessageDiffers,
		},
		"the message counts other nodes": {
			Cluster: dumped + pendingPod("web", "6", "", unschedulable(threeNodes)),
			Code:    explain.MessageDiffers, Says: "differs from podfit's: its message counts 3 nodes and the snapshot has 1",
		},
		"podfit finds a node and the scheduler does not": {
			Cluster: dumped + pendingPod("web", "1", "", unschedulable(oneNode)),
			Code:    explain.MessageDiffers, Says: "finds no node for web, although podfit does",
			Fix: "Go by the scheduler's message", Manual: true,
		},
		"a cause that names its pod is not shared": {
			Cluster: dumped + pendingPod("api", "1", "", unschedulable(oneNode)) + pendingPod("web", "1", "", unschedulable(oneNode)),
			Causes:  [][]string{{"api"}, {"web"}},
		},
	})
}

// The rules before AnyRecord explain nearly every record that a small cluster can have, so it is called directly.
func TestAnyRecord(t *testing.T) {
	found := scheduler.AnyRecord(&simulate.Record{Stage: simulate.StageSchedule, Kind: "Pod", Name: "web"})
	require.Len(t, found, 1)
	assert.EqualValues(t, explain.MessageDiffers, found[0].Code)
	assert.NotEqual(t, diagnose.SeverityCause, found[0].Severity)
}
