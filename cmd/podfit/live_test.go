//go:build controlplane

package main

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/controlplane"
	"github.com/podfit/podfit/snapshot"
)

const liveCluster = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: shop}}
---
{apiVersion: v1, kind: Node, metadata: {name: worker}, status: {allocatable: {cpu: "2", pods: "9"}, capacity: {cpu: "2", pods: "9"}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: large, namespace: shop}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "3"}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: stateful, namespace: shop},
  spec: {containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: gone}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: shop}, spec: {hard: {pods: "5"}}}
`

func web(name string, replicas int) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}}}}`, name, replicas)
}

// populate does what the controllers and the scheduler would, since none runs.
func populate(t *testing.T, admin *rest.Config) kubernetes.Interface {
	t.Helper()
	client, ctx := kubernetes.NewForConfigOrDie(admin), t.Context()
	objects, err := snapshot.Loader{Stdin: strings.NewReader("---" + liveCluster)}.Manifests(ctx, "-")
	require.NoError(t, err)
	for _, obj := range objects {
		controlplane.Create(t, dynamic.NewForConfigOrDie(admin), obj)
	}
	patched := func(_ runtime.Object, err error) { require.NoError(t, err) }
	merge, options := types.MergePatchType, metav1.PatchOptions{}
	patched(client.CoreV1().Nodes().Patch(ctx, "worker", merge, []byte(`{"spec":{"taints":null}}`), options))
	patched(client.CoreV1().ResourceQuotas("shop").Patch(ctx, "few", merge,
		[]byte(`{"status":{"hard":{"pods":"5"},"used":{"pods":"2"}}}`), options, "status"))
	patched(client.CoreV1().Pods("shop").Patch(ctx, "large", merge, []byte(`{"status":{"conditions":[{"type":"PodScheduled","status":"False",
		"reason":"Unschedulable","message":"0/1 nodes are available: 1 Insufficient cpu."}]}}`), options, "status"))
	return client
}

func grant(t *testing.T, client kubernetes.Interface, namespace string, role *rbacv1.ClusterRole) {
	t.Helper()
	rbac, ctx, options := client.RbacV1(), t.Context(), metav1.CreateOptions{}
	_, err := rbac.ClusterRoles().Create(ctx, role, options)
	require.NoError(t, err)
	ref, who := rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, []rbacv1.Subject{{Kind: "User", Name: "guest"}}
	if meta := (metav1.ObjectMeta{Name: role.Name}); namespace == "" {
		_, err = rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: who}, options)
	} else {
		_, err = rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: who}, options)
	}
	require.NoError(t, err)
}

func documentedRole(t *testing.T, name string) *rbacv1.ClusterRole {
	t.Helper()
	text, err := os.ReadFile("../../docs/clusterrole.yaml")
	require.NoError(t, err)
	role := &rbacv1.ClusterRole{}
	require.NoError(t, yaml.UnmarshalStrict(text, role))
	role.Name = name
	return role
}

// expect waits, since the server takes a moment to heed a new role or webhook.
func expect(t *testing.T, line, stdin string, status int, says []string, never ...string) {
	t.Helper()
	var text string
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		got := execute(t.Context(), line, stdin)
		text = strings.Join(strings.Fields(got.stdout+got.stderr), " ")
		assert.Equal(c, status, got.status)
		for _, want := range says {
			assert.Contains(c, text, want)
		}
		for _, wrong := range never {
			assert.NotContains(c, text, wrong)
		}
	}, 10*time.Second, 200*time.Millisecond)
	t.Log(line, "\n", text)
}

