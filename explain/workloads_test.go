package explain_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func job(name string, pods int, cpu, metadata, spec, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, %s}, spec: {parallelism: %d, template: %s, %s}}`,
		name, metadata, pods, template(name, cpu, "restartPolicy: Never, "+podSpec), spec)
}

func podGroup(spec string) string {
	return `{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: crew}, spec: {` + spec + `}}`
}

func gangOf(minimum int) string {
	return podGroup(fmt.Sprintf("schedulingPolicy: {gang: {minCount: %d}}", minimum))
}

func member(name string, pods int, cpu string) string {
	return job(name, pods, cpu, "", "", "schedulingGroup: {podGroupName: crew}")
}

func volcanoJob(pods int, cpu, queue string) string {
	return fmt.Sprintf(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: train},
  spec: {queue: %s, tasks: [{name: worker, replicas: %d, template: %s}]}}`, queue, pods, template("train", cpu, ""))
}

func coscheduled(name, cpu string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {scheduling.x-k8s.io/pod-group: crew}},
  spec: {schedulerName: plugins, containers: [{name: app, image: app, resources: {requests: {cpu: "%s"}}}]}}`, name, cpu)
}

const (
	coschedulingGroup = `{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: crew}, spec: {minMember: 2}}`
	volcanoQueue      = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: research},
  spec: {capability: {cpu: "6"}}, status: {state: Open, allocated: {cpu: "3"}}}`
	lowly = `{apiVersion: v1, kind: Pod, metadata: {name: lowly},
  spec: {nodeName: n1, priority: -5, containers: [{name: app, image: app, resources: {requests: {cpu: "3"}}}]}}`
)

