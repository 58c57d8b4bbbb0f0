package explain_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

// These tests check that equal objects give equal answers, however they came.

// eachStuckDump gives the objects of the field cases that rest on what a cluster has recorded.
func eachStuckDump(t *testing.T, test func(t *testing.T, objects []runtime.Object)) {
	var dumps []string
	for _, group := range []string{"stages", "evidence"} {
		found, err := filepath.Glob("../testdata/field/" + group + "/*/*.yaml*")
		require.NoError(t, err)
		dumps = append(dumps, slices.DeleteFunc(found, func(path string) bool {
			return !slices.Contains([]string{"snapshot.yaml", "dump.yaml", "cluster.yaml", "whole.yaml"}, filepath.Base(path))
		})...)
	}
	require.Greater(t, len(dumps), 20)
	for _, dump := range dumps {
		t.Run(filepath.Base(filepath.Dir(dump)), func(t *testing.T) {
			t.Parallel()
			snap, err := snapshot.Load(dump)
			require.NoError(t, err)
			var objects []runtime.Object
			all := (*store.Contents)(snap).Objects()
			for _, kind := range store.KindsIn(all) {
				for obj := range all.Objects(kind, "") {
					objects = append(objects, obj)
				}
			}
			test(t, objects)
		})
	}
}

func answerOf(t *testing.T, sim *simulate.Simulator) string {
	t.Helper()
	report := reportOn(t, sim, simtest.Inspect(t, sim), explain.WithoutFixes())
	report.Scope.WhatIf = nil // objects that report nothing are named there
	return rendered(t, report.WriteJSON)
}

func on(t *testing.T, sim *simulate.Simulator) func(*snapshot.Snapshot, error) *simulate.Simulator {
	return func(snap *snapshot.Snapshot, err error) *simulate.Simulator {
		require.NoError(t, err)
		next, err := sim.On(snap)
		require.NoError(t, err)
		return next
	}
}

func TestAMirrorAnswersAsNewDoesAfterRandomChanges(t *testing.T) {
	t.Parallel()
	eachStuckDump(t, func(t *testing.T, objects []runtime.Object) {
		random, mirror, sim := rand.New(rand.NewPCG(1, uint64(len(objects)))), &snapshot.Mirror{}, simtest.New(t, objects...)
		held := slices.Clone(objects)
		for _, i := range random.Perm(len(objects)) {
			mirror.OnAdd(objects[i], true)
		}
		for round := range 6 {
			sim = on(t, sim)(mirror.Snapshot())
			present := slices.DeleteFunc(slices.Clone(held), func(obj runtime.Object) bool { return obj == nil })
			require.JSONEq(t, answerOf(t, on(t, simtest.New(t, objects...))(snapshot.New(present...))), answerOf(t, sim), "round %d", round)
			for range (len(objects) + 3) / 4 {
				switch i := random.IntN(len(objects)); {
				case held[i] == nil:
					held[i] = objects[i]
					mirror.OnAdd(held[i], false)
				case random.IntN(3) == 0:
					mirror.OnDelete([]any{held[i], cache.DeletedFinalStateUnknown{Obj: held[i]}}[random.IntN(2)])
					held[i] = nil
				default:
					next := updated(held[i])
					mirror.OnUpdate(held[i], next)
					held[i] = next
				}
			}
		}
	})
}

// updated cordons or uncordons a node, and starts or stops a pod that has one.
func updated(obj runtime.Object) runtime.Object {
	switch next := obj.DeepCopyObject().(type) {
	case *v1.Node:
		next.Spec.Unschedulable = !next.Spec.Unschedulable
		return next
	case *v1.Pod:
		if next.Spec.NodeName != "" {
			next.Status.Phase = map[bool]v1.PodPhase{true: v1.PodRunning, false: v1.PodPending}[next.Status.Phase == v1.PodPending]
		}
		return next
	}
	return obj
}

func TestWithAnswersAsNewDoes(t *testing.T) {
	t.Parallel()
	eachStuckDump(t, func(t *testing.T, objects []runtime.Object) {
		sim := simtest.New(t, objects...)
		want := answerOf(t, sim)
		events := slices.DeleteFunc(slices.Clone(objects), func(obj runtime.Object) bool { _, is := obj.(*v1.Event); return !is })
		others := slices.DeleteFunc(slices.Clone(objects), func(obj runtime.Object) bool { return slices.Contains(events, obj) })
		for order, parts := range map[string][2][]runtime.Object{"at once": {nil, objects}, "Events first": {events, others}, "Events last": {others, events}} {
			first, err := snapshot.New(parts[0]...)
			require.NoError(t, err)
			assert.JSONEq(t, want, answerOf(t, on(t, sim)(first.With(parts[1]...))), order)
		}
	})
}

func TestAWhatIfLiftsNoFailureThatItHasNoBearingOn(t *testing.T) {
	t.Parallel()
	eachStuckDump(t, func(t *testing.T, objects []runtime.Object) {
		sim := simtest.New(t, objects...)
		verdicts := func(sim *simulate.Simulator) (all []string) {
			for _, s := range simtest.Inspect(t, sim).Outcome().Subjects {
				all = append(all, fmt.Sprint(s.Kind, s.Name, s.OK))
			}
			return all
		}
		unrelated := &v1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: "unrelated", Name: "none"}}
		assert.Equal(t, verdicts(sim), verdicts(on(t, sim)(sim.Snapshot().With(unrelated))))
	})
}

func TestALongHistoryIsCounted(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, simtest.Node("worker").Build(t))
	snap, err := sim.Snapshot(), error(nil)
	for i := 0; i < 500 && err == nil; i++ {
		snap, err = snap.LabelNode("worker", "turn", fmt.Sprint(i))
	}
	whatIf := simtest.Inspect(t, on(t, sim)(snap, err)).Outcome().Scope.WhatIf
	require.Len(t, whatIf, 21)
	assert.Equal(t, "480 further changes", whatIf[20])
}

func TestAMirrorFailsOnlyWhileItHoldsAnInvalidObject(t *testing.T) {
	t.Parallel()
	node := func(cpu string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Node", "metadata": map[string]any{"name": "worker"}, "status": map[string]any{"allocatable": map[string]any{"cpu": cpu}},
		}}
	}
	var mirror snapshot.Mirror
	mirror.OnAdd(node("lots"), false)
	_, err := mirror.Snapshot()
	require.ErrorIs(t, err, snapshot.ErrInvalid)

	mirror.OnUpdate(node("lots"), node("2"))
	snap, err := mirror.Snapshot()
	require.NoError(t, err)
	assert.Len(t, snap.Nodes(), 1)

	mirror.OnUpdate(node("2"), node("lots"))
	mirror.OnDelete(node("lots"))
	snap, err = mirror.Snapshot()
	require.NoError(t, err)
	assert.Empty(t, snap.Nodes())
}
