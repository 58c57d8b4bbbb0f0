package explain_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	batchv1 "k8s.io/api/batch/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func planOf(t *testing.T, kind explain.PlanKind, options explain.PlanOptions, objects ...runtime.Object) (_ *explain.Plan, text string) {
	t.Helper()
	plan := simtest.Plan(t, simtest.New(t, objects...), kind, options).Plan()
	var out strings.Builder
	require.NoError(t, plan.WriteText(&out, explain.TextOptions{}))
	return plan, strings.Join(strings.Fields(out.String()), " ")
}

func failingTargets(steps []explain.Step) []string {
	return xslices.Map(xslices.Filter(steps, func(s explain.Step) bool { return !s.OK }), func(s explain.Step) string { return s.Target })
}

func replicaOn(name, cpu, node string) simtest.PodBuilder {
	return simtest.Pod(name).CPU(cpu).RunningOn(node).Replicated()
}

// fullNodes are two of 4 cpu in two zones, each with a pod of 3.
func fullNodes(t *testing.T) []runtime.Object {
	t.Helper()
	return []runtime.Object{
		simtest.Node("a").CPU("4").Zone("north").Label("pool", "old").Build(t), replicaOn("web", "3", "a").Build(t),
		simtest.Node("b").CPU("4").Zone("south").Build(t), replicaOn("api", "3", "b").Build(t),
	}
}

func TestTheNodesThatOutagesAddMakeUpForEachOfThem(t *testing.T) {
	t.Parallel()
	plan, text := planOf(t, explain.Outages, explain.PlanOptions{}, fullNodes(t)...)
	assert.Equal(t, []string{"a", "b", "north", "south"}, failingTargets(plan.Steps))
	assert.Contains(t, text, "default/web: no other node has 3 cpu free")
	assert.ElementsMatch(t, []string{"north", "south"}, xslices.Map(plan.Remedy.Add, func(n explain.NewNodes) string { return n.Zone }))
	assert.True(t, plan.Remedy.Minimal)
	assert.Empty(t, plan.Remedy.Unmended)

	grown := append(fullNodes(t), simtest.Node("c").CPU("4").Zone("north").Build(t), simtest.Node("d").CPU("4").Zone("south").Build(t))
	plan, _ = planOf(t, explain.Outages, explain.PlanOptions{}, grown...)
	assert.True(t, plan.OK())
	assert.Nil(t, plan.Remedy)
}

func TestAStatefulSetSurvivesALostNodeOnlyOnceThatIsOutOfService(t *testing.T) {
	t.Parallel()
	cluster := simtest.New(t, simtest.Node("a").Build(t), simtest.Node("b").Build(t))
	running := simtest.Apply(t, cluster, simtest.Pod("db").CPU("1").BuildStatefulSet(t, 1)).Schedules().After()
	plan := simtest.Plan(t, running, explain.Outages, explain.PlanOptions{}).Plan()
	assert.Equal(t, []string{"a"}, failingTargets(plan.Steps))
	assert.Equal(t, &explain.Remedy{OutOfService: true, Minimal: true}, plan.Remedy)
}

func TestAnUpgradeFindsTheLeastSurge(t *testing.T) {
	t.Parallel()
	plan, text := planOf(t, explain.Upgrade, explain.PlanOptions{}, fullNodes(t)...)
	assert.Equal(t, []string{"a", "b"}, failingTargets(plan.Steps))
	assert.Equal(t, 1, plan.Remedy.Surge)
	assert.Contains(t, text, "with a surge of 1")

	plan, text = planOf(t, explain.Upgrade, explain.PlanOptions{Surge: 1, Selector: "pool=old"}, fullNodes(t)...)
	assert.Equal(t, []explain.Step{{Target: "a", OK: true, Subjects: []explain.StepSubject{}, Down: []string{"ReplicaSet default/web"}}}, plan.Steps)
	assert.Contains(t, text, "Down until a replacement starts: default/web.")
}