var gangSituations = map[string]situation{
	"a gang that fits": {cluster: twoNodes, manifests: documents(gangOf(2), member("train", 2, "3")), ok: true, never: []string{"Warning"}},
	"a gang that does not": {
		cluster: twoNodes, manifests: documents(gangOf(3), member("train", 3, "3")),
		says: []string{"0 of 3 pods", "2 of its 3 pods fit", "Add 1 node like n1"},
	},
	"one that does not fit leaves its room to others": {
		cluster: twoNodes, manifests: documents(gangOf(3), member("train", 3, "3"), deployment("web", 2, "3", "")),
		says: []string{"train: 0 of 3", "web: 2 of 2"},
	},
	"one member that fits nowhere is the cause for all": {
		cluster: twoNodes, manifests: documents(gangOf(3), member("workers", 2, "1"), member("head", 1, "9")),
		says: []string{"2 workloads cannot run, for one reason", "2 of its 3 pods fit", "requests 9 cpu"},
	},
	"the group is missing": {
		cluster: twoNodes, manifests: member("train", 2, "1"), says: []string{"PodGroup default/crew does not exist", "holds no PodGroup"},
	},
	"the group is short": {
		cluster: twoNodes, manifests: documents(gangOf(3), member("train", 2, "1")), says: []string{"Run 3 pods at a time instead of 2"},
	},
	"a basic group is no gang": {
		cluster: twoNodes, manifests: documents(podGroup("schedulingPolicy: {basic: {}}"), member("train", 3, "3")), says: []string{"2 of 3"},
	},
	"its pods lack its priority": {
		cluster: twoNodes, manifests: documents(podGroup("priority: 7, schedulingPolicy: {basic: {}}"), member("train", 1, "1")),
		says: []string{"should have the same priority as the pod group's priority, got 0 and 7"},
	},
	"a topology constraint is owned up to": {
		cluster: twoNodes, ok: true, says: []string{"checked only in part"},
		manifests: documents(podGroup("schedulingPolicy: {basic: {}}, schedulingConstraints: {topology: [{key: rack}]}"), member("t", 1, "1")),
	},
	"so is preemption": {
		cluster: documents(twoNodes, lowly), manifests: documents(gangOf(2), member("train", 2, "3")),
		says: []string{"0 of 2", "may preempt pods of lower priority"}, never: []string{"No preemption victims"},
	},
	"Volcano's job is all or nothing": {
		cluster: twoNodes, manifests: volcanoJob(3, "3", "default"),
		says: []string{"0 of 3", "minMember 3", "Add 1 node", "scheduler volcano"}, never: []string{"minCount", "default scheduler ignores"},
	},
	"its queue is too small": {
		cluster: documents(twoNodes, volcanoQueue), manifests: volcanoJob(7, "1", "research"),
		says: []string{"Queue research: it needs 7 cpu, and the queue can give at most 6. Waiting will not help."},
	},
	"its queue is busy": {
		cluster: documents(twoNodes, volcanoQueue), manifests: volcanoJob(4, "1", "research"),
		says: []string{"3 of 6 is free. It can start once"},
	},
	"its queue has room": {cluster: documents(twoNodes, volcanoQueue), manifests: volcanoJob(3, "1", "research"), ok: true},
	"its queue is misspelt": {
		cluster: documents(twoNodes, volcanoQueue), manifests: volcanoJob(1, "1", "reserch"), says: []string{"there is no such queue"},
	},
	"the pods beyond its minimum count too": {
		cluster: documents(twoNodes, volcanoQueue), manifests: strings.Replace(volcanoJob(4, "1", "research"), "tasks:", "minAvailable: 2, tasks:", 1),
		says: []string{"3 of 4 pods", "it needs 4 cpu, and 3 of 6 is free"},
	},
	"a Deployment's own pods fill the queue that it names": {
		cluster: documents(twoNodes, volcanoQueue),
		manifests: `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 7, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}, annotations: {scheduling.volcano.sh/queue-name: research}},
    spec: {schedulerName: volcano, containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]}}}}`,
		says: []string{"3 of 7 pods", "it needs 7 cpu, and the queue can give at most 6"},
	},
	"coscheduling in the default scheduler is unchecked too": {
		cluster:   documents(twoNodes, coschedulingGroup),
		manifests: strings.ReplaceAll(documents(coscheduled("a", "1"), coscheduled("b", "1")), "schedulerName: plugins, ", ""),
		ok:        true, says: []string{"plugins were not run"},
	},
	"a coscheduling group asks for more than the nodes have": {
		cluster: documents(twoNodes, strings.Replace(coschedulingGroup, "minMember: 2", "minMember: 2, minResources: {cpu: 9}", 1),
			coscheduled("a", "1"), coscheduled("b", "1")),
		says: []string{"its minResources has 9 cpu, and all nodes together have 8"},
	},
	"a group's phase": {
		cluster: documents(twoNodes, strings.Replace(coschedulingGroup, "spec:", "status: {phase: Scheduling}, spec:", 1),
			coscheduled("a", "1"), coscheduled("b", "5")),
		says: []string{"Its phase is Scheduling."},
	},
	"coscheduled pods in a snapshot": {
		cluster: documents(twoNodes, coschedulingGroup, coscheduled("a", "1"), coscheduled("b", "5")),
		says:    []string{"for one reason", "minMember 2, and 1 of its 2 pods fits", "requests 5 cpu"},
	},
}

func TestGangs(t *testing.T) { runSituations(t, gangSituations) }

func TestAGangsPodsGetTheRecordedMessages(t *testing.T) {
	t.Parallel()
	dirs, err := filepath.Glob("../testdata/field/workloads/gang-*")
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	for _, dir := range dirs {
		sim := simtest.Load(t, dir+"/after.yaml")
		pods := simtest.Inspect(t, sim).Outcome().Subjects[0].Pods
		require.NotEmpty(t, pods)
		for _, pod := range pods {
			assert.Equal(t, pod.Recorded, pod.Message, "%s: %s", dir, pod.Name)
		}
	}
}

func kueue(spec, status string) string {
	return documents(twoNodes,
		`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: plain}, spec: {}}`,
		`{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: pool}}`,
		clusterQueue("pool", spec, status))
}

func clusterQueue(name, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: %s}, status: {%s}, spec: {namespaceSelector: {},
  resourceGroups: [{coveredResources: [cpu], flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]}], %s}}`, name, status, spec)
}

func cohort(name, parent string) string {
	return fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: %s}, spec: {parentName: %s}}`, name, parent)
}

