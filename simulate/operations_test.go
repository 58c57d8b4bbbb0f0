package simulate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func budgetOf(app string, maxUnavailable int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: policyv1.PodDisruptionBudgetSpec{
		MaxUnavailable: new(intstr.FromInt32(maxUnavailable)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
	}}
}

func jobOf(t *testing.T, pod simtest.PodBuilder, parallelism int32) *batchv1.Job {
	deployment := pod.BuildDeployment(t, 1)
	deployment.Spec.Template.Spec.RestartPolicy = v1.RestartPolicyNever
	return &batchv1.Job{
		ObjectMeta: deployment.ObjectMeta, Spec: batchv1.JobSpec{Parallelism: &parallelism, Template: deployment.Spec.Template},
	}
}

func fatesOf(subject simulate.Subject) (fates []simulate.Fate) {
	for _, pod := range subject.Pods {
		fates = append(fates, pod.Fate)
	}
	return fates
}

func TestDrainLeavesDaemonsAndHonoursBudgets(t *testing.T) {
	// A pod that tolerates the cordon must still leave.
	web := simtest.Pod("web").CPU("3").Tolerate(v1.TaintNodeUnschedulable).BuildDeployment(t, 2)
	drained := func(maxUnavailable int32) *simulate.Outcome {
		empty := simtest.New(t, simtest.Node("n").BuildPool(t, 2), budgetOf("web", maxUnavailable))
		outcome := must(simtest.Apply(t, empty, web, simtest.Pod("agent").BuildDaemonSet(t)).Schedules().After().Drain(t.Context(), "n-1"))
		require.Len(t, outcome.Subjects, 1)
		assert.False(t, outcome.OK())
		return outcome
	}
	assert.Equal(t, map[simulate.Verdict]int{simulate.Unschedulable: 1}, verdicts(drained(1).Subjects[0]))
	blocked := drained(0)
	assert.Equal(t, []simulate.Fate{simulate.Unevictable}, fatesOf(blocked.Subjects[0]))
	assert.Contains(t, warningCodes(blocked), "DrainBlocked")
}

func TestAPodWithNoControllerIsLost(t *testing.T) {
	pod := simtest.Pod("web").RunningOn("n-1")
	nodes := simtest.Node("n").BuildPool(t, 2)
	simtest.Drain(t, simtest.New(t, nodes, pod.Replicated().Build(t)), "n-1").Schedules()
	outcome := must(simtest.New(t, nodes, pod.Build(t)).Drain(t.Context(), "n-1"))
	assert.False(t, outcome.OK())
	assert.Equal(t, []simulate.Fate{simulate.Lost}, fatesOf(outcome.Subjects[0]))
}

func TestAJobReactsToEvictions(t *testing.T) {
	onDisruption := func(action batchv1.PodFailurePolicyAction) *batchv1.PodFailurePolicy {
		return &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
			Action: action, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: v1.DisruptionTarget}},
		}}}
	}
	for name, test := range map[string]struct {
		backoffLimit int32
		policy       *batchv1.PodFailurePolicy
		podsAfter    int
	}{
		"within its limit":       {backoffLimit: 3, podsAfter: 6},
		"past its limit":         {backoffLimit: 1},
		"ignoring disruptions":   {policy: onDisruption(batchv1.PodFailurePolicyActionIgnore), podsAfter: 6},
		"failing on disruptions": {backoffLimit: 6, policy: onDisruption(batchv1.PodFailurePolicyActionFailJob)},
	} {
		job := jobOf(t, simtest.Pod("batch").CPU("500m"), 6)
		job.Spec.BackoffLimit, job.Spec.PodFailurePolicy = &test.backoffLimit, test.policy
		running := simtest.Apply(t, simtest.New(t, simtest.Node("n").BuildPool(t, 2)), job).Schedules().After()
		subject := must(running.Drain(t.Context(), "n-1")).Subjects[0]
		assert.Equal(t, test.podsAfter > 0, subject.OK, name)
		assert.Len(t, subject.Pods, 3, name)
		assert.Len(t, subject.After.Pods(), test.podsAfter, name)
	}
}

func TestANoExecuteTaintEvicts(t *testing.T) {
	sim := simtest.New(t, simtest.Node("n").BuildPool(t, 2),
		simtest.Pod("stays").Tolerate("team").RunningOn("n-1").Build(t), simtest.Pod("moves").Replicated().RunningOn("n-1").Build(t))
	nodeOf := func(effect v1.TaintEffect, name string) string {
		tainted := must(sim.Snapshot().TaintNode("n-1", v1.Taint{Key: "team", Effect: effect}))
		return snapshot.Get[*v1.Pod](tainted, "default", name).Spec.NodeName
	}
	assert.Equal(t, "n-1", nodeOf(v1.TaintEffectNoSchedule, "moves"))
	assert.Equal(t, "n-1", nodeOf(v1.TaintEffectNoExecute, "stays"))
	assert.Empty(t, nodeOf(v1.TaintEffectNoExecute, "moves"))
}

func TestAWaitingPodTakesItsRoomFirst(t *testing.T) {
	big := simtest.Pod("waiting").CPU("3")
	sim := simtest.New(t, simtest.Node("n").Build(t), big.Build(t))
	assert.Equal(t, simulate.Unschedulable, must(sim.Pod(t.Context(), simtest.Pod("new").CPU("3").Build(t))).Verdict)
	assert.Equal(t, simulate.Schedulable, must(sim.Pod(t.Context(), simtest.Pod("new").CPU("1").Build(t))).Verdict)
}

