package simulate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func simulator(t testing.TB, objects []runtime.Object, options ...simulate.Option) *simulate.Simulator {
	t.Helper()
	snap, err := snapshot.New(objects...)
	require.NoError(t, err)
	sim, err := simulate.New(snap, options...)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func jsonOf(t testing.TB, subjects []simulate.Subject) string {
	t.Helper()
	text, err := json.Marshal(subjects)
	assert.NoError(t, err)
	return string(text)
}

// plugin is an out-of-tree filter.
type plugin func(ctx context.Context, node fwk.NodeInfo) *fwk.Status

func (plugin) Name() string { return "Custom" }

func (p plugin) Filter(ctx context.Context, _ fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	return p(ctx, node)
}

func (p plugin) option() simulate.Option {
	return simulate.WithPlugin(p.Name(), func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return p, nil })
}

func TestConcurrentCallersGetTheSameAnswersAndLeakNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	sim := must(simulate.New(must(snapshot.Load("../testdata/cases/crowd-5-priorities/after.yaml.gz"))))
	defer sim.Close()
	web := simtest.Pod("web").CPU("500m").SpreadBy(v1.LabelHostname, 1).BuildDeployment(t, 4)
	node := sim.Snapshot().Nodes()[0].Name
	questions := []func() (*simulate.Outcome, error){
		func() (*simulate.Outcome, error) { return sim.Inspect(t.Context()) },
		func() (*simulate.Outcome, error) { return sim.Apply(t.Context(), web) },
		func() (*simulate.Outcome, error) { return sim.Drain(t.Context(), node) },
		func() (*simulate.Outcome, error) {
			return must(sim.On(must(sim.Snapshot().CordonNode(node)))).Apply(t.Context(), web)
		},
	}
	const callers = 3
	answers := make([]string, callers*len(questions))
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() { answers[i] = jsonOf(t, must(questions[i%len(questions)]()).Subjects) })
	}
	wg.Wait()
	for i, answer := range answers {
		assert.Equal(t, jsonOf(t, must(questions[i%len(questions)]()).Subjects), answer)
	}
}

func TestCancellationEndsARunAndSpoilsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	sim := simulator(t, []runtime.Object{simtest.Node("n").BuildPool(t, 10)}, plugin(func(context.Context, fwk.NodeInfo) *fwk.Status {
		if calls++; calls == 25 {
			cancel()
		}
		return nil
	}).option())
	web := simtest.Pod("web").BuildDeployment(t, 100)
	_, err := sim.Apply(ctx, web)
	require.ErrorIs(t, err, context.Canceled)
	assert.Less(t, calls, 100)
	_, err = sim.Inspect(ctx)
	require.ErrorIs(t, err, context.Canceled)
	simtest.Apply(t, sim, web).Schedules()
}

func TestAPanickingPluginIsAnError(t *testing.T) {
	sim := simulator(t, []runtime.Object{simtest.Node("a").Build(t), simtest.Pod("web").Build(t)},
		plugin(func(context.Context, fwk.NodeInfo) *fwk.Status { panic("boom") }).option())
	_, err := sim.Inspect(t.Context())
	assert.ErrorContains(t, err, "panicked on Pod default/web: boom")
}

func TestAnOutOfTreePluginIsAColumn(t *testing.T) {
	sim := simulator(t, []runtime.Object{simtest.Node("a").Taint("x", "", v1.TaintEffectNoSchedule).Build(t), simtest.Node("b").Build(t)},
		plugin(func(context.Context, fwk.NodeInfo) *fwk.Status {
			return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "closed")
		}).option())
	simtest.Apply(t, sim, simtest.Pod("web").Build(t)).RejectedBy("Custom", "a", "b").
		HasMessage("0/2 nodes are available: 1 closed, 1 node(s) had untolerated taint(s). preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.")
}

func TestAnswersOutliveTheSimulator(t *testing.T) {
	sim := must(simulate.New(must(snapshot.Load(fourNodes))))
	outcome := must(sim.Inspect(t.Context()))
	sim.Close()
	assert.Len(t, outcome.Subjects[0].Pods[0].Matrix[0].Rejections[0].Evidence().Taints, 1)
	_, err := sim.Inspect(t.Context())
	assert.ErrorContains(t, err, "closed")
}

