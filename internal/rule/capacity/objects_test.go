package capacity_test

import (
	"fmt"

	"github.com/podfit/podfit/internal/testing/ruletest"
)

// fullPool is the pool "general", whose one node has 1 of its 4 cpu free.
var fullPool = ruletest.Node("general-1", "eks.amazonaws.com/nodegroup: general", "") + ruletest.Pod("busy", "3", "nodeName: general-1")

// nodeGroup returns a MachineDeployment that cluster-autoscaler may grow.
func nodeGroup(name string, size, maxSize int) string {
	return ruletest.Object("cluster.x-k8s.io/v1beta1", "MachineDeployment", fmt.Sprintf(
		`metadata: {name: %s, annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "%d"}}, spec: {replicas: %d}`,
		name, maxSize, size))
}

// nodePool returns one of Karpenter's, with one node that has 1 of its 4 cpu free.
func nodePool(spec, status string) string {
	const size = `{cpu: "4", memory: 16Gi, pods: "110"}` // the pool's limits count capacity, which ruletest.Node leaves out
	return ruletest.Object("karpenter.sh/v1", "NodePool",
		fmt.Sprintf("metadata: {name: general}, spec: {template: {spec: {requirements: []}}, %s}, status: {%s}", spec, status)) +
		ruletest.Object("v1", "Node", "metadata: {name: general-1, labels: {karpenter.sh/nodepool: general}}, "+
			"status: {capacity: "+size+", allocatable: "+size+"}") +
		ruletest.Pod("busy", "3", "nodeName: general-1")
}
