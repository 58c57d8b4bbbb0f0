package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/snapshot"
)

// isolate hides the user's own clusters, and returns the path of the only kubeconfig.
func isolate(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	return kubeconfig
}

// serveCluster has one node, forbids pods and serves no other kind.
func serveCluster(t *testing.T, node string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/version":
			fmt.Fprint(w, `{"gitVersion": "v1.34.3"}`)
		case "/api/v1/nodes":
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": %q}}]}`, node)
		case "/api/v1/pods":
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCapture(t *testing.T) {
	kubeconfig := isolate(t)
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `
apiVersion: v1
kind: Config
current-context: staging
contexts: [{name: staging, context: {cluster: staging}}, {name: prod, context: {cluster: prod}}]
clusters: [{name: staging, cluster: {server: %q}}, {name: prod, cluster: {server: %q}}]
`, serveCluster(t, "staging-1"), serveCluster(t, "prod-1")), 0o600))

	got := execute(t.Context(), "podfit capture", "")
	require.Equal(t, exitOK, got.status, got.stderr)
	assert.Contains(t, got.stdout, "name: staging-1")
	assert.Regexp(t, `Warning: .*\bpods\b`, got.stderr)
	assert.Equal(t, 1, strings.Count(got.stderr, "Warning:"), "a kind that is not served is not worth a line")
	assert.Contains(t, got.stdout, "v1.34.3")
	assert.Equal(t, exitNoAnswer, execute(t.Context(), "podfit explain -s -", got.stdout).status)

	t.Setenv("KUBECONFIG", kubeconfig+".absent")
	output := filepath.Join(t.TempDir(), "cluster.yaml")
	got = execute(t.Context(), "podfit capture --context prod --kubeconfig "+kubeconfig+" -o "+output, "")
	require.Equal(t, exitOK, got.status, got.stderr)
	assert.Empty(t, got.stdout)
	snap, err := snapshot.Load(output)
	require.NoError(t, err)
	assert.Equal(t, "prod-1", snap.Nodes()[0].Name)

	got = execute(t.Context(), "podfit capture --context absent --kubeconfig "+kubeconfig, "")
	assert.Equal(t, exitNoAnswer, got.status)
	assert.Contains(t, got.stderr, "absent")
}

func TestFailedCaptureKeepsTheOldFile(t *testing.T) {
	output := filepath.Join(filepath.Dir(isolate(t)), "cluster.yaml")
	require.NoError(t, os.WriteFile(output, []byte("old"), 0o600))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()

	for flags, message := range map[string]string{"": "no cluster is configured", " --server " + server.URL: "credentials"} {
		got := execute(t.Context(), "podfit capture -o "+output+flags, "")
		assert.Equal(t, exitNoAnswer, got.status)
		assert.Contains(t, got.stderr, message)
		kept, err := os.ReadFile(output)
		require.NoError(t, err)
		assert.Equal(t, "old", string(kept))
	}
}
