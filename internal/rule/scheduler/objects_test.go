package scheduler_test

import (
	"fmt"

	"github.com/podfit/podfit/internal/testing/ruletest"
)

// node has 4 cpu.
var node = ruletest.Node("n1", "", "")

// pendingPod returns a pod as a dump has it, created at midnight. status has further fields of its status.
func pendingPod(name, cpu, spec, status string) string {
	return ruletest.Object("v1", "Pod", fmt.Sprintf(`metadata: {name: %s, uid: %[1]s, creationTimestamp: "2026-01-01T00:00:00Z"}, `+
		`spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %q}}}], %s}, status: {phase: Pending, %s}`,
		name, cpu, spec, status))
}

// unschedulable returns the condition in which the scheduler records a message.
func unschedulable(message string) string {
	return fmt.Sprintf(`conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: %q}]`, message)
}
