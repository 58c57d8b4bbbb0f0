package admission_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestPodSecurity(t *testing.T) {
	enforcing := func(level string) string {
		return node + namespace("labels: {pod-security.kubernetes.io/enforce: "+level+"}")
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"a plain pod gets the securityContext of the restricted level": {
			Cluster: enforcing("restricted"), Manifests: ruletest.Pod("web", "1", ""),
			Code: explain.PodSecurityViolated, Says: "enforces the restricted Pod Security level", Fix: "the securityContext",
		},
		"a plain pod meets the baseline level": {
			Cluster: enforcing("baseline"), Manifests: ruletest.Pod("web", "1", ""), Not: explain.PodSecurityViolated,
		},
		"a pod that needs its host moves to a namespace of its own": {
			Cluster: enforcing("baseline"), Manifests: ruletest.Pod("web", "1", "hostPID: true"),
			Code: explain.PodSecurityViolated, Fix: "in a namespace of its own, web, that enforces privileged",
		},
		"different violations share the level as their cause": {
			Cluster:   enforcing("baseline"),
			Manifests: ruletest.Pod("api", "1", "hostPID: true") + ruletest.Pod("web", "1", "hostNetwork: true"),
			Causes:    [][]string{{"api", "web"}},
		},
	})
}