func TestEachDrainOfAnUpgradeStartsWhereTheLastOneLeftThePods(t *testing.T) {
	t.Parallel()
	// big can leave b only for the replacement of a, which is empty because small has moved.
	objects := []runtime.Object{
		simtest.Node("a").CPU("4").Build(t), replicaOn("small", "2", "a").Build(t),
		simtest.Node("b").CPU("3").Build(t), replicaOn("big", "3", "b").Build(t),
		simtest.Node("c").CPU("2").Build(t),
	}
	assert.False(t, simtest.Drain(t, simtest.New(t, objects...), "b").Outcome().OK())
	plan, _ := planOf(t, explain.Upgrade, explain.PlanOptions{}, objects...)
	assert.True(t, plan.OK())
}

func TestAnUpgradeNamesABarePodAndALocalVolumeFirst(t *testing.T) {
	t.Parallel()
	volume, claim := simtest.Volume("disk-1", "1Gi").OnNode("b").Build(t), simtest.Claim("data", "1Gi").Build(t)
	volume.Spec.ClaimRef, claim.Spec.VolumeName = &v1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}, volume.Name
	plan, _ := planOf(t, explain.Upgrade, explain.PlanOptions{Surge: 1},
		simtest.Node("a").Build(t), simtest.Pod("debug").RunningOn("a").Build(t),
		simtest.Node("b").Build(t), volume, claim, replicaOn("db", "1", "b").Mount("data").Build(t))
	assert.Equal(t, []string{
		"default/debug has no controller: kubectl drain stops at such a pod, and with --force it is lost.",
		"A new node would lack the local volume disk-1 on b.",
	}, plan.Hazards)
	assert.Equal(t, []string{"a", "b"}, failingTargets(plan.Steps))
	assert.Nil(t, plan.Remedy, "no surge helps")
}

func TestShrinkKeepsTheControlPlaneAndWhatAsksToStay(t *testing.T) {
	t.Parallel()
	pinned, kept := replicaOn("batch", "1", "busy").Build(t), simtest.Node("kept").Build(t)
	pinned.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
	kept.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
	plan, text := planOf(t, explain.Shrink, explain.PlanOptions{}, pinned, kept, simtest.Node("busy").Build(t),
		simtest.Node("main").Label("node-role.kubernetes.io/control-plane", "").Build(t), simtest.Node("spare").CPU("8").Memory("16Gi").Build(t))
	assert.Equal(t, []string{
		"pod default/batch is annotated karpenter.sh/do-not-disrupt=true",
		"it is annotated cluster-autoscaler.kubernetes.io/scale-down-disabled=true",
		"it runs the control plane",
	}, xslices.Map(plan.Stays, func(s explain.Step) string { return s.Reason }))
	assert.Contains(t, text, "1 of 4 nodes can go, with 8 cpu and 16Gi memory.")
	assert.True(t, plan.Least)
}

func TestAPlanSaysWhenItHoldsOnlyUnderSomeTies(t *testing.T) {
	t.Parallel()
	// any scores b and c alike, and picky fits only c.
	plan, text := planOf(t, explain.Upgrade, explain.PlanOptions{Selector: "old"},
		simtest.Node("a").CPU("4").Label("old", "").Label("disk", "ssd").Build(t),
		replicaOn("any", "2", "a").Build(t), replicaOn("picky", "2", "a").NodeSelector("disk", "ssd").Build(t),
		simtest.Node("b").CPU("2").Build(t), simtest.Node("c").CPU("2").Label("disk", "ssd").Build(t))
	assert.True(t, plan.Steps[0].OK)
	assert.True(t, plan.Steps[0].DependsOnTies)
	assert.Contains(t, text, "breaks ties at random")
	require.ErrorIs(t, plan.Strict(), simulate.ErrIncomplete)
}

