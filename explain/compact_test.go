package explain_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate/simtest"
)

func daemonSetWithoutRoom(t *testing.T, nodes int) *explain.Report {
	t.Helper()
	sim := simtest.New(t, simtest.Node("worker").CPU("1").BuildPool(t, nodes, "a"), simtest.Node("kept").Taint("team", "other", "NoSchedule").Build(t))
	return reportOn(t, sim, simtest.Apply(t, sim, simtest.Pod("agent").CPU("2").BuildDaemonSet(t)), explain.WithoutFixes())
}

func TestThePodsOfADaemonSetShareTheirRows(t *testing.T) {
	t.Parallel()
	const nodes = 30
	report := daemonSetWithoutRoom(t, nodes)
	assertSameData(t, report)
	var compact struct{ Rows, Matrices []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(rendered(t, report.WriteCompactJSON)), &compact))
	// Each worker has a row for its own pod and one for the others. The tainted node has one for the pods, and one as skipped.
	assert.Len(t, compact.Rows, 2*nodes+2)
	assert.Len(t, compact.Matrices, nodes+1)
}

// The file is as the form was first written. Never rewrite it: it must keep opening.
func TestAStoredCompactReportOpens(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/report-v1-compact.json")
	require.NoError(t, err)
	for _, start := range []string{"", "\ufeff"} {
		report, err := explain.ReadJSON(strings.NewReader(start + string(stored)))
		require.NoError(t, err)
		assert.Equal(t, explain.APIVersion, report.APIVersion)
		pods := report.Subjects[0].Pods
		require.Len(t, pods, 2)
		assert.Equal(t, []string{"worker-2"}, pods[1].Matrix[0].Rejections[0].Evidence().Labels[0].Wanted)
		assert.Equal(t, []string{"worker-1"}, pods[0].Matrix[1].Rejections[0].Evidence().Labels[0].Wanted)
	}
	assert.Error(t, json.Unmarshal(stored, new(explain.Report)), "the matrices must not be lost in silence")
}

func TestReadJSONSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	const pod = `"subjects":[{"pods":[{"matrix":{"index":0}}]}]}`
	for text, want := range map[string]string{
		`{"apiVersion":"podfit/v1"`:                                      "unexpected end",
		`{"apiVersion":"v1","kind":"Pod"}`:                               `its apiVersion is "v1"`,
		`{"apiVersion":"podfit/v1-compact",` + pod:                       "there is no matrix 0",
		`{"apiVersion":"podfit/v1-compact","matrices":[[-1]],` + pod:     "matrix 0 has row -1",
		`{"apiVersion":"podfit/v1-compact","rows":[{"rejections":[7]}]}`: "cannot unmarshal number",
	} {
		_, err := explain.ReadJSON(strings.NewReader(text))
		assert.ErrorContains(t, err, want, text)
	}
}
