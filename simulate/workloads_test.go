package simulate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func only(result *simtest.Result) simulate.Subject { return result.Outcome().Subjects[0] }

func verdicts(subject simulate.Subject) map[simulate.Verdict]int {
	counts := map[simulate.Verdict]int{}
	for _, pod := range subject.Pods {
		counts[pod.Verdict]++
	}
	return counts
}

func TestAnUpdateDoesNotCountOldPodsTwice(t *testing.T) {
	web := simtest.Pod("web").CPU("1")
	full := simtest.Apply(t, simtest.New(t, simtest.Node("a").Build(t)), web.BuildDeployment(t, 4)).Schedules().After()

	same := only(simtest.Apply(t, full, web.BuildDeployment(t, 4)).Schedules())
	assert.Equal(t, 4, same.Running)
	assert.Empty(t, same.Pods)

	// The default strategy lets one old pod go first.
	next := web.Label("version", "2").BuildDeployment(t, 4)
	assert.Equal(t, map[simulate.Verdict]int{simulate.Schedulable: 4}, verdicts(only(simtest.Apply(t, full, next))))

	// With no replicas in the manifest, the live count stands.
	next.Spec.Replicas = nil
	next.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0))}
	stuck := only(simtest.Apply(t, full, next))
	assert.False(t, stuck.OK)
	assert.Equal(t, 4, stuck.Outdated)
	assert.Equal(t, map[simulate.Verdict]int{simulate.Unschedulable: 1}, verdicts(stuck))

	next.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	simtest.Apply(t, full, next).Schedules()
}

func TestStatefulSetsAndDaemonSetsAreUpdatedInPlace(t *testing.T) {
	pod := simtest.Pod("app").CPU("3")
	for name, build := range map[string]func(simtest.PodBuilder) runtime.Object{
		"StatefulSet": func(b simtest.PodBuilder) runtime.Object { return b.BuildStatefulSet(t, 2) },
		"DaemonSet":   func(b simtest.PodBuilder) runtime.Object { return b.BuildDaemonSet(t) },
	} {
		full := simtest.Apply(t, simtest.New(t, simtest.Node("n").BuildPool(t, 2)), build(pod)).Schedules().After()
		assert.Len(t, only(simtest.Apply(t, full, build(pod.CPU("4"))).Schedules()).Pods, 2, name)
		assert.False(t, only(simtest.Apply(t, full, build(pod.CPU("5")))).OK, name)
	}
}

func TestAChangedImmutableFieldIsAWarning(t *testing.T) {
	set := func(size string) runtime.Object {
		return simtest.Pod("db").BuildStatefulSet(t, 1, simtest.Claim("data", size))
	}
	sim := simtest.New(t, simtest.Node("a").Build(t), simtest.Volume("disk", "5Gi").Build(t))
	sim = simtest.Apply(t, sim, set("1Gi")).Schedules().After()
	assert.NotContains(t, warningCodes(simtest.Apply(t, sim, set("1Gi")).Outcome()), "ImmutableField")
	assert.Contains(t, warningCodes(simtest.Apply(t, sim, set("2Gi")).Outcome()), "ImmutableField")
}

func TestADaemonSetSaysWhyOtherNodesGetNoPod(t *testing.T) {
	sim := simtest.New(t,
		simtest.Node("cordoned").Label("logs", "on").Cordoned().Build(t),
		simtest.Node("tainted").Label("logs", "on").Taint("gpu", "", v1.TaintEffectNoSchedule).Build(t),
		simtest.Node("unlabelled").Build(t))
	subject := only(simtest.Apply(t, sim, simtest.Pod("agent").NodeSelector("logs", "on").BuildDaemonSet(t)).Schedules())
	assert.Equal(t, "cordoned", subject.Pods[0].Node)
	require.Len(t, subject.SkippedNodes, 2)
	assert.Equal(t, predicates.TaintToleration, subject.SkippedNodes[0].Rejections[0].Predicate)
	assert.Equal(t, predicates.NodeAffinity, subject.SkippedNodes[1].Rejections[0].Predicate)
}

func TestACronJobIsJudgedByItsNextRun(t *testing.T) {
	template := simtest.Pod("report").CPU("3").BuildDeployment(t, 1).Spec.Template
	template.Spec.RestartPolicy = v1.RestartPolicyNever
	cron := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: "report"}, Spec: batchv1.CronJobSpec{
		Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Parallelism: new(int32(2)), Template: template}},
	}}
	sim := simtest.New(t, simtest.Node("a").Build(t))
	applied := simtest.Apply(t, sim, cron)
	assert.Equal(t, map[simulate.Verdict]int{simulate.Schedulable: 1, simulate.Unschedulable: 1}, verdicts(only(applied)))
	found := only(simtest.Inspect(t, applied.After()))
	assert.Equal(t, "CronJob", found.Kind)
	assert.Equal(t, 1, found.Running)

	cron.Spec.Suspend = new(true)
	assert.Equal(t, simulate.Suspended, only(simtest.Apply(t, sim, cron)).Hold)
}

