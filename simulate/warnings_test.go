package simulate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func warningCodes(outcome *simulate.Outcome) (codes []string) {
	for _, warning := range outcome.Warnings {
		codes = append(codes, warning.Code)
	}
	return codes
}

// dumped makes an object look as if it came from a cluster.
func dumped[T snapshot.Object](obj T) T {
	obj.SetUID(types.UID(obj.GetName()))
	obj.SetCreationTimestamp(metav1.NewTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)))
	return obj
}

func TestAGapInTheSnapshotIsAWarning(t *testing.T) {
	node, web := simtest.Node("a").Build(t), simtest.Pod("web")
	dumpedNode := dumped(node.DeepCopy())
	dumpedNode.Status.Allocatable = dumpedNode.Status.Capacity
	for name, tc := range map[string]struct {
		cluster  []runtime.Object
		manifest *v1.Pod
		ok       bool
		want     []string
	}{
		"a whole fixture": {[]runtime.Object{node}, web.Build(t), true, nil},
		"no nodes":        {nil, web.Build(t), false, []string{"NoNodes"}},
		"no pods":         {[]runtime.Object{dumpedNode}, web.Build(t), true, []string{"NoPods"}},
		"one namespace": {
			[]runtime.Object{dumpedNode, simtest.Pod("db").RunningOn("a").Build(t)}, web.Build(t), true, []string{"PartialNamespaces"},
		},
		"a node is missing": {
			[]runtime.Object{node, simtest.Pod("db").RunningOn("b").Build(t)}, web.Build(t), true, []string{"PodsOnMissingNodes"},
		},
		"no classes": {
			[]runtime.Object{node}, web.Namespace("shop").PriorityClass("high").Build(t), true, []string{"Unchecked", "Unchecked"},
		},
		"no claims": {[]runtime.Object{node}, web.Mount("data").Build(t), false, []string{"KindMissing"}},
		"a webhook": {
			[]runtime.Object{node, &admissionv1.MutatingWebhookConfiguration{
				ObjectMeta: metav1.ObjectMeta{Name: "mesh"},
				Webhooks: []admissionv1.MutatingWebhook{{Name: "mesh.example.com", Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
				}}}},
			}},
			web.Build(t), true, []string{"AdmissionNotRun"},
		},
	} {
		outcome := must(simulator(t, tc.cluster).Apply(t.Context(), tc.manifest))
		assert.Equal(t, tc.want, warningCodes(outcome), name)
		assert.Equal(t, tc.ok, outcome.OK(), name)
	}
}

func TestTheClusterAfterARunHasTheSameGaps(t *testing.T) {
	after := simtest.Apply(t, simtest.New(t, simtest.Node("a").Build(t)), simtest.Pod("db").Build(t)).After()
	outcome := must(after.Apply(t.Context(), simtest.Pod("web").Namespace("shop").PriorityClass("high").Build(t)))
	assert.True(t, outcome.OK())
	assert.Equal(t, []string{"Unchecked", "Unchecked"}, warningCodes(outcome))
}

func TestPodsThatTheSnapshotLacksAreNotAFault(t *testing.T) {
	web := dumped(simtest.Pod("web").BuildDeployment(t, 3))
	web.Status.Replicas, web.Status.UpdatedReplicas = 3, 3
	outcome := must(simtest.New(t, simtest.Node("a").Build(t), web).Inspect(t.Context()))
	assert.Empty(t, outcome.Subjects)
	assert.Equal(t, []string{"PodsMissing"}, warningCodes(outcome))
}

func TestAnOutageIsJudgedByTheSnapshotsOwnClock(t *testing.T) {
	for name, want := range map[string]string{
		"core-scheduler-down": "kube-scheduler", "core-controller-manager-down": "kube-controller-manager",
	} {
		subject := simtest.Inspect(t, simtest.Load(t, "../testdata/cases/"+name+"/after.yaml.gz")).Outcome().Subjects[0]
		assert.False(t, subject.OK, name)
		assert.Equal(t, want, subject.Outage.Component)
		assert.Equal(t, simulate.Certain, subject.Outage.Confidence)
		assert.InDelta(t, 60, *subject.Outage.LeaseAgeSeconds, 15)
	}
	// With no lease and no later timestamp, a pod that was never tried may simply be new.
	subject := simtest.Inspect(t, simtest.New(t, simtest.Node("a").Build(t), dumped(simtest.Pod("web").Build(t)))).Outcome().Subjects[0]
	assert.True(t, subject.OK)
	assert.Equal(t, simulate.Possible, subject.Outage.Confidence)
}
