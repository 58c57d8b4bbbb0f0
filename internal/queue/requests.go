package queue

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Set is a number of pods with the same template.
type Set struct {
	Name  string
	Meta  *metav1.ObjectMeta
	Spec  *v1.PodSpec
	Count int
}

// counted is a set as Kueue counts it.
type counted struct {
	Set
	// each is what one pod requests.
	each v1.ResourceList
}

func requestsOf(spec *v1.PodSpec) v1.ResourceList {
	return resourcehelpers.PodRequests(&v1.Pod{Spec: *spec}, resourcehelpers.PodResourcesOptions{})
}

// filled returns the first list with what it lacks taken from the others, in turn.
func filled(lists ...v1.ResourceList) v1.ResourceList {
	all := v1.ResourceList{}
	for i := len(lists) - 1; i >= 0; i-- {
		maps.Copy(all, lists[i])
	}
	return all
}

// count adds to a template its RuntimeClass's overhead and the LimitRanges' defaults. Unlike the API server, Kueue prefers a
// default request to the container's own limit. fault says why Kueue would not accept the result, if it would not.
func count(objects store.Store, namespace string, set Set) (_ counted, fault string) {
	spec := set.Spec.DeepCopy()
	class := store.Get[*nodev1.RuntimeClass](objects, "", ptr.Deref(spec.RuntimeClassName, ""))
	if class != nil && class.Overhead != nil && len(spec.Overhead) == 0 {
		spec.Overhead = class.Overhead.PodFixed
	}
	var limits, requests, leastOfPod v1.ResourceList
	for limitRange := range store.In[*v1.LimitRange](objects, namespace) {
		for _, item := range limitRange.Spec.Limits {
			switch item.Type {
			case v1.LimitTypeContainer:
				limits, requests = filled(limits, item.Default), filled(requests, item.DefaultRequest)
			case v1.LimitTypePod:
				leastOfPod = filled(leastOfPod, item.Min)
			}
		}
	}
	for _, c := range workload.Containers(spec) {
		c.Resources.Limits = filled(c.Resources.Limits, limits)
		c.Resources.Requests = filled(c.Resources.Requests, requests, c.Resources.Limits)
		if name := firstAbove(c.Resources.Requests, c.Resources.Limits); name != "" {
			fault = "with the LimitRange's defaults, Kueue finds that container " + c.Name + " requests more " + string(name) + " than its limit"
		}
	}
	if spec.Resources != nil {
		spec.Resources.Requests = filled(spec.Resources.Requests, spec.Resources.Limits)
	}
	each := requestsOf(spec)
	if name := firstAbove(leastOfPod, each); name != "" {
		fault = "with the LimitRange's defaults, Kueue finds that a pod requests less " + string(name) + " than the LimitRange's minimum"
	}
	return counted{set, each}, fault
}

// firstAbove returns a resource that both lists have, and of which the first has more. It returns "" if there is none.
func firstAbove(list, bounds v1.ResourceList) v1.ResourceName {
	for _, name := range namesOf(list) {
		if bound, bounded := bounds[name]; bounded && bound.Cmp(list[name]) < 0 {
			return name
		}
	}
	return ""
}
