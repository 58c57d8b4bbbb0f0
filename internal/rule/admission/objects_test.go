package admission_test

import (
	"github.com/podfit/podfit/internal/testing/ruletest"
)

var node = ruletest.Node("node-1", "", "")

// podWith returns the Pod web. fields follow its one container's name and image.
func podWith(fields string) string {
	return ruletest.Object("v1", "Pod", "metadata: {name: web}, spec: {containers: [{name: app, image: app, "+fields+"}]}")
}

func namespace(metadata string) string {
	return ruletest.Object("v1", "Namespace", "metadata: {name: default, "+metadata+"}")
}

func quota(hard string) string {
	return ruletest.Object("v1", "ResourceQuota", "metadata: {name: team}, spec: {hard: {"+hard+"}}")
}
