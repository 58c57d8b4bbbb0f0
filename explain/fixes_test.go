package explain_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func ExampleExplain() {
	snap, err := snapshot.Load("../testdata/four-nodes.yaml")
	if err != nil {
		log.Panic(err)
	}
	sim, err := simulate.New(snap)
	if err != nil {
		log.Panic(err)
	}
	defer sim.Close()
	outcome, err := sim.Inspect(context.Background())
	if err != nil {
		log.Panic(err)
	}
	report, err := explain.Explain(context.Background(), sim, outcome)
	if err != nil {
		log.Panic(err)
	}
	fix := report.Subjects[0].Fixes[0]
	fmt.Println(fix.Verified, fix.Result)
	for _, operation := range fix.Changes[0].Patch {
		fmt.Println(operation.Op, operation.Path)
	}
	// Output:
	// true runs on server1
	// add /spec/template/spec/nodeSelector/node-role.kubernetes.io~1control-plane
	// remove /spec/template/spec/nodeSelector/node-role.kubernetes.io~1master
	// add /spec/template/spec/tolerations/-
}

func summaries(fixes []explain.Fix) []string {
	var texts []string
	for _, fix := range fixes {
		texts = append(texts, fix.Summary)
	}
	return texts
}

func TestTheFixThatAnOwnerWouldTakeLeads(t *testing.T) {
	for _, tc := range []struct{ scenario, subject, want string }{
		{
			"selector-key-underscore-and-capitalised-os", "", "Select kubernetes.io/os=linux instead of kubernetes.io/os=Linux; select pool-class=internal instead of pool_class=internal",
		},
		{
			"claim-name-mismatch-hides-storage-class-typo", "", `Mount claim cost-exporter-pvc instead of cost-exporter-export; write standard-ssd instead of standard-sdd for the storage class in claim cost-exporter-pvc`,
		},
		{
			"missing-runtime-class-hides-gpu-quota", "",
			"Create RuntimeClass gpu-runtime; raise requests.example.com/gpu in quota gpus from 2 to 6",
		},
		{"core-daemonset-on-full-node", "", "Give it a new priority class, node-agents, with the value 1000, so that it preempts other pods"},
		{
			"privileged-label-on-pod-not-namespace-under-baseline", "",
			"Run it in a namespace of its own, host-metrics, that enforces privileged",
		},
		{"rolling-update-has-no-room-to-surge/before", "", "Set maxUnavailable to 1, so that an old pod makes way for each new one"},
		{"claim-template-missing-from-the-namespace/after", "", "Copy ResourceClaimTemplate one-gpu from namespace ml-staging to ml"},
		{"one-node", "whole-cpus", "Write 200m instead of 200 for the cpu of app"},
		{"one-node", "unstated", "Give every container a cpu request"},
		{"allowed-topologies-no-zone", "", "Add 1 node like w1 but with topology.kubernetes.io/zone=d"},
		{"claim-names-missing-pv", "", "Write pv-data instead of pv-dat for volumeName in claim data"},
		{"dra-constraint", "", "Drop the constraints between the devices of the claim"},
		{"dra-first-available", "", "Ask for 2 instead of 4 in device request gpu/big"},
		{"ephemeral-name-taken", "", "This loses the data of claim web-scratch unless you copy it first: " +
			"delete claim web-scratch, so that the ephemeral volume can have its own claim of that name"},
		{"gpu-name-typo", "", "Ask for nvidia.com/gpu instead of nvidia.com/gpus; tolerate nvidia.com/gpu=present:NoSchedule"},
		{"hostname-selector-fqdn", "", "Select kubernetes.io/hostname=ip-2 instead of kubernetes.io/hostname=ip-2.ec2.internal"},
		{"job-gpu-fragmented", "", "Add 1 node to pool gpu"},
		{
			"memory-without-unit-gi", "",
			"Write 500m instead of 500 for the cpu of main; write 512Mi instead of 512Gi for the memory of main",
		},
		{"nodename-with-wffc", "", "Remove nodeName, so that the scheduler chooses"},
		{"pod-limitrange-no-limits", "", "Give every container a cpu limit; give every container a memory limit"},
		{"psa-baseline-sysctl", "", "Make the pod do without what the baseline level forbids"},
		{"pv-taken-by-name", "", "Remove the volumeName of claim b; create a PersistentVolume (10Gi, ReadWriteOnce, no class) whose claimRef is claim b"},
		{"released-pv-other-claim", "", "Remove the claimRef of the Released volume pv1"},
		{"restricted-hostport-root", "", "Make the pod do without what the restricted level forbids"},
		{"selected-node-gone", "", "Remove the selected-node annotation from claim data, so that a node is chosen again"},
		{"selector-expressions", "", "Label volume pv1 with tier=gold"},
		{
			"spread-ignore-affinity", "", "Remove nodeAffinityPolicy, so that the spread over topology.kubernetes.io/zone leaves out nodes that the pod does not select",
		},
		{"sts-20-no-pv", "", "Create 12 PersistentVolumes on w1, w2 and w3 (10Gi, ReadWriteOnce, class local), " +
			"each with one of the claims data-db-0, data-db-1, data-db-2 and 9 more as its claimRef"},
		{"sts-long-name", "", "Shorten the name to 52 characters, such as xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},
		{"sts-stale-claims-old-class", "", "Delete the unbound claims data-db-0 and data-db-1 and their pods, " +
			"so that the StatefulSet creates them again from its template"},
		{
			"sts-two-volumes-two-zones", "",
			"This loses the data of claim wal-db-0 unless you copy it first: " +
				"delete claim wal-db-0, and its volume pv2, so that the StatefulSet gets a new one where the pod can run",
		},
		{"volumename-class-mismatch", "", "Set the storage class of claim data to \"\""},
		{
			"scheduling-gate-hides-an-architecture-mismatch/after", "",
			"Remove the scheduling gates; add 1 node like worker-1 but with kubernetes.io/arch=amd64",
		},
		{"no-default-class", "", "Make gp3 the default StorageClass"},
		{"shared-causes", "default-a", "Lower the default cpu request in LimitRange generous to 500m"},
		{
			"runtime-class-adds-selector-and-overhead-no-node-fits/after", "",
			"Remove feature.example.com/nested-virt=true from the selector of RuntimeClass microvm, " +
				"then delete the waiting pod, so that it is created again with the new value",
		},
	} {
		fixes := subjectNamed(t, explained(t, tc.scenario), tc.subject).Fixes
		if assert.NotEmpty(t, fixes, tc.scenario) {
			assert.Equal(t, tc.want, fixes[0].Summary, "%s offers %q", tc.scenario, summaries(fixes))
			assert.True(t, fixes[0].Verified, tc.scenario)
		}
	}
}

func TestWhatOnlyAPersonCanDoIsNotVerified(t *testing.T) {
	for _, scenario := range []string{"core-scheduler-down/after", "no-node-ever-joined", "dra-no-slices", "dead-device-plugin"} {
		fixes := subjectNamed(t, explained(t, scenario), "").Fixes
		require.Len(t, fixes, 1, scenario)
		assert.Equal(t, explain.Manual, fixes[0].Kind)
		assert.False(t, fixes[0].Verified)
		assert.Empty(t, fixes[0].Changes)
	}
}

func TestARepairLeadsWhereAFixWouldOnlyWorkAroundIt(t *testing.T) {
	for _, scenario := range []string{"uninitialized-taint", "dra-device-taint", "volume-node-gone", "immediate-class-dynamic-claim"} {
		fixes := subjectNamed(t, explained(t, scenario), "").Fixes
		require.GreaterOrEqual(t, len(fixes), 2, scenario)
		assert.Equal(t, explain.Manual, fixes[0].Kind, scenario)
		assert.True(t, fixes[1].Verified, scenario)
	}
}

func TestAnImmutableFieldSaysSo(t *testing.T) {
	report := explained(t, "one-node")
	assert.True(t, subjectNamed(t, report, "whole-cpus").Fixes[0].Changes[0].Recreate)

	// A pod's tolerations may grow in place.
	sim := simtest.New(t, simtest.Node("a").Taint("gpu", "", v1.TaintEffectNoSchedule).Build(t), simtest.Pod("web").Build(t))
	change := reportOn(t, sim, simtest.Inspect(t, sim)).Subjects[0].Fixes[0].Changes[0]
	assert.False(t, change.Recreate)
	assert.Contains(t, change.Command, "kubectl patch pod/web --namespace=default --type=json")
}

func TestPoolsSayWhyTheyCannotHelp(t *testing.T) {
	reasons := func(report *explain.Report, subject string) map[string]string {
		byPool := map[string]string{}
		for _, pool := range subjectNamed(t, report, subject).Pools {
			byPool[pool.Name] = pool.Reason + strings.Join(pool.Zones, ",")
			assert.Equal(t, pool.Reason == "", pool.Helps)
		}
		return byPool
	}
	report := explained(t, "pools")
	// An empty node of "small" has the 2 CPUs, but not once its DaemonSet pod has started.
	assert.Equal(t, map[string]string{"general": "zone-a", "small": "TooSmall", "batch": "Tainted"}, reasons(report, "web"))
	assert.Equal(t, "WrongZone", reasons(report, "in-zone-c")["general"])
	assert.Equal(t, "LacksLabel", reasons(report, "needs-gpu")["general"])
	assert.Equal(t, "DaemonSetPod", reasons(report, "agent")["general"])

	template := simtest.Node("gpu-template").Label("karpenter.sh/nodepool", "gpu").Label("accelerator", "a100").Zone("zone-c").Build(t)
	report = explained(t, "pools", explain.WithNodeTemplates(template))
	assert.Equal(t, "zone-c", reasons(report, "needs-gpu")["gpu"])
	assert.Contains(t, summaries(subjectNamed(t, report, "needs-gpu").Fixes), "Add 1 node to pool gpu, in zone-c")
}

func TestManifestsAppliedTogetherShareAFix(t *testing.T) {
	sim := simtest.New(t, simtest.Node("a").Label("disk", "ssd").Build(t))
	result := simtest.Apply(t, sim, simtest.Pod("one").NodeSelector("disk", "SSD").Build(t),
		simtest.Pod("two").NodeSelector("Disk", "ssd").Build(t))
	report := reportOn(t, sim, result)
	assert.Len(t, report.Subjects[0].Fixes[0].Changes, 2)
	assert.Equal(t, report.Subjects[0].Fixes, report.Subjects[1].Fixes)
	assert.Contains(t, textOf(t, report, explain.TextOptions{}), "The fix above covers this too.")
	assert.Contains(t, textOf(t, report.InFull(), explain.TextOptions{}), "The fix for Pod one above covers this too.")
}

func TestCommandsKeepNamesAsText(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no POSIX shell")
	}
	const name = `a'; echo $(boom) "x`
	node := simtest.Node("a").Taint("gpu", "yes", v1.TaintEffectNoSchedule).Build(t)
	node.Name = name
	sim := simtest.New(t, node)
	fixes := reportOn(t, sim, simtest.Apply(t, sim, simtest.Pod("web").Build(t))).Subjects[0].Fixes
	require.Equal(t, explain.ChangeCluster, fixes[1].Kind)
	words, err := exec.CommandContext(t.Context(), shell, "-c", `kubectl() { printf '%s\n' "$@"; }; `+fixes[1].Changes[0].Command).Output()
	require.NoError(t, err)
	assert.Equal(t, "taint\nnode\n"+name+"\ngpu=yes:NoSchedule-\n", string(words))
}

