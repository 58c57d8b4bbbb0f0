package workload_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

const manifestsDir = "../../testdata/workloads"

// podsByCPU has, for each manifest, how many pods it runs with each request.
var podsByCPU = map[string]map[int64]int{
	"rollout": {1: 3}, "rollout-by-reference": {1: 4}, "deploymentconfig": {1: 2}, "knative-service": {1: 3},
	"jobset": {1: 1, 2: 6}, "leaderworkerset": {1: 2, 2: 6}, "shaped-like-a-deployment": {1: 5},
	"raycluster": {1: 1, 2: 2, 3: 2}, "rayjob": {1: 2, 2: 2, 3: 2}, "rayservice": {1: 1, 2: 2, 3: 2},
	"pytorchjob": {1: 1, 2: 3}, "tfjob": {1: 1, 2: 3}, "xgboostjob": {1: 1, 2: 3}, "paddlejob": {1: 1, 2: 3},
	"jaxjob": {2: 3}, "mpijob": {1: 1, 2: 3}, "volcano-job": {1: 1, 2: 3},
}

func manifestText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(manifestsDir, name+".yaml"))
	require.NoError(t, err)
	return string(text)
}

func TestEachKindRunsItsPodsAndIsFixedWhereItKeepsThem(t *testing.T) {
	t.Parallel()
	roomy := simtest.New(t, simtest.Node("worker").CPU("32").BuildPool(t, 2))
	tainted, err := roomy.Snapshot().WithoutNode("worker-2")
	require.NoError(t, err)
	tainted, err = tainted.TaintNode("worker-1", v1.Taint{Key: "team", Value: "ml", Effect: v1.TaintEffectNoSchedule})
	require.NoError(t, err)
	closed, err := roomy.On(tainted)
	require.NoError(t, err)
	covered := sets.New[*store.Kind]()
	for name, want := range podsByCPU {
		manifests := simtest.Manifests(t, filepath.Join(manifestsDir, name+".yaml"))
		covered.Insert(store.KindOf(manifests[0]))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := map[int64]int{}
			for _, pod := range simtest.Apply(t, roomy, manifests...).Schedules().Outcome().Subjects[0].Pods {
				got[pod.Pod.Spec.Containers[0].Resources.Requests.Cpu().Value()]++
			}
			assert.Equal(t, want, got)

			report, err := explain.Explain(t.Context(), closed, simtest.Apply(t, closed, manifests...).Outcome())
			require.NoError(t, err)
			fixes := report.Subjects[0].Fixes
			i := slices.IndexFunc(fixes, func(f explain.Fix) bool { return f.Verified && f.Kind == explain.ChangeWorkload })
			require.GreaterOrEqual(t, i, 0, "%+v", fixes)
			_, fixed, err := fixes[i].Apply(tainted, manifests...)
			require.NoError(t, err)
			simtest.Apply(t, closed, fixed...).Schedules()
		})
	}
	assert.Subset(t, covered.UnsortedList(), workload.Custom())
}

func TestAMalformedCustomObjectIsAnErrorThatNamesFileObjectAndField(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, simtest.Node("worker").Build(t))
	for _, test := range []struct{ manifest, old, next, want string }{
		{"rollout", "replicas: 3", "replicas: three", `Rollout api: spec.replicas: must be a 32-bit integer, not the text "three"`},
		{"rollout", "replicas: 3", "replicas: -3", "Rollout api: spec.replicas: must not be negative"},
		{"rollout", "resources:", "resource:", `unknown field "spec.template.spec.containers[0].resource"`},
		{"jobset", `cpu: "2"`, "cpu: two", "spec.replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests.cpu: must be a"},
		{"raycluster", "workerGroupSpecs:", "workerGroupSpecs: 7\n  other:", "RayCluster tuner: spec.workerGroupSpecs: must be a list"},
		{"tfjob", "    Worker:", "    PS: yes\n    Worker:", "spec.tfReplicaSpecs.PS: must be a mapping"},
		{"knative-service", `min-scale: "3"`, `min-scale: "many"`, "annotations[autoscaling.knative.dev/min-scale]: must be a"},
		{"shaped-like-a-deployment", "replicas: 5", "replicas: [5]", "CloneSet web: spec.replicas: must be a 32-bit integer, not a list"},
	} {
		path := written(t, strings.Replace(manifestText(t, test.manifest), test.old, test.next, 1))
		manifests, err := snapshot.LoadManifests(path)
		if err == nil {
			_, err = sim.Apply(t.Context(), manifests...)
		}
		require.ErrorContains(t, err, test.want)
		require.ErrorIs(t, err, snapshot.ErrInvalid)
		var located *snapshot.FileError
		require.ErrorAs(t, err, &located)
		assert.Equal(t, path, located.File)
	}
}

func TestADefinitionIsChecked(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ old, next, want string }{
		{"nameFrom:", "nameFor:", `unknown field "spec.podSets[0].nameFor"`},
		{"template: template, ", "", "each must give a template"},
		{"  apiVersion: example.com/v1\n  kind: Crew", "  apiVersion: ray.io/v1\n  kind: RayJob", "podfit describes RayJob.ray.io already"},
	} {
		_, err := snapshot.LoadManifests(written(t, strings.Replace(crewManifest, test.old, test.next, 1)))
		assert.ErrorContains(t, err, test.want)
	}
}
