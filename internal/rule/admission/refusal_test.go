package admission_test

import (
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestAnyRefusal(t *testing.T) {
	long := strings.Repeat("a", 60)
	statefulSet := strings.Replace(ruletest.Deployment(long, 1, "1", ""), "Deployment", "StatefulSet", 1)
	ruletest.Run(t, map[string]ruletest.Case{
		"a priority of the pod's own is removed": {
			Cluster: node, Manifests: ruletest.Deployment("web", 1, "1", "priority: 100"),
			Code: explain.Refused, Says: "The API server refuses its Pod", Fix: "Remove priority and preemptionPolicy",
		},
		"a name that is too long for a label is shortened": {
			Cluster: node, Manifests: statefulSet, Code: explain.Refused, Fix: "Shorten the name to 52 characters",
		},
		"each message is a cause": {
			Cluster: node,
			Manifests: ruletest.Deployment("api", 1, "1", "priority: 100") + ruletest.Deployment("web", 1, "1", "priority: 100") +
				ruletest.Deployment("cron", 1, "1", "priority: 5"),
			Causes: [][]string{{"api", "web"}, {"cron"}},
		},
	})
}