func TestAWorkloadMayWaitForALaterOne(t *testing.T) {
	sim := simtest.New(t, simtest.Node("n").BuildPool(t, 2))
	simtest.Apply(t, sim, simtest.Pod("web").Near("cache", v1.LabelHostname).BuildDeployment(t, 2), simtest.Pod("cache").Build(t)).
		Schedules()
}

func TestOtherManifestsJoinTheCluster(t *testing.T) {
	sim := simtest.New(t, simtest.Node("a").Build(t), &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
	web := simtest.Pod("web").Namespace("shop").BuildDeployment(t, 2)
	simtest.Apply(t, sim, web).RefusedBy(predicates.NamespaceLifecycle)
	namespace := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	simtest.Apply(t, sim, web, namespace, &v1.ConfigMap{}).Schedules()
	simtest.Apply(t, sim, web, namespace, simtest.Quota("small").Namespace("shop").Hard(v1.ResourcePods, "1").Build(t)).
		RefusedBy(predicates.ResourceQuota)
}

func TestOneRunRevealsEveryRefusalAndTheMatrix(t *testing.T) {
	sim := simtest.New(t, simtest.Node("a").Build(t),
		&v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}},
		&v1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: "default", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "baseline"}},
		},
		simtest.Quota("small").Hard(v1.ResourceRequestsCPU, "1").Build(t))
	pod := simtest.Pod("web").CPU("8").HostPort(80).Build(t)
	pod.Spec.ServiceAccountName = "web"
	subject := only(simtest.Apply(t, sim, pod).RejectedBy(predicates.NodeResourcesFit, "a"))
	var steps []predicates.Name
	for _, refusal := range subject.Refusals {
		steps = append(steps, refusal.Code)
	}
	assert.Equal(t, []predicates.Name{predicates.ServiceAccount, predicates.PodSecurity, predicates.ResourceQuota}, steps)
}

func TestFinishedPodsTakeNoRoom(t *testing.T) {
	done := simtest.Pod("done").CPU("4").RunningOn("a").Build(t)
	done.Status.Phase = v1.PodSucceeded
	simtest.Apply(t, simtest.New(t, simtest.Node("a").Build(t), done), simtest.Pod("web").CPU("4").Build(t)).Schedules()
}

func TestADumpedQuotaFollowsADerivedSnapshot(t *testing.T) {
	quota := dumped(simtest.Quota("pods").Hard(v1.ResourcePods, "5").Build(t))
	// The snapshot holds only one of the five pods that it counts.
	quota.Status = v1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: v1.ResourceList{v1.ResourcePods: resource.MustParse("5")}}
	old := dumped(simtest.Pod("old").RunningOn("a").Build(t))
	sim := simtest.New(t, simtest.Node("a").Build(t), quota, old)
	simtest.Apply(t, sim, simtest.Pod("web").Build(t)).RefusedBy(predicates.ResourceQuota)

	freed := must(sim.On(must(sim.Snapshot().Without(old))))
	assert.Equal(t, map[simulate.Verdict]int{simulate.Schedulable: 1, simulate.NotCreated: 1},
		verdicts(only(simtest.Apply(t, freed, simtest.Pod("web").BuildDeployment(t, 2)))))
}

func TestAPodThatNamesItsNodeMeetsOnlyTheKubelet(t *testing.T) {
	sim := simtest.New(t, simtest.Node("a").Taint("x", "", v1.TaintEffectNoSchedule).Build(t))
	pod := simtest.Pod("web").RunningOn("a")
	assert.True(t, must(sim.Pod(t.Context(), pod.Build(t))).Placed())
	assert.Equal(t, "Rejected", must(sim.Pod(t.Context(), pod.CPU("5").Build(t))).Kubelet.Reason)
	assert.Equal(t, "NodeMissing", must(sim.Pod(t.Context(), pod.RunningOn("b").Build(t))).Kubelet.Reason)
}

func BenchmarkLoadSetUpAndAnswer(b *testing.B) {
	for b.Loop() {
		sim := must(simulate.New(must(snapshot.Load(fourNodes))))
		must(sim.Inspect(b.Context()))
		sim.Close()
	}
}

func BenchmarkReplicasOnAThousandNodes(b *testing.B) {
	sim := simtest.New(b, simtest.Node("n").BuildPool(b, 1000, "a", "b", "c"))
	plain := simtest.Pod("web").CPU("500m")
	for name, pod := range map[string]simtest.PodBuilder{"plain": plain, "spread": plain.SpreadBy(v1.LabelTopologyZone, 1)} {
		for _, replicas := range []int32{250, 500, 1000, 2000} {
			web := pod.BuildDeployment(b, replicas)
			b.Run(fmt.Sprint(name, "/", replicas), func(b *testing.B) {
				for b.Loop() {
					require.True(b, must(sim.Apply(b.Context(), web)).OK())
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N)/float64(replicas), "µs/replica")
			})
		}
	}
}
