package oracle_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
	"github.com/podfit/podfit/internal/testing/oracle"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// BenchmarkOnePod compares the time for podfit's whole matrix with the time for the scheduler's first failures. Every pod has a
// spec of its own, so no answer is cached. The scheduler needs about 7 GB.
func BenchmarkOnePod(b *testing.B) {
	const specs = 100
	for _, nodes := range []int{500, 5000} {
		generated, err := dumpgen.Objects(dumpgen.Config{Nodes: nodes, PodsPerNode: 30, Pending: specs, Specs: specs, Seed: 1})
		require.NoError(b, err)
		cluster := clusterOf(slices.Collect(generated))
		eachPod := func(b *testing.B, schedule func(*corev1.Pod)) {
			for b.Loop() {
				for _, pod := range cluster.Pending {
					schedule(pod)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N)/specs, "ms/pod")
		}
		snap, err := snapshot.New(cluster.Objects...)
		require.NoError(b, err)
		sim, err := simulate.New(snap)
		require.NoError(b, err)
		b.Run(fmt.Sprint("podfit/nodes=", nodes), func(b *testing.B) {
			eachPod(b, func(pod *corev1.Pod) {
				outcome, err := sim.Inspect(b.Context(), simulate.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
				require.NoError(b, err)
				require.Len(b, outcome.Subjects[0].Pods[0].Matrix, nodes)
			})
		})
		b.Run(fmt.Sprint("derive-without-a-pod/nodes=", nodes), func(b *testing.B) {
			pod := snap.Pods()[0]
			for b.Loop() {
				smaller, err := snap.Without(pod)
				require.NoError(b, err)
				_, err = sim.On(smaller)
				require.NoError(b, err)
			}
		})
		sim.Close()
		b.Run(fmt.Sprint("scheduler/nodes=", nodes), func(b *testing.B) {
			scheduler, err := oracle.New(b.Context(), cluster.Objects)
			require.NoError(b, err)
			eachPod(b, func(pod *corev1.Pod) {
				_, err := scheduler.Schedule(b.Context(), pod)
				require.NoError(b, err)
			})
		})
	}
}
