package workload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestControllerHold(t *testing.T) {
	nowhere := strings.Replace(controller("DaemonSet", "web", "1", "", ""),
		"spec: {containers", "spec: {nodeSelector: {gpu: a100}, containers", 1)
	ruletest.Run(t, map[string]ruletest.Case{
		"a paused Deployment is resumed": {
			Cluster: worker, Manifests: controller("Deployment", "web", "1", "paused: true,", ""),
			Code: explain.Paused, Says: "creates no pods from its template", Fix: "Resume the rollout",
		},
		"a Deployment is not paused": {Cluster: worker, Manifests: controller("Deployment", "web", "1", "", ""), Not: explain.Paused},
		"a suspended Job is resumed": {
			Cluster: worker, Manifests: job("web", "suspend: true", ""), Code: explain.Suspended, Fix: "turning suspend off",
		},
		"paused and suspended are two causes": {
			Cluster: worker,
			Manifests: job("backup", "suspend: true", "") + job("report", "suspend: true", "") +
				controller("Deployment", "web", "1", "paused: true,", ""),
			Causes: [][]string{{"backup", "report"}, {"web"}},
		},
		"a Deployment is scaled to zero": {
			Cluster: worker, Manifests: ruletest.Deployment("web", 0, "1", ""), Code: explain.ZeroReplicas, Says: "It is scaled to zero",
		},
		"another controller manages a Job": {
			Cluster: worker, Manifests: job("web", "managedBy: example.com/runner", ""), Code: explain.ManagedElsewhere,
		},
		"a Job has failed": {
			Cluster: worker + job("web", "", `conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]`),
			Ask:     inspectWeb("Job"), Code: explain.JobFailed, Says: "BackoffLimitExceeded",
		},
		"a DaemonSet selects no node": {Cluster: worker, Manifests: nowhere, Code: explain.NoMatchingNode},
	})
}

func TestGenerated(t *testing.T) {
	ownedBy := func(apiVersion, kind string) string {
		owner := fmt.Sprintf("{apiVersion: %s, kind: %s, name: edge, uid: edge, controller: true}", apiVersion, kind)
		return strings.Replace(ruletest.Deployment("web", 1, "8", ""),
			"{name: web}", "{name: web, namespace: default, ownerReferences: ["+owner+"]}", 1)
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"a Service has no pod template": {
			Cluster: worker, Manifests: ownedBy("v1", "Service"), Code: explain.Generated, Says: "generates it for Service default/edge",
		},
		"an operator's own kind may have one": {Cluster: worker, Manifests: ownedBy("example.com/v1", "Proxy"), Not: explain.Generated},
	})
}
