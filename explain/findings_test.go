package explain_test

import (
	"context"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

// example is a scenario and subject that has a finding.
type example struct{ scenario, subject string }

var examples = map[explain.Code]example{
	explain.RolloutUnderWay:          {"under-way", "rolling"},
	explain.ZoneDown:                 {"zone-down", "zonal"},
	explain.Paused:                   {scenario: "deployment-applied-while-paused"},
	explain.Generated:                {scenario: "k3s-second-loadbalancer-on-port-80/snapshot"},
	explain.SupplierStuck:            {scenario: "dead-device-plugin"},
	explain.ClassOrigin:              {scenario: "no-default-class"},
	explain.Suspended:                {scenario: "suspended-job-hides-an-oversized-request"},
	explain.ZeroReplicas:             {scenario: "deployment-with-zero-replicas-hides-missing-service-account"},
	explain.NoMatchingNode:           {scenario: "daemonset-selects-role-label-true-but-value-is-empty"},
	explain.WaitingOnPod:             {scenario: "ordered-statefulset-stuck-on-its-first-pod"},
	explain.RolloutStuck:             {scenario: "rolling-update-has-no-room-to-surge/before"},
	explain.ControllerManagerDown:    {scenario: "core-controller-manager-down/after"},
	explain.SchedulerDown:            {scenario: "core-scheduler-down/after"},
	explain.WaitingOnProvisioner:     {"one-node", "provisioning"},
	explain.WaitingOnKubelet:         {"one-node", "pulling"},
	explain.RolloutStopped:           {"records", "crashing"},
	explain.RefusalRecorded:          {"records", "denied"},
	explain.WebhookDown:              {"records", "hooked"},
	explain.Injected:                 {"records", "meshed"},
	explain.ScaleUpRefused:           {"records", "huge"},
	explain.ObjectMissing:            {scenario: "service-account-in-other-namespace-hides-missing-priority-class"},
	explain.QuotaExceeded:            {scenario: "bare-replicaset-runs-into-a-pod-quota"},
	explain.QuotaNeedsResources:      {"one-node", "unstated"},
	explain.LimitRangeViolated:       {scenario: "limitrange-ratio-min-and-max-violated-together"},
	explain.DefaultLimitBelowRequest: {scenario: "limitrange-default-limit-below-container-request"},
	explain.PodSecurityViolated:      {scenario: "restricted-namespace-rejects-only-the-init-container"},
	explain.Refused:                  {"one-node", "late"},
	explain.SchedulingGated:          {scenario: "scheduling-gate-hides-an-architecture-mismatch"},
	explain.UnknownScheduler:         {scenario: "scheduler-name-that-nothing-serves"},
	explain.SchedulerError:           {"one-node", "bad-selector"},
	explain.NoNodes:                  {scenario: "no-node-ever-joined"},
	explain.Preemption:               {scenario: "preemption-overrides-a-disruption-budget"},
	explain.AwaitingVictims:          {scenario: "preemption-overrides-a-disruption-budget/after"},
	explain.MessageDiffers:           {"one-node", "stale"},
	explain.NearestNodes:             {scenario: "core-four-nodes-retired-master-label"},
	explain.RulesConflict:            {scenario: "existing-pods-repel-a-pod-with-no-rules"},
	explain.ScaleUpHelps:             {"pools", "web"},
	explain.ScaleUpCannotHelp:        {scenario: "core-pod-larger-than-instance-type"},
	explain.AffinityContradiction:    {scenario: "core-affinity-equals-anti-affinity"},
	explain.SelectorContradiction:    {"one-node", "contradiction"},
	explain.VolumesApart:             {scenario: "core-two-volumes-two-zones"},
	explain.RetiredLabel:             {scenario: "core-four-nodes-retired-master-label"},
	explain.LabelNearMiss:            {scenario: "selector-key-underscore-and-capitalised-os"},
	explain.LabelOnNoNode:            {"pools", "needs-gpu"},
	explain.LabelMismatch:            {scenario: "runtime-class-adds-selector-and-overhead-no-node-fits"},
	explain.NonIntegerComparison:     {scenario: "node-affinity-greater-than-a-decimal"},
	explain.TolerationNearMiss:       {scenario: "not-ready-tolerated-with-the-wrong-effect"},
	explain.UntoleratedTaint:         {scenario: "core-four-nodes-hidden-taint"},
	explain.UnhealthyNode:            {scenario: "three-exclusive-replicas-one-healthy-worker"},
	explain.NodeCordoned:             {scenario: "three-exclusive-replicas-one-healthy-worker"},
	explain.LargerThanAnyNode:        {scenario: "core-pod-larger-than-instance-type"},
	explain.NodesFull:                {scenario: "core-single-node-insufficient-cpu"},
	explain.FragmentedRoom:           {scenario: "native-sidecar-and-limits-only-app-add-up"},
	explain.RequestOrigin:            {scenario: "native-sidecar-and-limits-only-app-add-up"},
	explain.UnitSlip:                 {scenario: "memory-request-in-millibytes-fits-full-nodes"},
	explain.HostPortTaken:            {scenario: "replication-controller-outnumbers-host-ports"},
	explain.DevicesUnavailable:       {scenario: "more-device-claims-than-matching-devices"},
	explain.FeatureUndeclared:        {"one-node", "restarts"},
	explain.ClaimMissing:             {scenario: "claim-name-mismatch-hides-storage-class-typo"},
	explain.ClaimUnbound:             {scenario: "core-mixed-binding-modes"},
	explain.StorageClassMissing:      {"one-node", "class-typo"},
	explain.VolumeReleased:           {scenario: "reinstalled-claim-points-at-released-pv"},
	explain.MixedBindingModes:        {scenario: "core-mixed-binding-modes"},
	explain.VolumeUnreachable:        {"one-node", "node-gone"},
	explain.ZoneLabelsMissing:        {"one-node", "no-zones"},
	explain.NoVolumeForNode:          {scenario: "local-pvs-slightly-too-small-and-big-one-on-tainted-node"},
	explain.VolumeInUse:              {scenario: "two-replicas-share-a-read-write-once-pod-claim"},
	explain.AttachLimitReached:       {scenario: "attach-limit-reached-on-only-node-in-volume-zone"},
	explain.SharedReadWriteOnce:      {"one-node", "sharers"},
	explain.SpreadHeldDown:           {scenario: "core-spread-counts-tainted-zone"},
	explain.MoreReplicasThanDomains:  {scenario: "three-exclusive-replicas-one-healthy-worker"},
	explain.TopologyLabelMissing:     {scenario: "zone-spread-on-nodes-without-zone-labels"},
	explain.UnknownTopologyKey:       {"one-node", "idle-rule"},
	explain.AffinityUnmet:            {scenario: "two-affinity-terms-need-one-pod-matching-both"},
	explain.AntiAffinityUnmet:        {"one-node", "loner"},
	explain.RepelledByPod:            {scenario: "existing-pods-repel-a-pod-with-no-rules"},
}

type closed struct{}

func (closed) Name() string { return "Curfew" }

func (closed) Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status {
	return fwk.NewStatus(fwk.Unschedulable, "node(s) were closed for the night")
}

func namingJob(name string) func(*testing.T) *explain.Report {
	return func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, scenariosDir+"/under-way.yaml")
		return reportOn(t, sim, simtest.Inspect(t, sim, simulate.Ref{Kind: "Job", Namespace: "default", Name: name}))
	}
}

