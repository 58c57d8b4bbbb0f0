package ruletest

import (
	"fmt"
	"strings"
)

// This file writes the objects that most cases need, each as a YAML document in flow style. Add them up with +.
// Their string arguments are the insides of YAML maps, and may be empty.

// Object returns any object. fields follow its kind, as in `metadata: {name: fast}, provisioner: example.com/disk`.
func Object(apiVersion, kind, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, %s}\n", apiVersion, kind, fields)
}

// Node returns a node with 4 cpu and 16Gi of memory.
func Node(name, labels, spec string) string {
	return Object("v1", "Node", fmt.Sprintf(`metadata: {name: %s, labels: {%s}}, spec: {%s}, `+
		`status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}`, name, labels, spec))
}

// Pod returns a pod with the label app=name, and one container that requests some cpu.
func Pod(name, cpu, spec string) string {
	return Object("v1", "Pod", fmt.Sprintf("metadata: {name: %s, labels: {app: %[1]s}}, spec: %s", name, podSpec(cpu, spec)))
}

// Deployment returns one whose pods are like those of Pod.
func Deployment(name string, replicas int, cpu, spec string) string {
	return Object("apps/v1", "Deployment", fmt.Sprintf("metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}}, "+
		"template: {metadata: {labels: {app: %[1]s}}, spec: %[3]s}}", name, replicas, podSpec(cpu, spec)))
}

func podSpec(cpu, more string) string {
	fields := fmt.Sprintf("containers: [{name: app, image: app, resources: {requests: {cpu: %q}}}], %s", cpu, more)
	return "{" + strings.TrimSuffix(fields, ", ") + "}"
}
