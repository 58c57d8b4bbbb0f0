//go:build controlplane

package snapshot_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/testing/controlplane"
	"github.com/podfit/podfit/snapshot"
)

func TestCaptureOfARealAPIServer(t *testing.T) {
	admin, guest := controlplane.Start(t)
	client, creator := kubernetes.NewForConfigOrDie(admin), dynamic.NewForConfigOrDie(admin)
	objects, err := snapshot.LoadManifests("testdata/secrets.yaml")
	require.NoError(t, err)
	for _, obj := range objects {
		controlplane.Create(t, creator, obj)
	}
	const running = 510 // more than a page
	for i := range running {
		bound := pod(fmt.Sprint("running-", i), "a")
		bound.Namespace = "shop"
		bound.Spec.Containers = []v1.Container{{Name: "app", Image: "app", Args: []string{"hunter2"}}}
		controlplane.Create(t, creator, bound)
	}

	snap, err := snapshot.Capture(t.Context(), client)
	require.NoError(t, err)
	requireSanitized(t, snap)
	assert.Len(t, snap.Pods(), running+1)
	assert.True(t, store.Stored(snap.Pods()[0]))
	assert.Regexp(t, `^v1\.\d+\.\d+`, snap.ServerVersion())
	assert.Len(t, listed(snap), len(store.Kinds))
	for _, warning := range snap.Warnings() {
		assert.Equal(t, "CaptureNotServed", warning.Code)
	}

	t.Run("a heartbeat changes no byte", func(t *testing.T) {
		node, err := client.CoreV1().Nodes().Get(t.Context(), "a", metav1.GetOptions{})
		require.NoError(t, err)
		node.Status.Conditions[0].LastHeartbeatTime = metav1.Now()
		_, err = client.CoreV1().Nodes().UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
		require.NoError(t, err)
		again, err := snapshot.Capture(t.Context(), client)
		require.NoError(t, err)
		assert.Equal(t, written(t, snap), written(t, again))
		assert.Equal(t, written(t, snap), written(t, mustLoad(t, written(t, snap))))
	})

	t.Run("a user with no role gets warnings", func(t *testing.T) {
		denied, err := snapshot.Capture(t.Context(), kubernetes.NewForConfigOrDie(guest))
		require.NoError(t, err)
		assert.Empty(t, inventory(denied))
		assert.Empty(t, listed(denied))
		assert.Contains(t, denied.Warnings(), snapshot.Warning{
			Code: "CaptureForbidden", Message: "the capture was not allowed to list nodes, so the snapshot has none",
		})
	})
}
