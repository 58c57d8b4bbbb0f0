package workload_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/rule/workload"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
)

func TestWaitingOnPod(t *testing.T) {
	firstPodIs := func(status string) string {
		return worker + controller("StatefulSet", "web", "1", "replicas: 2,", "currentRevision: web-old, updateRevision: web-old") +
			podOf("StatefulSet", "web-0", "1", "nodeName: node-1,", status)
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the first pod is not ready": {
			Cluster: firstPodIs(notReady), Code: explain.WaitingOnPod, Says: "until web-0 is running and ready",
			Fix: "kubectl logs web-0", Manual: true,
		},
		"the first pod is ready": {Cluster: firstPodIs(ready), Ask: inspectWeb("StatefulSet"), Not: explain.WaitingOnPod},
	})
}

func TestRolloutStuck(t *testing.T) {
	running := func(cpu string) string {
		replicaSet := strings.Replace(controller("ReplicaSet", "web", cpu, "replicas: 2,", ""), "uid: web}",
			"uid: web, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: deployment, controller: true}]}", 1)
		deployment := strings.Replace(controller("Deployment", "web", cpu, "replicas: 2,", ""), "uid: web", "uid: deployment", 1)
		return worker + deployment + replicaSet +
			podOf("ReplicaSet", "web-a", cpu, "nodeName: node-1,", ready) + podOf("ReplicaSet", "web-b", cpu, "nodeName: node-1,", ready)
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"no node has room for the surge": {
			Cluster: running("2"), Manifests: ruletest.Deployment("web", 2, "1900m", ""),
			Code: explain.RolloutStuck, Says: "a new pod finds no node", Fix: "Set maxUnavailable to 1",
		},
		"a node has room for the surge": {
			Cluster: running("1"), Manifests: ruletest.Deployment("web", 2, "900m", ""), Not: explain.RolloutStuck,
		},
	})
}

func TestStatefulSetUpdates(t *testing.T) {
	const updating = "replicas: 1, currentRevision: web-old, updateRevision: web-new"
	const onDelete = "replicas: 1, updateStrategy: {type: OnDelete},"
	oldPod := podOf("StatefulSet", "web-0", "1", "nodeName: node-1,", ready)
	upToDate := worker + oldPod + controller("StatefulSet", "web", "1", onDelete, "currentRevision: web-old, updateRevision: web-old")
	ruletest.Run(t, map[string]ruletest.Case{
		"a Pending pod of the old template must be deleted": {
			Cluster: worker + controller("StatefulSet", "web", "1", "replicas: 1,", updating) +
				podOf("StatefulSet", "web-0", "8", "", "phase: Pending"),
			Code: explain.PodsNotReplaced, Says: "web-0 was made from an earlier template", Fix: "Delete web-0",
		},
		"a running pod of the old template is still to be replaced": {
			Cluster: worker + controller("StatefulSet", "web", "2", "replicas: 1,", updating) + oldPod, Ask: inspectWeb("StatefulSet"),
			Code: explain.RolloutUnderWay, Says: "1 old pod still to replace", Not: explain.PodsNotReplaced,
		},
		"OnDelete hides a template that does not fit": {
			Cluster: upToDate, Manifests: controller("StatefulSet", "web", "8", onDelete, ""),
			Code: explain.LargerThanAnyNode, Says: "Its strategy keeps pods on the earlier template",
		},
		"OnDelete with a template that fits": {
			Cluster: upToDate, Manifests: controller("StatefulSet", "web", "2", onDelete, ""), Not: explain.LargerThanAnyNode,
		},
	})
}

func TestRolloutRecord(t *testing.T) {
	for kind, want := range map[string]string{"Pod": "until web is ready", "Deployment": "has given up on the rollout"} {
		found := workload.RolloutRecord(&simulate.Record{Stage: simulate.StageRollout, Kind: kind, Name: "web"})
		require.Len(t, found, 1)
		assert.Contains(t, found[0].Summary, want)
	}
	assert.Nil(t, workload.RolloutRecord(&simulate.Record{Stage: simulate.StageStart}))
}
