package admission_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestMutated(t *testing.T) {
	ruletest.Run(t, map[string]ruletest.Case{
		"a plugin adds the namespace's selector": {
			Cluster: prodOnly, Options: podNodeSelector, Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.Injected, Says: "PodNodeSelector gives its pods the node selector env=prod",
		},
		"nothing is added": {Cluster: node, Manifests: ruletest.Pod("web", "1", ""), Not: explain.Injected},
	})
}

func TestInjected(t *testing.T) {
	const stored = `resourceVersion: "1", creationTimestamp: "2025-01-01T00:00:00Z"`
	replicaSet := ruletest.Object("apps/v1", "ReplicaSet", `metadata: {name: web, uid: rs-1, `+stored+`}, spec: {replicas: 2,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}`)
	pod := ruletest.Object("v1", "Pod", `metadata: {name: web-1, uid: pod-1, labels: {app: web}, `+stored+`,
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: rs-1, controller: true}]},
  spec: {nodeName: node-1, containers: [{name: app, image: app}, {name: proxy, image: proxy}]}, status: {phase: Running}`)
	ruletest.Run(t, map[string]ruletest.Case{
		"a running pod has a sidecar that its template lacks": {
			Cluster: node + replicaSet + pod, Code: explain.Injected, Says: "adds the container proxy to its pods, as pod web-1 shows",
		},
	})
}