// staged are the findings that need another question than a scenario asks.
var staged = map[explain.Code]func(t *testing.T) *explain.Report{
	explain.NotRecreated: func(t *testing.T) *explain.Report {
		sim := simtest.New(t, simtest.Node("worker").BuildPool(t, 2), simtest.Pod("debug").RunningOn("worker-1").Build(t))
		return reportOn(t, sim, simtest.Drain(t, sim, "worker-1"))
	},
	explain.NameNearMiss: func(t *testing.T) *explain.Report {
		sim, pod := simtest.New(t, simtest.Node("worker").Build(t)), simtest.Pod("web").Build(t)
		pod.Spec.SchedulerName = "default-schedular"
		return reportOn(t, sim, simtest.Apply(t, sim, pod))
	},
	explain.PolicyDenied:      staging(admissionSituations["a policy refuses the workload itself"]),
	explain.AwaitingNodes:     staging(autoscalerSituations["without a catalogue the nodes' types are known"]),
	explain.PoolRefuses:       staging(autoscalerSituations["a provider's label is held against the pool's"]),
	explain.PoolLimitReached:  staging(autoscalerSituations["without Karpenter's code a limit is still read"]),
	explain.PoolNotGrowing:    staging(autoscalerSituations["a failed launch is no pass"]),
	explain.PoolUnseen:        staging(autoscalerSituations["and a larger one is not"]),
	explain.GangMissing:       staging(gangSituations["the group is missing"]),
	explain.GangShort:         staging(gangSituations["the group is short"]),
	explain.GangUnschedulable: staging(gangSituations["a gang that does not"]),
	explain.PartlyAdmitted:    staging(queueSituations["a job that accepts fewer pods"]),
	explain.Queued:            staging(queueSituations["one that is larger than the queue"]),
	explain.ScalerMinimum:     staging(scalerSituations["the minimum does not fit"]),
	explain.ScalerMaximum:     staging(scalerSituations["the maximum does not"]),
	explain.Unseen: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, "../testdata/field/input/describe-single-node-insufficient-cpu/pod-only.txt")
		return reportOn(t, sim, simtest.Inspect(t, sim))
	},
	explain.MessageExplained: pasting("0/1 nodes are available: 1 Insufficient cpu."),
	explain.FailureOver:      pasting("web-0  0/1  Pending  0  4m\nweb-0  1/1  Running  0  5m"),
	explain.WarningRecorded:  pasting("web-0  0/1  ContainerCreating  0  4m\n\n9s  Warning  NoSeat  pod/web-0  no seat is free"),
	explain.Overdue: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, "../testdata/field/stages/scheduler-lost-one-pod/snapshot.yaml")
		return reportOn(t, sim, simtest.Inspect(t, sim))
	},
	explain.Crashing: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, scenariosDir+"/records.yaml")
		outcome, err := sim.Inspect(t.Context(), simulate.Ref{Kind: "Pod", Namespace: "crashing", Name: "crashing-1"})
		require.NoError(t, err)
		report, err := explain.Explain(t.Context(), sim, outcome)
		require.NoError(t, err)
		return report
	},
	explain.JobFailed:        namingJob("failed"),
	explain.ManagedElsewhere: namingJob("remote"),
	explain.EvictionBlocked: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, operationsDir+"/drain-blocked-by-a-budget/cluster.yaml")
		return reportOn(t, sim, simtest.Drain(t, sim, "n1"))
	},
	explain.PinnedToNode: func(t *testing.T) *explain.Report {
		pinned := simtest.Pod("web").RunningOn("worker-1").BuildDeployment(t, 1)
		sim := simtest.Apply(t, simtest.New(t, simtest.Node("worker").BuildPool(t, 2)), pinned).After()
		return reportOn(t, sim, simtest.Drain(t, sim, "worker-1"))
	},
	explain.StaysOnLostNode: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, operationsDir+"/lost-zone-keeps-its-statefulset-pod/cluster.yaml")
		return reportOn(t, sim, simtest.LoseZone(t, sim, "a"))
	},
	explain.UpdateRefused: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, operationsDir+"/claim-template-cannot-grow/cluster.yaml")
		return reportOn(t, sim, simtest.Apply(t, sim, simtest.Manifests(t, operationsDir+"/claim-template-cannot-grow/workload.yaml")...))
	},
	explain.PodsNotReplaced: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, casesDir+"/ordered-statefulset-stuck-on-its-first-pod/after.yaml.gz")
		return reportOn(t, sim, simtest.Apply(t, sim, simtest.Pod("ledger").Namespace("shop").BuildStatefulSet(t, 1)))
	},
	explain.VolumeAttached: func(t *testing.T) *explain.Report {
		sim := simtest.Load(t, evidenceDir+"/rolling-update-deadlocks-on-readwriteonce-volume/snapshot.yaml")
		return reportOn(t, sim, simtest.Inspect(t, sim))
	},
	explain.RejectedByPlugin: func(t *testing.T) *explain.Report {
		snap, err := snapshot.New(simtest.Node("worker-1").Build(t))
		require.NoError(t, err)
		sim, err := simulate.New(snap, simulate.WithPlugin("Curfew", func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
			return closed{}, nil
		}))
		require.NoError(t, err)
		t.Cleanup(sim.Close)
		return reportOn(t, sim, simtest.Apply(t, sim, simtest.Pod("web").Build(t)))
	},
}

