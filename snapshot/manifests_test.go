package snapshot_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: app
`

func manifests(t *testing.T, text string) ([]runtime.Object, error) {
	return snapshot.Loader{FS: files(map[string]string{"app.yaml": text})}.Manifests(t.Context(), "app.yaml")
}

func TestManifestsComeInOrderAndAsWritten(t *testing.T) {
	objects, err := manifests(t, deployment+`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
---
{apiVersion: example.com/v1, kind: Job, metadata: {name: other}}
---
{apiVersion: v1, kind: Pod, metadata: {generateName: once-}, spec: {containers: [{name: app, image: app}]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
`)
	require.NoError(t, err)
	require.Len(t, objects, 3)
	web := objects[0].(*appsv1.Deployment)
	assert.Empty(t, web.Namespace)
	assert.Nil(t, web.Spec.Replicas)
	assert.Equal(t, "once-", objects[1].(*v1.Pod).GenerateName)
	assert.IsType(t, &v1.Namespace{}, objects[2])

	web.Spec.Template.Labels["mine"] = "yes"
	assert.Len(t, web.Spec.Selector.MatchLabels, 1, "the caller may change a manifest, so it shares nothing")
}

func TestManifestsKeepTheirOrderWhenAListGivesItsKindLast(t *testing.T) {
	objects, err := manifests(t, `{"apiVersion":"v1","items":[{"metadata":{"name":"a"}},`+nodeJSON("b")+`],"kind":"NodeList"}`)
	require.NoError(t, err)
	require.Len(t, objects, 2)
	assert.Equal(t, "Node a", store.KindAndName(objects[0].(store.Object)))
}

func TestBadManifests(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"image: app", "image: app\n        nodeSelector: {}",
			`app.yaml: Deployment web: unknown field "spec.template.spec.containers[0].nodeSelector"`},
		{"  selector:", "  Replicas: 2\n  selector:", `Deployment web: unknown field "spec.Replicas"`},
		{"image: app", "image: 1.10", "containers[0].image: must be a string"},
		{"labels: {app: web}", "labels: {app: api}", `app.yaml: Deployment.apps "web" is invalid: spec.template.metadata.labels`},
		{"apps/v1", "extensions/v1beta1", `apiVersion "extensions/v1beta1" is misspelt, removed or not supported; use apps/v1`},
		{"apps/v1", "apps/v1beta2", "use apps/v1"},
		{"apps/v1", "app/v1", "use apps/v1"},
		{"apps/v1", "apps.k8s.io/v1", "use apps/v1"},
		{"apps/v1", "v1", "use apps/v1"},
		{"apiVersion: apps/v1\n", "", "apiVersion is missing; use apps/v1"},
		{"kind: Deployment", "kind: Deploymnet", `apps/v1 has no kind "Deploymnet"`},
		{"kind: Deployment\n", "", "the object at line 1 (web) has no kind"},
		{"  name: web\n", "", "a Deployment with no metadata.name"},
		{"image: app", "image: {{ .Values.image }}", "render it first"},
		{deployment, "# nothing\n", "app.yaml: holds no Kubernetes objects"},
	} {
		_, err := manifests(t, strings.Replace(deployment, test.old, test.new, 1))
		assert.ErrorContains(t, err, test.want)
	}
}

func TestAFolderOfManifests(t *testing.T) {
	fsys := files(map[string]string{
		"app/deploy/web.yaml":    deployment,
		"app/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
		"app/values.yaml":        "replicas: 3\n",
		"app/old.txt":            deployment,
	})
	objects, err := snapshot.Loader{FS: fsys}.Manifests(t.Context(), "app/")
	require.NoError(t, err)
	assert.Len(t, objects, 1)
}
