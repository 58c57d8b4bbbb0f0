package admission

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/rule/storage"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// LimitRange explains a pod or a claim that is outside the minimum, maximum or ratio of a LimitRange.
func LimitRange(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	e := refusal.Evidence
	if len(e.Limits) == 0 {
		return nil
	}
	var violations []string
	for _, violation := range e.Limits {
		violation.LimitRange = "" // the sentence names the LimitRange once, at its start
		violations = append(violations, violation.String())
	}
	text := "LimitRange " + e.Limits[0].LimitRange + " refuses it: " + violations[0]
	if len(violations) > 1 {
		text = prose.Enumerate("LimitRange "+e.Limits[0].LimitRange+" refuses it", violations)
	}
	d := diagnose.Found("LimitRangeViolated", diagnose.RankRefusal, "%s%s.", text, describeDefaults(e.Defaults)).
		SharedAs("LimitRange %s/%s refuses their pods.", s.Subject.Namespace, e.Limits[0].LimitRange).
		Keyed("limit-range-violated", s.Subject.Namespace, e.Limits[0].LimitRange)
	for _, violation := range e.Limits {
		d = d.WithRemedy(func() fix.Choice {
			return append(fix.Choice{removeBound(s, violation)}, meetBound(s, violation, e.Defaults)...)
		})
	}
	return d.At(s.FieldPath("containers[].resources")).AsList()
}

// describeDefaults returns a sentence, after the full stop of the one before, that names the LimitRange defaults which the pod got, or "" if it got none.
func describeDefaults(defaults []predicates.InjectedDefault) string {
	if len(defaults) == 0 {
		return ""
	}
	return ". " + prose.Sentence(prose.Few(prose.Strings(defaults)))
}

func removeBound(s *diagnose.PodContext, v predicates.LimitViolation) fix.Step {
	step := fix.ToCluster("remove-bound", fix.CostLoosen+10, v.LimitRange, string(v.Type), v.Bound, string(v.Resource)).
		Saying("remove the %s %s for each %s from LimitRange %s", v.Resource, v.Bound, v.Type, v.LimitRange)
	return remedy.EditLimitRange(s, step, v.LimitRange, func(item *v1.LimitRangeItem) {
		if item.Type != v.Type {
			return
		}
		delete(*admit.BoundOf(item, v.Bound), v.Resource)
		// The API server stores a container's max as its default too, where none was given.
		if stored := item.Default[v.Resource]; v.Bound == "max" && stored.Equal(v.Value) {
			delete(item.Default, v.Resource)
		}
	})
}

// leastMemory is what a container needs to start at all.
const leastMemory = 6 << 20

// meetBound proposes the change to the pod, or to its claims, that brings it within a bound.
func meetBound(s *diagnose.PodContext, v predicates.LimitViolation, defaults []predicates.InjectedDefault) fix.Choice {
	request, limit := remedy.Request(v.Resource), remedy.Limit(v.Resource)
	c := workload.ContainerNamed(&s.Pod.Spec, v.Container)
	switch {
	case v.Unstated != "":
		return fix.Choice{remedy.AddMissingAmounts(s, remedy.Amount{List: remedy.AmountList(v.Unstated), Name: v.Resource})}
	case v.Type == v1.LimitTypePersistentVolumeClaim:
		return storage.ResizeRefusedClaims(s, v.Value)
	case v.Bound == "min":
		return fix.Choice{remedy.SetAmount(s, cmp.Or(c, &s.Pod.Spec.Containers[0]).Name, request, v.Value, fix.CostTolerate)}
	case v.Bound == "max" && remedy.InBytes(v.Resource) && v.Value.Value() < leastMemory:
		return nil
	case v.Bound == "max" && c == nil:
		return remedy.LowerTotal(s, limit, units.Of(v.Resource, v.Value))
	case v.Bound == "max" && c.Resources.Requests.Name(v.Resource, "").Cmp(v.Value) > 0:
		step := fix.ToWorkload("set-amount", fix.CostTrim, v.Value.String(), "both").In(limit.Slot(c.Name)...).
			Saying("set the %s request and limit of %s to %s", v.Resource, c.Name, prose.Amount(v.Value)).
			Warning(remedy.LowerAmountWarning, v.Resource)
		return fix.Choice{remedy.EditAmount(s, step, c.Name, limit, v.Value)}
	case v.Bound == "max":
		return fix.Choice{remedy.SetAmount(s, c.Name, limit, v.Value, fix.CostTolerate)}
	}
	if c == nil {
		if c = highestRatioContainer(s, v, defaults); c == nil {
			return nil
		}
	}
	requested := units.Of(v.Resource, c.Resources.Requests[v.Resource])
	allowed := remedy.RoundDown(v.Resource, int64(float64(requested)*v.Value.AsApproximateFloat64()))
	return fix.Choice{remedy.SetAmount(s, c.Name, limit, units.Quantity(v.Resource, max(allowed, requested)), fix.CostTolerate)}
}

