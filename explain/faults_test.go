package explain_test

import (
	"context"
	"strings"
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

func TestAPanicOnAWorkerIsAnErrorWithItsStack(t *testing.T) {
	sim := simtest.New(t, simtest.Node("worker").Build(t), simtest.Pod("big").CPU("9").Build(t))
	outcome := simtest.Inspect(t, sim).Outcome()
	outcome.Subjects[0].After = nil

	_, err := explain.Explain(t.Context(), sim, outcome)
	assert.ErrorContains(t, err, "internal error")
	assert.ErrorContains(t, err, "internal/diagnose.")
	assert.NotContains(t, err.Error(), "plugin")
}

// fragile is a plugin that panics on the pods or nodes that only a further simulation shows it.
type fragile func(*v1.Pod, *v1.Node) bool

func (fragile) Name() string { return "Fragile" }

func (breaks fragile) Filter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, info fwk.NodeInfo) *fwk.Status {
	if breaks(pod, info.Node()) {
		panic("boom")
	}
	return nil
}

func TestAFailedSimulationIsNotTakenForAnAnswer(t *testing.T) {
	pod := simtest.Pod("web")
	for name, test := range map[string]struct {
		manifest runtime.Object
		breaks   fragile
	}{
		"of a fix":       {pod.Build(t), func(pod *v1.Pod, _ *v1.Node) bool { return len(pod.Spec.Tolerations) > 2 }},
		"of a new node":  {pod.Build(t), func(_ *v1.Pod, node *v1.Node) bool { return strings.Contains(node.Name, "probe") }},
		"of a first pod": {pod.BuildDeployment(t, 0), func(*v1.Pod, *v1.Node) bool { return true }},
	} {
		t.Run(name, func(t *testing.T) {
			snap, err := snapshot.New(simtest.Node("worker").Taint("team", "", v1.TaintEffectNoSchedule).Build(t))
			require.NoError(t, err)
			build := func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return test.breaks, nil }
			sim, err := simulate.New(snap, simulate.WithPlugin("Fragile", build))
			require.NoError(t, err)
			t.Cleanup(sim.Close)

			report, err := explain.Explain(t.Context(), sim, simtest.Apply(t, sim, test.manifest).Outcome())
			if name != "of a fix" {
				assert.ErrorContains(t, err, "the scheduler plugin Fragile panicked")
				return
			}
			require.NoError(t, err, "it costs only that fix")
			assert.Equal(t, explain.WarningFixNotTried, report.Warnings[0].Code)
			assert.Regexp(t, "Tolerate team.*the scheduler plugin Fragile panicked.*boom$", report.Warnings[0].Message)
			assert.Contains(t, report.Subjects[0].Fixes[0].Summary, "the taint team")
		})
	}
}

func TestAnUnknownQuestionIsAnError(t *testing.T) {
	sim := simtest.New(t, simtest.Node("n").Build(t))
	outcome, err := sim.Apply(t.Context(), simtest.Pod("web").CPU("64").Build(t))
	require.NoError(t, err)
	outcome.Question = "Reboot"
	_, err = explain.Explain(t.Context(), sim, outcome)
	assert.ErrorContains(t, err, `"Reboot" is not a question`)

	outcome.Question = ""
	report, err := explain.Explain(t.Context(), sim, outcome)
	require.NoError(t, err)
	assert.True(t, report.Subjects[0].Fixes[0].Verified, "an outcome that names no question is one of Apply")
}
