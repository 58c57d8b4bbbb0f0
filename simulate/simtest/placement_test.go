package simtest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// failureOf returns all that a test fails with, on one line.
func failureOf(test func(t testing.TB)) string {
	return strings.Join(strings.Fields(strings.Join(record(func(r *recorder) { test(r) }).failures, " ")), " ")
}

func assertFailure(t *testing.T, want, got string) {
	t.Helper()
	if want == "" {
		assert.Empty(t, got)
	}
	assert.Contains(t, got, want)
	assert.NotRegexp(t, "--(all|allow-scale-up|instance-types)", got)
}

func TestNeverOn(t *testing.T) {
	t.Parallel()
	spot, web := simtest.Node("spot").Label("spot", "true"), simtest.Pod("web").CPU("1")
	for name, test := range map[string]struct {
		spot   simtest.NodeBuilder
		others []runtime.Object
		pod    simtest.PodBuilder
		want   string
	}{
		"a taint keeps it off":    {spot: spot.Taint("spot", "", v1.TaintEffectNoSchedule), pod: web},
		"a selector keeps it off": {spot: spot, pod: web.NodeSelector("pool", "general")},
		"a device keeps it off":   {spot: spot, pod: web.Limit("example.com/gpu", "1")},
		"a full node does not": {
			spot: spot, pod: web, others: []runtime.Object{simtest.Pod("batch").CPU("4").RunningOn("spot").Build(t)},
			want: "no rule keeps them off spot The pod has no nodeSelector and no required node affinity, and spot has no taint. " +
				"What stops it today can change: needs 1 cpu",
		},
		"a cordon does not":          {spot: spot.Cordoned(), pod: web, want: "no rule keeps them off spot"},
		"a tolerated taint does not": {spot: spot.Taint("spot", "", v1.TaintEffectNoSchedule), pod: web.Tolerate("spot"), want: "it tolerates spot:NoSchedule"},
		"no node matches":            {spot: simtest.Node("spot"), pod: web, want: "no node has that, so nothing was checked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := simtest.New(t, append(test.others, simtest.Node("general").Allocatable("example.com/gpu", "2").BuildPool(t, 1), test.spot.Build(t))...)
			deployment := test.pod.BuildDeployment(t, 2)
			assertFailure(t, test.want, failureOf(func(t testing.TB) { simtest.Apply(t, sim, deployment).NeverOn("spot=true") }))

			// Pods that run already have no matrix.
			running := simtest.Apply(t, sim, deployment).After()
			got := failureOf(func(t testing.TB) {
				simtest.Inspect(t, running, simulate.Ref{Kind: "deploy", Name: "web"}).NeverOn("spot=true")
			})
			assert.Equal(t, test.want == "", got == "", got)
		})
	}
}

func TestAFailureOfPlacementGivesItsCause(t *testing.T) {
	t.Parallel()
	sim, web := shop(t), simtest.Pod("web")
	for want, test := range map[string]func(t testing.TB){
		"The pod has no nodeSelector and no required node affinity": func(t testing.TB) { simtest.Apply(t, sim, web.Build(t)).OnlyOn(zone + "=a") },
		"meets the pod's pool=worker": func(t testing.TB) {
			simtest.Apply(t, sim, web.NodeSelector("pool", "worker").Build(t)).OnlyOn(zone + "=a")
		},
		"It has only 2 pods": func(t testing.TB) { simtest.Apply(t, sim, web.BuildDeployment(t, 2)).SpreadsOver(zone, 3) },
		"have only 3 values": func(t testing.TB) { simtest.Apply(t, sim, web.BuildDeployment(t, 4)).SpreadsOver(zone, 4) },
		"No node takes the pod in a (gpu: the pod does not tolerate gpu:NoSchedule)": func(t testing.TB) {
			simtest.Apply(t, sim, web.CPU("2").BuildDeployment(t, 3)).SpreadsOver(zone, 3)
		},
	} {
		assertFailure(t, want, failureOf(test))
	}
}

