package karpenter_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/karpenter"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

// launched counts nodes by pool and instance type.
type launched map[string]int

func TestAgreesWithTheRealController(t *testing.T) {
	for _, pattern := range []string{"karpenter/*", "field/managed/karpenter-*"} {
		truths, err := filepath.Glob("../../testdata/" + pattern + "/truth.json")
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(truths), 5)
		for _, truth := range truths {
			dir := filepath.Dir(truth)
			t.Run(filepath.Base(dir), func(t *testing.T) {
				t.Parallel()
				wantPlaced, want := recorded(t, dir)
				outcome := simtest.Apply(t, scalingUp(t, dir), simtest.Manifests(t, filepath.Join(dir, "workload.yaml"))...).Outcome()
				placed, got, seen := 0, launched{}, sets.New[string]()
				for _, subject := range outcome.Subjects {
					placed += len(slices.DeleteFunc(subject.Pods, func(r simulate.PodResult) bool { return !r.Placed() }))
					for _, node := range subject.NewNodes {
						if !seen.Has(node.Name) {
							got[node.Group+" "+node.InstanceType]++
						}
						seen.Insert(node.Name)
					}
				}
				assert.Equal(t, wantPlaced, placed)
				assert.Equal(t, want, got)
			})
		}
	}
}

// recorded returns how many pods really got a node, and which nodes came.
func recorded(t *testing.T, dir string) (placed int, nodes launched) {
	t.Helper()
	after, err := snapshot.Load(filepath.Join(dir, "after.yaml.gz"))
	require.NoError(t, err)
	for _, pod := range after.Pods() {
		if pod.Spec.NodeName != "" {
			placed++
		}
	}
	nodes = launched{}
	for _, node := range after.Nodes() {
		if pool := node.Labels["karpenter.sh/nodepool"]; pool != "" {
			nodes[pool+" "+node.Labels[v1.LabelInstanceTypeStable]]++
		}
	}
	return placed, nodes
}

func scalingUp(t *testing.T, dir string) *simulate.Simulator {
	t.Helper()
	types, err := os.ReadFile(filepath.Join(dir, "instance-types.json"))
	require.NoError(t, err)
	option, err := karpenter.Option(types)
	require.NoError(t, err)
	return simtest.With(t, simtest.Load(t, filepath.Join(dir, "before.yaml.gz")), option, simulate.WithScaleUp())
}

// Karpenter itself breaks ties between zones in map order.
func TestEqualInputsGiveEqualNodes(t *testing.T) {
	const dir = "../../testdata/karpenter/replicas-spread-over-zones"
	sim, manifests := scalingUp(t, dir), simtest.Manifests(t, dir+"/workload.yaml")
	first := simtest.Apply(t, sim, manifests...).SpreadsOver(v1.LabelTopologyZone, 2).Outcome().Subjects[0].NewNodes
	for range 20 {
		require.Equal(t, first, simtest.Apply(t, sim, manifests...).Outcome().Subjects[0].NewNodes)
	}
}

// Karpenter is shown 2,000 pods at a time.
func TestPodsThatGetNoNodeDoNotHoldUpTheNextBatch(t *testing.T) {
	sim := scalingUp(t, "../../testdata/karpenter/replicas-spread-over-zones")
	huge, web := simtest.Pod("huge").CPU("1000").BuildDeployment(t, 2000), simtest.Pod("web").CPU("1").BuildDeployment(t, 8)
	result := simtest.Apply(t, sim, huge, web)
	result.Subject("web").Schedules()
	assert.NotEmpty(t, result.Outcome().Subjects[1].NewNodes)
	assert.False(t, result.Outcome().Subjects[0].OK)
}

func TestABadCatalogueNamesItsFault(t *testing.T) {
	for file, want := range map[string]string{
		`[{"name": "a"`: "not valid JSON",
		`{"name": "a"}`: "must be a JSON array",
		`[{"name": "a", "resources": {"cpu": "four"}}]`:               "resources.cpu",
		`[{"name": "a", "resources": {"cpu": "4"}}]`:                  "instance type 1 (a): resources must give cpu and memory",
		`[{"name": "a", "resources": {"cpu": "4", "memory": "1Gi"}}]`: "it has no offerings",
	} {
		_, err := karpenter.Option([]byte(file))
		assert.ErrorContains(t, err, want)
	}
}
