package oracle_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/testing/oracle"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// seeds returns a few, or more in proportion when -pods is raised, and always those that once broke a property.
func seeds(few int, onceBroken []uint64) []uint64 {
	all := slices.Clone(onceBroken)
	for i := range uint64(max(few, few**pods/800)) {
		all = append(all, *firstSeed+i)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// overSeeds runs a property on random clusters.
func overSeeds(t *testing.T, few int, onceBroken []uint64, property func(*testing.T, oracle.Cluster, *simulate.Simulator)) {
	t.Helper()
	for _, seed := range seeds(few, onceBroken) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			cluster := oracle.Generate(seed, 12)
			property(t, cluster, simulatorOf(t, cluster.Objects))
		})
	}
}

func simulatorOf(t *testing.T, objects []runtime.Object, options ...simulate.Option) *simulate.Simulator {
	t.Helper()
	snap, err := snapshot.New(objects...)
	require.NoError(t, err)
	sim, err := simulate.New(snap.DeclareWhole(), options...)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func answerOf(t *testing.T, outcome *simulate.Outcome, err error) string {
	t.Helper()
	if err != nil {
		return err.Error()
	}
	text, err := json.Marshal(outcome.Subjects)
	require.NoError(t, err)
	return withoutDevice(string(text))
}

func TestADerivedSimulatorAnswersAsAFreshOne(t *testing.T) {
	overSeeds(t, 8, []uint64{246}, func(t *testing.T, cluster oracle.Cluster, _ *simulate.Simulator) {
		// A what-if does not turn the clock back, so both are dated by what is never removed.
		var kept, removed []runtime.Object
		for _, name := range []string{"first", "second"} {
			kept = append(kept, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(4e9, 0)}})
		}
		sim := simulatorOf(t, slices.Concat(kept, cluster.Objects))
		for i, obj := range cluster.Objects {
			if _, isNamespace := obj.(*corev1.Namespace); i%7 == 3 && !isNamespace {
				removed = append(removed, obj)
			} else {
				kept = append(kept, obj)
			}
		}
		inspect := func(sim *simulate.Simulator) string {
			outcome, err := sim.Inspect(t.Context())
			return answerOf(t, outcome, err)
		}
		smaller, err := sim.Snapshot().Without(removed...)
		require.NoError(t, err)
		derived, err := sim.On(smaller)
		require.NoError(t, err)
		assert.Equal(t, inspect(simulatorOf(t, kept)), inspect(derived))

		restored, err := derived.On(sim.Snapshot())
		require.NoError(t, err)
		assert.Equal(t, inspect(sim), inspect(restored))
	})
}

// Acting on a rejection's evidence must lift that rejection, and its numbers must add up.
func TestEvidenceAgreesWithThePlugin(t *testing.T) {
	overSeeds(t, 8, []uint64{66, 781}, func(t *testing.T, _ oracle.Cluster, sim *simulate.Simulator) {
		outcome, err := sim.Inspect(t.Context())
		require.NoError(t, err)
		for _, subject := range outcome.Subjects {
			for _, pod := range subject.Pods {
				for i, row := range pod.Matrix {
					for _, rejection := range row.Rejections {
						assertAgrees(t, sim, pod.Pod, i, rejection)
					}
				}
			}
		}
	})
}

