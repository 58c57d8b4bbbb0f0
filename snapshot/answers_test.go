package snapshot_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func answers(t *testing.T, snap *snapshot.Snapshot) string {
	sim, err := simulate.New(snap, simulate.WithKubernetesVersion("1.37"))
	require.NoError(t, err)
	defer sim.Close()
	outcome, err := sim.Inspect(t.Context())
	require.NoError(t, err)
	text, err := json.MarshalIndent(outcome.Subjects, "", " ")
	require.NoError(t, err)
	return string(text)
}

func TestAWrittenCaptureAnswersAsTheFullDumpDoes(t *testing.T) {
	dumps, err := filepath.Glob("../testdata/cases/*/after.yaml.gz")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	incidents, err := filepath.Glob("../testdata/field/evidence/*/snapshot.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, incidents)
	for _, path := range append(dumps, incidents...) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			dump, err := snapshot.Load(path)
			require.NoError(t, err)
			var objects []runtime.Object
			for _, kind := range store.Kinds {
				for obj := range contents(dump).Objects().Objects(kind, "") {
					objects = append(objects, obj)
				}
			}
			assert.Equal(t, answers(t, dump), answers(t, mustLoad(t, written(t, capture(t, objects...)))))
		})
	}
}
