package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

// BenchmarkMirror follows a million changes on 500 nodes, and asks about a pod after each thousand. Pods come and go under new
// names, with an Event each. It fails if the last tenth takes more time or memory than the second, beyond noise.
func BenchmarkMirror(b *testing.B) {
	const changes, askEvery = 1_000_000, 1000
	for b.Loop() {
		objects, err := dumpgen.Objects(dumpgen.Config{Nodes: 500, PodsPerNode: 30, Pending: 20, Specs: 10, Seed: 1})
		require.NoError(b, err)
		var mirror snapshot.Mirror
		var running, pending []*v1.Pod
		for obj := range objects {
			mirror.OnAdd(obj, true)
			if pod, isPod := obj.(*v1.Pod); isPod && pod.Spec.NodeName != "" {
				running = append(running, pod)
			} else if isPod {
				pending = append(pending, pod)
			}
		}
		eventOf := func(pod *v1.Pod) *v1.Event {
			return &v1.Event{
				ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, Type: v1.EventTypeWarning, Reason: "FailedMount",
				InvolvedObject: v1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name},
			}
		}
		for _, pod := range running {
			mirror.OnAdd(eventOf(pod), true)
		}
		random, sim := rand.New(rand.NewPCG(1, 1)), simtest.New(b)
		var seconds, megabytes []float64
		for done, started := 0, time.Now(); done < changes; {
			i := random.IntN(len(running))
			next := *running[i]
			next.Name, next.UID = fmt.Sprintf("%s%07d", next.GenerateName, done), types.UID(fmt.Sprintf("%036d", done))
			mirror.OnDelete(running[i])
			mirror.OnDelete(eventOf(running[i]))
			mirror.OnAdd(&next, false)
			mirror.OnAdd(eventOf(&next), false)
			if running[i], done = &next, done+4; done%askEvery == 0 {
				snap, err := mirror.Snapshot()
				require.NoError(b, err)
				sim, err = sim.On(snap)
				require.NoError(b, err)
				brief, err := explain.Pod(b.Context(), sim, pending[0].Namespace, pending[0].Name, explain.WithoutFixes())
				require.NoError(b, err)
				require.False(b, brief.OK)
			}
			if done%(changes/10) == 0 {
				seconds = append(seconds, time.Since(started).Seconds())
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				megabytes, started = append(megabytes, float64(memory.HeapAlloc)/1e6), time.Now()
			}
		}
		b.Logf("seconds for each tenth: %.1f\nheap in MB after it: %.0f", seconds, megabytes)
		assert.Less(b, seconds[9], 1.5*slices.Max(seconds[:2]))
		assert.Less(b, megabytes[9], 1.1*megabytes[1])
	}
}

// BenchmarkCancel ends each call's context at ten points of its work, on 5,000 nodes and 150,000 pods, and reports the longest
// wait after that. Each call has a new simulator, which has worked nothing out yet.
func BenchmarkCancel(b *testing.B) {
	objects, err := dumpgen.Objects(dumpgen.Config{Nodes: 5000, PodsPerNode: 30, Pending: 200, Specs: 20, Seed: 1})
	require.NoError(b, err)
	warm := simtest.New(b, slices.Collect(objects)...)
	snap, web := warm.Snapshot(), simtest.Pod("web").Namespace(snapshot.List[*appsv1.Deployment](warm.Snapshot())[0].Namespace).CPU("10m")
	var nodes []string
	for _, node := range snap.Nodes()[:200] {
		nodes = append(nodes, node.Name)
	}
	stuck, large, one := simtest.Inspect(b, warm).Outcome(), web.BuildDeployment(b, 5000), web.BuildDeployment(b, 1)
	type call func(context.Context, *simulate.Simulator) error
	errOf := func(_ *simulate.Outcome, err error) error { return err }
	for _, c := range []struct {
		name string
		call call
	}{
		{"Inspect", func(ctx context.Context, sim *simulate.Simulator) error { return errOf(sim.Inspect(ctx)) }},
		{"Apply", func(ctx context.Context, sim *simulate.Simulator) error { return errOf(sim.Apply(ctx, large)) }},
		{"Headroom", func(ctx context.Context, sim *simulate.Simulator) error { return errOf(sim.Headroom(ctx, one)) }},
		{"Drain", func(ctx context.Context, sim *simulate.Simulator) error { return errOf(sim.Drain(ctx, nodes...)) }},
		{"LoseZone", func(ctx context.Context, sim *simulate.Simulator) error {
			return errOf(sim.LoseZone(ctx, snap.Nodes()[100].Labels[v1.LabelTopologyZone]))
		}},
		{"Explain", func(ctx context.Context, sim *simulate.Simulator) error {
			_, err := explain.Explain(ctx, sim, stuck)
			return err
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				for after := 5 * time.Millisecond; after < 4*time.Second; after *= 2 {
					sim, err := warm.On(snap.DeclareWhole())
					require.NoError(b, err)
					runtime.GC()
					ctx, cancel := context.WithTimeout(b.Context(), after)
					started := time.Now()
					if err := c.call(ctx, sim); err != nil {
						require.ErrorIs(b, err, context.DeadlineExceeded)
					}
					longest = max(longest, time.Since(started)-after)
					cancel()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(longest.Milliseconds()), "longest-ms")
			assert.Less(b, longest, 150*time.Millisecond)
		})
	}
}
