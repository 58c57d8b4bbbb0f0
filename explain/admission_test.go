package explain_test

import (
	"testing"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

func webhook(name, more string) string {
	return `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: ` + name + `},
  webhooks: [{name: ` + name + `.example.com, ` + more + `}]}`
}

func policy(resource, expression string) string {
	return documents(twoNodes, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: rules},
  spec: {validations: [{expression: "`+expression+`", message: not allowed}], matchConstraints: {resourceRules: [`+creating(resource)+`]}}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: rules},
  spec: {policyName: rules, validationActions: [Deny]}}`)
}

func creating(resource string) string {
	return `{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: [` + resource + `]}`
}

// gpuCluster has a running GPU pod, whose template has no toleration.
func gpuCluster(gained string) string {
	spec := `containers: [{name: app, image: app, resources: {requests: {example.com/gpu: 1}, limits: {example.com/gpu: 1}}}]`
	return documents(`{apiVersion: v1, kind: Node, metadata: {name: n1}, spec: {taints: [{key: example.com/gpu, effect: NoSchedule}]},
  status: {capacity: {cpu: "4", memory: 16Gi, pods: "110", example.com/gpu: "4"}}}`,
		`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: old},
  spec: {selector: {matchLabels: {app: old}}, template: {metadata: {labels: {app: old}}, spec: {`+spec+`}}}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: old-1, uid: "1", creationTimestamp: "2026-01-01T10:00:00Z", labels: {app: old},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: old, uid: "2", controller: true}]},
  spec: {nodeName: n1, `+spec+`, tolerations: [`+gained+`]}, status: {phase: Running}}`)
}

const gpuPod = `{apiVersion: v1, kind: Pod, metadata: {name: train},
  spec: {containers: [{name: app, image: app, resources: {limits: {example.com/gpu: 1}}}]}}`

var small = deployment("web", 3, "100m", "")

var admissionSituations = map[string]situation{
	"only a webhook that matches is warned of": {
		cluster: documents(twoNodes, webhook("mesh", "rules: ["+creating("pods")+"]"), webhook("certs", "rules: ["+creating("ingresses")+"]"),
			webhook("optin", "rules: ["+creating("pods")+"], objectSelector: {matchLabels: {inject: wanted}}")),
		manifests: small, ok: true, says: []string{"mesh.example.com"}, never: []string{"certs", "optin"},
	},
	"a policy refuses the workload itself": {
		cluster: policy("deployments", "object.spec.replicas <= 2"), manifests: small,
		says: []string{"ValidatingAdmissionPolicy 'rules' with binding 'rules' denied request: not allowed"}, never: []string{"guess"},
	},
	"a policy that reads the user is a guess": {
		cluster: policy("pods", "request.userInfo.username != 'intern'"), manifests: small, ok: true, says: []string{"its answer is a guess"},
	},
	"a running pod shows that a plugin is on": {
		cluster: gpuCluster("{key: example.com/gpu, operator: Exists, effect: NoSchedule}"), manifests: gpuPod, ok: true,
		says: []string{"pod default/old-1 shows that it is on"},
	},
	"or that it is off": {cluster: gpuCluster(""), manifests: gpuPod, never: []string{"--admission-plugins"}},
	"the caller's word overrides that": {
		cluster: gpuCluster(""), manifests: gpuPod, ok: true,
		options: []simulate.Option{simulate.WithAdmissionPlugins(predicates.ExtendedResourceToleration)},
	},
}

func TestAdmission(t *testing.T) { runSituations(t, admissionSituations) }
