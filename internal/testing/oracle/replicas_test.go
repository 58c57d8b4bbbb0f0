package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// unevenNodes differ in size, rack and zone. Some are tainted, and at times one has no zone.
func unevenNodes(t *testing.T, random *rand.Rand) (nodes []runtime.Object) {
	t.Helper()
	for i := range 9 {
		node := simtest.Node(fmt.Sprint("node-", i)).CPU(fmt.Sprint(2+random.IntN(8))).Label("rack", fmt.Sprint(random.IntN(4)))
		if random.IntN(30) > 0 {
			node = node.Zone(fmt.Sprint("zone-", random.IntN(3)))
		}
		if random.IntN(8) == 0 {
			node = node.Taint("team", "other", "NoSchedule")
		}
		nodes = append(nodes, node.Build(t))
	}
	return nodes
}

// nodesTaken returns the node of each pod of a workload, or "".
func nodesTaken(t *testing.T, sim *simulate.Simulator, workload *appsv1.Deployment) (nodes []string) {
	t.Helper()
	outcome, err := sim.Apply(t.Context(), workload)
	require.NoError(t, err)
	for _, pod := range outcome.Subjects[0].Pods {
		nodes = append(nodes, pod.Node)
	}
	return nodes
}

func TestShortcutsPlaceManyReplicasAlike(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			nodes, pod := unevenNodes(t, random), simtest.Pod("web").CPU("100m")
			for _, key := range [][]string{nil, {"rack"}, {corev1.LabelHostname, corev1.LabelTopologyZone}, {"rack", corev1.LabelTopologyZone}}[seed%4] {
				pod = pod.SpreadBy(key, 1+random.Int32N(3))
			}
			sim, plain := simulatorOf(t, nodes), simulatorOf(t, nodes, withoutShortcuts)
			// The smaller ones may fill some nodes. The last is more than all of them hold.
			for _, replicas := range []int32{180, 260, 900} {
				web := pod.BuildDeployment(t, replicas)
				for i := range web.Spec.Template.Spec.TopologySpreadConstraints {
					web.Spec.Template.Spec.TopologySpreadConstraints[i].WhenUnsatisfiable = corev1.ScheduleAnyway
				}
				want, got := nodesTaken(t, plain, web), nodesTaken(t, sim, web)
				if want[replicas-1] != "" {
					assert.Equal(t, want, got, replicas)
				} else {
					assert.Equal(t, want[0], got[0], "the first pod is scored")
					assert.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)), replicas)
				}
			}
		})
	}
}