func TestHooksDoNotRunBesideTheRelease(t *testing.T) {
	sim, pod := simtest.New(t, simtest.Node("n").Build(t)), simtest.Pod("web").CPU("3")
	withHook := func(event, cpu string) *simulate.Outcome {
		hook := jobOf(t, simtest.Pod("hook").CPU(cpu), 1)
		hook.Annotations = map[string]string{"helm.sh/hook": event}
		return must(sim.Apply(t.Context(), pod.BuildDeployment(t, 1), hook))
	}
	assert.True(t, withHook("test", "99").OK())
	assert.True(t, withHook("pre-install", "3").OK())
	assert.False(t, withHook("pre-install", "5").OK())
	assert.False(t, withHook("post-install", "3").OK(), "the release runs by then")
}

func TestApplyKeepsWhatSomeoneElseSet(t *testing.T) {
	manifest := simtest.Pod("web").BuildDeployment(t, 1)
	live := manifest.DeepCopy()
	live.UID, live.CreationTimestamp = "web", metav1.Unix(1e9, 0)
	live.Spec.Template.Spec.NodeSelector = map[string]string{"disk": "ssd"}
	okWith := func(lastApplied string) bool {
		live.Annotations = map[string]string{v1.LastAppliedConfigAnnotation: lastApplied}
		return must(simtest.New(t, simtest.Node("n").Build(t), live).Apply(t.Context(), manifest)).OK()
	}
	assert.False(t, okWith(`{"spec":{"replicas":1}}`), "someone else set the selector")
	assert.True(t, okWith(`{"spec":{"template":{"spec":{"nodeSelector":{"disk":"ssd"}}}}}`), "the manifest has dropped it")
}

func TestAQuotaRefusesAnyKind(t *testing.T) {
	sim := simtest.New(t, simtest.Node("n").Build(t),
		simtest.Quota("few").Hard("services.loadbalancers", "0").Hard("configmaps", "0").Build(t))
	service := &v1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1.ServiceSpec{Ports: []v1.ServicePort{{Port: 80}}}}
	assert.True(t, must(sim.Apply(t.Context(), service)).OK())
	service.Spec.Type = v1.ServiceTypeLoadBalancer
	outcome := must(sim.Apply(t.Context(), service, &v1.ConfigMap{ObjectMeta: service.ObjectMeta}))
	require.Len(t, outcome.Subjects, 2)
	assert.Contains(t, outcome.Subjects[0].Refusals[0].Message, "exceeded quota: few, requested: services.loadbalancers=1")
	assert.Contains(t, outcome.Subjects[1].Refusals[0].Message, "exceeded quota: few, requested: configmaps=1")
}

func TestAReplicaSetKeepsItsWaitingPodOfTheOldTemplate(t *testing.T) {
	replicaSet := func(cpu string) *appsv1.ReplicaSet {
		d := simtest.Pod("web").CPU(cpu).BuildDeployment(t, 2)
		return &appsv1.ReplicaSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.ReplicaSetSpec{
			Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template,
		}}
	}
	half := simtest.Apply(t, simtest.New(t, simtest.Node("n").Build(t)), replicaSet("3")).After()
	subject := must(half.Apply(t.Context(), replicaSet("1"))).Subjects[0]
	assert.False(t, subject.OK)
	assert.Len(t, subject.MustDelete, 1)
	assert.Len(t, subject.After.Pods(), 2)
}

func TestAManifestAheadOfWhatItNeedsIsWarnedOf(t *testing.T) {
	namespace := func(name string) *v1.Namespace { return &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	sim, web := simtest.New(t, simtest.Node("n").Build(t), namespace("default")), simtest.Pod("web").Namespace("shop").BuildDeployment(t, 1)
	assert.Contains(t, warningCodes(must(sim.Apply(t.Context(), web, namespace("shop")))), simulate.WarningNotModelled)
	assert.NotContains(t, warningCodes(must(sim.Apply(t.Context(), namespace("shop"), web))), simulate.WarningNotModelled)
}

func TestADaemonSetThatStopsSurgingMakesWay(t *testing.T) {
	edge := simtest.Pod("edge").HostPort(80).BuildDaemonSet(t)
	running := simtest.Apply(t, simtest.New(t, simtest.Node("n").BuildPool(t, 3)), edge).Schedules().After()
	surging := edge.DeepCopy()
	surging.Spec.Template.Spec.Containers[0].Image = "edge:2"
	plain := surging.DeepCopy()
	surging.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
		MaxSurge: new(intstr.FromInt32(2)), MaxUnavailable: new(intstr.FromInt32(0)),
	}
	stuck := simtest.Apply(t, running, surging)
	assert.Equal(t, map[simulate.Verdict]int{simulate.Unschedulable: 2}, verdicts(stuck.Outcome().Subjects[0]))
	simtest.Apply(t, stuck.After(), plain).Schedules()
}

func TestWhatACaptureLeavesOutIsNoChange(t *testing.T) {
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "fast"}, Provisioner: "disk.example.com", Parameters: map[string]string{"type": "ssd"},
	}
	live := class.DeepCopy()
	live.UID, live.CreationTimestamp = "fast", metav1.Unix(1e9, 0)
	captured := must(simulate.New(must(snapshot.Capture(t.Context(), fake.NewSimpleClientset(live, simtest.Node("n").Build(t))))))
	defer captured.Close()
	assert.True(t, must(captured.Apply(t.Context(), class)).OK())

	class.Parameters["type"] = "hdd"
	assert.False(t, must(simtest.New(t, live).Apply(t.Context(), class)).OK())
	class.Provisioner = "other.example.com"
	assert.False(t, must(captured.Apply(t.Context(), class)).OK())
}
