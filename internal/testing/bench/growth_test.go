package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
)

// BenchmarkGrowth asks the command each question at two sizes. It fails if ten times the size takes more than
// mostGrowth times the CPU or more than mostSeconds, or loses a verified fix.
func BenchmarkGrowth(b *testing.B) {
	const mostGrowth, mostSeconds = 15, 30
	podfit := buildCommand(b)
	for _, scenario := range scenarios {
		b.Run(scenario.name, func(b *testing.B) {
			small, large := scenario.at(b, 1).arguments(b), scenario.at(b, 10).arguments(b)
			var smallCPU, largeCPU []float64
			for b.Loop() {
				before, hadFix := ask(b, podfit, small)
				after, hasFix := ask(b, podfit, large)
				assert.Equal(b, []bool{scenario.fixable, scenario.fixable}, []bool{hadFix, hasFix}, "a verified fix at each size")
				smallCPU, largeCPU = append(smallCPU, before), append(largeCPU, after)
			}
			growth := median(largeCPU) / median(smallCPU)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(smallCPU), "small-cpu-s")
			b.ReportMetric(median(largeCPU), "large-cpu-s")
			b.ReportMetric(growth, "growth")
			assert.LessOrEqual(b, growth, float64(mostGrowth), "from %.2f to %.2f CPU seconds", median(smallCPU), median(largeCPU))
			assert.LessOrEqual(b, median(largeCPU), float64(mostSeconds))
		})
	}
}

func buildCommand(b *testing.B) string {
	podfit := filepath.Join(b.TempDir(), "podfit")
	output, err := exec.Command("go", "build", "-o", podfit, "github.com/podfit/podfit/cmd/podfit").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return podfit
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// arguments writes the question's files.
func (q question) arguments(b *testing.B) []string {
	arguments := append([]string{"explain", "-o", "json", "--no-matrix", "-s", listFile(b, q.cluster)}, q.flags...)
	if len(q.manifests) > 0 {
		arguments = append(arguments, "-f", listFile(b, q.manifests))
	}
	return arguments
}

func listFile(b *testing.B, objects []store.Object) string {
	list := metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, obj := range objects {
		if kind := store.KindOf(obj); kind.Typed() {
			obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		}
		list.Items = append(list.Items, runtime.RawExtension{Object: obj})
	}
	text, err := json.Marshal(list)
	require.NoError(b, err)
	path := filepath.Join(b.TempDir(), "list.json")
	require.NoError(b, os.WriteFile(path, text, 0o600))
	return path
}

func ask(b *testing.B, podfit string, arguments []string) (cpuSeconds float64, verifiedAFix bool) {
	command := exec.Command(podfit, arguments...)
	command.Stderr = os.Stderr
	output, exit := command.Output()
	var report explain.Report
	require.NoError(b, json.Unmarshal(output, &report), "%v", exit)
	for _, subject := range report.Subjects {
		verifiedAFix = verifiedAFix || slices.ContainsFunc(subject.Fixes, func(f explain.Fix) bool { return f.Verified })
	}
	return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), verifiedAFix
}
