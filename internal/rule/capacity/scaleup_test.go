package capacity_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestScaleUpWithoutAutoscaler(t *testing.T) {
	daemonSet := ruletest.Object("apps/v1", "DaemonSet", "metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}}, "+
		`template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "2"}}}]}}}`)
	ruletest.Run(t, map[string]ruletest.Case{
		"the pod fits already": {Cluster: fullPool, Manifests: ruletest.Pod("web", "1", ""), Not: explain.ScaleUpHelps},
		"a new node would take it": {
			Cluster: fullPool, Manifests: ruletest.Pod("web", "2", ""),
			Code: explain.ScaleUpHelps, Says: "pool general", Fix: "Add 1 node to pool general",
		},
		"the fix adds enough nodes for all replicas": {
			Cluster: fullPool, Manifests: ruletest.Deployment("web", 5, "2", ""), Fix: "Add 3 nodes to pool general",
		},
		"a new node would be too small": {
			Cluster: fullPool, Manifests: ruletest.Pod("web", "6", ""),
			Code: explain.ScaleUpCannotHelp, Says: "would be too small for it", Not: explain.ScaleUpHelps, Fix: "but with 8 cpu",
		},
		"a new node would not have the label": {
			Cluster: fullPool, Manifests: ruletest.Pod("web", "1", "nodeSelector: {kubernetes.io/arch: arm64}"),
			Code: explain.ScaleUpCannotHelp, Says: "would lack a label", Fix: "but with kubernetes.io/arch=arm64",
		},
		"a DaemonSet's pod can use no other node": {
			Cluster: fullPool, Manifests: daemonSet, Code: explain.ScaleUpCannotHelp, Says: "can run only on its own node",
		},
	})
}