func pasting(text string) func(*testing.T) *explain.Report {
	return func(t *testing.T) *explain.Report {
		report, err := explain.Message(t.Context(), text)
		require.NoError(t, err)
		return report
	}
}

// The manual's example of each code is the expectation for its scenario.
func TestEveryFindingReadsAsDocumented(t *testing.T) {
	source, err := os.ReadFile("codes.go")
	require.NoError(t, err)
	manual, err := os.ReadFile("../docs/findings.md")
	require.NoError(t, err)
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllSubmatch(source, -1)
	require.Equal(t, len(codes), len(examples)+len(staged), "each code needs one entry, in examples or in staged") //nolint:testifylint // Len would print bytes
	for _, match := range codes {
		code := explain.Code(match[1])
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			var report *explain.Report
			if stage := staged[code]; stage != nil {
				report = stage(t)
			} else {
				report = explained(t, examples[code].scenario, explain.WithSearchBudget(1))
			}
			findings := subjectNamed(t, report, examples[code].subject).Findings
			i := slices.IndexFunc(findings, func(f explain.Finding) bool { return f.Code == code })
			require.GreaterOrEqual(t, i, 0, "the findings are %v", findings)
			for _, cause := range report.Causes {
				assert.NotEqual(t, "Other causes", cause.Heading, "explain/headings.go has no heading for %s", cause.Code)
			}
			row := regexp.MustCompile("(?m)^\\| `" + string(code) + "` \\| [^|]+ \\| (.*) \\|$").FindSubmatch(manual)
			t.Log("EXAMPLE", code, findings[i].Summary)
			require.NotNil(t, row, "docs/findings.md has no row for it")
			assert.Equal(t, string(row[1]), findings[i].Summary)
		})
	}
}

