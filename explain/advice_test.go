package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

func fixesFor(t *testing.T, workload runtime.Object, cluster ...runtime.Object) []explain.Fix {
	t.Helper()
	sim := simtest.New(t, cluster...)
	return reportOn(t, sim, simtest.Apply(t, sim, workload)).Subjects[0].Fixes
}

func TestWhatIsNeverOffered(t *testing.T) {
	t.Parallel()
	node := func() simtest.NodeBuilder { return simtest.Node("a").Label("eks.amazonaws.com/nodegroup", "general") }
	tainted := func(key string) runtime.Object { return node().Taint(key, "", v1.TaintEffectNoSchedule).Build(t) }
	plain := simtest.Pod("web").Build(t)
	for name, tc := range map[string]struct {
		fixes []explain.Fix
		never string
	}{
		"a bystander's pod": {
			fixesFor(t, simtest.Pod("web").CPU("2").Build(t), node().Build(t), simtest.Pod("db").CPU("3").RunningOn("a").Build(t)),
			"Delete",
		},
		"a smaller StatefulSet": {fixesFor(t, simtest.Pod("db").CPU("3").BuildStatefulSet(t, 4), node().Build(t)), "at a time"},
		"a provider's label": {
			fixesFor(t, simtest.Pod("web").NodeSelector("cloud.google.com/gke-spot", "true").Build(t), node().Build(t)), "Label",
		},
		"a node that is going": {fixesFor(t, plain, tainted("aws-node-termination-handler/spot-itn")), "Tolerate"},
		"an unknown agent's":   {fixesFor(t, plain, tainted("mesh.example.com/agent-not-ready")), "Tolerate"},
		"a pool's taint":       {fixesFor(t, plain, tainted("team")), "Remove the taint"},
		"an unsold node":       {fixesFor(t, simtest.Pod("web").CPU("1").Memory("100Ti").Build(t), node().Build(t)), "Add"},
	} {
		require.NotEmpty(t, tc.fixes, name)
		assert.NotContains(t, strings.Join(summaries(tc.fixes), "\n"), tc.never, name)
	}
}

func TestATradeOffIsMarkedAndComesLast(t *testing.T) {
	t.Parallel()
	fixes := subjectNamed(t, explained(t, "memory-request-is-meant"), "").Fixes
	assert.Equal(t, []string{
		"Add 1 node like those of pool general but with 32Gi memory",
		"Lower the memory request of container app from 24Gi to 14Gi",
		"Tolerate dedicated=database:NoSchedule",
	}, summaries(fixes))
	assert.Equal(t, []bool{false, true, true}, []bool{fixes[0].TradeOff, fixes[1].TradeOff, fixes[2].TradeOff})
}

func TestAUnitIsCorrectedOnlyWhereTheValueIsImplausible(t *testing.T) {
	t.Parallel()
	for cpu, want := range map[string]string{"250": "Write 250m", "250M": "Write 250m", "500Mi": "Write 500m", "96": "Add 1 node"} {
		assert.Contains(t, fixesFor(t, simtest.Pod("web").CPU(cpu).Build(t), simtest.Node("a").Build(t))[0].Summary, want, cpu)
	}
}

func TestSubjectsWithOneCauseShareOneFix(t *testing.T) {
	t.Parallel()
	report := explained(t, "shared-causes")
	var got []string
	for _, cause := range report.Causes {
		assert.True(t, cause.SharedFixes, cause.Summary)
		fix := subjectNamed(t, report, cause.Subjects[1].Name).Fixes[0]
		got = append(got, fmt.Sprint(len(cause.Subjects), " ", cause.Code, " ", len(fix.Changes), " ", fix.Summary[len(fix.Summary)-20:]))
	}
	assert.Equal(t, []string{
		"4 LabelNearMiss 4  instead of disk=SSD", "3 QuotaExceeded 1 pu from 100m to 800m",
		"2 LargerThanAnyNode 1 nge generous to 500m", "2 NodesFull 3 odes to pool general",
	}, got)

	text := textOf(t, report, explain.TextOptions{})
	assert.True(t, strings.HasPrefix(text, "11 workloads cannot run, for 3 reasons ("), text)
	assert.Equal(t, 1, strings.Count(text, "Add 3 nodes"))
	assert.Contains(t, text, "Deployments typo/typo-a, typo-b, typo-c and typo-d")
	assert.NotContains(t, text, "NODES")
	assert.Equal(t, 11, strings.Count(textOf(t, report.InFull(), explain.TextOptions{}), "NODES")+3,
		"those that a quota refuses have no matrix")
	assert.Equal(t, 4, strings.Count(rendered(t, report.WriteMarkdown), "### ❌"))
}

