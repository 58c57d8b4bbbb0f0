package node_test

import (
	"context"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
)

func TestDeclaredFeatures(t *testing.T) {
	node := func(features string) string {
		return ruletest.Object("v1", "Node",
			`metadata: {name: n1}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}, declaredFeatures: [`+features+"]}")
	}
	const restartsAll = "restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]"
	ruletest.Run(t, map[string]ruletest.Case{
		"the kubelet does not declare the feature": {
			Cluster: node(""), Manifests: podWith("api", restartsAll, "") + podWith("web", restartsAll, ""),
			Code: explain.FeatureUndeclared, Says: "the kubelet of n1 does not declare", Fix: "a kubelet that declares",
			Causes: [][]string{{"api", "web"}},
		},
		"the kubelet declares it": {
			Cluster: node("RestartAllContainersOnContainerExits"), Manifests: podWith("web", restartsAll, ""),
			Not: explain.FeatureUndeclared,
		},
	})
}

// rejectAll is an out-of-tree filter plugin.
type rejectAll struct{}

func (rejectAll) Name() string { return "RejectAll" }

func (rejectAll) Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status {
	return fwk.NewStatus(fwk.Unschedulable, "node(s) were reserved")
}

func TestOtherPlugins(t *testing.T) {
	node := ruletest.Node("n1", "", "")
	plugin := simulate.WithPlugin("RejectAll", func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
		return rejectAll{}, nil
	})
	ruletest.Run(t, map[string]ruletest.Case{
		"an out-of-tree plugin is quoted": {
			Cluster: node, Manifests: ruletest.Pod("api", "1", "") + ruletest.Pod("web", "2", ""), Options: []simulate.Option{plugin},
			Code: explain.RejectedByPlugin, Says: "RejectAll rejects n1: node(s) were reserved", Causes: [][]string{{"api", "web"}},
		},
		"a rejection with evidence is left to its own rule": {
			Cluster: node, Manifests: ruletest.Pod("web", "6", ""), Not: explain.RejectedByPlugin,
		},
	})
}
