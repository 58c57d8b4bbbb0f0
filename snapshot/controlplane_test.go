//go:build controlplane

package snapshot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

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

	t.Run("custom kinds are taken where they are served, and only the ConfigMaps that matter", func(t *testing.T) {
		serve(t, creator, "karpenter.sh/v1", "NodePool", "Cluster")
		create(t, creator, `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general},
  spec: {limits: {cpu: "64"}, userData: hunter2}}`)
		serve(t, creator, "ray.io/v1", "RayJob", "Namespaced")
		create(t, creator, `{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: tune, namespace: shop}, spec: {entrypoint: hunter2,
  rayClusterSpec: {headGroupSpec: {rayStartParams: {token: hunter2}, template: {metadata: {annotations: {token: hunter2}},
    spec: {containers: [{name: head, image: ray, args: [hunter2], env: [{name: TOKEN, value: hunter2}], resources: {limits: {cpu: "77"}}}]}}}}}}`)
		for name, value := range map[string]string{"cluster-autoscaler-status": "autoscalerStatus: Running", "passwords": "hunter2"} {
			configMap := &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"status": value}}
			_, err := client.CoreV1().ConfigMaps("kube-system").Create(t.Context(), configMap, metav1.CreateOptions{})
			require.NoError(t, err)
		}
		snap, err := snapshot.Capture(t.Context(), client)
		require.NoError(t, err)
		text := written(t, snap)
		assert.Contains(t, text, `cpu: "64"`)
		assert.Contains(t, text, `cpu: "77"`)
		assert.Contains(t, text, "autoscalerStatus: Running")
		assert.NotContains(t, text, "hunter2")
		assert.Equal(t, text, written(t, mustLoad(t, text)))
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

// serve defines a custom kind that takes any fields.
func serve(t *testing.T, client dynamic.Interface, apiVersion, kind, scope string) {
	t.Helper()
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	create(t, client, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s},
  spec: {group: %[2]s, scope: %s, names: {plural: %[1]s, kind: %[4]s}, versions: [{name: %s, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		resource.Resource, resource.Group, scope, kind, resource.Version))
}

// create waits for the object's kind to be served.
func create(t *testing.T, client dynamic.Interface, manifest string) {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), obj))
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := client.Resource(resource).Namespace(obj.GetNamespace()).Create(t.Context(), obj, metav1.CreateOptions{})
		require.NoError(c, err)
	}, time.Minute, 100*time.Millisecond)
}
