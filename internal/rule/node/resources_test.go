package node_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestResources(t *testing.T) {
	empty := ruletest.Node("n1", "", "")
	oneCPUFreeOnEach := empty + ruletest.Node("n2", "", "") +
		ruletest.Pod("a", "3", "nodeName: n1") + ruletest.Pod("b", "3", "nodeName: n2")
	nodeWith := func(allocatable string) string {
		return ruletest.Object("v1", "Node", `metadata: {name: n1}, status: {allocatable: {cpu: "4", memory: 16Gi, `+allocatable+"}}")
	}
	limitRange := ruletest.Object("v1", "LimitRange",
		`metadata: {name: defaults}, spec: {limits: [{type: Container, defaultRequest: {cpu: "6"}}]}`)
	ruletest.Run(t, map[string]ruletest.Case{
		"a request of all that is free": {Cluster: oneCPUFreeOnEach, Manifests: ruletest.Pod("web", "1", ""), Not: explain.NodesFull},
		"the nodes are full": {
			Cluster: oneCPUFreeOnEach, Manifests: ruletest.Pod("web", "3", ""),
			Code: explain.NodesFull, Says: "has only 1 cpu free", Not: explain.FragmentedRoom, Fix: "Add 1 node",
		},
		"enough is free, but not on one node": {
			Cluster: oneCPUFreeOnEach, Manifests: ruletest.Pod("web", "2", ""),
			Code: explain.FragmentedRoom, Says: "2 nodes have 2 cpu free in all, and n1 has the most: 1", Fix: "Add 1 node",
		},
		"even an empty node is too small": {
			Cluster: empty, Manifests: ruletest.Pod("web", "6", ""),
			Code: explain.LargerThanAnyNode, Says: "at most 4 cpu on any node", Fix: "8 cpu",
		},
		"no node has the resource": {
			Cluster: empty, Manifests: podWith("web", "resources: {limits: {example.com/fpga: 1}}", ""),
			Code: explain.LargerThanAnyNode, Says: "which no node advertises",
		},
		"the name of the resource is misspelt": {
			Cluster:   nodeWith(`pods: "110", nvidia.com/gpu: "1"`),
			Manifests: podWith("web", "resources: {limits: {nvidia.com/gpus: 1}}", ""),
			Code:      explain.LargerThanAnyNode, Says: "nvidia.com/gpu was probably meant", Fix: "Ask for nvidia.com/gpu instead",
		},
		"the node has no status": {
			Cluster: ruletest.Object("v1", "Node", "metadata: {name: n1}"), Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.LargerThanAnyNode, Says: "n1 has no status.allocatable", Not: explain.NodesFull,
			Fix: "Check that the kubelet of n1 runs", Manual: true,
		},
		"all pod slots are taken": {
			Cluster: nodeWith(`pods: "1"`) + ruletest.Pod("a", "1", "nodeName: n1"), Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.NodesFull, Says: "n1 runs as many pods as it allows",
		},
		"a DaemonSet's node has no pod slot": {
			Cluster: nodeWith(`pods: "1"`) + ruletest.Pod("a", "1", "nodeName: n1, priority: 2000001000"),
			Manifests: ruletest.Object("apps/v1", "DaemonSet", `metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
				template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: a, image: a}]}}}`),
			Code: explain.NodesFull, Fix: "raise its kubelet's maxPods", Manual: true,
		},
		"the request is a copy of the limit": {
			Cluster: empty, Manifests: podWith("web", "resources: {limits: {cpu: 6}}", ""),
			Code: explain.RequestOrigin, Says: "a copy of its limit",
		},
		"full and fragmented nodes are one cause, and nodes that are too small another": {
			Cluster: oneCPUFreeOnEach, Manifests: ruletest.Pod("api", "2", "") + ruletest.Pod("web", "3", "") + ruletest.Pod("db", "6", ""),
			Causes: [][]string{{"api", "web"}, {"db"}},
		},
		"a LimitRange's default is a cause of its own": {
			Cluster: empty + limitRange, Manifests: podWith("api", "", "") + podWith("web", "", "") + ruletest.Pod("db", "6", ""),
			Code: explain.RequestOrigin, Says: "LimitRange defaults", Causes: [][]string{{"api", "web"}, {"db"}},
		},
	})
}
