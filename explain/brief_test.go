package explain_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate/simtest"
)

func assertBriefs(t *testing.T, report *explain.Report) {
	t.Helper()
	for i, brief := range report.Briefs() {
		text, err := json.Marshal(brief)
		require.NoError(t, err)
		assert.Less(t, len(text), 2000)
		assert.NotEqual(t, explain.NearestNodes, brief.Code)
		assert.Equal(t, report.Subjects[i].OK, brief.Cause == "", "%s", text)
		assert.Equal(t, report.Subjects[i].OK, brief.Code == "", "%s", text)
	}
}

func TestEveryRecordedFailureHasABrief(t *testing.T) {
	t.Parallel()
	eachStuckDump(t, func(t *testing.T, objects []runtime.Object) {
		sim := simtest.New(t, objects...)
		assertBriefs(t, reportOn(t, sim, simtest.Inspect(t, sim), explain.WithoutFixes()))
	})
}

func TestABriefStaysShortWhateverItQuotes(t *testing.T) {
	t.Parallel()
	report, long := openFrozen(), strings.Repeat("<é\x00", 5000)
	for i := range report.Subjects[0].Findings {
		report.Subjects[0].Findings[i].Summary = long
	}
	report.Subjects[0].Fixes = []explain.Fix{{Summary: long, Cautions: []string{"It loses data."}}}
	brief := report.Briefs()[0]
	text, err := json.Marshal(brief)
	require.NoError(t, err)
	assert.Less(t, len(text), 2000)
	assert.True(t, strings.HasSuffix(brief.Cause, "…"))
	assert.Equal(t, "It loses data.", brief.Caution)
}

func TestFindingsCarryTheirFacts(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, simtest.Node("worker").CPU("2").Taint("gpu", "", "NoSchedule").BuildPool(t, 2), simtest.Quota("small").Hard("cpu", "1").Build(t))
	ask := func() []explain.Finding {
		return reportOn(t, sim, simtest.Apply(t, sim, simtest.Pod("web").CPU("3").Build(t)), explain.WithoutFixes()).Subjects[0].Findings
	}
	findings := ask()
	factsOf := func(code explain.Code) explain.Facts {
		i := slices.IndexFunc(findings, func(f explain.Finding) bool { return f.Code == code })
		require.GreaterOrEqual(t, i, 0, code)
		return findings[i].Facts.Unpack()
	}
	assert.Equal(t, "small", factsOf(explain.QuotaExceeded).Evidence[0].Quotas[0].Quota)
	assert.Equal(t, "gpu", factsOf(explain.UntoleratedTaint).Evidence[0].Taints[0].Key)
	large := factsOf(explain.LargerThanAnyNode)
	assert.Equal(t, []string{"worker-1", "worker-2"}, large.Nodes)
	assert.Equal(t, "1", large.Evidence[0].Shortage.Short.String())
	assert.True(t, slices.Equal(findings, ask()), "findings are comparable by value")
}
