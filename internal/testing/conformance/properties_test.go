package conformance

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// question is a cluster and, unless it asks about the cluster as it stands, a workload.
type question struct {
	name              string
	cluster, workload []document
}

// questions asks about each case's final dump, and about its workload on its
// hand-written cluster.
func questions(t *testing.T) []question {
	var all []question
	for _, f := range folders(t, "*/truth.json") {
		all = append(all, question{name: string(f) + "/dumped", cluster: f.dump(t, "after.yaml")})
	}
	for _, f := range folders(t, "*/workload.yaml") {
		all = append(all, question{string(f) + "/hand-written", f.documents(t, "cluster.yaml"), f.documents(t, "workload.yaml")})
	}
	return all
}

// answer is all that podfit says about the subjects, evidence included, as JSON.
func (q question) answer(t *testing.T, snap *snapshot.Snapshot) []byte {
	t.Helper()
	var outcome *simulate.Outcome
	if q.workload == nil {
		outcome = inspect(t, snap)
	} else {
		outcome = apply(t, snap, q.workload)
	}
	text, err := json.Marshal(outcome.Subjects)
	require.NoError(t, err)
	return text
}

// forms are other ways to supply the same cluster.
var forms = map[string]func(*testing.T, []document) *snapshot.Snapshot{
	"shuffled": func(t *testing.T, cluster []document) *snapshot.Snapshot {
		shuffled := slices.Clone(cluster)
		rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		return snapshotOf(t, shuffled)
	},
	"as YAML": func(t *testing.T, cluster []document) *snapshot.Snapshot {
		text, err := yaml.JSONToYAML(asList(t, cluster))
		require.NoError(t, err)
		return readSnapshot(t, text)
	},
	"written and read back": func(t *testing.T, cluster []document) *snapshot.Snapshot {
		var text bytes.Buffer
		require.NoError(t, snapshotOf(t, cluster).Write(&text))
		return readSnapshot(t, text.Bytes())
	},
}

func TestTheFormOfTheInputChangesNoAnswer(t *testing.T) {
	for _, q := range questions(t) {
		t.Run(q.name, func(t *testing.T) {
			t.Parallel()
			want := q.answer(t, snapshotOf(t, q.cluster))
			for name, form := range forms {
				assertSameJSON(t, want, q.answer(t, form(t, q.cluster)), name)
			}
		})
	}
}

// This test changes GOMAXPROCS, so it cannot be parallel.
func TestTheNumberOfCoresChangesNoAnswer(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, q := range questions(t) {
		t.Run(q.name, func(t *testing.T) {
			runtime.GOMAXPROCS(1)
			want := q.answer(t, snapshotOf(t, q.cluster))
			runtime.GOMAXPROCS(8)
			assertSameJSON(t, want, q.answer(t, snapshotOf(t, q.cluster)), "8 cores")
		})
	}
}

// assertSameJSON compares bytes, and indents them only to show a difference.
func assertSameJSON(t *testing.T, want, got []byte, what string) {
	t.Helper()
	if bytes.Equal(want, got) {
		return
	}
	var wantLines, gotLines bytes.Buffer
	require.NoError(t, json.Indent(&wantLines, want, "", " "))
	require.NoError(t, json.Indent(&gotLines, got, "", " "))
	assert.Equal(t, wantLines.String(), gotLines.String(), what)
}
