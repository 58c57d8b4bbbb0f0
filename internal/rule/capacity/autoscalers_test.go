package capacity_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func nodeLimit(nodes int) string {
	return ruletest.Object("v1", "Event", fmt.Sprintf(`metadata: {name: status.1, namespace: kube-system}, type: Warning, reason: MaxNodesTotalReached, `+
		`involvedObject: {kind: ConfigMap, namespace: kube-system, name: cluster-autoscaler-status}, message: "Max total nodes in cluster reached: %d"`, nodes))
}

func TestScaleUpWithClusterAutoscaler(t *testing.T) {
	twoPods := ruletest.Pod("api", "2", "") + ruletest.Pod("web", "3", "")
	ruletest.Run(t, map[string]ruletest.Case{
		"the group would grow": {
			Cluster: fullPool + nodeGroup("general", 1, 5), Manifests: twoPods,
			Code: explain.AwaitingNodes, Says: "waits for new nodes", Fix: "Wait for the autoscaler", Manual: true,
			Causes: [][]string{{"api", "web"}},
		},
		"the group is at its maximum": {
			Cluster: fullPool + nodeGroup("general", 1, 1), Manifests: twoPods,
			Code: explain.PoolLimitReached, Says: "is at its maximum size of 1", Not: explain.AwaitingNodes,
			Causes: [][]string{{"api", "web"}},
		},
		"the fix raises that maximum": {
			Cluster: fullPool + nodeGroup("general", 1, 1), Manifests: ruletest.Pod("web", "2", ""),
			Fix: "by raising the maximum size of node group general",
		},
		"the priority is below the autoscaler's cutoff": {
			Cluster: fullPool + nodeGroup("general", 1, 5) +
				ruletest.Object("scheduling.k8s.io/v1", "PriorityClass", "metadata: {name: spare}, value: -100"),
			Manifests: ruletest.Pod("web", "2", "priorityClassName: spare"),
			Code:      explain.ScaleUpRefused, Says: "adds none for a priority below -10",
		},
		"the cluster is at its limit of nodes": {
			Cluster: fullPool + nodeGroup("general", 1, 5) + nodeLimit(1), Manifests: ruletest.Pod("web", "2", ""),
			Code: explain.PoolNotGrowing, Says: "the autoscaler's limit of 1 node", Not: explain.AwaitingNodes, Fix: "--max-nodes-total", Manual: true,
		},
		"that limit leaves room for one node": {
			Cluster: fullPool + nodeGroup("general", 1, 5) + nodeLimit(2), Manifests: ruletest.Pod("web", "3", ""), Code: explain.AwaitingNodes,
		},
		"but not for two": {
			Cluster: fullPool + nodeGroup("general", 1, 5) + nodeLimit(2), Manifests: ruletest.Deployment("web", 2, "3", ""), Code: explain.PoolNotGrowing,
		},
		"a group at zero shows no node": {
			Cluster: fullPool + nodeGroup("large", 0, 5), Manifests: ruletest.Pod("web", "6", ""),
			Code: explain.PoolUnseen, Says: "shows no node of node group large",
		},
	})
}

func TestScaleUpWithNodePool(t *testing.T) {
	const notReady = `conditions: [{type: Ready, status: "False", reason: NodeClassNotFound, message: no such NodeClass}]`
	ruletest.Run(t, map[string]ruletest.Case{
		"the pool is at its limit": {
			Cluster: nodePool(`limits: {cpu: "4"}`, ""), Manifests: ruletest.Pod("web", "2", ""),
			Code: explain.PoolLimitReached, Says: "has used 4 of its limit of 4 cpu", Fix: "cpu limit of NodePool general from 4 to 8",
		},
		"the pool is not ready": {
			Cluster: nodePool("", notReady), Manifests: ruletest.Pod("api", "2", "") + ruletest.Pod("web", "3", ""),
			Code: explain.PoolNotGrowing, Says: "no such NodeClass", Fix: "get its node class ready", Manual: true,
			Causes: [][]string{{"api", "web"}},
		},
		"Karpenter may launch a larger node than the pool has": {
			Cluster: nodePool("", ""), Manifests: ruletest.Pod("web", "6", ""),
			Code: explain.PoolUnseen, Says: "may launch another kind", Not: explain.ScaleUpCannotHelp,
		},
	})
}

func TestScaleUpRecord(t *testing.T) {
	pending := ruletest.Object("v1", "Pod", `metadata: {name: web, uid: web, creationTimestamp: "2026-01-01T00:00:00Z"}, `+
		`spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "6"}}}]}, status: {phase: Pending}`)
	event := ruletest.Object("v1", "Event", `metadata: {name: web.1}, `+
		`involvedObject: {kind: Pod, namespace: default, name: web, uid: web}, `+
		`reason: NotTriggerScaleUp, message: "pod didn't trigger scale-up: 1 Insufficient cpu", type: Normal, `+
		`source: {component: cluster-autoscaler}, lastTimestamp: "2026-01-01T00:00:10Z"`)
	ruletest.Run(t, map[string]ruletest.Case{
		"the autoscaler's Event is quoted": {
			Cluster: fullPool + pending + event, Code: explain.ScaleUpRefused, Says: "pod didn't trigger scale-up: 1 Insufficient cpu",
		},
		"there is no such Event": {Cluster: fullPool + pending, Not: explain.ScaleUpRefused},
	})
}
