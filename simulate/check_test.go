package simulate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

func TestCheckPassesNoNodeForAPodThatIsHeld(t *testing.T) {
	t.Parallel()
	node, web := simtest.Node("worker").Build(t), simtest.Pod("web").CPU("1")
	gated, foreign := web.Build(t), web.Build(t)
	gated.Spec.SchedulingGates, foreign.Spec.SchedulerName = []v1.PodSchedulingGate{{Name: "example.com/wait"}}, "other"
	for want, pod := range map[string]*v1.Pod{"": web.Build(t), "exceeded quota": web.CPU("3").Build(t), "example.com/wait": gated, "other": foreign} {
		matrix, err := simulate.Check(t.Context(), pod, node, simtest.Quota("small").Hard("cpu", "2").Build(t))
		require.NoError(t, err)
		assert.Contains(t, matrix.Held, want)
		assert.Equal(t, want == "", matrix.Fits("worker"), "%s", matrix)
	}
	_, err := simulate.Check(t.Context(), nil, node)
	assert.Error(t, err)
}
