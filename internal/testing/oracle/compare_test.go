package oracle_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/testing/oracle"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// reporter is a *testing.T, or a stand-in that collects its failures.
type reporter interface {
	require.TestingT
	Context() context.Context
	Helper()
}

// compare fails t wherever podfit and the scheduler disagree about the cluster.
func compare(t reporter, cluster oracle.Cluster, seen *stats) {
	ctx := oracle.Quiet(t.Context())
	snap, err := snapshot.New(cluster.Objects...)
	require.NoError(t, err)
	sim, err := simulate.New(snap.DeclareWhole())
	require.NoError(t, err)
	defer sim.Close()
	whole, _ := inspectPods(ctx, t, sim)
	// Unless declared whole, a cluster that has lost its only volume looks like a dump that leaves volumes out, and podfit must warn.
	onDump, err := sim.On(snap)
	require.NoError(t, err)
	dumped, warnings := inspectPods(ctx, t, onDump)
	warned := slices.ContainsFunc(warnings, func(w snapshot.Warning) bool { return w.Code == simulate.WarningUnchecked })

	upstream, err := oracle.New(ctx, cluster.Objects)
	require.NoError(t, err)
	terminating := terminatingPods(cluster.Objects)
	for _, pod := range cluster.Pending {
		name := pod.Namespace + "/" + pod.Name
		want, err := upstream.Schedule(ctx, pod)
		require.NoError(t, err, name)
		cells := upstream.Matrix(ctx, pod)
		seen.addPod(want, cells)
		exact := []map[string]simulate.PodResult{whole, dumped}
		if warned {
			exact = exact[:1]
			assert.Contains(t, []simulate.Verdict{simulate.Verdict(want.Verdict), simulate.Unknown}, dumped[name].Verdict, "%s, in a dump", name)
		}
		for _, results := range exact {
			if got, found := results[name]; assert.True(t, found, "no answer for %s", name) {
				assertSameAnswer(t, want, got, terminating)
				assertSameMatrix(t, cells, got)
				assertEvidence(t, cells, got)
			}
		}
		assertSamePredicates(t, snap, cells, whole[name], seen)
	}

	if cluster.Pinned != nil {
		got, err := sim.Pod(ctx, cluster.Pinned)
		require.NoError(t, err)
		require.Equal(t, simulate.Bound, got.Verdict, got.Detail)
		cells := upstream.Matrix(ctx, got.Pod)
		seen.addPinned(cells)
		assertSameMatrix(t, cells, *got)
		assertEvidence(t, cells, *got)
	}
}

// inspectPods returns each pod's result by its namespace and name.
func inspectPods(ctx context.Context, t reporter, sim *simulate.Simulator) (map[string]simulate.PodResult, []snapshot.Warning) {
	outcome, err := sim.Inspect(ctx)
	require.NoError(t, err)
	results := map[string]simulate.PodResult{}
	for _, subject := range outcome.Subjects {
		for _, result := range subject.Pods {
			results[result.Namespace+"/"+result.Name] = result
		}
	}
	return results, outcome.Warnings
}

func terminatingPods(objects []runtime.Object) sets.Set[string] {
	names := sets.New[string]()
	for _, object := range objects {
		if pod, ok := object.(*corev1.Pod); ok && pod.DeletionTimestamp != nil {
			names.Insert(pod.Namespace + "/" + pod.Name)
		}
	}
	return names
}

// assertSameAnswer ignores only what upstream leaves to chance: which of the nodes with the best score a pod gets, and which
// node's error comes first. Preemption's choice is compared in full, because the generator gives it no ties.
func assertSameAnswer(t reporter, want oracle.Answer, got simulate.PodResult, terminating sets.Set[string]) {
	t.Helper()
	if !assert.Equal(t, string(want.Verdict), string(got.Verdict), "%s\nwant %s\ngot  %s", got.Name, want.Message, got.Message) {
		return
	}
	switch want.Verdict {
	case oracle.Gated, oracle.NoScheduler:
		// The scheduler writes no message for these.
	case oracle.Error:
		assert.Equal(t, withoutDevice(want.Message), withoutDevice(got.Message), got.Name)
	default:
		assert.Equal(t, want.Message, got.Message, got.Name)
	}
	if len(want.Nodes) == 0 {
		assert.Empty(t, got.Node, got.Name)
	} else {
		assert.Contains(t, want.Nodes, got.Node, got.Name)
	}
	assert.ElementsMatch(t, want.Deleted, slices.DeleteFunc(slices.Clone(got.Victims), terminating.Has), "victims of %s", got.Name)
}

var deviceID = regexp.MustCompile(`gpu\.example\.com/node-\d+/gpu-\d+`)

// withoutDevice drops the one part of a plugin's error that depends on the node.
func withoutDevice(message string) string { return deviceID.ReplaceAllString(message, "DEVICE") }

// assertSameMatrix compares each filter's reasons on each node. Where a filter
// fails with an error, podfit must reject the node too, in any words: the
// framework wraps the plugin's text.
func assertSameMatrix(t reporter, want []oracle.Cell, got simulate.PodResult) {
	t.Helper()
	failed := failures(want)
	wanted, cells := sets.New[string](), sets.New[string]()
	describe := func(node, filter, reason string) string {
		if failed.Has(place{node, filter}) {
			reason = "an error"
		}
		return fmt.Sprintf("%s %s: %s", node, filter, reason)
	}
	for _, cell := range want {
		wanted.Insert(describe(cell.Node, cell.Filter, cell.Reason))
	}
	for _, row := range got.Matrix {
		for _, rejection := range row.Rejections {
			cells.Insert(describe(row.Node, string(rejection.Predicate), rejection.Reason))
		}
	}
	assert.Empty(t, sets.List(wanted.Difference(cells)), "missing from the matrix of %s (%s)", got.Name, got.Verdict)
	assert.Empty(t, sets.List(cells.Difference(wanted)), "spurious in the matrix of %s (%s)", got.Name, got.Verdict)
}

// assertEvidence exempts filters that failed with an error, which have only its text.
func assertEvidence(t reporter, want []oracle.Cell, got simulate.PodResult) {
	t.Helper()
	failed := failures(want)
	for _, row := range got.Matrix {
		for _, rejection := range row.Rejections {
			short := ptr.Deref(rejection.Evidence().Shortage, predicates.Shortage{})
			if free, allocatable := rejection.Room(); free.Cmp(short.Free()) != 0 || allocatable.Cmp(short.Allocatable) != 0 {
				t.Errorf("the room for %s on %s is %s of %s, and the evidence says: %s", got.Name, row.Node, &free, &allocatable, short)
			}
			if !failed.Has(place{row.Node, string(rejection.Predicate)}) && len(rejection.Evidence().Facts()) == 0 {
				t.Errorf("no evidence for %s on %s: %s: %s", got.Name, row.Node, rejection.Predicate, rejection.Reason)
			}
		}
	}
}

type place struct{ node, filter string }

func failures(cells []oracle.Cell) sets.Set[place] {
	failed := sets.New[place]()
	for _, cell := range cells {
		if cell.Failed {
			failed.Insert(place{cell.Node, cell.Filter})
		}
	}
	return failed
}