func TestReplicasThatAreStuckDifferentlyEachGetTheirCause(t *testing.T) {
	t.Parallel()
	report := explained(t, "three-local-volumes")
	var codes []explain.Code
	for _, cause := range report.Causes {
		codes = append(codes, cause.Code)
	}
	assert.Equal(t, []explain.Code{explain.NodeCordoned, explain.NodesFull, explain.VolumeUnreachable}, codes)
	assert.Equal(t, []string{
		"Uncordon cordoned", "Free 900m cpu on full by moving other pods off it", "Bring node missing back, if its disk is still there",
	}, summaries(report.Subjects[0].Fixes))

	findings := findingsOf(explained(t, "daemonset-on-three-nodes").Subjects[0])
	for _, want := range []string{"its node, a,", "its node, b,", "default/exporter on c"} {
		assert.Contains(t, findings, want)
	}
}

func TestTheMatrixBeginsWithTheNodeThatTheFindingNames(t *testing.T) {
	t.Parallel()
	for _, scenario := range []string{"second-gpu-is-missing", "dead-device-plugin"} {
		report := explained(t, scenario)
		assert.Equal(t, []string{"gpu-1"}, report.Subjects[0].Nearest[0].Nodes, scenario)
		assert.Regexp(t, `NODES .*\n  gpu-1  `, textOf(t, report, explain.TextOptions{}), scenario)
	}
}

func TestAChangeBelongsWhereTheObjectComesFrom(t *testing.T) {
	t.Parallel()
	report := explained(t, "managed-objects")
	for name, want := range map[string]explain.Manager{
		"helm": {Tool: "Helm", Kind: "release", Name: "shop"},
		"argo": {Tool: "Argo CD", Kind: "Application", Name: "shop"},
		"flux": {Tool: "Flux", Kind: "Kustomization", Name: "apps"},
	} {
		change := subjectNamed(t, report, name).Fixes[0].Changes[0]
		assert.Equal(t, &want, change.Manager)
		assert.Empty(t, change.Command, name)
		assert.NotEmpty(t, change.Edits, name)
	}
}

func TestATemplateChangesBeforeWhatIsMadeFromItGoes(t *testing.T) {
	t.Parallel()
	fixes := subjectNamed(t, explained(t, "local-pvs-slightly-too-small-and-big-one-on-tainted-node/after"), "").Fixes
	var order []string
	for _, change := range fixes[len(fixes)-1].Changes {
		order = append(order, change.Op+" "+change.Kind)
	}
	assert.Equal(t, []string{"patch StatefulSet", "delete PersistentVolumeClaim", "delete Pod"}, slices.Compact(order))
}

func TestWhatIfQuestionsGetFixes(t *testing.T) {
	t.Parallel()
	sim := simtest.Load(t, scenariosDir+"/two-full-zones.yaml")
	web, err := sim.Inspect(t.Context(), simulate.Ref{Kind: "deploy", Name: "web"})
	require.NoError(t, err)
	for want, result := range map[string]*simtest.Result{
		"in zone-a: runs on general-new-1":   simtest.Drain(t, sim, "a"),
		"in zone-b: runs on general-new-1":   simtest.LoseZone(t, sim, "zone-a"),
		"in zone-a: room for 1 more replica": simtest.Headroom(t, sim, web.Subjects[0].Object),
	} {
		fixes := reportOn(t, sim, result).Subjects[0].Fixes
		require.NotEmpty(t, fixes, want)
		assert.Equal(t, "Add 1 node to pool general, "+want, fixes[0].Summary+": "+fixes[0].Result)
		for _, fix := range fixes[1:] {
			assert.True(t, fix.TradeOff, fix.Summary)
		}
	}
}
