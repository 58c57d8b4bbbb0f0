package workload_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/input/capture"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// The manifests here have the image "app:1", and their pods request one cpu.
const oneCPU = `{spec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: "1"}}}]}}`

func custom(apiVersion, kind, spec string) string {
	return ruletest.Object(apiVersion, kind, "metadata: {name: own}, spec: {"+strings.ReplaceAll(spec, "POD", oneCPU)+"}")
}

func deploymentConfig(more string) string {
	return custom("apps.openshift.io/v1", "DeploymentConfig", "replicas: 4, template: POD, "+more)
}

func leaderWorkerSet(rolling string) string {
	return custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "replicas: 2, leaderWorkerTemplate: {size: 3, leaderTemplate: POD, workerTemplate: POD}, "+
		"rolloutStrategy: {rollingUpdateConfiguration: {"+rolling+"}}")
}

func jobSet(more string) string {
	return custom("jobset.x-k8s.io/v1alpha2", "JobSet", "replicatedJobs: [{name: a, replicas: 2, template: {spec: {template: POD}}}], "+more)
}

func volcanoJob(more string) string {
	return custom("batch.volcano.sh/v1alpha1", "Job", "tasks: [{name: a, replicas: 2, template: POD}], "+more)
}

func rayCluster(more string) string {
	return custom("ray.io/v1", "RayCluster", "headGroupSpec: {template: POD}, workerGroupSpecs: [{groupName: a, replicas: 1, template: POD}], "+more)
}

func rollout(strategy string) string {
	return custom("argoproj.io/v1alpha1", "Rollout", "replicas: 2, template: POD, strategy: {"+strategy+"}")
}

func read(t *testing.T, text string) []runtime.Object {
	t.Helper()
	return simtest.ReadManifests(t, strings.NewReader(text))
}

func withCPU(t *testing.T, cpu string) *simulate.Simulator {
	t.Helper()
	return simtest.New(t, simtest.Node("worker").CPU(cpu).Build(t))
}

// after returns a simulator for the cluster in which a manifest has been applied.
func after(t *testing.T, sim *simulate.Simulator, manifest string) *simulate.Simulator {
	t.Helper()
	next, err := sim.On(simtest.Apply(t, sim, read(t, manifest)...).Outcome().After)
	require.NoError(t, err)
	return next
}

func newImage(manifest string) string { return strings.ReplaceAll(manifest, "app:1", "app:2") }

func warningsOf(outcome *simulate.Outcome, code string) (text string) {
	for _, w := range outcome.Warnings {
		if w.Code == code {
			text += w.Message
		}
	}
	return text
}

func TestAnUpdateNeedsTheRoomThatItsStrategyTakes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		manifest    string
		pods, spare int
	}{
		"a DeploymentConfig rolls by a quarter":        {deploymentConfig(""), 4, 0},
		"which rounds down to no pod of one":           {strings.Replace(deploymentConfig(""), "replicas: 4", "replicas: 1", 1), 1, 1},
		"its maxSurge alone makes maxUnavailable zero": {deploymentConfig("strategy: {rollingParams: {maxSurge: 1}}"), 4, 1},
		"Recreate outranks rollingParams":              {deploymentConfig("strategy: {type: Recreate, rollingParams: {maxSurge: 1}}"), 4, 0},
		"a LeaderWorkerSet stops a group first":        {leaderWorkerSet(""), 6, 0},
		"its surge is a whole group":                   {leaderWorkerSet("maxSurge: 1, maxUnavailable: 0"), 6, 3},
		"a blue-green Rollout doubles":                 {rollout("blueGreen: {}"), 2, 2},
		"a RayService starts a whole second cluster": {custom("ray.io/v1", "RayService",
			"rayClusterConfig: {headGroupSpec: {template: POD}, workerGroupSpecs: [{groupName: a, replicas: 2, template: POD}]}"), 3, 3},
		"a Rollout takes a text for a percentage":        {rollout(`canary: {maxSurge: "25", maxUnavailable: 0}`), 2, 1},
		"a RayCluster that recreates needs no more room": {rayCluster("upgradeStrategy: {type: Recreate}"), 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ends := func(spare int) bool {
				sim := after(t, withCPU(t, fmt.Sprint(test.pods+spare)), test.manifest)
				outcome := simtest.Apply(t, sim, read(t, newImage(test.manifest))...).Outcome()
				for _, pod := range outcome.After.Pods() {
					assert.True(t, !outcome.OK() || pod.Spec.Containers[0].Image == "app:2", pod.Name)
				}
				return outcome.OK()
			}
			assert.True(t, ends(test.spare))
			assert.False(t, test.spare > 0 && ends(test.spare-1))
		})
	}
}

