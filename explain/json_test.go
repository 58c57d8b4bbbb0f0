package explain_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/wI2L/jsondiff"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// frozenPath is a report as the first release wrote it. Never rewrite it: it must keep opening.
const frozenPath = "testdata/report-v1.json"

func openFrozen() *explain.Report {
	text, err := os.ReadFile(frozenPath)
	if err != nil {
		log.Panic(err)
	}
	var report explain.Report
	if err := json.Unmarshal(text, &report); err != nil {
		log.Panic(err)
	}
	return &report
}

func reportOn(t testing.TB, sim *simulate.Simulator, result *simtest.Result, options ...explain.Option) *explain.Report {
	t.Helper()
	report, err := explain.Explain(t.Context(), sim, result.Outcome(), options...)
	require.NoError(t, err)
	return report
}

func rendered(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, write(&text))
	return text.String()
}

func assertSameData(t *testing.T, report *explain.Report) {
	t.Helper()
	want, err := json.Marshal(report)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), rendered(t, report.WriteJSON))
	for _, write := range []func(io.Writer) error{report.WriteJSON, report.WriteCompactJSON} {
		opened, err := explain.ReadJSON(strings.NewReader(rendered(t, write)))
		require.NoError(t, err)
		assert.JSONEq(t, string(want), rendered(t, opened.WriteJSON))
	}
}

func ExampleReport_WriteJSON() {
	var stored bytes.Buffer
	if err := openFrozen().WriteJSON(&stored); err != nil {
		log.Panic(err)
	}

	var report explain.Report
	if err := json.Unmarshal(stored.Bytes(), &report); err != nil {
		log.Panic(err)
	}
	row := report.Subjects[0].Pods[0].Matrix[0]
	fmt.Println(report.APIVersion, row.Node, row.Rejections[0].Predicate, row.Rejections[0].Evidence().Taints[0].ToString())
	// Output: podfit/v1 server1 TaintToleration key=value:NoSchedule
}

func TestFrozenReportOpensAndRenders(t *testing.T) {
	t.Parallel()
	frozen, err := os.ReadFile(frozenPath)
	require.NoError(t, err)
	report := openFrozen()
	lost, err := jsondiff.CompareJSON(frozen, []byte(rendered(t, report.WriteJSON)))
	require.NoError(t, err)
	assert.Empty(t, slices.DeleteFunc(lost, func(op jsondiff.Operation) bool { return op.Type == jsondiff.OperationAdd }))

	text := rendered(t, func(w io.Writer) error { return report.WriteText(w, explain.TextOptions{}) })
	assert.Regexp(t, `server1 +✗\* +✗ +·`, text)
	assert.Contains(t, text, "kubectl patch deployment/jenkins")
	assertFormatsAgree(t, report)
}

func TestWriteJSONWithSharedMatrices(t *testing.T) {
	t.Parallel()
	report := openFrozen()
	subject := report.Subjects[0]
	a := subject.Pods[0].Matrix
	b := slices.Clone(a)
	slices.Reverse(b)
	odd := []simulate.Row{{Node: `"<nil>"`}, {Node: "empty", Rejections: []simulate.Rejection{}}}

	report.Subjects = nil
	// Matrices come back after others, in a later subject, and as a part of themselves.
	for _, matrices := range [][][]simulate.Row{{a, b, a, odd, a[:2], nil}, {}, {b, a[1:], a, {}, odd, b}} {
		subject.Pods = nil
		for i, matrix := range matrices {
			subject.Pods = append(subject.Pods, simulate.PodResult{Name: fmt.Sprint(i), Matrix: matrix})
		}
		report.Subjects = append(report.Subjects, subject)
	}
	assertSameData(t, report)
}

func TestWriteJSONEncodesASharedMatrixOnce(t *testing.T) {
	allocations := func(pods int) float64 {
		report := openFrozen()
		pod := report.Subjects[0].Pods[0]
		pod.Matrix = slices.Repeat(pod.Matrix, 100)
		report.Subjects[0].Pods = slices.Repeat([]simulate.PodResult{pod}, pods)
		return testing.AllocsPerRun(1, func() { require.NoError(t, report.WriteJSON(io.Discard)) })
	}
	assert.Less(t, allocations(20), 2*allocations(1))
}

var errDiskFull = errors.New("disk full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errDiskFull }

func TestWritersReportAFailedWrite(t *testing.T) {
	t.Parallel()
	report := openFrozen()
	assert.ErrorIs(t, report.WriteJSON(fullDisk{}), errDiskFull)
	assert.ErrorIs(t, report.WriteCompactJSON(fullDisk{}), errDiskFull)
	assert.ErrorIs(t, report.WriteMarkdown(fullDisk{}), errDiskFull)
	assert.ErrorIs(t, report.WriteHTML(fullDisk{}), errDiskFull)
}

type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// BenchmarkWrite renders 1,000 pods on 5,000 nodes, with 100 distinct matrices.
func BenchmarkWrite(b *testing.B) {
	sim := simtest.New(b,
		simtest.Node("general").BuildPool(b, 4000, "a", "b", "c"),
		simtest.Node("batch").Taint("batch", "", v1.TaintEffectNoSchedule).BuildPool(b, 1000, "a", "b", "c"))
	report := &explain.Report{}
	for i := range 100 {
		result := simtest.Apply(b, sim, simtest.Pod(fmt.Sprint("app-", i)).CPU(fmt.Sprint(5+i)).Build(b))
		subject := reportOn(b, sim, result, explain.WithoutFixes()).Subjects[0]
		subject.Pods = slices.Repeat(subject.Pods, 10)
		report.Subjects = append(report.Subjects, subject)
	}
	for _, format := range []struct {
		name  string
		write func(io.Writer) error
	}{{"JSON", report.WriteJSON}, {"CompactJSON", report.WriteCompactJSON}, {"Markdown", report.WriteMarkdown}, {"HTML", report.WriteHTML}} {
		b.Run(format.name, func(b *testing.B) {
			var written byteCounter
			for b.Loop() {
				require.NoError(b, format.write(&written))
			}
			b.ReportMetric(float64(written)/float64(b.N)/1e6, "MB-written/op")
		})
	}
}
