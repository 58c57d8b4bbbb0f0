package snapshot_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/snapshot"
)

func TestAnInvalidScalerPoolOrPolicyIsAnError(t *testing.T) {
	object := func(apiVersion, kind, spec string) string {
		return ruletest.Object(apiVersion, kind, "metadata: {name: own}, spec: {"+spec+"}")
	}
	scaler := func(version, spec string) string {
		return object("autoscaling/"+version, "HorizontalPodAutoscaler", "scaleTargetRef: {kind: Deployment, name: web}, "+spec)
	}
	pool := func(spec string) string { return object("karpenter.sh/v1", "NodePool", "template: {spec: {"+spec+"}}") }
	const admission = "admissionregistration.k8s.io/v1"
	const pods = `matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}, `
	for _, test := range []struct {
		text, field string
		inDumpsToo  bool
	}{
		{scaler("v2", "maxReplicas: 3"), "", false},
		{scaler("v2beta2", "maxReplicas: 3"), "", false},
		{scaler("v2", ""), "spec.maxReplicas", true},
		{scaler("v1", "minReplicas: 4, maxReplicas: 3"), "spec.maxReplicas", true},
		{scaler("v2beta1", ""), "spec.maxReplicas", true},
		{scaler("v2", "maxReplicas: 3, metrics: [{type: Resource}]"), "spec.metrics[0].resource", false},
		{object("keda.sh/v1alpha1", "ScaledObject", "minReplicaCount: 4, maxReplicaCount: 3"), "spec.maxReplicaCount", true},
		{pool(`requirements: [{key: size, operator: Gte, values: ["4"]}]`), "", false},
		{pool("requirements: [{key: size, operator: Lt}]"), "requirements[0].values", true},
		{pool("requirements: [{key: size, operator: Gt, values: [4Gi]}]"), "requirements[0].values", true},
		{pool("requirements: [{key: size, operator: In}]"), "requirements[0].values", true},
		{pool("requirements: [{key: size, operator: in, values: [a]}]"), "requirements[0].operator", true},
		{pool("taints: [{key: gpu}]"), "taints[0].effect", true},
		{object(admission, "ValidatingAdmissionPolicyBinding", "policyName: a, validationActions: [Deny]"), "", false},
		{object(admission, "ValidatingAdmissionPolicyBinding", "policyName: a"), "spec.validationActions", false},
		{object(admission, "ValidatingAdmissionPolicyBinding", "policyName: a, validationActions: [deny]"), "spec.validationActions", false},
		{object(admission, "MutatingAdmissionPolicyBinding", ""), "spec.policyName", false},
		{object(admission, "ValidatingAdmissionPolicy", pods+`validations: [{expression: "1 +"}]`), "spec.validations[0].expression", false},
		{object("policy/v1", "PodDisruptionBudget", "minAvailable: 1, maxUnavailable: 1"), "cannot be both set", false},
	} {
		path := filepath.Join(t.TempDir(), "objects.yaml")
		require.NoError(t, os.WriteFile(path, []byte(test.text), 0o600))
		_, err := snapshot.LoadManifests(path)
		if test.field == "" {
			assert.NoError(t, err, test.text)
			continue
		}
		require.ErrorIs(t, err, snapshot.ErrInvalid, test.text)
		for _, want := range []string{path, "own", test.field} {
			assert.Contains(t, err.Error(), want)
		}
		_, err = snapshot.Load(path)
		assert.Equal(t, test.inDumpsToo, err != nil, test.text)
	}
}