func TestKeepsRunning(t *testing.T) {
	t.Parallel()
	one := intstr.FromInt32(1)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MaxUnavailable: &one, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
	}
	// All three replicas start on the only node, and then an empty one joins.
	cluster := func(others ...runtime.Object) *simulate.Simulator {
		sim := simtest.New(t, append(others, simtest.Node("first").Zone("a").Build(t))...)
		deployed := simtest.Apply(t, sim, simtest.Pod("web").BuildDeployment(t, 3)).Schedules().After()
		snap, err := deployed.Snapshot().With(simtest.Node("empty").Zone("b").Build(t))
		require.NoError(t, err)
		sim, err = sim.On(snap)
		require.NoError(t, err)
		return sim
	}
	bare, guarded := cluster(), cluster(budget)
	for name, test := range map[string]struct {
		run  func(t testing.TB)
		want string
	}{
		"a drain evicts all at once": {func(t testing.TB) { simtest.Drain(t, bare, "first").Schedules().KeepsRunning(1) }, "at the worst moment 0 are ready"},
		"a budget paces it":          {func(t testing.TB) { simtest.Drain(t, guarded, "first").Schedules().KeepsRunning(2) }, ""},
		"but allows one to go":       {func(t testing.TB) { simtest.Drain(t, guarded, "first").KeepsRunning(3) }, "at the worst moment 2 are ready"},
		"an outage heeds no budget":  {func(t testing.TB) { simtest.LoseZone(t, guarded, "a").KeepsRunning(1) }, "at the worst moment 0 are ready"},
		"an empty node passes": {func(t testing.TB) {
			simtest.Drain(t, bare, "empty").SpreadsOver(zone, 1).OnlyOn(zone + "=a").Subject("web").Schedules().KeepsRunning(3).OnlyOn(zone + "=a")
		}, ""},
		"what it leaves alone is still counted": {func(t testing.TB) { simtest.Drain(t, bare, "empty").Subject("web").KeepsRunning(4) }, "3 are ready"},
		"a misspelt workload stops the test":    {func(t testing.TB) { simtest.Drain(t, bare, "empty").Subject("wbe") }, `want one subject named "wbe"`},
		"other questions displace nothing":      {func(t testing.TB) { simtest.Inspect(t, bare).KeepsRunning(1) }, "needs the result of Drain, LoseNode or LoseZone"},
	} {
		t.Run(name, func(t *testing.T) { assertFailure(t, test.want, failureOf(test.run)) })
	}
}

func TestManifestsFromAReader(t *testing.T) {
	t.Parallel()
	manifests := simtest.ReadManifests(t, strings.NewReader("---\n# Source: web/templates/pod.yaml\n"+pickyPod))
	simtest.Apply(t, shop(t), manifests...).Subject("Pod default/web").RejectedBy("NodeAffinity")
}

func TestAssertionsOnPlans(t *testing.T) {
	t.Parallel()
	nodes := simtest.Node("general").CPU("4").BuildPool(t, 3)
	running := simtest.Apply(t, simtest.New(t, nodes), simtest.Pod("web").CPU("3").BuildDeployment(t, 2)).Schedules().After()
	simtest.Plan(t, running, explain.Outages, explain.PlanOptions{}).Holds()
	simtest.Plan(t, running, explain.Shrink, explain.PlanOptions{}).Frees(1)
	full := simtest.Apply(t, running, simtest.Pod("api").CPU("3").BuildDeployment(t, 1)).Schedules().After()
	assert.Contains(t, failureOf(func(t testing.TB) { simtest.Plan(t, full, explain.Upgrade, explain.PlanOptions{}).Holds() }), "has 3 cpu free")
	assert.Contains(t, failureOf(func(t testing.TB) { simtest.Plan(t, full, explain.Shrink, explain.PlanOptions{}).Frees(1) }), "No node can go")
}
