// Package controlplane starts a real API server on loopback, for the tests with the build tag controlplane.
package controlplane

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/podfit/podfit/internal/store"
)

// Bin returns the folder of the programs.
func Bin(t *testing.T) string {
	bin := os.Getenv("PODFIT_CONTROL_PLANE_BIN")
	require.NotEmpty(t, bin, "set PODFIT_CONTROL_PLANE_BIN to a folder with etcd, kube-apiserver and kubectl")
	return bin
}

func loopbackPort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

// run runs a program from Bin until the test ends.
func run(t *testing.T, program string, args ...string) {
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(Bin(t), program), args...)
	cmd.Stderr = &output
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // it was killed
		if t.Failed() {
			t.Logf("%s ended with:\n%s", program, output.Bytes()[max(0, output.Len()-2000):])
		}
	})
}

// Start runs etcd and an API server until the test ends. It returns
// the configurations of an administrator and of a user with no role.
func Start(t *testing.T) (admin, guest *rest.Config) {
	dir := t.TempDir()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(t, err)
	adminToken, guestToken := rand.Text(), rand.Text()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"key.pem":    {Data: key},
		"tokens.csv": {Data: []byte(adminToken + ",admin,1,system:masters\n" + guestToken + ",guest,2\n")},
	}))

	etcd, peer := fmt.Sprint("http://127.0.0.1:", loopbackPort(t)), fmt.Sprint("http://127.0.0.1:", loopbackPort(t))
	run(t, "etcd", "--data-dir="+dir+"/etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	port := loopbackPort(t)
	host := fmt.Sprint("https://127.0.0.1:", port)
	run(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+dir, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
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

// Create stores an object as it is.
func Create(t *testing.T, client dynamic.Interface, obj runtime.Object) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	kind, content := store.KindOf(obj), &unstructured.Unstructured{Object: fields}
	content.SetGroupVersionKind(kind.GroupVersionKind)
	resource := client.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(content.GetNamespace())
	_, err = resource.Create(t.Context(), content, metav1.CreateOptions{})
	require.NoError(t, err)
}

// Kubeconfig writes a file for a configuration that Start returned, and gives its path.
func Kubeconfig(t *testing.T, config *rest.Config) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: config.Host, CertificateAuthority: config.CAFile}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}