func TestTheRootCauseLeads(t *testing.T) {
	for scenario, want := range map[string]explain.Code{
		"core-spread-counts-tainted-zone":                       explain.SpreadHeldDown,
		"three-exclusive-replicas-one-healthy-worker":           explain.MoreReplicasThanDomains,
		"missing-priority-class-hides-untolerated-pool-taint":   explain.ObjectMissing,
		"runtime-class-adds-selector-and-overhead-no-node-fits": explain.LabelMismatch,
		"ordered-statefulset-stuck-on-its-first-pod":            explain.LabelOnNoNode,
		"scheduling-gate-hides-an-architecture-mismatch/after":  explain.SchedulingGated,
	} {
		assert.Equal(t, want, subjectNamed(t, explained(t, scenario, explain.WithoutFixes()), "").Findings[0].Code, scenario)
	}
}

func TestZeroReplicasStillRevealsWhatComesNext(t *testing.T) {
	subject := subjectNamed(t, explained(t, "deployment-with-zero-replicas-hides-missing-service-account/before"), "")
	assert.True(t, subject.OK)
	require.Len(t, subject.Findings, 2)
	assert.Equal(t, explain.ObjectMissing, subject.Findings[1].Code)
	assert.Equal(t, explain.Trap, subject.Findings[1].Severity)
}
