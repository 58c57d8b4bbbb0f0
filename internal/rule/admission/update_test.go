package admission_test

import (
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestUpdateRefused(t *testing.T) {
	web := ruletest.Deployment("web", 1, "1", "")
	live := strings.Replace(web, "{name: web}", `{name: web, uid: web-1, resourceVersion: "1"}`, 1)
	ruletest.Run(t, map[string]ruletest.Case{
		"the selector is immutable": {
			Cluster: node + live, Manifests: strings.ReplaceAll(web, "app: web", "app: shop"),
			Code: explain.UpdateRefused, Fix: "Leave spec.selector as it is", Manual: true,
		},
		"the requests may change": {Cluster: node + live, Manifests: ruletest.Deployment("web", 1, "2", ""), Not: explain.UpdateRefused},
	})
}