func TestAServersDefaultsAreNoRollout(t *testing.T) {
	t.Parallel()
	manifest := deploymentConfig("strategy: {rollingParams: {maxSurge: 1}}")
	stored := strings.Replace(manifest, `image: "app:1"`, `image: "app:1", terminationMessagePath: /dev/termination-log`, 1)
	sim := after(t, withCPU(t, "4"), stored)
	simtest.Apply(t, sim, read(t, strings.Replace(manifest, "app:1", " ", 1))...).Schedules()
}

func TestAnUpdateOfAnImmutableFieldIsRefused(t *testing.T) {
	t.Parallel()
	tolerating := func(manifest string) string {
		return strings.Replace(manifest, "containers:", "tolerations: [{operator: Exists}], containers:", 1)
	}
	three := func(manifest string) string { return strings.Replace(manifest, "replicas: 2", "replicas: 3", 1) }
	for name, test := range map[string]struct {
		live, next, field string
		unknown           bool
	}{
		"a JobSet's image":               {live: jobSet(""), next: newImage(jobSet("")), field: "spec.replicatedJobs[0].template.spec.template"},
		"its number of Jobs":             {live: jobSet(""), next: three(jobSet("")), field: "spec.replicatedJobs"},
		"its tolerations":                {live: jobSet(""), next: tolerating(jobSet("")), field: "spec.replicatedJobs[0]"},
		"but not while it is suspended":  {live: jobSet("suspend: true"), next: tolerating(jobSet(""))},
		"nor what its webhook has set":   {live: strings.Replace(jobSet(""), "containers:", "restartPolicy: OnFailure, containers:", 1), next: jobSet("")},
		"what a queue may have set":      {live: tolerating(jobSet("")), next: jobSet(""), unknown: true},
		"a Volcano Job's image":          {live: volcanoJob(""), next: newImage(volcanoJob("")), field: "spec.tasks[0].template"},
		"its queue":                      {live: volcanoJob("queue: a"), next: volcanoJob("queue: b"), field: "spec.queue"},
		"but not its number of replicas": {live: volcanoJob(""), next: three(volcanoJob(""))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := simtest.Apply(t, after(t, withCPU(t, "8"), test.live), read(t, test.next)...).Outcome()
			assert.Equal(t, test.unknown, warningsOf(outcome, simulate.WarningUnknownChange) != "")
			if refusals := outcome.Subjects[0].Refusals; test.field == "" {
				assert.Empty(t, refusals)
			} else if assert.NotEmpty(t, refusals) {
				assert.Equal(t, predicates.Update, refusals[0].Code)
				assert.Contains(t, refusals[0].Message, test.field)
			}
		})
	}
}