const inTeam = "labels: {kueue.x-k8s.io/queue-name: team}"

func queuedJob(name string, pods int) string {
	return job(name, pods, "1", inTeam, "suspend: true", "")
}

func kueueWorkload(ownerKind, status string) string {
	return fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, spec: {queueName: team}, status: {%s},
  metadata: {name: entry, ownerReferences: [{apiVersion: v1, kind: %s, name: build, uid: ""}]}}`, status, ownerKind)
}

func refusedQuota(reasons string) string {
	return `conditions: [{type: QuotaReserved, status: "False", message: "couldn't assign flavors to pod set main: ` + reasons + `"}]`
}

const (
	cpuBusy  = "insufficient unused quota for cpu in flavor plain, 1 more needed"
	gatedPod = `{apiVersion: v1, kind: Pod, metadata: {name: build, ` + inTeam + `},
  spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}], containers: [{name: app, image: app}]}}`
)

var lifting = []string{"suspend off", "remove the scheduling gates"}

var queueSituations = map[string]situation{
	"a hook that has ended gives its quota back": {
		cluster: kueue("", ""), ok: true,
		manifests: documents(job("migrate", 3, "1", inTeam+", annotations: {helm.sh/hook: pre-install}", "suspend: true", ""),
			queuedJob("build", 3)),
	},
	"a suspended job that its queue would admit": {
		cluster: kueue("", ""), manifests: queuedJob("build", 4), ok: true, never: []string{"Warning"},
	},
	"one that is larger than the queue": {
		cluster: kueue("", ""), manifests: queuedJob("build", 5), never: lifting,
		says: []string{"ClusterQueue pool: it needs 5 cpu of flavor plain, and the queue can give at most 4. Waiting will not help."},
	},
	"a job that accepts fewer pods": {
		cluster: kueue("", ""), manifests: job("build", 6, "1", inTeam+`, annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}`, "", ""), ok: true,
		says: []string{"4 of 4", "room for only 4 of its 6 pods"},
	},
	"Kueue suspends a job that does not say so": {
		cluster: kueue("", ""), manifests: job("build", 5, "1", inTeam, "", ""), says: []string{"0 of 5"},
	},
	"it may borrow from its cohort": {
		cluster:   documents(kueue("cohortName: all", ""), clusterQueue("other", "cohortName: all", "")),
		manifests: queuedJob("build", 5), ok: true,
	},
	"others hold the quota": {
		cluster:   kueue("", `flavorsReservation: [{name: plain, resources: [{name: cpu, total: "3"}]}]`),
		manifests: queuedJob("build", 2), says: []string{"1 of 4 is free. It can start once others have ended."}, never: lifting,
	},
	"two manifests share it": {
		cluster: kueue("", ""), manifests: documents(queuedJob("a", 3), queuedJob("b", 3)), says: []string{"a: 3 of 3", "b: 0 of 3"},
	},
	"the cohorts' parents form a cycle": {
		cluster: documents(kueue("cohortName: a", ""), cohort("a", "b"), cohort("b", "a")), manifests: queuedJob("build", 1), says: []string{"form a cycle"},
	},
	"a Cohort that the snapshot lacks may have quota": {
		cluster: kueue("cohortName: all", ""), manifests: queuedJob("build", 5), says: []string{"kubectl get cohorts.kueue.x-k8s.io"},
	},
	"an annotation that podfit does not follow": {
		cluster: kueue("", ""), manifests: job("build", 1, "1", inTeam+", annotations: {kueue.x-k8s.io/admission-gated-by: example.com/budget}", "", ""),
		ok: true, says: []string{"does not follow kueue.x-k8s.io/admission-gated-by"},
	},
	"a manifest that raises the quota keeps what is reserved": {
		cluster:   kueue("", `flavorsReservation: [{name: plain, resources: [{name: cpu, total: "3"}]}]`),
		manifests: documents(strings.Replace(clusterQueue("pool", "", ""), "nominalQuota: 4", "nominalQuota: 5", 1), queuedJob("build", 3)),
		says:      []string{"2 of 5 is free"},
	},
	"one pod set takes the flavor that another needs": {
		cluster: documents(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: small}, spec: {}}`,
			strings.Replace(kueue("", ""), "nominalQuota: 4}]}", "nominalQuota: 4}]}, {name: small, resources: [{name: cpu, nominalQuota: 1}]}", 1)),
		manifests: fmt.Sprintf(`{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: train, %s}, spec: {replicatedJobs: [
  {name: leader, template: {spec: {template: %s}}}, {name: workers, template: {spec: {template: %s}}}]}}`,
			inTeam, template("leader", "1", "restartPolicy: Never"), template("workers", "4", "restartPolicy: Never")),
		says: []string{"another way to share the flavors"},
	},
	"the default queue is named": {
		cluster: strings.Replace(kueue("", ""), "name: team", "name: default", 1), manifests: deployment("web", 5, "1", ""), never: lifting,
		says: []string{"4 of 5 pods", "Kueue gives it LocalQueue default", "Waiting will not help"},
	},
	"a workload that waits holds up a StrictFIFO queue": {
		cluster: kueue("queueingStrategy: StrictFIFO", ""), manifests: documents(queuedJob("a", 5), queuedJob("b", 1)),
		says: []string{"b: 0 of 1", "waits ahead of it"},
	},
	"the queue is stopped": {cluster: kueue("stopPolicy: Hold", ""), manifests: queuedJob("build", 1), says: []string{"stopPolicy is Hold"}},
	"the queue is misspelt": {
		cluster: kueue("", ""), manifests: strings.Replace(queuedJob("build", 1), "team", "teem", 1), says: []string{"LocalQueue teem"},
	},
	"a flavor's labels reach the pods": {
		cluster: strings.Replace(kueue("", ""), "spec: {}", "spec: {nodeLabels: {tier: spot}}", 1), manifests: queuedJob("build", 1),
		says: []string{"tier=spot"},
	},
	"a snapshot without queues": {
		cluster: twoNodes, manifests: queuedJob("build", 1), ok: true, says: []string{"the quota of team went unchecked"},
	},
	"the status says that it is busy": {
		cluster: documents(kueue("", ""), queuedJob("build", 1), kueueWorkload("Job", refusedQuota(cpuBusy))),
		says:    []string{"ClusterQueue pool: others use the cpu that it needs. It can start once others have ended."}, never: lifting,
	},
	"a busy flavor that is also too small is no hope": {
		cluster: documents(kueue("", ""), queuedJob("build", 1),
			kueueWorkload("Job", refusedQuota("insufficient quota for memory in flavor plain, request > maximum capacity, "+cpuBusy))),
		says: []string{"more memory than the queue can ever give. Waiting will not help."},
	},
	"an admission check": {
		cluster: documents(kueue("", ""), queuedJob("build", 1), kueueWorkload("Job",
			`conditions: [{type: QuotaReserved, status: "True"}], admissionChecks: [{name: nodes, state: Pending, message: no stock}]`)),
		says: []string{"admission check nodes is Pending", "no stock"}, never: lifting,
	},
	"a pod behind Kueue's gate": {
		cluster: documents(kueue("", ""), gatedPod, kueueWorkload("Pod", refusedQuota(cpuBusy))), says: []string{"others use the cpu"},
		never: lifting,
	},
	"and with no word from Kueue": {cluster: documents(twoNodes, gatedPod), says: []string{"LocalQueue team"}, never: lifting},
}