func assertAgrees(t *testing.T, sim *simulate.Simulator, pod *corev1.Pod, row int, rejection simulate.Rejection) {
	t.Helper()
	e, node := rejection.Evidence(), sim.Snapshot().Nodes()[row].DeepCopy()
	for _, skew := range e.Spread {
		assert.True(t, skew.MissingLabel != metav1.HasLabel(node.ObjectMeta,
			skew.TopologyKey) && (skew.MissingLabel || skew.Skew > skew.MaxSkew), "%v", skew)
	}
	for _, m := range e.Labels {
		if value, has := node.Labels[m.Key]; m.Key != "" && m.Key != metav1.ObjectNameField {
			assert.True(t, has == (m.Found != nil) && (!has || value == *m.Found), "%v", m)
		}
	}
	for _, limit := range e.AttachLimits {
		assert.True(t, limit.NotInstalled || limit.Attached+limit.Needed > limit.Limit, "%v", limit)
	}

	var holders []string
	for _, port := range e.Ports {
		holders = append(holders, port.Holder)
	}
	for _, conflict := range e.Affinity {
		if conflict.Rule == predicates.OwnAffinity || conflict.PodsTotal > len(conflict.Pods) ||
			pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAffinity != nil {
			return // removing pods could break the pod's affinity instead
		}
		holders = append(holders, conflict.Pods...)
	}
	stillRejects := func(node *corev1.Node) bool {
		snap, err := sim.Snapshot().With(node)
		require.NoError(t, err)
		for _, holder := range slices.Compact(slices.Sorted(slices.Values(holders))) {
			namespace, name := store.SplitName(holder)
			snap, err = snap.Without(snapshot.Get[*corev1.Pod](snap, namespace, name))
			require.NoError(t, err)
		}
		cured, err := sim.On(snap)
		require.NoError(t, err)
		outcome, err := cured.Inspect(t.Context(), simulate.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
		require.NoError(t, err)
		return slices.ContainsFunc(outcome.Subjects[0].Pods[0].Matrix[row].Rejections, func(r simulate.Rejection) bool {
			return r.Reason == rejection.Reason
		})
	}
	switch {
	case e.Shortage != nil:
		// Exactly the shortfall lifts it, and a little less does not.
		enough := e.Shortage.Allocatable.DeepCopy()
		enough.Add(e.Shortage.Short)
		node.Status.Allocatable[e.Shortage.Resource] = enough
		assert.False(t, stillRejects(node), "%v", e)
		if e.Shortage.Resource == corev1.ResourceCPU {
			enough.SetMilli(enough.MilliValue() - 1)
			node.Status.Allocatable[corev1.ResourceCPU] = enough
			assert.True(t, stillRejects(node), "%v", e)
		}
	case rejection.Predicate == predicates.TaintToleration:
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return slices.ContainsFunc(e.Taints, func(named corev1.Taint) bool { return named.MatchTaint(&taint) })
		})
		assert.False(t, stillRejects(node), "%v", e)
	case len(holders) > 0:
		assert.False(t, stillRejects(node), "%v", e)
	}
}

// Each fix is applied from its JSON alone, and tried on a fresh simulator.
func TestAVerifiedFixWorks(t *testing.T) {
	overSeeds(t, 3, []uint64{13, 248}, func(t *testing.T, _ oracle.Cluster, sim *simulate.Simulator) {
		outcome, err := sim.Inspect(t.Context())
		require.NoError(t, err)
		report, err := explain.Explain(t.Context(), sim, outcome, explain.WithSearchBudget(20))
		require.NoError(t, err)
		tried := 0
		for _, subject := range report.Subjects {
			assert.True(t, subject.OK || len(subject.Findings) > 0, "%s has no finding", subject.Name)
			for _, fix := range subject.Fixes {
				if !fix.Verified || subject.Kind != "Pod" {
					continue
				}
				snap := sim.Snapshot()
				for _, change := range fix.Changes {
					snap = applied(t, snap, change)
				}
				fixed, err := simulate.New(snap)
				require.NoError(t, err)
				result, err := fixed.Pod(t.Context(), snapshot.Get[*corev1.Pod](snap, subject.Namespace, subject.Name))
				fixed.Close()
				require.NoError(t, err)
				assert.True(t, result.Placed(), "%s: %s: %s", subject.Name, fix.Summary, result.Message)
				tried++
			}
		}
		if *pods == 800 {
			assert.Positive(t, tried)
		}
	})
}

func applied(t *testing.T, snap *snapshot.Snapshot, change explain.Change) *snapshot.Snapshot {
	t.Helper()
	existing := (*store.Contents)(snap).Objects().Get(store.KindNamed(change.Kind), change.Namespace, change.Name)
	if change.Op == "delete" {
		snap, err := snap.Without(existing)
		require.NoError(t, err)
		return snap
	}
	text := change.Object
	if change.Op == "patch" {
		operations, err := json.Marshal(change.Patch)
		require.NoError(t, err)
		patch, err := jsonpatch.DecodePatch(operations)
		require.NoError(t, err)
		text, err = json.Marshal(store.Copy(existing))
		require.NoError(t, err)
		text, err = patch.Apply(text)
		require.NoError(t, err)
	}
	obj := &unstructured.Unstructured{}
	require.NoError(t, obj.UnmarshalJSON(text))
	snap, err := snap.With(obj)
	require.NoError(t, err)
	return snap
}
