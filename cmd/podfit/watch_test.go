package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
)

func TestWatchPrintsWhatIsNewUntilAllIsWell(t *testing.T) {
	t.Parallel()
	report := func(ok bool, code explain.Code, summary string, pending *simulate.Pending) *explain.Report {
		return &explain.Report{Question: simulate.QuestionInspect, Subjects: []explain.Subject{{
			Subject:  simulate.Subject{Kind: "Pod", Name: "web", OK: ok, Pending: pending},
			Findings: []explain.Finding{{Code: code, Severity: explain.Cause, Summary: summary}},
		}}}
	}
	// nil stands for a round in which the cluster does not answer.
	rounds := []*explain.Report{
		report(false, explain.NodesFull, "for 1m", nil), report(false, explain.NodesFull, "for 2m", nil), nil, nil,
		report(false, explain.UntoleratedTaint, "tainted", nil), report(true, "", "starting", &simulate.Pending{}), report(true, "", "running", nil),
		report(false, explain.NodesFull, "never asked", nil),
	}
	answer := func() (next *explain.Report, err error) {
		if next, rounds = rounds[0], rounds[1:]; next == nil {
			err = errors.New("cannot reach the server")
		}
		return next, err
	}
	var written []string
	write := func(r *explain.Report) error {
		written = append(written, r.Subjects[0].Findings[0].Summary)
		return nil
	}
	var stderr strings.Builder
	require.NoError(t, watch(t.Context(), answer, write, &stderr, 0))
	assert.Equal(t, []string{"for 1m", "tainted", "starting", "running"}, written)
	assert.Equal(t, 1, strings.Count(stderr.String(), "cannot reach the server"))

	rounds = []*explain.Report{nil}
	assert.Error(t, watch(t.Context(), answer, write, &stderr, 0), "an error in the first round is final")
	assert.Contains(t, execute(t.Context(), "podfit explain -s FOUR --watch", "").stderr, "--watch needs --live")
}
