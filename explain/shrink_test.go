package explain_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

var shrinkClusters = flag.Uint64("clusters", 25, "how many random clusters to shrink")

// TestShrinkAgainstEverySubset replays each plan, and compares it with the largest set of nodes that can be drained at once.
func TestShrinkAgainstEverySubset(t *testing.T) {
	t.Parallel()
	short := map[int]int{}
	for seed := range *shrinkClusters {
		sim, nodes := randomCluster(t, seed)
		plan := simtest.Plan(t, sim, explain.Shrink, explain.PlanOptions{}).Plan()
		after := sim
		for _, step := range plan.Steps {
			drained, err := simtest.Drain(t, after, step.Target).Schedules().After().Snapshot().WithoutNode(step.Target)
			require.NoError(t, err)
			after, err = after.On(drained)
			require.NoError(t, err)
		}
		best := mostThatDrain(t, sim, nodes)
		short[max(0, best-len(plan.Steps))]++
		assert.False(t, plan.Least && best > len(plan.Steps), "seed %d: %d nodes can go, and not only %d", seed, best, len(plan.Steps))
	}
	t.Logf("plans by the number of nodes that they fall short of the best: %v", short)
	assert.GreaterOrEqual(t, short[0], int(*shrinkClusters)*3/4)
}

func mostThatDrain(t *testing.T, sim *simulate.Simulator, nodes []string) (most int) {
	t.Helper()
	for subset := uint(1); subset < 1<<len(nodes); subset++ {
		var names []string
		for i, node := range nodes {
			if subset&(1<<i) != 0 {
				names = append(names, node)
			}
		}
		if len(names) > most && simtest.Drain(t, sim, names...).Outcome().OK() {
			most = len(names)
		}
	}
	return most
}

// randomCluster has four to seven nodes of three sizes. Some of its pods select a label, or keep away from their kind.
func randomCluster(t *testing.T, seed uint64) (_ *simulate.Simulator, nodes []string) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	var objects []runtime.Object
	for i := range 4 + random.IntN(4) {
		name, free, disk := fmt.Sprint("node-", i), 2000<<random.IntN(3), []string{"ssd", "hdd"}[random.IntN(2)]
		nodes, objects = append(nodes, name), append(objects, simtest.Node(name).CPU(fmt.Sprint(free, "m")).Label("disk", disk).Build(t))
		for j := range random.IntN(5) {
			cpu := 250 * (1 + random.IntN(8))
			if free -= cpu; free < 0 {
				break
			}
			pod := simtest.Pod(fmt.Sprintf("app-%d-%d", i, j)).CPU(fmt.Sprint(cpu, "m")).RunningOn(name).Replicated()
			if kind := random.IntN(6); kind == 0 {
				pod = pod.NodeSelector("disk", disk)
			} else if kind == 1 && j == 0 {
				pod = pod.Label("app", "shy").AwayFrom("shy", v1.LabelHostname)
			}
			objects = append(objects, pod.Build(t))
		}
	}
	return simtest.New(t, objects...), nodes
}
