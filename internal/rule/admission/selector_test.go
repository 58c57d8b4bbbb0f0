package admission_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// prodOnly is a cluster whose namespace selects the nodes with env=prod, once PodNodeSelector is on.
var prodOnly = ruletest.Node("prod-1", "env: prod", "") +
	namespace("annotations: {scheduler.alpha.kubernetes.io/node-selector: env=prod}")

var podNodeSelector = []simulate.Option{simulate.WithAdmissionPlugins(predicates.PodNodeSelector)}

func TestSelectorRefusal(t *testing.T) {
	ruletest.Run(t, map[string]ruletest.Case{
		"the pod selects other nodes than its namespace": {
			Cluster: prodOnly + ruletest.Node("test-1", "env: test", ""), Options: podNodeSelector,
			Manifests: ruletest.Pod("web", "1", "nodeSelector: {env: test}"),
			Code:      explain.Refused, Says: "selects env=prod for all its pods", Fix: "Set the annotation",
		},
		"the same value is no conflict": {
			Cluster: prodOnly, Options: podNodeSelector, Manifests: ruletest.Pod("web", "1", "nodeSelector: {env: prod}"),
			Not: explain.Refused,
		},
	})
}
