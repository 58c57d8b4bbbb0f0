package snapshot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/podfit/podfit/snapshot"
)

func TestWhatToolsPrintAheadOfObjectsIsPassedOver(t *testing.T) {
	for _, text := range []string{
		"Pulled: registry.example/web:1\nDigest: sha256:aa\n---\n" + nodeYAML("a"),
		"WARNING: Kubernetes configuration file is group-readable: config\n" + nodeYAML("a"),
		"Warning: v1 Endpoints is deprecated in v1.33+; use EndpointSlice\n" + nodeJSON("a"),
	} {
		snap := mustLoad(t, text)
		assert.Len(t, snap.Nodes(), 1)
		assert.Empty(t, snap.Warnings())
	}
}

func TestARepeatedKeyTakesItsLastValue(t *testing.T) {
	for _, text := range []string{
		"apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n  labels:\n    x: first\n    x: last\n",
		`{"apiVersion":"v1","kind":"Node","metadata":{"name":"a","labels":{"x":"first","x":"last"}}}`,
		`{"apiVersion":"v1","items":[{"metadata":{"name":"a","labels":{"x":"first","x":"last"}}}],"kind":"NodeList"}`,
	} {
		snap := mustLoad(t, text)
		assert.Equal(t, "last", snap.Nodes()[0].Labels["x"])
		require.Len(t, snap.Warnings(), 1)
		assert.Contains(t, snap.Warnings()[0].Message, `duplicate field "metadata.labels.x"`)
	}
	_, err := snapshot.Read(strings.NewReader("metadata: {name: a, name: b}\n" + nodeYAML("c") + nodeYAML("d")))
	assert.ErrorContains(t, err, "two objects or outputs are joined")
}

func TestALinkedFolderIsReadOnce(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(elsewhere, "web.yaml"), []byte(deployment), 0o600))
	for name, target := range map[string]string{"a": elsewhere, "b": elsewhere, "loop": root} {
		require.NoError(t, os.Symlink(target, filepath.Join(root, name)))
	}
	objects, err := snapshot.LoadManifests(root)
	require.NoError(t, err)
	assert.Len(t, objects, 1)
}

func TestAnAmountThatOverflowsIsAnError(t *testing.T) {
	for _, containers := range []string{
		"{name: a, image: a, resources: {requests: {memory: 1e19}}}",
		"{name: a, image: a, resources: {limits: {cpu: 1e16}}}",
		"{name: a, image: a, resources: {requests: {memory: 5Ei}}}, {name: b, image: b, resources: {requests: {memory: 5Ei}}}",
	} {
		text := "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [" + containers + "]}"
		_, asManifest := manifests(t, text)
		_, asSnapshot := snapshot.Read(strings.NewReader(text))
		for _, err := range []error{asManifest, asSnapshot} {
			assert.Regexp(t, `web: spec.containers\[\d].resources.*more than the scheduler can count`, err)
		}
	}
}

func TestAListWhoseTokenExpiresStartsAgain(t *testing.T) {
	for _, expiries := range []int{1, 99} {
		client, started := fake.NewClientset(), 0
		client.PrependReactor("list", "nodes", func(action clienttesting.Action) (bool, runtime.Object, error) {
			options, page := action.(clienttesting.ListActionImpl).ListOptions, &v1.NodeList{}
			if options.Continue == "" {
				started++
				page.Items = []v1.Node{{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("first-", started)}}}
			} else if started <= expiries {
				return true, nil, apierrors.NewResourceExpired("the continue token is too old")
			}
			if options.Continue == "" && options.Limit > 0 {
				page.Continue = "rest"
			} else {
				page.Items = append(page.Items, v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "last"}})
			}
			return true, page, nil
		})
		snap, err := snapshot.Capture(t.Context(), client)
		require.NoError(t, err)
		assert.Equal(t, []string{fmt.Sprint("Node first-", started), "Node last"}, inventory(snap))
	}
}