func TestBadQuestionsAreErrors(t *testing.T) {
	sim := simtest.Load(t, fourNodes)
	mismatched := simtest.Pod("web").BuildDeployment(t, 1)
	mismatched.Spec.Template.Labels = map[string]string{"app": "other"}
	for want, manifest := range map[string]runtime.Object{
		"`selector` does not match template `labels`": mismatched,
		"is nil":              (*v1.Pod)(nil),
		"is unstructured":     &unstructured.Unstructured{},
		"the limit is 500000": simtest.Pod("web").BuildDeployment(t, 2_000_000_000),
	} {
		_, err := sim.Apply(t.Context(), manifest)
		assert.ErrorContains(t, err, want)
	}
	for want, name := range map[string]simulate.Ref{
		`no Pod named "nope"`:    {Kind: "po", Name: "nope"},
		"but has one in jenkins": {Kind: "deployments.apps", Namespace: "ci", Name: "jenkins"},
		"not a kind that runs":   {Kind: "Service", Name: "kubernetes"},
	} {
		_, err := sim.Inspect(t.Context(), name)
		assert.ErrorContains(t, err, want)
	}
	_, err := sim.Drain(t.Context(), "server9")
	require.ErrorContains(t, err, `no node named "server9"`)
	_, err = simulate.New(sim.Snapshot(), simulate.WithKubernetesVersion("latest"))
	assert.ErrorContains(t, err, "not a Kubernetes version")
}

const twoProfiles = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
extenders: [{urlPrefix: "https://extender.example", filterVerb: filter}]
profiles:
- schedulerName: default-scheduler
  pluginConfig:
  - name: NodeAffinity
    args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: general, operator: Exists}]}]}}}
- schedulerName: packer
  plugins:
    multiPoint: {enabled: [{name: Coscheduling}], disabled: [{name: TaintToleration}]}
  pluginConfig:
  - name: NodeResourcesFit
    args: {scoringStrategy: {type: MostAllocated}}
`

func TestSchedulerConfiguration(t *testing.T) {
	sim := simulator(t, []runtime.Object{
		simtest.Node("a").Label("general", "").Build(t),
		simtest.Node("b").Taint("x", "", v1.TaintEffectNoSchedule).Build(t),
		simtest.Pod("busy").CPU("2").Memory("8Gi").RunningOn("b").Build(t),
	}, simulate.WithSchedulerConfig([]byte(twoProfiles)))
	pod := simtest.Pod("web").CPU("1").Memory("4Gi").Build(t)
	result := must(sim.Pod(t.Context(), pod))
	assert.Equal(t, predicates.FromScheduler, result.Matrix[1].Rejections[1].Evidence().Labels[0].Source)

	pod.Spec.SchedulerName = "packer"
	outcome := must(sim.Apply(t.Context(), pod))
	assert.Equal(t, "b", outcome.Subjects[0].Pods[0].Node)
	assert.Equal(t, []string{"ExtendersNotCalled", "PluginsNotRun"}, warningCodes(outcome))

	_, err := simulate.New(sim.Snapshot(), simulate.WithSchedulerConfig([]byte(twoProfiles+"  plugnis: {}\n")))
	assert.ErrorContains(t, err, "plugnis")
}

func TestTheReleaseComesFromTheNewestKubelet(t *testing.T) {
	for kubelets, want := range map[[2]string]string{
		{"v1.32.9-eks-113cf36", "v1.33.4+k3s1"}: "v1.33.4",
		{"***HIDDEN***", ""}:                    "v1.37.2",
		{"v1.29.1", "v1.28.0"}:                  "v1.32.0",
	} {
		var nodes []runtime.Object
		for i, version := range kubelets {
			node := simtest.Node(fmt.Sprint("n", i)).Build(t)
			node.Status.NodeInfo.KubeletVersion = version
			nodes = append(nodes, node)
		}
		outcome := must(simulator(t, nodes).Inspect(t.Context()))
		assert.Equal(t, want, outcome.KubernetesVersion)
		assert.Equal(t, want == "v1.32.0", len(outcome.Warnings) == 1, outcome.Warnings)
	}
}
