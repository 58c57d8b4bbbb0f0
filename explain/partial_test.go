package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/simulate"
)

// stored is what an API server adds to an object's metadata.
func stored(name string) string {
	return fmt.Sprintf(`name: %s, uid: uid-%[1]s, creationTimestamp: "2026-01-01T00:00:00Z"`, name)
}

var dumpedNode = `{apiVersion: v1, kind: Node, metadata: {` + stored("n1") + `, labels: {disk: ssd}},
  status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}`

func daemonSet(selector string) string {
	return `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: plugin}, spec: {selector: {matchLabels: {app: plugin}}, template: ` +
		template("plugin", "100m", "nodeSelector: {"+selector+"}") + `}}`
}

func TestADaemonSetThatMatchesNoNode(t *testing.T) {
	t.Parallel()
	idle := documents(dumpedNode, daemonSet("accelerator: tpu"))
	runSituations(t, map[string]situation{
		"is no fault of the cluster": {cluster: idle, ok: true, never: []string{"plugin"}},
		"may be applied again":       {cluster: idle, manifests: daemonSet("accelerator: tpu"), ok: true, says: []string{"1 workload is unchanged"}},
		"may not be added":           {cluster: dumpedNode, manifests: daemonSet("accelerator: tpu"), says: []string{"matches no node"}},
		"may not be changed to that": {cluster: documents(dumpedNode, daemonSet("disk: ssd")), manifests: daemonSet("accelerator: tpu")},
		"may be for another type of machine": {
			cluster: documents(strings.Replace(dumpedNode, "disk: ssd", "node.kubernetes.io/instance-type: m5.large", 1),
				daemonSet("node.kubernetes.io/instance-type: g5.large")), ok: true,
		},
		"is mentioned if only a taint keeps it off": {
			cluster: documents(strings.Replace(dumpedNode, "status:", "spec: {taints: [{key: team, effect: NoSchedule}]}, status:", 1),
				daemonSet("disk: ssd")), ok: true, says: []string{"plugin: matches no node"},
		},
		"is a fault by a near miss": {cluster: documents(dumpedNode, daemonSet("disk: SSD")), says: []string{"disk=ssd"}},
	})

	outcome, err := simulatorOf(t, idle).Inspect(t.Context(), simulate.Ref{Kind: "DaemonSet", Name: "plugin"})
	require.NoError(t, err)
	assert.False(t, outcome.OK(), "it was asked about")

	sim := simulatorOf(t, documents(dumpedNode, daemonSet("disk: ssd")))
	relabelled, err := sim.Snapshot().LabelNode("n1", "disk", "tape")
	require.NoError(t, err)
	sim, err = sim.On(relabelled)
	require.NoError(t, err)
	outcome, err = sim.Inspect(t.Context())
	require.NoError(t, err)
	assert.False(t, outcome.OK(), "a what-if has taken its node")
}

// runningPod has a node, and spec continues its spec.
func runningPod(name, owner, spec string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {` + stored(name) + `, ` + owner + `},
  spec: {nodeName: n1, containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}], ` + spec + `},
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
}

func TestWhatRunsProvesWhatItNeeds(t *testing.T) {
	t.Parallel()
	const needs = `serviceAccountName: shop, volumes: [{name: data, persistentVolumeClaim: {claimName: pages}}]`
	otherAccount := `{apiVersion: v1, kind: ServiceAccount, metadata: {` + stored("builder") + `}}`
	dump, web := documents(dumpedNode, otherAccount, runningPod("first", "", needs)), deployment("web", 1, "1", needs)
	runSituations(t, map[string]situation{
		"its account and its claim exist": {cluster: dump, manifests: web, ok: true, says: []string{"claim pages or its volume"}},
		"another account is unknown": {
			cluster: dump, manifests: deployment("web", 1, "1", "serviceAccountName: other"), ok: true, says: []string{"other went unchecked"},
		},
		"unless the list has the default one": {
			cluster:   documents(dump, strings.ReplaceAll(otherAccount, "builder", "default")),
			manifests: deployment("web", 1, "1", "serviceAccountName: other"), says: []string{"ServiceAccount other does not exist"},
		},
	})

	sim := simulatorOf(t, dump)
	whole, err := sim.On(sim.Snapshot().DeclareWhole())
	require.NoError(t, err)
	outcome, err := whole.Apply(t.Context(), manifestsOf(t, web)...)
	require.NoError(t, err)
	assert.False(t, outcome.OK(), "what a whole snapshot lacks is missing")
}

