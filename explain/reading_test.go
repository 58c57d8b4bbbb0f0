package explain_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// flat returns a report's text on one line.
func flat(t *testing.T, report *explain.Report) string {
	t.Helper()
	return strings.Join(strings.Fields(textOf(t, report, explain.TextOptions{})), " ")
}

func assertInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	assert.Regexp(t, strings.Join(xslices.Map(parts, regexp.QuoteMeta), ".*"), text)
}

func TestAZoneThatIsDownIsOneReason(t *testing.T) {
	report := explained(t, "zone-down")
	assertInOrder(t, flat(t, report), "5 workloads cannot run, for 3 reasons", "Zone c is down: 3 workloads", "only in zone c, which is down", "Bring the nodes of zone c back")
	for _, cause := range report.Causes {
		assert.Equal(t, cause.Subjects[0].Name != "unrelated" && cause.Subjects[0].Name != "large", cause.Heading == "Zone c is down", cause.Summary)
	}
}

func TestAPodOnADeadNodeIsNotCalledFineInSilence(t *testing.T) {
	sim := simtest.Load(t, "testdata/scenarios/zone-down.yaml")
	outcome, err := sim.Inspect(t.Context(), simulate.Ref{Kind: "Pod", Name: "stranded"})
	require.NoError(t, err)
	report, err := explain.Explain(t.Context(), sim, outcome)
	require.NoError(t, err)
	assert.Contains(t, flat(t, report), "Risk stranded is not Pending, but may not be running: it is on c1")
}

func TestCausesOfOneKindAreCountedTogether(t *testing.T) {
	report := explained(t, "crowd-1/after", explain.WithoutFixes())
	lines := strings.Split(textOf(t, report, explain.TextOptions{}), "\n")
	for _, cause := range report.Causes {
		assert.NotEqual(t, "Other causes", cause.Heading, cause.Code)
	}
	assert.Regexp(t, `^104 workloads cannot run, for \d reasons`, lines[0])
	assert.Regexp(t, `^ +47 +Too little cpu`, lines[2])
}

func TestTheStepsOfARecreationComeInOrder(t *testing.T) {
	dir := "../testdata/field/reading/toleration-differs-from-itself/"
	sim := simtest.Load(t, dir+"cluster.yaml")
	t.Run("in the cluster", func(t *testing.T) {
		fix := reportOn(t, sim, simtest.Inspect(t, sim)).Subjects[0].Fixes[0]
		require.True(t, fix.Verified)
		commands := make([]string, len(fix.Changes))
		for i, change := range fix.Changes {
			commands[i] = change.Command
		}
		assertInOrder(t, strings.Join(commands, " "), "kubectl replace --force -f - --cascade=orphan", "delete persistentvolumeclaim/data-db-0", "delete pod/db-0")
		assert.True(t, slices.IsSortedFunc(fix.Changes, func(a, b explain.Change) int { return a.Step - b.Step }))
		assert.Len(t, fix.Steps, fix.Changes[len(fix.Changes)-1].Step)
	})
	t.Run("in a manifest", func(t *testing.T) {
		text := flat(t, reportOn(t, sim, simtest.Apply(t, sim, simtest.Manifests(t, dir+"workload.yaml")...)))
		assertInOrder(t, text, "kubectl delete statefulset/db --namespace=default --cascade=orphan", "Apply the changed manifest", "data-db-0", "pod/db-0")
		assert.Contains(t, text, "toleration is for the value database.")
	})
}

func TestAFixThatLosesDataSaysSoFirst(t *testing.T) {
	fixes := subjectNamed(t, explained(t, "sts-two-volumes-two-zones"), "").Fixes
	i := slices.IndexFunc(fixes, func(f explain.Fix) bool { return strings.Contains(f.Summary, "delete") })
	require.GreaterOrEqual(t, i, 0, summaries(fixes))
	assert.Regexp(t, "^This loses the data of", fixes[i].Summary)
	assert.True(t, slices.ContainsFunc(fixes[i].Steps, func(step string) bool { return strings.HasPrefix(step, "this loses the data of") }), fixes[i].Steps)
}

func TestANewVolumeIsTiedToItsClaimAndHasNoCommand(t *testing.T) {
	for scenario, volumes := range map[string]int{"core-mixed-binding-modes/after": 1, "sts-20-no-pv": 12} {
		fix := subjectNamed(t, explained(t, scenario), "").Fixes[0]
		require.True(t, fix.Verified, scenario)
		require.Len(t, fix.Changes, volumes, scenario)
		for _, change := range fix.Changes {
			assert.Contains(t, string(change.Object), `"claimRef":{"name":"`)
			assert.Empty(t, change.Command)
		}
	}
}

func TestASharedFixSaysWhereEachSubjectsOwnPodsRun(t *testing.T) {
	sim := simtest.New(t, simtest.Node("worker").CPU("2").Build(t), simtest.Pod("full").CPU("2").RunningOn("worker").Build(t),
		simtest.Pod("a").CPU("2").Build(t), simtest.Pod("b").CPU("2").Build(t), simtest.Pod("c").CPU("2").Build(t))
	var results []string
	for _, subject := range reportOn(t, sim, simtest.Inspect(t, sim)).Subjects {
		assert.Contains(t, subject.Fixes[0].Summary, "Add 3 nodes")
		assert.Regexp(t, `^runs on worker-new-\d; the fix is sized for 3 workloads$`, subject.Fixes[0].Result)
		results = append(results, subject.Fixes[0].Result)
	}
	slices.Sort(results)
	assert.Len(t, slices.Compact(results), 3)
}

func TestAWarningThatCannotChangeTheAnswerIsOnlyInFull(t *testing.T) {
	sim := simtest.Load(t, "../testdata/field/reading/cordoned-control-plane-is-no-fix/cluster.yaml")
	const emptier = "nodes may look emptier than they are"
	// More pods could make the fix fail, and could not end the failure.
	assertInOrder(t, flat(t, reportOn(t, sim, simtest.Inspect(t, sim))), emptier, "podfit capture")
	report := reportOn(t, sim, simtest.Inspect(t, sim), explain.WithoutFixes())
	assert.NotContains(t, flat(t, report), emptier)
	assert.Contains(t, flat(t, report.InFull()), emptier)
}

func TestNoFixUsesTheControlPlaneWhileThereAreWorkers(t *testing.T) {
	sim := simtest.Load(t, "../testdata/field/reading/cordoned-control-plane-is-no-fix/cluster.yaml")
	large := simtest.Pod("large").Namespace("shop").CPU("200").Build(t)
	for _, report := range []*explain.Report{reportOn(t, sim, simtest.Inspect(t, sim)), reportOn(t, sim, simtest.Apply(t, sim, large))} {
		require.NotEmpty(t, report.Subjects[0].Fixes)
		for _, fix := range report.Subjects[0].Fixes {
			assert.NotContains(t, fix.Summary+fix.Result, "boss")
		}
	}
}
