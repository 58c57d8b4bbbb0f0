// Package admission has the rules about what the API server refuses or changes.
package admission

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// AnyRefusal quotes the refusals that no other rule knows.
func AnyRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	d := diagnose.Found("Refused", diagnose.RankRefusal, "The API server refuses its %s: %s.", refusal.Kind, diagnose.ReasonOf(refusal)).
		Keyed("refused", refusal.Kind, diagnose.ReasonOf(refusal))
	return d.WithRemedy(func() fix.Choice {
		switch {
		case nameIsTooLong(s, refusal):
			short := strings.TrimRight(s.Subject.Name[:longestName], "-.")
			step := fix.ToWorkload("rename", fix.CostAdjust, short).
				Saying("shorten the name to %d characters, such as %s", longestName, short)
			return fix.Choice{s.EditWorkload(step, func(obj store.Object) { obj.SetName(short) })}
		case refusal.Code == predicates.Priority:
			step := fix.ToWorkload("defer-to-priority-class", fix.CostTypo).
				Saying("remove priority and preemptionPolicy, which come from the class")
			return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.Priority, spec.PreemptionPolicy = nil, nil })}
		case refusal.Code == predicates.RuntimeClass:
			return fix.Choice{deferringToRuntimeClass(s)}
		}
		return nil
	}).AsList()
}

// longestName leaves room in a label value for the hash that a controller appends.
const longestName = 52

// nameIsTooLong looks for an invalid value that a controller made of the subject's name.
func nameIsTooLong(s *diagnose.PodContext, refusal simulate.Refusal) bool {
	var invalid utilerrors.Aggregate
	if len(s.Subject.Name) <= longestName || !errors.As(refusal.Cause, &invalid) {
		return false
	}
	return slices.ContainsFunc(invalid.Errors(), func(err error) bool {
		var problem *field.Error
		if !errors.As(err, &problem) {
			return false
		}
		value, _ := problem.BadValue.(string)
		return len(value) > validation.LabelValueMaxLength && strings.HasPrefix(value, s.Subject.Name)
	})
}

func deferringToRuntimeClass(s *diagnose.PodContext) fix.Step {
	step := fix.ToWorkload("defer-to-runtime-class", fix.CostTolerate).
		Saying("leave the overhead, and the selector keys that it sets, to the RuntimeClass")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		spec.Overhead = nil
		maps.DeleteFunc(spec.NodeSelector, func(key, _ string) bool {
			return remedy.RuntimeClassBehind(s, predicates.LabelMismatch{Source: predicates.FromNodeSelector, Key: key}) != nil
		})
	})
}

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
