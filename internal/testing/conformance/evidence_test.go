package conformance

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

// A dump is read here as a person would read it, with none of the code of package record.

// failing reports whether a status, or the Event of a StatefulSet that has no pod, says that something is wrong.
func failing(snap *snapshot.Snapshot) bool {
	unschedulable := func(pod *v1.Pod) bool {
		return pod.Status.NominatedNodeName == "" && pod.DeletionTimestamp == nil &&
			slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Reason == v1.PodReasonUnschedulable })
	}
	stalled := func(d *appsv1.Deployment) bool {
		return slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Type == appsv1.DeploymentReplicaFailure || c.Reason == "ProgressDeadlineExceeded"
		})
	}
	refused := func(set *appsv1.ReplicaSet) bool { return len(set.Status.Conditions) > 0 }
	neverCreated := func(e *v1.Event) bool {
		set := snapshot.Get[*appsv1.StatefulSet](snap, e.Namespace, e.InvolvedObject.Name)
		return e.Reason == "FailedCreate" && set != nil && set.Status.Replicas == 0
	}
	for _, group := range thirdparty.VolcanoGroups.In((*store.Contents)(snap).Objects(), "") {
		if group.Status.Phase == "Pending" && group.Status.Conditions.Of("Unschedulable").Status == metav1.ConditionTrue {
			return true
		}
	}
	return some(snap, unschedulable) || some(snap, stalled) || some(snap, refused) || some(snap, neverCreated)
}

func some[T snapshot.Object](snap *snapshot.Snapshot, test func(T) bool) bool {
	return slices.ContainsFunc(snapshot.List[T](snap), test)
}

// healthy reports whether every pod runs or is done, and every workload has its pods.
func healthy(snap *snapshot.Snapshot) bool {
	short := func(want *int32, have int32) bool { return want == nil && have == 0 || want != nil && have != *want }
	waits := func(pod *v1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase != v1.PodRunning && pod.Status.Phase != v1.PodSucceeded
	}
	return !some(snap, waits) &&
		!some(snap, func(d *appsv1.Deployment) bool {
			return short(d.Spec.Replicas, d.Status.UpdatedReplicas) || short(d.Spec.Replicas, d.Status.ReadyReplicas)
		}) &&
		!some(snap, func(s *appsv1.ReplicaSet) bool { return short(s.Spec.Replicas, s.Status.ReadyReplicas) }) &&
		!some(snap, func(s *appsv1.StatefulSet) bool { return short(s.Spec.Replicas, s.Status.ReadyReplicas) }) &&
		!some(snap, func(c *v1.ReplicationController) bool { return short(c.Spec.Replicas, c.Status.ReadyReplicas) }) &&
		!some(snap, func(d *appsv1.DaemonSet) bool { return d.Status.NumberReady < max(1, d.Status.DesiredNumberScheduled) }) &&
		!some(snap, func(j *batchv1.Job) bool { return j.Status.Active+j.Status.Succeeded == 0 }) &&
		!some(snap, func(*batchv1.CronJob) bool { return true })
}

// withOldEvents loads a snapshot again, with every sort of failure for each object at its creation.
func withOldEvents(t *testing.T, snap *snapshot.Snapshot) *simulate.Simulator {
	t.Helper()
	objects := (*store.Contents)(snap).Objects()
	var all []runtime.Object
	for _, kind := range store.KindsIn(objects) {
		for obj := range objects.Objects(kind, "") {
			all = append(all, obj)
			for _, reason := range []string{"FailedCreate", "FailedScheduling", "FailedMount", "ProvisioningFailed"} {
				if kind.Namespaced {
					all = append(all, &v1.Event{
						ObjectMeta:     metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: fmt.Sprint("old-", len(all))},
						InvolvedObject: v1.ObjectReference{Kind: kind.Kind, Name: obj.GetName(), UID: obj.GetUID()},
						Reason:         reason, Message: "it failed once", LastTimestamp: obj.GetCreationTimestamp(),
					})
				}
			}
		}
	}
	return simtest.New(t, all...)
}

func TestNoDumpIsMisjudged(t *testing.T) {
	t.Parallel()
	var paths []string
	for _, pattern := range []string{"cases/*/before.yaml*", "cases/*/after.yaml*", "field/*/*/*.yaml*"} {
		found, err := filepath.Glob(filepath.Join("../../../testdata", pattern))
		require.NoError(t, err)
		paths = append(paths, found...)
	}
	var failures, healthyOnes int
	for _, path := range paths {
		// What does not load gives no all-clear, and a manifest is no dump.
		snap, err := snapshot.Load(path)
		if err != nil || len(snap.Nodes()) == 0 && !failing(snap) {
			continue
		}
		sim, err := simulate.New(snap)
		require.NoError(t, err, path)
		outcome, err := sim.Inspect(t.Context())
		sim.Close()
		switch {
		case err != nil:
			assert.ErrorContains(t, err, "not allowed to list pods", path)
		case failing(snap):
			failures++
			assert.False(t, outcome.OK(), path)
		case healthy(snap):
			healthyOnes++
			assert.True(t, outcome.OK(), path)
			assert.True(t, simtest.Inspect(t, withOldEvents(t, snap)).Outcome().OK(), "%s, with old Events", path)
		}
	}
	t.Logf("%d dumps hold a failure, and %d are healthy", failures, healthyOnes)
	assert.Greater(t, failures, 50)
	assert.Greater(t, healthyOnes, 50)
}
