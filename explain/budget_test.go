package explain_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
)

// explainingMany returns a function that reports on pods that each need a search of their own.
func explainingMany(t *testing.T) func(context.Context, ...explain.Option) (*explain.Report, error) {
	t.Helper()
	cluster := []string{twoNodes}
	for i := range 40 {
		cluster = append(cluster, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p%d}, status: {phase: Pending},
  spec: {containers: [{name: app, image: app}], nodeSelector: {rack%[1]d: top}}}`, i))
	}
	sim := simulatorOf(t, documents(cluster...))
	outcome, err := sim.Inspect(t.Context())
	require.NoError(t, err)
	return func(ctx context.Context, options ...explain.Option) (*explain.Report, error) {
		return explain.Explain(ctx, sim, outcome, options...)
	}
}

func cutsOf(report *explain.Report) map[explain.Cut]int {
	cuts := map[explain.Cut]int{}
	for _, subject := range report.Subjects {
		cuts[subject.CutShort]++
	}
	return cuts
}

func hasVerifiedFix(s explain.Subject) bool {
	return slices.ContainsFunc(s.Fixes, func(f explain.Fix) bool { return f.Verified })
}

func TestTheWorkRunsOutAtTheSamePlaceAndTheReportSaysWhere(t *testing.T) {
	t.Parallel()
	explainWith := explainingMany(t)
	whole, err := explainWith(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[explain.Cut]int{"": 40}, cutsOf(whole))

	var texts []string
	for range 3 {
		report, err := explainWith(t.Context(), explain.WithWorkLimit(60_000))
		require.NoError(t, err)
		assert.Positive(t, cutsOf(report)[explain.OutOfWork])
		assert.True(t, slices.ContainsFunc(report.Subjects, hasVerifiedFix), "what was found is kept")
		for i, subject := range report.Subjects {
			assert.Equal(t, whole.Subjects[i].Findings, subject.Findings)
			assert.True(t, subject.CutShort == explain.OutOfWork || hasVerifiedFix(subject), subject.Name)
		}
		assert.Equal(t, explain.WarningCutShort, report.Warnings[0].Code)
		var text strings.Builder
		require.NoError(t, report.WriteJSON(&text))
		texts = append(texts, text.String())
	}
	assert.Len(t, slices.Compact(texts), 1)

	none, err := explainWith(t.Context(), explain.WithWorkLimit(0))
	require.NoError(t, err)
	assert.Equal(t, map[explain.Cut]int{explain.OutOfWork: 40}, cutsOf(none))
	assert.False(t, slices.ContainsFunc(none.Subjects, hasVerifiedFix))
	assert.Contains(t, none.Warnings[0].Message, "limit of work before it had finished with Pod default/p0, ")
}

func TestAStoppedSearchLeavesTheCauses(t *testing.T) {
	t.Parallel()
	explainWith := explainingMany(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := explainWith(t.Context(), explain.WithSearchUntil(ended))
	require.NoError(t, err)
	assert.Equal(t, map[explain.Cut]int{explain.Stopped: 40}, cutsOf(report))
	assert.Contains(t, report.Warnings[0].Message, "was stopped before")
	for _, subject := range report.Subjects {
		assert.Contains(t, subject.Findings[0].Summary, "rack"+strings.TrimPrefix(subject.Name, "p"))
		assert.False(t, hasVerifiedFix(subject))
	}

	_, err = explainWith(ended)
	assert.ErrorIs(t, err, context.Canceled, "the call's own context still ends it")
}

func TestAdviceDoesNotLeadWhenTheSearchWasCutShort(t *testing.T) {
	t.Parallel()
	sim := simulatorOf(t, documents(twoNodes, `{apiVersion: batch/v1, kind: Job,
  metadata: {name: build, uid: build, creationTimestamp: "2026-01-01T00:00:00Z"},
  spec: {template: `+template("build", "5", "restartPolicy: Never")+`}}`))
	outcome, err := sim.Inspect(t.Context())
	require.NoError(t, err)
	report, err := explain.Explain(t.Context(), sim, outcome, explain.WithWorkLimit(0))
	require.NoError(t, err)
	fixes := report.Subjects[0].Fixes
	require.Len(t, fixes, 2)
	assert.Contains(t, fixes[0].Summary, "cut short")
	assert.Contains(t, fixes[1].Summary, "kube-controller-manager")
}
