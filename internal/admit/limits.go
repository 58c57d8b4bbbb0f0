package admit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// noteCopiedLimits records the requests that defaulting is about to copy from limits.
func (r *request) noteCopiedLimits(written *v1.Pod) {
	for _, c := range slices.Concat(written.Spec.InitContainers, written.Spec.Containers) {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
			// For other resources the two must be equal, so the copy surprises nobody.
			if _, requested := c.Resources.Requests[name]; !requested && helper.IsOvercommitAllowed(name) {
				r.Defaults = append(r.Defaults, predicates.InjectedDefault{Container: c.Name, Field: "request", Resource: name, Value: c.Resources.Limits[name]})
			}
		}
	}
}

func (r *request) applyLimitDefaults(pod *core.Pod) {
	for limits := range store.In[*v1.LimitRange](r.objects, pod.Namespace) {
		before := pod.DeepCopy()
		_ = limitranger.PodMutateLimitFunc(limits, pod) // always nil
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
}

// defaultsBehind returns the LimitRange's limits that a validation error holds a request against.
func (r *request) defaultsBehind(err error) []predicates.InjectedDefault {
	return r.defaultsWhere(func(d predicates.InjectedDefault) bool {
		return d.LimitRange != "" && d.Field == "limit" && strings.Contains(err.Error(), string(d.Resource)+" limit of "+d.Value.String())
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

func (r *request) checkLimits(internal runtime.Object) {
	for limits := range store.In[*v1.LimitRange](r.objects, r.Object.GetNamespace()) {
		var aggregate utilerrors.Aggregate
		if !errors.As(validateLimits(limits, internal), &aggregate) {
			continue
		}
		// Upstream lists the errors in map order.
		errs := slices.SortedFunc(slices.Values(aggregate.Errors()), func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
		violations := violationsOf(limits, internal)
		r.refuse(predicates.LimitRanger, admission.NewForbidden(attributes(r.Object, internal), utilerrors.NewAggregate(errs)), predicates.Evidence{
			Limits: violations,
			Defaults: r.defaultsWhere(func(d predicates.InjectedDefault) bool {
				return slices.ContainsFunc(violations, func(v predicates.LimitViolation) bool {
					return v.Resource == d.Resource && (v.Container == "" || v.Container == d.Container)
				})
			}),
		})
	}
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

// violationsOf puts each bound to upstream on its own, and each container on its own.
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
					if err := validateLimits(single, part.object); err != nil {
						violations = append(violations, predicates.LimitViolation{
							LimitRange: limits.Name, Type: item.Type, Container: part.container, Resource: name, Bound: bound, Value: values[name], Unstated: unstated(err),
						})
					}
				}
			}
		}
	}
	return violations
}

// unstated reads upstream's "No limit is specified" and its like.
func unstated(err error) string {
	for _, field := range []string{"limit", "request"} {
		if strings.Contains(strings.ToLower(err.Error()), "no "+field+" is specified") {
			return field + "s"
		}
	}
	return ""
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
