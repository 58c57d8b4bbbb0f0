package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podfit/podfit/internal/testing/ruletest"
)

// routes has handlers by method and path.
type routes map[string]http.HandlerFunc

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func failing(code int32, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(code))
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "message": %q}`, code, message)
	}
}

func stalling(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the client has gone
	<-r.Context().Done()
}

// serveWith starts a cluster with one node, no pod and the kind NodePool, and returns the flags that lead to it.
func serveWith(t *testing.T, faults routes) string {
	t.Helper()
	all := routes{
		"GET /version":                        answering(`{"gitVersion": "v1.34.3"}`),
		"GET /apis":                           answering(`{"groups": [{"name": "karpenter.sh", "versions": [{"groupVersion": "karpenter.sh/v1", "version": "v1"}]}]}`),
		"GET /api/v1/nodes":                   answering(`{"items": [{"metadata": {"name": "worker"}, "status": {"allocatable": {"cpu": "4", "pods": "9"}}}]}`),
		"GET /api/v1/namespaces":              answering(`{"items": [{"metadata": {"name": "default"}}]}`),
		"GET /api/v1/serviceaccounts":         answering(`{"items": [{"metadata": {"name": "default", "namespace": "default"}}]}`),
		"GET /apis/karpenter.sh/v1":           answering(`{"resources": [{"name": "nodepools", "kind": "NodePool"}]}`),
		"GET /apis/karpenter.sh/v1/nodepools": answering(`{"apiVersion": "karpenter.sh/v1", "kind": "NodePoolList", "items": []}`),
	}
	maps.Copy(all, faults)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if handle := all[r.Method+" "+path.Clean(r.URL.Path)]; handle != nil {
			handle(w, r)
		} else {
			fmt.Fprint(w, "{}")
		}
	}))
	t.Cleanup(server.Close)
	empty := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	return " --kubeconfig " + empty + " --server " + server.URL
}

func words(got execution) string { return strings.Join(strings.Fields(got.stdout+got.stderr), " ") }

func TestAListThatFailsIsAWarning(t *testing.T) {
	t.Parallel()
	stale := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
		fmt.Fprint(w, `{"items": [{"metadata": {"name": "karpenter.sh"}, "versions": [{"version": "v1", "freshness": "Stale"}]}]}`)
	}
	for want, faults := range map[string]routes{
		"nodepools.karpenter.sh, so the snapshot has none: “conversion webhook": {"GET /apis/karpenter.sh/v1/nodepools": failing(500, "conversion webhook failed")},
		"could not list nodepools.karpenter.sh":                                 {"GET /apis/karpenter.sh/v1": failing(503, "unavailable")},
		"discovery of karpenter.sh/v1 is stale":                                 {"GET /apis": stale},
		"no objects of custom kinds":                                            {"GET /apis": failing(500, "broken")},
		"could not list events":                                                 {"GET /api/v1/events": failing(504, "too slow")},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			flags := serveWith(t, faults)
			live := execute(t.Context(), "podfit explain --live"+flags, "")
			assert.Equal(t, exitOK, live.status)
			assert.Contains(t, words(live), want)
			captured := execute(t.Context(), "podfit capture"+flags, "")
			require.Equal(t, exitOK, captured.status, captured.stderr)
			strict := execute(t.Context(), "podfit explain --strict -s -", captured.stdout)
			assert.Equal(t, exitNoAnswer, strict.status)
			assert.Contains(t, words(strict), want)
		})
	}
	healthy := execute(t.Context(), "podfit explain --live --strict"+serveWith(t, nil), "")
	assert.Equal(t, exitOK, healthy.status, healthy.stderr)
	noPods := execute(t.Context(), "podfit explain --live"+serveWith(t, routes{"GET /api/v1/pods": failing(500, "etcd is down")}), "")
	assert.Equal(t, exitNoAnswer, noPods.status)
	assert.Equal(t, "podfit: listing pods: etcd is down\n", noPods.stderr)
}

func TestTheTimeoutEndsWhatStalls(t *testing.T) {
	t.Parallel()
	for route, line := range map[string]string{
		"GET /version": "capture", "GET /api/v1/pods": "plan outages --live", "GET /apis/karpenter.sh/v1/nodepools": "explain --live --strict",
		"POST /api/v1/namespaces/default/pods": "explain --live --strict --server-dry-run -f -",
	} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			got := execute(t.Context(), "podfit "+line+" --timeout 1s"+serveWith(t, routes{route: stalling}), ruletest.Pod("web", "1", ""))
			assert.Equal(t, exitNoAnswer, got.status)
			assert.Contains(t, words(got), "did not answer within the timeout")
		})
	}
}

func TestOnlyWhatIsAboutThePodRefusesItsDryRun(t *testing.T) {
	t.Parallel()
	const denied = `admission webhook "mpod.example.com" denied the request: `
	// needingOwners denies a pod that names an owner, and hands the rest on.
	needingOwners := func(rest func(*v1.Pod) http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			assert.NoError(t, err)
			pod := &v1.Pod{}
			_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, pod)
			assert.NoError(t, err)
			assert.Equal(t, metav1.DryRunAll, r.URL.Query().Get("dryRun"))
			if len(pod.OwnerReferences) > 0 {
				failing(403, denied+"workload owner not found")(w, r)
			} else {
				rest(pod)(w, r)
			}
		}
	}
	admitting := func(change func(*v1.PodSpec)) http.HandlerFunc {
		return needingOwners(func(pod *v1.Pod) http.HandlerFunc {
			change(&pod.Spec)
			text, err := json.Marshal(pod)
			assert.NoError(t, err)
			return answering(string(text))
		})
	}
	denying := func(why string) http.HandlerFunc {
		return needingOwners(func(*v1.Pod) http.HandlerFunc { return failing(403, denied+why) })
	}
	for name, test := range map[string]struct {
		create http.HandlerFunc
		status int
		says   string
	}{
		"a fault of the server":      {failing(500, "etcdserver: leader changed"), exitOK, "shows nothing: “etcdserver"},
		"too many requests":          {failing(429, "slow down"), exitOK, "shows nothing: “slow down"},
		"a webhook that is down":     {failing(500, `Internal error occurred: failed calling webhook "mpod.example.com": connection refused`), exitNotOK, "mpod.example.com"},
		"a denial":                   {failing(400, denied+"no"), exitNotOK, "mpod.example.com"},
		"an owner that is not there": {admitting(func(s *v1.PodSpec) { s.NodeSelector = map[string]string{"disk": "ssd"} }), exitNotOK, "disk=ssd"},
		"a gate for a pod with no owner": {
			admitting(func(s *v1.PodSpec) { s.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/queue"}} }), exitOK, "came back with scheduling gates",
		},
		"a denial behind that of the owner": {denying("bad image"), exitNotOK, "bad image"},
		"a rule against bare pods":          {denying("bare pods are not allowed"), exitOK, "shows nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags := serveWith(t, routes{"POST /api/v1/namespaces/default/pods": test.create})
			got := execute(t.Context(), "podfit explain --live --server-dry-run -f -"+flags, ruletest.Deployment("web", 1, "1", ""))
			assert.Equal(t, test.status, got.status, words(got))
			assert.Contains(t, words(got), test.says)
		})
	}
}
