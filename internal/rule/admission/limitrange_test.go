package admission_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func limitRange(item string) string {
	return ruletest.Object("v1", "LimitRange", "metadata: {name: bounds}, spec: {limits: [{type: Container, "+item+"}]}")
}

func TestLimitRange(t *testing.T) {
	atLeast := node + limitRange("min: {cpu: 200m}")
	ruletest.Run(t, map[string]ruletest.Case{
		"a request below the minimum is raised": {
			Cluster: atLeast, Manifests: ruletest.Pod("web", "100m", ""),
			Code: explain.LimitRangeViolated, Says: "LimitRange bounds refuses it", Fix: "cpu request of app to 200m",
		},
		"a request at the minimum is admitted": {
			Cluster: atLeast, Manifests: ruletest.Pod("web", "200m", ""), Not: explain.LimitRangeViolated,
		},
		"a limit above the maximum is lowered": {
			Cluster: node + limitRange("max: {cpu: 1}"), Manifests: podWith("resources: {requests: {cpu: 500m}, limits: {cpu: 2}}"),
			Code: explain.LimitRangeViolated, Fix: "cpu limit of app to 1",
		},
		"a limit too far above the request is lowered": {
			Cluster:   node + limitRange("maxLimitRequestRatio: {cpu: 2}"),
			Manifests: podWith("resources: {requests: {cpu: 500m}, limits: {cpu: 2}}"),
			Code:      explain.LimitRangeViolated, Fix: "cpu limit of app to 1",
		},
		"different requests share one LimitRange as their cause": {
			Cluster: atLeast, Manifests: ruletest.Pod("api", "50m", "") + ruletest.Pod("web", "100m", ""),
			Causes: [][]string{{"api", "web"}},
		},
	})
}

func TestDefaultLimitBelowRequest(t *testing.T) {
	cluster := node + limitRange("default: {cpu: 500m}")
	ruletest.Run(t, map[string]ruletest.Case{
		"the container gets a limit of its own": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.DefaultLimitBelowRequest, Says: "the 500m default of LimitRange bounds", Fix: "cpu limit of app to 1",
		},
		"a request within the default is admitted": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "500m", ""), Not: explain.DefaultLimitBelowRequest,
		},
		"different requests share one default as their cause": {
			Cluster: cluster, Manifests: ruletest.Pod("api", "2", "") + ruletest.Pod("web", "1", ""),
			Causes: [][]string{{"api", "web"}},
		},
	})
}