func TestQueues(t *testing.T) { runSituations(t, queueSituations) }

func autoscaler(kind string, least, most int) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {kind: %s, name: web}, minReplicas: %d, maxReplicas: %d}}`, kind, least, most)
}

func rollout(replicas int, cpu string) string {
	return strings.NewReplacer("apps/v1", "argoproj.io/v1alpha1", "Deployment", "Rollout").Replace(deployment("web", replicas, cpu, ""))
}

const scaledObject = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web},
  spec: {scaleTargetRef: {name: web}, minReplicaCount: 9}}`

var scalerSituations = map[string]situation{
	"the minimum does not fit": {
		cluster: twoNodes, manifests: documents(deployment("web", 1, "1", ""), autoscaler("Deployment", 9, 9)), says: []string{"8 of 9"},
	},
	"the maximum does not": {
		cluster: twoNodes, manifests: documents(deployment("web", 1, "1", ""), autoscaler("Deployment", 2, 20)), ok: true,
		says: []string{"2 of 2", "to 20 replicas, and only 8 would fit"},
	},
	"both do": {
		cluster: twoNodes, manifests: documents(deployment("web", 1, "1", ""), autoscaler("Deployment", 2, 8)), ok: true,
		never: []string{"only"},
	},
	"the scaler is in the cluster, and scales a Rollout": {
		cluster: documents(twoNodes, autoscaler("Rollout", 9, 9)), manifests: rollout(1, "1"), says: []string{"8 of 9"},
	},
	"KEDA scales up from zero": {cluster: twoNodes, manifests: documents(deployment("web", 0, "1", ""), scaledObject), says: []string{"8 of 9"}},
}

