package workload_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/rule/workload"
	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
)

func hpa(minReplicas, maxReplicas int) string {
	return ruletest.Object("autoscaling/v2", "HorizontalPodAutoscaler", fmt.Sprintf(`metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d}`, minReplicas, maxReplicas))
}

func TestScalerBounds(t *testing.T) {
	web := ruletest.Deployment("web", 1, "1", "")
	ruletest.Run(t, map[string]ruletest.Case{
		"the minimum does not fit": {
			Cluster: worker, Manifests: web + hpa(5, 8), Code: explain.ScalerMinimum, Says: "keeps it at 5 replicas or more",
		},
		"only the maximum does not fit": {
			Cluster: worker, Manifests: web + hpa(2, 8),
			Code: explain.ScalerMaximum, Says: "to 8 replicas, and only 4 would fit", Not: explain.ScalerMinimum,
		},
		"the maximum fits": {Cluster: worker, Manifests: web + hpa(2, 4), Not: explain.ScalerMaximum},
	})
}

func TestAfterScalingFromZero(t *testing.T) {
	ruletest.Run(t, map[string]ruletest.Case{
		"one replica would not fit": {
			Cluster: worker, Manifests: ruletest.Deployment("web", 0, "8", ""),
			Code: explain.LargerThanAnyNode, Says: "Scaling up alone would not help.",
		},
		"one replica would fit": {Cluster: worker, Manifests: ruletest.Deployment("web", 0, "1", ""), Not: explain.LargerThanAnyNode},
	})
}

// The rule has no finding and its fix never comes first, so it is called directly.
func TestFewerReplicas(t *testing.T) {
	ofThree := func(obj runtime.Object, running int) []diagnose.Diagnosis {
		s := &diagnose.PodContext{}
		s.Subject, s.Set.Count = &simulate.Subject{Object: obj, Desired: 3, Running: running}, new(new(int32(3)))
		return workload.FewerReplicas(s)
	}
	found := ofThree(&appsv1.Deployment{}, 2)
	require.Len(t, found, 1)
	assert.Equal(t, "run 2 pods at a time instead of 3", found[0].WholePlans()[0][0].Summary)
	assert.Empty(t, ofThree(&appsv1.Deployment{}, 0), "scaling to zero is no fix")
	assert.Empty(t, ofThree(&appsv1.StatefulSet{}, 2), "a StatefulSet is not scaled down")
}
