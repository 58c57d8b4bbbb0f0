package main

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
)

func TestATimeoutBeforeTheVerdictsLeavesNoAnswer(t *testing.T) {
	t.Parallel()
	got := execute(t.Context(), "podfit explain -s FOUR --timeout 1ns", "")
	assert.Equal(t, execution{exitNoAnswer, "", "podfit: the --timeout of 1ns ran out while reading the cluster, so there is no answer; give a longer one\n"}, got)
	assert.Equal(t, execute(t.Context(), "podfit explain -s FOUR", ""), execute(t.Context(), "podfit explain -s FOUR --timeout 1h", ""))
}

func TestATimeoutEndsAReadOfAPipeThatStaysOpen(t *testing.T) {
	t.Parallel()
	for line, doing := range map[string]string{
		"explain -s -": "reading the cluster", "explain -s FOUR -f -": "reading the manifests", "plan shrink -s -": "reading the cluster",
	} {
		stdin, writer := io.Pipe()
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(paths.Replace("podfit "+line+" --timeout 10ms")), stdin, &stdout, &stderr)
		require.NoError(t, writer.Close())
		assert.Equal(t, exitNoAnswer, status, line)
		assert.Contains(t, stderr.String(), "ran out while "+doing, line)
		assert.Empty(t, stdout.String(), line)
	}
}

func TestATimeoutAfterTheVerdictsLeavesTheCauses(t *testing.T) {
	t.Parallel()
	flags, status := explainFlags{source: source{snapshots: []string{paths.Replace("FOUR")}}}, newStatusLine(io.Discard)
	in, err := flags.prepare(t.Context(), nil)
	require.NoError(t, err)
	sim, err := in.simulator(t.Context(), status)
	require.NoError(t, err)
	defer sim.Close()
	outcome, err := in.ask(t.Context(), sim, nil)
	require.NoError(t, err)

	until, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	report, err := in.explain(until, sim, outcome, status)
	require.NoError(t, err)
	assert.NotEmpty(t, report.Causes)
	assert.Equal(t, explain.Stopped, report.Subjects[0].CutShort)
}
