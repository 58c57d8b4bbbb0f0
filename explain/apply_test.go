package explain_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func TestAVerifiedFixWorksOnceApplied(t *testing.T) {
	t.Parallel()
	applied := sets.New[explain.FixKind]()
	for _, s := range []situation{
		gangSituations["a gang that does not"], gangSituations["the group is short"], scalerSituations["the minimum does not fit"],
		{cluster: documents(twoNodes, deployment("web", 3, "3", ""))},
		{cluster: twoNodes, manifests: deployment("web", 1, "1", "nodeSelector: {disk: ssd}")},
		{cluster: documents(twoNodes, rollout(1, "5"), rolloutsSet)},
	} {
		report, _ := told(t, s.cluster, s.manifests)
		sim := simulatorOf(t, s.cluster)
		var manifests []runtime.Object
		if s.manifests != "" {
			manifests = manifestsOf(t, s.manifests)
		}
		for _, fix := range report.Subjects[0].Fixes {
			snap, fixed, err := fix.Apply(sim.Snapshot(), manifests...)
			if !fix.Verified {
				assert.Error(t, err, fix.Summary)
				continue
			}
			require.NoError(t, err, fix.Summary)
			after, err := sim.On(snap)
			require.NoError(t, err)
			if applied.Insert(fix.Kind); len(fixed) == 0 {
				simtest.Inspect(t, after).Schedules()
			} else {
				simtest.Apply(t, after, fixed...).Schedules()
			}
		}
		if manifests != nil {
			assert.Equal(t, manifestsOf(t, s.manifests), manifests, "the inputs stay as they were")
		}
	}
	assert.Equal(t, sets.New(explain.ChangeWorkload, explain.ChangeCluster, explain.AddCapacity), applied)
}

func TestAFixForOtherInputsIsAnError(t *testing.T) {
	t.Parallel()
	report, _ := told(t, twoNodes, deployment("web", 1, "5", ""))
	fix := report.Subjects[0].Fixes[slices.IndexFunc(report.Subjects[0].Fixes, func(f explain.Fix) bool {
		return f.Kind == explain.ChangeWorkload
	})]
	_, _, err := fix.Apply(simulatorOf(t, twoNodes).Snapshot())
	assert.ErrorIs(t, err, snapshot.ErrNotFound)
}