func TestAFixDeletesThePendingPodsThatTheControllerKeeps(t *testing.T) {
	t.Parallel()
	pending := func(role string) string {
		return ruletest.Object("v1", "Pod", "metadata: {name: "+role+", labels: {ray.io/node-type: "+role+"}, "+
			"ownerReferences: [{apiVersion: ray.io/v1, kind: RayCluster, name: own, controller: true}]}, "+oneCPU[1:len(oneCPU)-1])
	}
	sim := simtest.Load(t, written(t, ruletest.Node("node", "", "taints: [{key: team, effect: NoSchedule}]")+rayCluster("")+pending("head")+pending("worker")))
	report, err := explain.Explain(t.Context(), sim, simtest.Inspect(t, sim).Outcome())
	require.NoError(t, err)
	fixes, deleted := report.Subjects[0].Fixes, 0
	i := slices.IndexFunc(fixes, func(f explain.Fix) bool { return f.Kind == explain.ChangeWorkload && f.Verified })
	require.GreaterOrEqual(t, i, 0)
	for _, change := range fixes[i].Changes {
		if change.Op == "delete" && change.Kind == "Pod" {
			deleted++
		}
	}
	assert.Equal(t, 2, deleted)
}

func TestWhatAControllerAddsTakesRoom(t *testing.T) {
	t.Parallel()
	for cpu, manifest := range map[int]string{
		2000: rayCluster(""),
		2500: rayCluster("enableInTreeAutoscaling: true"),
		4000: rayCluster(`enableInTreeAutoscaling: true, autoscalerOptions: {resources: {requests: {cpu: "2"}}}`),
		210:  strings.ReplaceAll(rayCluster(""), `cpu: "1"`, "cpu: 10m"),
	} {
		fits := func(cpu int) bool {
			return simtest.Apply(t, withCPU(t, fmt.Sprintf("%dm", cpu)), read(t, manifest)...).Outcome().OK()
		}
		assert.True(t, fits(cpu), manifest)
		assert.False(t, fits(cpu-1), manifest)
	}
	outcome := simtest.Apply(t, withCPU(t, "2"), read(t, ruletest.Object("scheduling.k8s.io/v1", "PriorityClass", "metadata: {name: high}, value: 7")+
		volcanoJob("priorityClassName: high"))...).Outcome()
	assert.EqualValues(t, 7, *outcome.Subjects[0].Pods[0].Pod.Spec.Priority)
}

func TestWhatIsNotModelledLeavesAnAnswerUnchecked(t *testing.T) {
	t.Parallel()
	mounting := func(manifest string) string {
		return strings.Replace(manifest, "name: app,", "name: app, volumeMounts: [{name: data, mountPath: /data}],", 1)
	}
	inTurn := strings.Replace(jobSet(""), "name: a,", "name: a, dependsOn: [{name: b, status: Complete}],", 1)
	for _, test := range []struct {
		manifest, cpu string
		ok            bool
		says          string
	}{
		{jobSet(""), "2", true, ""},
		{mounting(jobSet("")), "2", false, ""},
		{mounting(jobSet("volumeClaimPolicies: [{}]")), "2", true, "volumeClaimPolicies"},
		{mounting(rayCluster("")), "2", true, "lacks volume data"},
		{jobSet("managedBy: example.com/other"), "2", true, "another controller"},
		{jobSet("managedBy: jobset.sigs.k8s.io/jobset-controller"), "2", true, ""},
		{inTurn, "2", true, ""},
		{inTurn, "1", false, "wait for others"},
		{volcanoJob("networkTopology: {mode: hard}"), "2", true, "network topology"},
		{volcanoJob("networkTopology: {mode: hard}"), "1", false, ""},
		{rollout("canary: {steps: [{setWeight: 5}, {experiment: {}}]}"), "2", true, ""},
		{deploymentConfig(""), "4", true, ""},
		{deploymentConfig("") + ruletest.Object("v1", "ResourceQuota", `metadata: {name: few}, spec: {hard: {pods: "4"}}`), "4", true, "deployer pod"},
		{custom("serving.knative.dev/v1", "Service", "template: POD"), "1", true, "queue-proxy"},
		{custom("example.com/v1", "Fleet", "replicas: 1, template: POD"), "1", true, "does not know its controller"},
		{leaderWorkerSet("") + ruletest.Object("autoscaling/v2", "HorizontalPodAutoscaler",
			"metadata: {name: own}, spec: {scaleTargetRef: {kind: LeaderWorkerSet, name: own}, minReplicas: 5, maxReplicas: 5}"), "6", true, "bounds of"},
	} {
		outcome := simtest.Apply(t, withCPU(t, test.cpu), read(t, test.manifest)...).Outcome()
		unchecked := warningsOf(outcome, simulate.WarningNotChecked)
		assert.Equal(t, test.ok, outcome.OK(), test.manifest)
		assert.Equal(t, test.says == "", unchecked == "", "%s%s", test.manifest, unchecked)
		assert.Contains(t, unchecked, test.says)
	}
	experiment := rollout("canary: {steps: [{setWeight: 5}, {experiment: {}}]}")
	updated := simtest.Apply(t, after(t, withCPU(t, "4"), experiment), read(t, newImage(experiment))...).Outcome()
	assert.Contains(t, warningsOf(updated, simulate.WarningNotChecked), "experiments")
}

