package snapshot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

// People commit captures, so this file is never regenerated. A new format gets a new file.
func TestFormatOneIsStillReadAndWritten(t *testing.T) {
	frozen, err := os.ReadFile("testdata/format-1.yaml")
	require.NoError(t, err)
	snap := mustLoad(t, string(frozen))
	assert.Equal(t, []string{"Namespace shop", "Pod shop/web"}, inventory(snap))
	assert.Equal(t, []string{"Node", "Pod", "StorageClass"}, listed(snap))
	assert.Equal(t, "v1.34.3", snap.ServerVersion())
	require.Len(t, snap.Warnings(), 1)
	assert.Equal(t, "CaptureForbidden", snap.Warnings()[0].Code)
	assert.YAMLEq(t, string(frozen), written(t, snap))

	itemByItem, err := snapshot.Loader{Stdin: strings.NewReader(string(frozen)),
		Limits: snapshot.Limits{ObjectBytes: 400}}.Load(t.Context(), "-")
	require.NoError(t, err)
	assert.Equal(t, written(t, snap), written(t, itemByItem))

	_, err = load(strings.Replace(string(frozen), "format: 1", "format: 4", 1))
	assert.ErrorContains(t, err, "podfit.format is 4, and this podfit reads")
}

func TestAWrittenSnapshotReadsBackTheSame(t *testing.T) {
	snap, err := snapshot.Load(forms + "readable/list.json")
	require.NoError(t, err)
	dir := t.TempDir()
	path := filepath.Join(dir, "cluster.yaml")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o600))
	require.NoError(t, snap.WriteFile(path))

	again, err := snapshot.Load(path)
	require.NoError(t, err)
	requireSameObjects(t, snap, again)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no temporary file stays behind")
	assert.Error(t, snap.WriteFile(filepath.Join(dir, "absent", "cluster.yaml")))
}

func TestAnyTextSurvivesWriting(t *testing.T) {
	for _, text := range []string{"a\n\n", " a\n---\nb", "yes", "1e3", "\x00\x1b\x7f", "\u0085\u009f\u2028\ufeff\uffff", "<&>", "🎉"} {
		original := node("a")
		original.Annotations = map[string]string{"note": text}
		snap, err := snapshot.New(original)
		require.NoError(t, err)
		assert.Equal(t, text, mustLoad(t, written(t, snap)).Nodes()[0].Annotations["note"])
	}
}

func TestTheClusterAfterASimulationCanBeWrittenAndRead(t *testing.T) {
	sim := simtest.New(t, simtest.Node("worker").Build(t))
	after := simtest.Apply(t, sim, simtest.Pod("web").BuildDeployment(t, 2)).Outcome().After
	assert.Len(t, mustLoad(t, written(t, after)).Pods(), 2)
}
