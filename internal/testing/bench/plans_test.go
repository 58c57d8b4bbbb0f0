package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

// BenchmarkPlans has the command make each plan for 50 and 500 nodes with 30 pods each. It fails if the larger takes
// over a minute, or over 30 times the CPU.
func BenchmarkPlans(b *testing.B) {
	podfit, dumps := buildCommand(b), map[int]string{}
	for _, nodes := range []int{50, 500} {
		dumps[nodes] = filepath.Join(b.TempDir(), "dump.json")
		require.NoError(b, dumpgen.WriteFile(dumps[nodes], dumpgen.Config{Nodes: nodes, PodsPerNode: 30, Format: dumpgen.JSON, Seed: 1}))
	}
	for _, kind := range []explain.PlanKind{explain.Outages, explain.Upgrade, explain.Shrink} {
		makePlan := func(b *testing.B, nodes int) (cpu, elapsed time.Duration) {
			command, started := exec.Command(podfit, "plan", string(kind), "-o", "json", "-s", dumps[nodes]), time.Now()
			command.Stderr = os.Stderr
			output, exit := command.Output()
			elapsed = time.Since(started)
			var plan explain.Plan
			require.NoError(b, json.Unmarshal(output, &plan), "%v", exit)
			require.GreaterOrEqual(b, len(plan.Steps)+len(plan.Stays), nodes)
			return command.ProcessState.UserTime() + command.ProcessState.SystemTime(), elapsed
		}
		b.Run(string(kind), func(b *testing.B) {
			for b.Loop() {
				small, _ := makePlan(b, 50)
				large, elapsed := makePlan(b, 500)
				b.ReportMetric(small.Seconds(), "small-cpu-s")
				b.ReportMetric(large.Seconds(), "large-cpu-s")
				b.ReportMetric(elapsed.Seconds(), "large-s")
				assert.Less(b, elapsed, time.Minute)
				assert.LessOrEqual(b, large, 30*small)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
