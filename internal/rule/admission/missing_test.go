package admission_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestMissingObject(t *testing.T) {
	account := func(name string) string { return ruletest.Object("v1", "ServiceAccount", "metadata: {name: "+name+"}") }
	runAs := func(pod, account string) string { return ruletest.Pod(pod, "1", "serviceAccountName: "+account) }
	cluster := node + account("default") + account("billing")
	ruletest.Run(t, map[string]ruletest.Case{
		"a missing ServiceAccount is created": {
			Cluster: cluster, Manifests: runAs("web", "shop"),
			Code: explain.ObjectMissing, Says: "ServiceAccount shop does not exist", Fix: "Create ServiceAccount shop",
		},
		"a typo is corrected": {
			Cluster: cluster, Manifests: runAs("web", "biling"),
			Code: explain.ObjectMissing, Says: "(billing does, and was probably meant)", Fix: "Write billing instead of biling",
		},
		"a ServiceAccount that exists is accepted": {Cluster: cluster, Manifests: runAs("web", "billing"), Not: explain.ObjectMissing},
		"each missing object is a cause": {
			Cluster: cluster, Manifests: runAs("api", "shop") + runAs("web", "shop") + runAs("cron", "reports"),
			Causes: [][]string{{"api", "web"}, {"cron"}},
		},
	})
}
