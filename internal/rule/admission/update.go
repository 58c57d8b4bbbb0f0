package admission

import (
	"cmp"
	"errors"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// UpdateRefused explains a manifest that changes an immutable field of an object in the cluster.
func UpdateRefused(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	if refusal.Code != predicates.Update {
		return nil
	}
	d := diagnose.Found("UpdateRefused", diagnose.RankRefusal,
		"The API server refuses to change the %s that the cluster has, which stays as it is.", refusal.Kind).
		Keyed("update-refused", refusal.Kind)
	var invalid utilerrors.Aggregate
	var problem *field.Error
	if errors.As(refusal.Cause, &invalid) && errors.As(invalid.Errors()[0], &problem) {
		d = d.At(problem.Field)
	}
	live := s.Supplied.Get(store.KindNamed(refusal.Kind), s.Subject.Namespace, s.Subject.Name)
	if obj := diagnose.WorkloadOf(s.Subject); obj != nil && live != nil {
		d.Field = cmp.Or(workload.Immutable(live, obj), d.Field)
	}
	how := "delete it and create it again"
	if s.Traits().Identity {
		how = "delete it with --cascade=orphan, which leaves its pods, and create it again"
	} else if refusal.Kind == "PersistentVolumeClaim" {
		how = "copy its data to a new claim"
	}
	return d.AdviseOnly("leave %s as it is in the cluster, or %s", cmp.Or(d.Field, "that field"), how).AsList()
}