func TestAPlanThatRunsOutOfTimeKeepsWhatIsKnown(t *testing.T) {
	t.Parallel()
	until, stop := context.WithCancel(t.Context())
	stop()
	sim := simtest.New(t, fullNodes(t)...)
	for _, kind := range []explain.PlanKind{explain.Outages, explain.Upgrade, explain.Shrink} {
		plan, err := explain.MakePlan(t.Context(), sim, kind, explain.PlanOptions{}, explain.WithSearchUntil(until))
		require.NoError(t, err)
		assert.True(t, plan.CutShort, kind)
		assert.False(t, plan.OK(), kind)
		_, err = explain.MakePlan(until, sim, kind, explain.PlanOptions{})
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestMistakesInAPlanAreErrors(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, fullNodes(t)...)
	_, err := explain.MakePlan(t.Context(), sim, explain.Shrink, explain.PlanOptions{Selector: "pool=new"})
	require.ErrorIs(t, err, snapshot.ErrNotFound)
	_, err = explain.MakePlan(t.Context(), sim, explain.Shrink, explain.PlanOptions{Surge: 1})
	require.ErrorContains(t, err, "surge")
	dumped := simtest.Node("a").Build(t)
	dumped.UID, dumped.CreationTimestamp = "a", metav1.Unix(1.79e9, 0)
	_, err = explain.MakePlan(t.Context(), simtest.New(t, dumped), explain.Shrink, explain.PlanOptions{})
	require.ErrorIs(t, err, simulate.ErrIncomplete, "every node of a dump without pods looks empty")
	_, err = explain.MakePlan(t.Context(), sim, "grow", explain.PlanOptions{})
	require.ErrorContains(t, err, "outages, upgrade and shrink")
}

func TestAStoredPlanPrintsTheSameAndItsNamesStayText(t *testing.T) {
	t.Parallel()
	plan, _ := planOf(t, explain.Outages, explain.PlanOptions{}, fullNodes(t)...)
	var stored bytes.Buffer
	require.NoError(t, plan.WriteJSON(&stored))
	var opened, hostile explain.Plan
	require.NoError(t, json.Unmarshal(stored.Bytes(), &opened))
	require.NoError(t, json.Unmarshal(bytes.ReplaceAll(stored.Bytes(), []byte("north"), []byte(`<script>\u001b[2J`)), &hostile))
	for name, write := range map[string]func(*explain.Plan, io.Writer) error{
		"text":     func(p *explain.Plan, w io.Writer) error { return p.WriteText(w, explain.TextOptions{}) },
		"markdown": (*explain.Plan).WriteMarkdown,
		"html":     (*explain.Plan).WriteHTML,
	} {
		var want, got, escaped strings.Builder
		require.NoError(t, write(plan, &want))
		require.NoError(t, write(&opened, &got))
		require.NoError(t, write(&hostile, &escaped))
		assert.Equal(t, want.String(), got.String(), name)
		assert.NotContains(t, escaped.String(), "\x1b", name)
		if name == "html" {
			assert.NotContains(t, escaped.String(), "<script>")
		}
	}
}

func TestShrinkDoesNotCountOnPriorityToPlaceAPodFirst(t *testing.T) {
	t.Parallel()
	// If small reaches the scheduler first, it takes the only room for big.
	plan, _ := planOf(t, explain.Shrink, explain.PlanOptions{Selector: "old"},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 10},
		simtest.Node("a").CPU("4").Label("old", "").Build(t), replicaOn("small", "1", "a").Build(t),
		replicaOn("big", "3", "a").PriorityClass("high").Build(t), simtest.Node("b").CPU("3").Build(t), simtest.Node("c").CPU("1").Build(t))
	assert.Empty(t, plan.Steps)
	assert.True(t, plan.Stays[0].DependsOnTies)
}

func TestAnUpgradeRemembersTheEvictionsOfAJob(t *testing.T) {
	t.Parallel()
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "report"}, Spec: batchv1.JobSpec{BackoffLimit: new(int32(1))}}
	job.Spec.Template.Spec = simtest.Pod("report").CPU("1").Build(t).Spec
	job.Spec.Template.Spec.RestartPolicy = v1.RestartPolicyNever
	running := simtest.Apply(t, simtest.New(t, simtest.Node("a").Build(t), simtest.Node("b").Build(t)), job).Schedules().After()
	assert.Equal(t, []string{"b"}, failingTargets(simtest.Plan(t, running, explain.Upgrade, explain.PlanOptions{}).Plan().Steps))
}

func TestANodeCanGoThoughASpreadCountsItUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	cluster := simtest.New(t, simtest.Node("general").BuildPool(t, 2))
	running := simtest.Apply(t, cluster, simtest.Pod("web").CPU("1").SpreadBy(v1.LabelHostname, 1).BuildDeployment(t, 2)).Schedules().After()
	assert.False(t, simtest.Drain(t, running, running.Snapshot().Nodes()[0].Name).Outcome().OK())
	simtest.Plan(t, running, explain.Shrink, explain.PlanOptions{}).Frees(1)
}
