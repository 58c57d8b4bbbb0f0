package oracle_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/oracle"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

func replicated(pod *corev1.Pod) *appsv1.Deployment {
	spec := pod.Spec.DeepCopy()
	spec.Priority, spec.PreemptionPolicy, spec.Overhead = nil, nil, nil
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name + "-set"},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(5)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: *spec},
		},
	}
}

type idle struct{}

func (idle) Name() string { return "Idle" }

// withoutShortcuts turns the shortcuts off. Any out-of-tree plugin does that, even one that does nothing.
var withoutShortcuts = simulate.WithPlugin("Idle", func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
	return idle{}, nil
})

func TestShortcutsChangeNoPlacement(t *testing.T) {
	overSeeds(t, 8, nil, func(t *testing.T, cluster oracle.Cluster, _ *simulate.Simulator) {
		// The waiting pods would take all the room first.
		objects := slices.DeleteFunc(slices.Clone(cluster.Objects), func(obj runtime.Object) bool {
			pod, isPod := obj.(*corev1.Pod)
			return isPod && pod.Spec.NodeName == ""
		})
		sim, plain := simulatorOf(t, objects), simulatorOf(t, objects, withoutShortcuts)
		placed := 0
		for _, pod := range cluster.Pending {
			want, wantErr := plain.Apply(t.Context(), replicated(pod))
			got, err := sim.Apply(t.Context(), replicated(pod))
			assert.Equal(t, answerOf(t, want, wantErr), answerOf(t, got, err), pod.Name)
			if err == nil && got.Subjects[0].Pods[0].Placed() {
				placed++
			}
		}
		if *pods == 800 {
			assert.Positive(t, placed, "no replica was placed, so nothing was compared")
		}
	})
}

var replicaName = regexp.MustCompile(`new-\d-\w+-\w{5}`)

// One simulator answers all the questions, so that a stale cache entry from one would change the next.
func TestShortcutsChangeNoAnswerAmongSimilarPods(t *testing.T) {
	for _, seed := range seeds(40, nil) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			c, ctx := newSimilarPods(t, seed), t.Context()
			sim, plain := simulatorOf(t, c.objects), simulatorOf(t, c.objects, withoutShortcuts)
			compare := func(question string, ask func(*simulate.Simulator) (*simulate.Outcome, error)) {
				assert.Equal(t, reportOn(t, plain, ask), reportOn(t, sim, ask), question)
			}
			compare("inspect", func(s *simulate.Simulator) (*simulate.Outcome, error) { return s.Inspect(ctx) })
			compare("apply", func(s *simulate.Simulator) (*simulate.Outcome, error) { return s.Apply(ctx, c.manifests...) })
			compare("lose a zone", func(s *simulate.Simulator) (*simulate.Outcome, error) { return s.LoseZone(ctx, "a") })
			for _, manifest := range c.manifests[:3] {
				fill := func(s *simulate.Simulator) (*simulate.Outcome, error) { return s.Headroom(ctx, manifest) }
				// The nodes fill in another order, so each has as many replicas but under other names.
				want, got := reportOn(t, plain, fill), reportOn(t, sim, fill)
				assert.Equal(t, replicaName.ReplaceAllString(want, ""), replicaName.ReplaceAllString(got, ""), "headroom")
			}
		})
	}
}

// reportOn returns, as JSON, each pod's node and matrix, and the findings.
func reportOn(t *testing.T, sim *simulate.Simulator, ask func(*simulate.Simulator) (*simulate.Outcome, error)) string {
	t.Helper()
	outcome, err := ask(sim)
	require.NoError(t, err)
	report, err := explain.Explain(t.Context(), sim, outcome, explain.WithoutFixes())
	require.NoError(t, err)
	text, err := json.MarshalIndent(report.Subjects, "", " ")
	require.NoError(t, err)
	return string(text)
}

// PodTopologySpread is shown only the nodes that have matching pods, and must still score when there is no such node.
func TestShortcutsScoreSpreadBeforeAnyPodMatches(t *testing.T) {
	pod := simtest.Pod("web").Build(t)
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
	}}
	sim := simulatorOf(t, []runtime.Object{simtest.Node("no-zone").Build(t), simtest.Node("zoned").Zone("a").Build(t)})
	result, err := sim.Pod(t.Context(), pod)
	require.NoError(t, err)
	assert.Equal(t, "zoned", result.Node)
}