// highestRatioContainer returns the container to change first when the pod's limit-to-request ratio is too high, or nil.
// The pod meets the ratio once every container does. The search stops at a container over the ratio that got a default.
func highestRatioContainer(
	s *diagnose.PodContext, v predicates.LimitViolation, defaults []predicates.InjectedDefault,
) (worst *v1.Container) {
	highest := v.Value.AsApproximateFloat64()
	gotDefault := func(d predicates.InjectedDefault) bool { return worst != nil && d.Container == worst.Name }
	for _, c := range workload.Containers(&s.Pod.Spec) {
		limit, request := c.Resources.Limits[v.Resource], c.Resources.Requests[v.Resource]
		ratio := limit.AsApproximateFloat64() / request.AsApproximateFloat64()
		if ratio > highest && !slices.ContainsFunc(defaults, gotDefault) {
			worst, highest = c, ratio
		}
	}
	return worst
}

// DefaultLimitBelowRequest explains a pod that is invalid because a LimitRange gave it a limit below its request.
func DefaultLimitBelowRequest(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	defaults := refusal.Evidence.Defaults
	if refusal.Code != predicates.Validation || len(defaults) == 0 {
		return nil
	}
	first, requested := defaults[0], ""
	if c := workload.ContainerNamed(&s.Pod.Spec, first.Container); c != nil {
		requested = " of " + prose.Amount(c.Resources.Requests[first.Resource])
	}
	d := diagnose.Found("DefaultLimitBelowRequest", diagnose.RankRefusal,
		"Container %s sets no %s limit and gets the %s default of LimitRange %s, which is below its request%s.",
		first.Container, first.Resource, &first.Value, first.LimitRange, requested).
		SharedAs("LimitRange %s/%s gives them a %s limit of %s, which is below their requests.",
			s.Subject.Namespace, first.LimitRange, first.Resource, &first.Value).
		Keyed("default-limit-below-request", s.Subject.Namespace, first.LimitRange, string(first.Resource), first.Value.String())
	for _, limit := range defaults {
		d = d.WithRemedy(func() fix.Choice {
			c := workload.ContainerNamed(&s.Pod.Spec, limit.Container)
			if c == nil {
				return nil // the stuck pod was made from an earlier template
			}
			request := c.Resources.Requests[limit.Resource]
			return fix.Choice{
				remedy.SetAmount(s, c.Name, remedy.Limit(limit.Resource), request, fix.CostSupply),
				raiseDefaultLimit(s, limit, request),
			}
		})
	}
	return d.At(s.FieldPath("containers[].resources.limits")).AsList()
}

func raiseDefaultLimit(s *diagnose.PodContext, d predicates.InjectedDefault, to resource.Quantity) fix.Step {
	step := fix.ToCluster("raise-default", fix.CostCluster+5, to.String()).In("default", d.LimitRange, string(d.Resource)).
		Saying("raise the default %s limit in LimitRange %s to %s", d.Resource, d.LimitRange, &to)
	return remedy.EditLimitRange(s, step, d.LimitRange, func(item *v1.LimitRangeItem) {
		if _, has := item.Default[d.Resource]; has {
			item.Default[d.Resource] = to
		}
	})
}