func TestTheSearchIsBounded(t *testing.T) {
	// The best fix takes two simulations, since one fault hides behind the other.
	const scenario = "claim-name-mismatch-hides-storage-class-typo"
	assert.Len(t, subjectNamed(t, explained(t, scenario, explain.WithSearchBudget(4)), "").Fixes[0].Steps, 2)
	assert.Len(t, subjectNamed(t, explained(t, scenario, explain.WithSearchBudget(1)), "").Fixes[0].Steps, 1)
	subject := subjectNamed(t, explained(t, scenario, explain.WithoutFixes()), "")
	assert.Empty(t, subject.Fixes)
	assert.NotEmpty(t, subject.Findings)
}

func TestExplainIsCancellableAndLeavesItsInputsAlone(t *testing.T) {
	sim := simtest.Load(t, "../testdata/four-nodes.yaml")
	outcome := simtest.Inspect(t, sim).Outcome()
	inputs := func() string {
		subjects, err := json.Marshal(outcome.Subjects)
		require.NoError(t, err)
		return rendered(t, sim.Snapshot().Write) + string(subjects)
	}
	before := inputs()
	_, err := explain.Explain(t.Context(), sim, outcome)
	require.NoError(t, err)
	assert.Equal(t, before, inputs())

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = explain.Explain(ctx, sim, outcome)
	assert.ErrorIs(t, err, context.Canceled)
}