func TestACaptureKeepsWhatTheRowsRead(t *testing.T) {
	t.Parallel()
	exclusive := strings.Replace(jobSet("volumeClaimPolicies: [{secret: x}]"), "name: own",
		"name: own, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: kubernetes.io/hostname}", 1)
	manifest := read(t, exclusive)[0].(store.Object)
	capture.RedactFields(manifest)
	assert.NotContains(t, fmt.Sprint(manifest), "secret")
	assert.False(t, simtest.Apply(t, withCPU(t, "8"), manifest).Outcome().OK())
	two := simtest.New(t, simtest.Node("worker").BuildPool(t, 2))
	assert.Contains(t, warningsOf(simtest.Apply(t, two, manifest).Schedules().Outcome(), simulate.WarningNotChecked), "volumeClaimPolicies")
}

func TestAnUnknownKindThatMayRunPodsIsNotChecked(t *testing.T) {
	t.Parallel()
	for manifest, runsPods := range map[string]bool{
		custom("example.com/v1", "Store", "tiers: {hot: {nodes: {replicas: 3}}}"):        true,
		custom("example.com/v1", "Store", "tiers: [{pool: {podSpec: {nodeName: a}}}]"):   true,
		custom("argoproj.io/v1alpha1", "Experiment", "templates: [{template: POD}]"):     true,
		custom("argoproj.io/v1alpha1", "AnalysisTemplate", "metrics: [{template: POD}]"): false,
		custom("kafka.strimzi.io/v1beta2", "KafkaTopic", "replicas: 3"):                  false,
		custom("example.com/v1", "Route", "host: example.com"):                           false,
	} {
		outcome, err := withCPU(t, "1").Apply(t.Context(), read(t, manifest+ruletest.Pod("web", "1", ""))...)
		require.NoError(t, err)
		assert.Equal(t, runsPods, warningsOf(outcome, simulate.WarningNotChecked) != "", manifest)
	}
}

func TestADrainLeavesTheExclusiveTopologyOfAChildUnchecked(t *testing.T) {
	t.Parallel()
	const owned = "ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true}]"
	job := ruletest.Object("batch/v1", "Job", "metadata: {name: own-a-0, "+fmt.Sprintf(owned, "jobset.x-k8s.io/v1alpha2", "JobSet", "own")+"}, spec: {template: "+
		"{metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}")
	pod := ruletest.Object("v1", "Pod", "metadata: {name: first, "+fmt.Sprintf(owned, "batch/v1", "Job", "own-a-0")+"}, "+
		"spec: {nodeName: a, containers: [{name: app, image: app}]}")
	sim := simtest.Load(t, written(t, ruletest.Node("a", "rack: one", "")+ruletest.Node("b", "rack: two", "")+job+pod))
	assert.Contains(t, warningsOf(simtest.Drain(t, sim, "a").Outcome(), simulate.WarningNotChecked), "in one rack")
}
