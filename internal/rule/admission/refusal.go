// Package admission has the rules about what the API server refuses or changes.
package admission

import (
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
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// AnyRefusal quotes a refusal that no other rule explains. It must be the last refusal rule.
func AnyRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	d := diagnose.Found("Refused", diagnose.RankRefusal, "The API server refuses its %s: %s.", refusal.Kind, diagnose.ReasonOf(refusal)).
		Keyed("refused", refusal.Kind, diagnose.ReasonOf(refusal))
	return d.WithRemedy(func() fix.Choice {
		switch {
		case nameIsTooLong(s, refusal):
			short := strings.TrimRight(s.Subject.Name[:maxNameLength], "-.")
			step := fix.ToWorkload("rename", fix.CostAdjust, short).
				Saying("shorten the name to %d characters, such as %s", maxNameLength, short)
			return fix.Choice{s.EditWorkload(step, func(obj store.Object) { obj.SetName(short) })}
		case refusal.Code == predicates.Priority:
			step := fix.ToWorkload("defer-to-priority-class", fix.CostTypo).
				Saying("remove priority and preemptionPolicy, which come from the class")
			return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.Priority, spec.PreemptionPolicy = nil, nil })}
		case refusal.Code == predicates.RuntimeClass:
			return fix.Choice{deferToRuntimeClass(s)}
		}
		return nil
	}).AsList()
}

// maxNameLength leaves room in a label value for the hash that a controller appends to a workload's name.
const maxNameLength = 52

// nameIsTooLong reports whether the refusal is about a value that a controller derived from the subject's name.
func nameIsTooLong(s *diagnose.PodContext, refusal simulate.Refusal) bool {
	var invalid utilerrors.Aggregate
	if len(s.Subject.Name) <= maxNameLength || !errors.As(refusal.Cause, &invalid) {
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

func deferToRuntimeClass(s *diagnose.PodContext) fix.Step {
	step := fix.ToWorkload("defer-to-runtime-class", fix.CostTolerate).
		Saying("leave the overhead, and the selector keys that it sets, to the RuntimeClass")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		spec.Overhead = nil
		maps.DeleteFunc(spec.NodeSelector, func(key, _ string) bool {
			return remedy.RuntimeClassBehind(s, predicates.LabelMismatch{Source: predicates.FromNodeSelector, Key: key}) != nil
		})
	})
}