func TestWhatTheClusterDidNotFindIsMissing(t *testing.T) {
	t.Parallel()
	const account = "serviceAccountName: shop"
	refusedAt := func(at string) string {
		return documents(dumpedNode, runningPod("first", "", account), `{apiVersion: v1, kind: Event, metadata: {`+stored("refusal")+`},
  involvedObject: {apiVersion: batch/v1, kind: Job, namespace: default, name: report}, type: Warning, reason: FailedCreate,
  lastTimestamp: "`+at+`", message: 'error looking up service account default/shop: serviceaccount "shop" not found'}`)
	}
	kata := `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {` + stored("kata") + `}, handler: kata}`
	runSituations(t, map[string]situation{
		"after the pod was made": {
			cluster: refusedAt("2026-01-02T00:00:00Z"), manifests: deployment("web", 1, "1", account), says: []string{"shop does not exist"},
		},
		"before the pod was made": {cluster: refusedAt("2025-12-31T00:00:00Z"), manifests: deployment("web", 1, "1", account), ok: true},
		"one deleted class does not make the list partial": {
			cluster:   documents(dumpedNode, kata, runningPod("first", "", "runtimeClassName: gvisor")),
			manifests: deployment("web", 1, "1", "runtimeClassName: ktaa"), says: []string{"ktaa does not exist"},
		},
	})
}

func TestAClaimWhoseVolumeIsLeftOut(t *testing.T) {
	t.Parallel()
	const mount = `volumes: [{name: data, persistentVolumeClaim: {claimName: pages}}]`
	claim := func(metadata, mode, spec, phase string) string {
		return documents(dumpedNode, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {`+stored("pages")+`, `+metadata+`},
  spec: {accessModes: [`+mode+`], resources: {requests: {storage: 1Gi}}, `+spec+`}, status: {phase: `+phase+`}}`)
	}
	const bound, volume = `annotations: {pv.kubernetes.io/bind-completed: "yes"}`, "volumeName: disk"
	const provisioned = `annotations: {volume.kubernetes.io/storage-provisioner: disks.example.com}`
	waiting := `{apiVersion: v1, kind: Pod, metadata: {` + stored("wiki") + `}, spec: {containers: [{name: app, image: app}], ` + mount + `},
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable,
    message: "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."}]}}`
	two := deployment("web", 2, "1", mount)
	runSituations(t, map[string]situation{
		"may be mounted": {cluster: claim(bound, "ReadWriteOnce", volume, "Bound"), manifests: two, ok: true},
		"but by one pod only": {
			cluster: claim(bound, "ReadWriteOncePod", volume, "Bound"), manifests: two, says: []string{"1 of 2 pods"}, never: []string{"create volume"},
		},
		"not while it is deleted": {
			cluster: claim(bound+`, deletionTimestamp: "2026-01-01T00:00:00Z"`, "ReadWriteOnce", volume, "Bound"), manifests: two,
			says: []string{"is being deleted"},
		},
		"not if it is lost": {cluster: claim(bound, "ReadWriteOnce", volume, "Lost"), manifests: two, says: []string{"disk, which does not exist"}},
		"not surely if a pod waits for it": {
			cluster: documents(claim(provisioned, "ReadWriteOnce", "storageClassName: disks", "Pending"), waiting), manifests: two,
			says: []string{"cannot tell"},
		},
	})
}

func TestARolloutInADumpWithoutReplicaSets(t *testing.T) {
	t.Parallel()
	const ofOldSet = `labels: {app: web, pod-template-hash: old},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-old, uid: old, controller: true}]`
	web := func(status string) string {
		return documents(dumpedNode, runningPod("web-old-a", ofOldSet, ""),
			`{apiVersion: apps/v1, kind: Deployment, metadata: {`+stored("web")+`}, status: {replicas: 1, readyReplicas: 1, `+status+`},
  spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: `+template("web", "1", "")+`}}`)
	}
	runSituations(t, map[string]situation{
		"has ended": {cluster: web("updatedReplicas: 1"), ok: true},
		"is refused": {
			cluster: web(`conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: "exceeded quota: compute"}]`),
			says:    []string{"exceeded quota: compute"},
		},
	})
}

func TestABindingTimeoutConfirmsTheFinding(t *testing.T) {
	t.Parallel()
	report, text := told(t, documents(dumpedNode,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {`+stored("disks")+`}, provisioner: disks.example.com,
  volumeBindingMode: WaitForFirstConsumer}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {`+stored("pages")+`, annotations: {volume.kubernetes.io/selected-node: n1}},
  spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, status: {phase: Pending}}`,
		`{apiVersion: v1, kind: Pod, metadata: {`+stored("wiki")+`},
  spec: {containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: pages}}]},
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: SchedulerError, lastTransitionTime: "2026-01-01T01:00:00Z",
    message: 'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'}]}}`), "")
	assert.False(t, report.OK())
	assert.Contains(t, text, "disks.example.com")
	assert.NotContains(t, text, "stale")
}