func TestLive(t *testing.T) {
	admin, guest := controlplane.Start(t)
	client := populate(t, admin)
	asAdmin, asGuest := " --kubeconfig "+controlplane.Kubeconfig(t, admin), " --kubeconfig "+controlplane.Kubeconfig(t, guest)
	const live = "podfit explain --live"

	t.Run("one command", func(t *testing.T) {
		expect(t, live+" --strict"+asAdmin, "", exitNotOK, []string{"the live cluster", "It requests 3 cpu", "claim gone"})
		expect(t, live+" pod/large"+asAdmin, "", exitNotOK, []string{"Pod shop/large"}, "stateful")
		expect(t, live+" --token=wrong"+asAdmin, "", exitNoAnswer, []string{"refuses the login"})
	})

	t.Run("with ever more rights", func(t *testing.T) {
		expect(t, live+" -n shop"+asGuest, "", exitNoAnswer, []string{"not allowed to list pods"})

		grant(t, client, "shop", documentedRole(t, "in-shop"))
		recorded := []string{"more cpu (3) than is free", "claim gone, which does not exist", "may not list the nodes", "list nodes, "}
		expect(t, live+" --all -n shop"+asGuest, "", exitNotOK, recorded, "There is no Node", "no nodes available", "would run")
		expect(t, live+" -n shop -f -"+asGuest, web("web", 1), exitNotOK, []string{"cannot tell whether 1 pod can run"}, "would run")
		expect(t, live+" -n shop -f -"+asGuest, web("web", 4), exitNotOK, []string{"ResourceQuota few sets pods to at most 5", "simulated in part"}, "would run")
		file := filepath.Join(t.TempDir(), "shop.yaml")
		expect(t, "podfit capture -n shop -o "+file+asGuest, "", exitOK, []string{"only in namespace shop"})
		expect(t, "podfit explain --all -s "+file, "", exitNotOK, recorded)

		nodes := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list"}}
		grant(t, client, "", &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "nodes"}, Rules: []rbacv1.PolicyRule{nodes}})
		expect(t, live+" -n shop pod/large"+asGuest, "", exitNotOK, []string{"It requests 3 cpu"}, "runs on")
		expect(t, live+" -n shop -f -"+asGuest, web("web", 1), exitNotOK, []string{"may not list the other namespaces' pods"}, "would run")
		expect(t, live+" -n shop --drain worker"+asGuest, "", exitNoAnswer, []string{"pods of all namespaces"})

		grant(t, client, "", documentedRole(t, "everywhere"))
		expect(t, live+" --strict -n shop -f -"+asGuest, web("web", 1), exitOK, []string{"would run on worker"})
	})

	t.Run("a dry run shows webhooks", func(t *testing.T) {
		calls := serveWebhook(t, client)
		apply := live + " -n shop -f - --server-dry-run"
		expect(t, live+" -n shop -f -"+asAdmin, web("web", 3), exitOK, []string{"Webhook mesh.example.com may change"})
		assert.Zero(t, calls.Load())
		injected := []string{"1 of 3 pods can run", "In a dry run, the API server gives its pods the container proxy", "(simulated: "}
		expect(t, apply+asAdmin, web("web", 3), exitNotOK, injected, "not called")
		calls.Store(0)
		execute(t.Context(), apply+asAdmin, web("web", 3))
		assert.Equal(t, int32(1), calls.Load(), "the search for fixes sends nothing")
		expect(t, apply+asAdmin, web("banned", 1), exitNotOK, []string{"webhook mesh.example.com denies them", "not in this mesh"})
		expect(t, apply+asGuest, web("web", 1), exitOK, []string{"shows nothing", "cannot create resource"})
		pods, err := client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		assert.Len(t, pods.Items, 2)
	})
}

// serveWebhook injects a sidecar of one cpu, refuses the app "banned", and counts its calls.
func serveWebhook(t *testing.T, client kubernetes.Interface) *atomic.Int32 {
	t.Helper()
	calls := &atomic.Int32{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		var review admissionv1.AdmissionReview
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&review))
		assert.True(t, *review.Request.DryRun)
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/spec/containers/-","value":{"name":"proxy","image":"proxy","resources":{"requests":{"cpu":"1"}}}}]`),
		}
		if bytes.Contains(review.Request.Object.Raw, []byte("banned")) {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "not in this mesh"}}
		}
		assert.NoError(t, json.NewEncoder(w).Encode(review))
	}))
	t.Cleanup(server.Close)
	hook := registrationv1.MutatingWebhook{
		Name: "mesh.example.com", SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		ClientConfig: registrationv1.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
		}},
	}
	configuration := &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "mesh"}, Webhooks: []registrationv1.MutatingWebhook{hook},
	}
	_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(t.Context(), configuration, metav1.CreateOptions{})
	require.NoError(t, err)
	return calls
}

func TestLiveFollowers(t *testing.T) {
	admin, _ := controlplane.Start(t)
	client, asAdmin := populate(t, admin), " --kubeconfig "+controlplane.Kubeconfig(t, admin)

	t.Run("the unredacted capture keeps arguments", func(t *testing.T) {
		_, err := client.CoreV1().Pods("shop").Create(t.Context(), &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "told"}, Spec: v1.PodSpec{Containers: []v1.Container{{Name: "app", Image: "app", Args: []string{"--token=1"}}}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		snap, err := snapshot.CaptureUnredacted(t.Context(), client, "")
		require.NoError(t, err)
		assert.Equal(t, []string{"--token=1"}, snapshot.Get[*v1.Pod](snap, "shop", "told").Spec.Containers[0].Args)
	})

	t.Run("watch and mcp see the cluster change", func(t *testing.T) {
		session := serving(t, "podfit mcp --live"+asAdmin)
		before, _ := call(t, session, "explain", `{}`)
		assert.Positive(t, before.Failing)

		reports, stdout := io.Pipe()
		status := make(chan int)
		go func() {
			defer stdout.Close()
			status <- run(t.Context(), strings.Fields("podfit explain --live --watch -o json"+asAdmin), nil, stdout, io.Discard)
		}()
		var report explain.Report
		decoder := json.NewDecoder(reports)
		require.NoError(t, decoder.Decode(&report))
		assert.False(t, report.OK())
		require.NoError(t, client.CoreV1().Pods("shop").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		for !report.OK() {
			report = explain.Report{}
			require.NoError(t, decoder.Decode(&report))
		}
		go func() { _, _ = io.Copy(io.Discard, reports) }()
		assert.Equal(t, exitOK, <-status)

		after, _ := call(t, session, "explain", `{}`)
		assert.True(t, after.OK)
	})
}
