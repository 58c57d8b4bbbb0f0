//go:build controlplane

package snapshot_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

func loopbackPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

// start runs a program from $PODFIT_CONTROL_PLANE_BIN until the test ends.
func start(t *testing.T, program string, args ...string) {
	bin := os.Getenv("PODFIT_CONTROL_PLANE_BIN")
	require.NotEmpty(t, bin, "set PODFIT_CONTROL_PLANE_BIN to a folder with etcd and kube-apiserver")
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, program), args...)
	cmd.Stderr = &output
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // it was killed
		if t.Failed() {
			t.Logf("%s ended with:\n%s", program, output.Bytes()[max(0, output.Len()-2000):])
		}
	})
}

// startAPIServer returns the configurations of an administrator and of a user with no role.
func startAPIServer(t *testing.T) (admin, guest *rest.Config) {
	dir := t.TempDir()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	adminToken, guestToken := rand.Text(), rand.Text()
	require.NoError(t, os.CopyFS(dir, files(map[string]string{
		"key.pem":    string(key),
		"tokens.csv": adminToken + ",admin,1,system:masters\n" + guestToken + ",guest,2\n",
	})))

	etcd, peer := fmt.Sprint("http://127.0.0.1:", loopbackPort(t)), fmt.Sprint("http://127.0.0.1:", loopbackPort(t))
	start(t, "etcd", "--data-dir="+dir+"/etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	port := loopbackPort(t)
	host := fmt.Sprint("https://127.0.0.1:", port)
	start(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+dir, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=192.0.2.0/24",
		"--token-auth-file="+dir+"/tokens.csv", "--authorization-mode=RBAC", "--allow-privileged", "--service-account-issuer="+host,
		"--service-account-key-file="+dir+"/key.pem", "--service-account-signing-key-file="+dir+"/key.pem")

	config := func(token string) *rest.Config {
		return &rest.Config{Host: host, BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{},
			TLSClientConfig: rest.TLSClientConfig{CAFile: dir + "/apiserver.crt"}}
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		client, err := kubernetes.NewForConfig(config(adminToken))
		require.NoError(c, err)
		require.NoError(c, client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error())
		_, err = client.CoreV1().Services("default").Get(t.Context(), "kubernetes", metav1.GetOptions{})
		require.NoError(c, err)
	}, 2*time.Minute, 200*time.Millisecond)
	return config(adminToken), config(guestToken)
}

func create(t *testing.T, client dynamic.Interface, obj runtime.Object) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	kind, content := store.KindOf(obj), &unstructured.Unstructured{Object: fields}
	content.SetGroupVersionKind(kind.GroupVersionKind)
	resource := client.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(content.GetNamespace())
	_, err = resource.Create(t.Context(), content, metav1.CreateOptions{})
	require.NoError(t, err)
}

func TestCaptureOfARealAPIServer(t *testing.T) {
	admin, guest := startAPIServer(t)
	client, creator := kubernetes.NewForConfigOrDie(admin), dynamic.NewForConfigOrDie(admin)
	objects, err := snapshot.LoadManifests("testdata/secrets.yaml")
	require.NoError(t, err)
	for _, obj := range objects {
		create(t, creator, obj)
	}
	const running = 510 // more than a page
	for i := range running {
		bound := pod(fmt.Sprint("running-", i), "a")
		bound.Namespace = "shop"
		bound.Spec.Containers = []v1.Container{{Name: "app", Image: "app", Args: []string{"hunter2"}}}
		create(t, creator, bound)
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
