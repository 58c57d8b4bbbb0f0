package node_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestDaemonSetDependency(t *testing.T) {
	node := ruletest.Node("n1", "accelerator: a100", "")
	daemonSet := func(name, spec string) string {
		return ruletest.Object("apps/v1", "DaemonSet", fmt.Sprintf("metadata: {name: %s, namespace: kube-system}, "+
			"spec: {selector: {matchLabels: {app: %[1]s}}, "+
			"template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: %[1]s}], %s}}}", name, spec))
	}
	const misspelt = "nodeSelector: {accelerator: A100}"
	gpuPod := func(name string) string { return podWith(name, "resources: {limits: {nvidia.com/gpu: 1}}", "") }
	ruletest.Run(t, map[string]ruletest.Case{
		"the device plugin matches no node": {
			Cluster: node + daemonSet("nvidia-device-plugin", misspelt), Manifests: gpuPod("train"),
			Code: explain.SupplierStuck, Says: "DaemonSet kube-system/nvidia-device-plugin, which matches no node",
			// The fix is simulated for the DaemonSet alone, so it is not verified for this pod.
			Fix: "accelerator=a100", Manual: true,
		},
		"an unrelated DaemonSet is not blamed": {
			Cluster: node + daemonSet("log-shipper", misspelt), Manifests: gpuPod("train"), Not: explain.SupplierStuck,
		},
		"the pods that wait for one DaemonSet share its cause": {
			Cluster: node + daemonSet("nvidia-device-plugin", misspelt), Manifests: gpuPod("train") + gpuPod("tune"),
			Causes: [][]string{{"train", "tune"}},
		},
	})
}
