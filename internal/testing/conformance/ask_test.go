package conformance

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func readSnapshot(t *testing.T, text []byte) *snapshot.Snapshot {
	t.Helper()
	snap, err := snapshot.Read(bytes.NewReader(text))
	require.NoError(t, err)
	return snap
}

func snapshotOf(t *testing.T, cluster []document) *snapshot.Snapshot {
	t.Helper()
	return readSnapshot(t, asList(t, cluster))
}

func manifestsOf(t *testing.T, workload []document) []runtime.Object {
	t.Helper()
	manifests, err := snapshot.Loader{Stdin: bytes.NewReader(asList(t, workload))}.Manifests(t.Context(), "-")
	require.NoError(t, err)
	return manifests
}

// simulator returns one that is closed when the test ends.
func simulator(t *testing.T, snap *snapshot.Snapshot, options ...simulate.Option) *simulate.Simulator {
	t.Helper()
	sim, err := simulate.New(snap, options...)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func inspect(t *testing.T, snap *snapshot.Snapshot, options ...simulate.Option) *simulate.Outcome {
	t.Helper()
	outcome, err := simulator(t, snap, options...).Inspect(t.Context())
	require.NoError(t, err)
	return outcome
}

func apply(t *testing.T, snap *snapshot.Snapshot, workload []document, options ...simulate.Option) *simulate.Outcome {
	t.Helper()
	outcome, err := simulator(t, snap, options...).Apply(t.Context(), manifestsOf(t, workload)...)
	require.NoError(t, err)
	return outcome
}

func allPods(outcome *simulate.Outcome) []*simulate.PodResult {
	var pods []*simulate.PodResult
	for _, subject := range outcome.Subjects {
		for i := range subject.Pods {
			pods = append(pods, &subject.Pods[i])
		}
	}
	return pods
}

// podsByName is keyed by namespace/name.
func podsByName(outcome *simulate.Outcome) map[string]*simulate.PodResult {
	pods := map[string]*simulate.PodResult{}
	for _, pod := range allPods(outcome) {
		pods[pod.Namespace+"/"+pod.Name] = pod
	}
	return pods
}
