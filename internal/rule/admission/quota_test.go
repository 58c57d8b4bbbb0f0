package admission_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestQuotaRefusal(t *testing.T) {
	ruletest.Run(t, map[string]ruletest.Case{
		"a full quota is raised": {
			Cluster: node + quota("pods: 1"), Manifests: ruletest.Deployment("web", 2, "1", ""),
			Code: explain.QuotaExceeded, Says: "ResourceQuota team sets pods to at most 1", Fix: "Raise pods in quota team from 1 to 3",
		},
		"a quota may be filled exactly": {
			Cluster: node + quota("pods: 2"), Manifests: ruletest.Deployment("web", 2, "1", ""), Not: explain.QuotaExceeded,
		},
		"a quota on limits needs a limit on each container": {
			Cluster: node + quota("limits.memory: 8Gi"), Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.QuotaNeedsResources, Says: "sets limits.memory", Fix: "Give every container a memory limit",
		},
		"different requests share one quota as their cause": {
			Cluster: node + quota("requests.cpu: 500m"), Manifests: ruletest.Pod("api", "2", "") + ruletest.Pod("web", "1", ""),
			Causes: [][]string{{"api", "web"}},
		},
	})
}