func TestScalers(t *testing.T) { runSituations(t, scalerSituations) }

func custom(apiVersion, kind, spec string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: x}, spec: {%s}}`, apiVersion, kind, spec)
}

// rolloutsSet is the ReplicaSet of a Rollout, with its pod.
var rolloutsSet = documents(
	fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-abc,
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web, uid: u, controller: true}]},
  spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: %s}}`, template("web", "5", "")),
	`{apiVersion: v1, kind: Pod, metadata: {name: web-abc-1, labels: {app: web},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, uid: v, controller: true}]},
  spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "5"}}}]}}`)

func TestWhatIsNotBuiltIn(t *testing.T) {
	runSituations(t, map[string]situation{
		"operators' kinds are named, and the others listed": {
			cluster: twoNodes, ok: true,
			manifests: documents(custom("monitoring.coreos.com/v1", "Prometheus", ""),
				custom("kafka.strimzi.io/v1", "KafkaTopic", "replicas: 3"),
				custom("example.com/v1", "Cache", "shards: {replicas: 3}"), custom("cert-manager.io/v1", "Certificate", "secretName: x")),
			says: []string{"Prometheus default/x and Cache default/x were not checked", "Passed over: Certificate, KafkaTopic"},
		},
		"a Rollout whose template is elsewhere": {
			cluster: twoNodes, ok: true, says: []string{"x: was not checked", "Deployment gone"},
			manifests: custom("argoproj.io/v1alpha1", "Rollout", "workloadRef: {apiVersion: apps/v1, kind: Deployment, name: gone}"),
		},
		"a known kind with no template": {
			cluster: twoNodes, ok: true, manifests: custom("ray.io/v1", "RayJob", "clusterSelector: {a: b}"), says: []string{"no pod template"},
		},
		"pods stand under their Rollout": {
			cluster: documents(twoNodes, rollout(1, "5"), rolloutsSet), says: []string{"Rollout default/web: 0 of 1", "Lower the cpu request"},
		},
		"also if the snapshot lacks it": {
			cluster: documents(twoNodes, rolloutsSet), says: []string{"Rollout default/web: 0 of 1", "(simulated: runs on"},
		},
	})
}

func TestAnOwnerCanBeNamed(t *testing.T) {
	t.Parallel()
	for _, cluster := range []string{documents(twoNodes, rolloutsSet), documents(twoNodes, rolloutsSet, rollout(1, "5"))} {
		sim := simulatorOf(t, cluster)
		for _, word := range []string{"rollout", "ro", "rollouts.argoproj.io"} {
			subject := simtest.Inspect(t, sim, simulate.Ref{Kind: word, Name: "web"}).Outcome().Subjects[0]
			assert.Equal(t, "Rollout web-abc-1", subject.Kind+" "+subject.Pods[0].Name)
		}
		_, err := sim.Inspect(t.Context(), simulate.Ref{Kind: "rollout", Name: "api"})
		assert.ErrorIs(t, err, snapshot.ErrNotFound)
	}
}
