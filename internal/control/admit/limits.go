package admit

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func limitRanger(Listers) step {
	return step{mutatePod: (*request).applyLimitDefaults, validate: (*request).checkLimits}
}

// noteCopiedLimits records the requests that defaulting is about to copy from limits.
func (r *request) noteCopiedLimits(written *v1.Pod) {
	for _, c := range slices.Concat(written.Spec.InitContainers, written.Spec.Containers) {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
			// Other resources must have equal requests and limits, so copying them is not worth reporting.
			if _, requested := c.Resources.Requests[name]; !requested && helper.IsOvercommitAllowed(name) {
				r.Defaults = append(r.Defaults, predicates.InjectedDefault{
					Container: c.Name, Field: "request", Resource: name, Value: c.Resources.Limits[name],
				})
			}
		}
	}
}

func (r *request) applyLimitDefaults(_ context.Context, pod *core.Pod) error {
	for limits := range store.In[*v1.LimitRange](r.objects, pod.Namespace) {
		before := pod.DeepCopy()
		if err := limitranger.PodMutateLimitFunc(limits, pod); err != nil {
			return err
		}
		old := slices.Concat(before.Spec.InitContainers, before.Spec.Containers)
		for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			note := func(field string, was, is core.ResourceList) {
				for _, name := range slices.Sorted(maps.Keys(is)) {
					if _, had := was[name]; !had {
						r.Defaults = append(r.Defaults, predicates.InjectedDefault{
							LimitRange: limits.Name, Container: c.Name, Field: field, Resource: v1.ResourceName(name), Value: is[name],
						})
					}
				}
			}
			note("request", old[i].Resources.Requests, c.Resources.Requests)
			note("limit", old[i].Resources.Limits, c.Resources.Limits)
		}
	}
	return nil
}

// limitsBelowRequests returns the LimitRanges' limits that make the pod invalid.
func (r *request) limitsBelowRequests() []predicates.InjectedDefault {
	return r.defaultsWhere(func(d predicates.InjectedDefault) bool {
		spec := &r.Object.(*v1.Pod).Spec
		exceeds := func(c v1.Container) bool {
			return c.Name == d.Container && c.Resources.Requests.Name(d.Resource, "").Cmp(d.Value) > 0
		}
		return d.LimitRange != "" && d.Field == "limit" &&
			(slices.ContainsFunc(spec.Containers, exceeds) || slices.ContainsFunc(spec.InitContainers, exceeds))
	})
}

func (r *request) defaultsWhere(relevant func(predicates.InjectedDefault) bool) []predicates.InjectedDefault {
	var found []predicates.InjectedDefault
	for _, d := range r.Defaults {
		if relevant(d) {
			found = append(found, d)
		}
	}
	return found
}

func (r *request) checkLimits(_ context.Context, internal runtime.Object) error {
	for limits := range store.In[*v1.LimitRange](r.objects, r.Object.GetNamespace()) {
		var aggregate utilerrors.Aggregate
		if !errors.As(validateLimits(limits, internal), &aggregate) {
			continue
		}
		// Upstream lists the errors in map order.
		errs := slices.SortedFunc(slices.Values(aggregate.Errors()), func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
		violations := violationsOf(limits, internal)
		r.forbid(predicates.LimitRanger, utilerrors.NewAggregate(errs), predicates.Evidence{
			Limits: violations,
			Defaults: r.defaultsWhere(func(d predicates.InjectedDefault) bool {
				return slices.ContainsFunc(violations, func(v predicates.LimitViolation) bool {
					return v.Resource == d.Resource && (v.Container == "" || v.Container == d.Container)
				})
			}),
		})
	}
	return nil
}

func validateLimits(limits *v1.LimitRange, internal runtime.Object) error {
	switch obj := internal.(type) {
	case *core.Pod:
		return limitranger.PodValidateLimitFunc(limits, obj)
	case *core.PersistentVolumeClaim:
		return limitranger.PersistentVolumeClaimValidateLimitFunc(limits, obj)
	}
	return nil
}

// violationsOf finds the bounds that are violated, by having upstream check one bound and one container at a time.
func violationsOf(limits *v1.LimitRange, internal runtime.Object) []predicates.LimitViolation {
	var violations []predicates.LimitViolation
	for _, item := range limits.Spec.Limits {
		for _, bound := range []string{"min", "max", "maxLimitRequestRatio"} {
			values := *BoundOf(&item, bound)
			for _, name := range slices.Sorted(maps.Keys(values)) {
				alone := v1.LimitRangeItem{Type: item.Type}
				*BoundOf(&alone, bound) = v1.ResourceList{name: values[name]}
				single := &v1.LimitRange{Spec: v1.LimitRangeSpec{Limits: []v1.LimitRangeItem{alone}}}
				for _, part := range partsOf(internal, item.Type) {
					if validateLimits(single, part.object) != nil {
						violations = append(violations, predicates.LimitViolation{
							LimitRange: limits.Name, Type: item.Type, Container: part.container, Resource: name,
							Bound: bound, Value: values[name], Unstated: part.unstated(bound, core.ResourceName(name)),
						})
					}
				}
			}
		}
	}
	return violations
}

// BoundOf returns the field of a LimitRange item that a predicates.LimitViolation names.
func BoundOf(item *v1.LimitRangeItem, bound string) *v1.ResourceList {
	switch bound {
	case "min":
		return &item.Min
	case "max":
		return &item.Max
	}
	return &item.MaxLimitRequestRatio
}

// part is what one bound applies to: a container, as a pod of its own, or the whole object.
type part struct {
	container string
	object    runtime.Object
}

func partsOf(internal runtime.Object, limitType v1.LimitType) []part {
	pod, isPod := internal.(*core.Pod)
	if !isPod || limitType != v1.LimitTypeContainer {
		return []part{{object: internal}}
	}
	var parts []part
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		parts = append(parts, part{c.Name, &core.Pod{Spec: core.PodSpec{Containers: []core.Container{c}}}})
	}
	return parts
}

// unstated returns "requests" or "limits" if a bound needs that and the part does not set it.
func (p part) unstated(bound string, name core.ResourceName) string {
	pod, isPod := p.object.(*core.Pod)
	if !isPod {
		if _, requested := p.object.(*core.PersistentVolumeClaim).Spec.Resources.Requests[name]; !requested {
			return "requests"
		}
		return ""
	}
	var all []core.ResourceRequirements
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		all = append(all, c.Resources)
	}
	if pod.Spec.Resources != nil {
		all = append(all, *pod.Spec.Resources)
	}
	// For a ratio, zero counts as not set.
	states := func(list core.ResourceList) bool {
		amount, has := list[name]
		return has && (bound != "maxLimitRequestRatio" || !amount.IsZero())
	}
	switch {
	case bound != "max" && !slices.ContainsFunc(all, func(r core.ResourceRequirements) bool { return states(r.Requests) }):
		return "requests"
	case bound != "min" && !slices.ContainsFunc(all, func(r core.ResourceRequirements) bool { return states(r.Limits) }):
		return "limits"
	}
	return ""
}
