package node_test

import (
	"fmt"

	"github.com/podfit/podfit/internal/testing/ruletest"
)

// podWith returns a pod whose one container has some further fields.
func podWith(name, container, spec string) string {
	return ruletest.Object("v1", "Pod",
		fmt.Sprintf("metadata: {name: %s}, spec: {containers: [{name: app, image: app, %s}], %s}", name, container, spec))
}

// nodeAffinity requires one term, which has some expressions.
func nodeAffinity(expressions string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [" + expressions + "]}]}}}"
}
