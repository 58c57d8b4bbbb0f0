package workload

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/store"
)

type replicationController struct{ plain }

func (replicationController) API() *store.Kind { return store.KindFor[*v1.ReplicationController]() }

func (replicationController) Traits() Traits { return Traits{Adoption: AdoptsAlways} }

func (replicationController) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*v1.ReplicationController).Spec
	if spec.Template == nil {
		return nil
	}
	return []PodSet{templateSet(spec.Template, &metav1.LabelSelector{MatchLabels: spec.Selector}, &spec.Replicas)}
}

func (replicationController) Status(obj store.Object) Status {
	rc := obj.(*v1.ReplicationController)
	status := replicated(rc, rc.Spec.Replicas, rc.Status.Replicas, rc.Status.ObservedGeneration)
	status.current = allIf(rc.Generation <= 1 || OwnerOf(rc) != Owner{})
	for _, c := range rc.Status.Conditions {
		if c.Type == v1.ReplicationControllerReplicaFailure && c.Status == v1.ConditionTrue && c.Reason != failedDelete {
			status.Refusal = condition(c.Type, c.Reason, c.Message, c.LastTransitionTime)
		}
	}
	return status
}

func (replicationController) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	return keepReplicas(obj, owners), nil
}
