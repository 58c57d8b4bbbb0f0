package snapshot_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// storedCapture is what "podfit capture" of release 3149055 wrote for a small made-up cluster.
// It stands for the captures that users have committed, so it is never edited or regenerated.
const storedCapture = "testdata/format-2-capture.yaml"

func TestAStoredCaptureOpensWhole(t *testing.T) {
	snap, err := snapshot.Load(storedCapture)
	require.NoError(t, err)

	var names []string
	objects := contents(snap).Objects()
	for _, kind := range store.KindsIn(objects) {
		for obj := range objects.Objects(kind, "") {
			names = append(names, store.KindAndName(obj))
		}
	}
	assert.Equal(t, []string{
		"Namespace shop", "Node worker-a", "Node worker-b", "Pod shop/proxy", "Pod shop/web-5d9c-runs", "Pod shop/web-5d9c-waits",
		"ServiceAccount shop/default", "Deployment shop/web", "ReplicaSet shop/web-5d9c", "StorageClass fast",
		"Lease kube-system/kube-scheduler", "ValidatingAdmissionPolicy images", "ValidatingAdmissionPolicyBinding images",
		"Event shop/proxy.failedmount", "ClusterQueue shared", "ConfigMap shop/images", "HorizontalPodAutoscaler shop/web",
		"LocalQueue shop/batch", "PyTorchJob shop/train", "Workload shop/pytorchjob-train",
	}, names)

	assert.Equal(t, "v1.34.3", snap.ServerVersion())
	assert.Equal(t, []snapshot.Warning{
		{Code: "CaptureForbidden", Message: "the capture was not allowed to list resourcequotas, so the snapshot has none"},
		{Code: "CaptureNotServed", Message: "the cluster does not serve devicetaintrules.resource.k8s.io in a version that podfit reads"},
	}, snap.Warnings())
	assert.Contains(t, listed(snap), "LimitRange")
	assert.NotContains(t, listed(snap), "ResourceQuota")

	frozen, err := os.ReadFile(storedCapture)
	require.NoError(t, err)
	assert.YAMLEq(t, string(frozen), written(t, snap), "no field and no listed kind is lost")
}

func TestAStoredCaptureIsStillExplained(t *testing.T) {
	snap, err := snapshot.Load(storedCapture)
	require.NoError(t, err)
	sim, err := simulate.New(snap)
	require.NoError(t, err)
	defer sim.Close()
	outcome, err := sim.Inspect(t.Context())
	require.NoError(t, err)
	report, err := explain.Explain(t.Context(), sim, outcome)
	require.NoError(t, err)

	codes := map[string][]explain.Code{}
	for _, s := range report.Subjects {
		subject := fmt.Sprintf("%s %s: %d of %d", s.Kind, s.Name, s.Running, s.Desired)
		codes[subject] = nil
		for _, finding := range s.Findings {
			codes[subject] = append(codes[subject], finding.Code)
		}
	}
	assert.Equal(t, map[string][]explain.Code{
		"Pod proxy: 0 of 1":        {"WaitingOnKubelet"},       // from the Event
		"PyTorchJob train: 0 of 2": {"Queued", "PolicyDenied"}, // from Kueue's Workload, and from the policy's ConfigMap
		"Deployment web: 1 of 2":   {"NodesFull", "ScalerMinimum", "RulesConflict", "ScaleUpHelps"},
	}, codes)
}
