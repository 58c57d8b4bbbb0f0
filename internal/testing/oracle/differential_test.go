package oracle_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
	"github.com/podfit/podfit/internal/testing/oracle"
)

// A longer run, and one cluster of it alone:
//
//	go test ./internal/testing/oracle -run Differential -v -pods 100000 -parallel 8 -timeout 1h
//	go test ./internal/testing/oracle -run Differential/seed=1234$ -pods 100000
var (
	pods      = flag.Int("pods", 800, "how many random pods the differential test compares")
	firstSeed = flag.Uint64("seed", 1, "the seed of the differential test's first cluster")
)

const podsPerCluster = 40

func TestMain(m *testing.M) {
	// The scheduler's background preemption logs through klog, whatever its context.
	klog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func TestDifferential(t *testing.T) {
	seen := newStats()
	clusters := (*pods + podsPerCluster - 1) / podsPerCluster
	for i := range uint64(clusters) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			compare(t, oracle.Generate(seed, podsPerCluster), seen)
		})
	}
	t.Cleanup(func() {
		t.Log(seen)
		if seen.clusters == clusters {
			seen.assertBroad(t)
		}
	})
}

func TestDifferentialOnSeedsThatOnceFailed(t *testing.T) {
	for name, seed := range map[string]uint64{"another scheduler's nominated pod is at an attach limit": 1993, "a Bound claim's volume is gone": 167} {
		t.Run(name, func(t *testing.T) { compare(t, oracle.Generate(seed, podsPerCluster), newStats()) })
	}
}

// The benchmark is worth quoting only if both sides give the same answers. Above
// 100 nodes the scheduler samples, which must not matter when no node fits.
func TestBenchmarkDumpGetsTheSchedulersAnswers(t *testing.T) {
	objects, err := dumpgen.Objects(dumpgen.Config{Nodes: 120, PodsPerNode: 8, Pending: 24, Specs: 12, Seed: 1})
	require.NoError(t, err)
	seen := newStats()
	compare(t, clusterOf(slices.Collect(objects)), seen)
	assert.Equal(t, map[oracle.Verdict]int{oracle.Unschedulable: 24}, seen.verdicts)
}

func clusterOf(objects []runtime.Object) oracle.Cluster {
	cluster := oracle.Cluster{Objects: objects}
	for _, object := range objects {
		if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName == "" {
			cluster.Pending = append(cluster.Pending, pod)
		}
	}
	return cluster
}
