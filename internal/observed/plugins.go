package observed

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file infers which optional admission plugins an API server runs.

// sign says whether a pod spec has what a plugin would give it. tells is false if the plugin would leave that pod alone.
type sign func(b *Index, pod *v1.Pod, spec *v1.PodSpec) (has, tells bool)

var signs = map[predicates.Name]sign{
	predicates.ExtendedResourceToleration: toleratesItsDevice,
	predicates.PodTolerationRestriction:   toleratesMemoryPressure,
	predicates.PodNodeSelector:            hasSelectorOf(predicates.PodNodeSelector),
	predicates.OriginPodNodeEnvironment:   hasSelectorOf(predicates.OriginPodNodeEnvironment),
}

// Plugin goes by the newest pod that shows anything, and else by the provider.
func (b *Index) Plugin(name predicates.Name, provider convention.Provider) admit.Plugin {
	var newest *v1.Pod
	var shown admit.Plugin
	for pod := range store.All[*v1.Pod](b.objects) {
		if !apiserver.FromCluster(pod) || newest != nil && !newest.CreationTimestamp.Before(&pod.CreationTimestamp) {
			continue
		}
		has, tells := signs[name](b, pod, &pod.Spec)
		if tells && has {
			// Its author may have written that.
			template := b.templateOf(pod)
			if tells = template != nil; tells {
				written, _ := signs[name](b, pod, template.Spec)
				tells = !written
			}
		}
		if tells {
			newest, shown = pod, admit.Plugin{On: has, Sure: true, Basis: "pod " + store.Name(pod) + " shows that it is on"}
		}
	}
	if newest != nil {
		return shown
	} else if on, known := provider.Plugins[name]; known {
		return admit.Plugin{On: on, Basis: "this looks like " + provider.Name}
	} else if name == predicates.OriginPodNodeEnvironment {
		// It acts only on an annotation or an object that no other cluster has.
		return admit.Plugin{On: true, Basis: "this looks like " + convention.OpenShift}
	}
	return admit.Plugin{}
}

// templateOf returns the template that a pod was surely made from, or nil.
func (b *Index) templateOf(pod *v1.Pod) *workload.PodSet {
	maker := b.ownersIn(pod.Namespace).Find(workload.OwnerOf(pod))
	if maker == nil {
		return nil
	} else if status := workload.StatusOf(maker); status.Unobserved || !status.IsCurrent(pod) {
		return nil
	}
	return new(workload.SetOf(workload.PodSets(maker), pod))
}

func tolerates(spec *v1.PodSpec, key string) bool {
	return slices.ContainsFunc(spec.Tolerations, func(t v1.Toleration) bool {
		return (t.Key == key || t.Key == "") && t.Operator == v1.TolerationOpExists && t.Effect != v1.TaintEffectNoExecute
	})
}

func toleratesItsDevice(_ *Index, pod *v1.Pod, spec *v1.PodSpec) (has, tells bool) {
	has = true
	for i := range pod.Spec.Containers {
		for name := range pod.Spec.Containers[i].Resources.Requests {
			if strings.Contains(string(name), "/") && helper.IsExtendedResourceName(name) {
				has, tells = has && tolerates(spec, string(name)), true
			}
		}
	}
	return has, tells
}

func toleratesMemoryPressure(_ *Index, pod *v1.Pod, spec *v1.PodSpec) (has, tells bool) {
	// A DaemonSet's controller adds it too.
	tells = pod.Status.QOSClass != "" && pod.Status.QOSClass != v1.PodQOSBestEffort && !workload.OwnerOf(pod).Traits().PerNode
	return tolerates(spec, v1.TaintNodeMemoryPressure), tells
}

// hasSelectorOf learns nothing from a pod that lacks the selector, since the selector may be newer than the pod.
func hasSelectorOf(plugin predicates.Name) sign {
	return func(b *Index, pod *v1.Pod, spec *v1.PodSpec) (has, tells bool) {
		if len(spec.NodeSelector) == 0 {
			return false, false
		}
		own := admit.SelectorOf(b.objects, pod.Namespace)
		selector, _ := labels.ConvertSelectorToLabelsMap(own.Text) // one that does not parse is empty
		has = own.Plugin == plugin && len(selector) > 0 && selector.AsSelector().Matches(labels.Set(spec.NodeSelector))
		return has, has
	}
}
