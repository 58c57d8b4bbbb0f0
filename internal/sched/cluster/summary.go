package cluster

import (
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
)

// PodSummary holds the facts that scans over a whole cluster need of each pod. Reading them from one slice is faster than
// following a pointer to every pod.
type PodSummary struct {
	Namespace unique.Handle[string]
	Labels    LabelBits
	Priority  int32
	// CrossNamespace is the result of HasCrossNamespaceAffinity.
	CrossNamespace bool
	// RequiresAntiAffinity is set if the pod has a required anti-affinity term, and AffectsScores if it has any other pod affinity
	// term.
	RequiresAntiAffinity, AffectsScores bool
}

// Summaries returns a summary for each pod of the node at an index, in the order of its GetPods.
func (s *State) Summaries(node int) []PodSummary { return s.summaries[node] }

// PodsIn returns those pods of one of the state's nodes that are in a namespace.
func (s *State) PodsIn(info fwk.NodeInfo, namespace unique.Handle[string]) (pods []fwk.PodInfo) {
	for i, summary := range s.summaries[s.position[info.Node().Name]] {
		if summary.Namespace == namespace {
			pods = append(pods, info.GetPods()[i])
		}
	}
	return pods
}

// summarize returns the summaries of all of a node's pods. first holds those that are already known, for its first pods.
func summarize(info fwk.NodeInfo, first []PodSummary) []PodSummary {
	summaries := append(make([]PodSummary, 0, len(info.GetPods())), first...)
	for _, p := range info.GetPods()[len(first):] {
		pod := p.GetPod()
		summaries = append(summaries, PodSummary{
			Namespace: unique.Make(pod.Namespace), Labels: bitsOf(pod.Labels), Priority: corehelpers.PodPriority(pod),
			CrossNamespace:       HasCrossNamespaceAffinity(pod),
			RequiresAntiAffinity: len(p.GetRequiredAntiAffinityTerms()) > 0,
			AffectsScores: len(p.GetRequiredAffinityTerms())+len(p.GetPreferredAffinityTerms()) > 0 ||
				len(p.GetPreferredAntiAffinityTerms()) > 0,
		})
	}
	return summaries
}

// HasCrossNamespaceAffinity reports whether a pod has an affinity or anti-affinity term that may select pods of other namespaces.
func HasCrossNamespaceAffinity(pod *v1.Pod) bool {
	a := pod.Spec.Affinity
	if a == nil {
		return false
	}
	crossNamespace := func(t v1.PodAffinityTerm) bool { return t.NamespaceSelector != nil || len(t.Namespaces) > 0 }
	anyCrossNamespace := func(required []v1.PodAffinityTerm, preferred []v1.WeightedPodAffinityTerm) bool {
		return slices.ContainsFunc(required, crossNamespace) ||
			slices.ContainsFunc(preferred, func(w v1.WeightedPodAffinityTerm) bool { return crossNamespace(w.PodAffinityTerm) })
	}
	return a.PodAffinity != nil && anyCrossNamespace(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) ||
		a.PodAntiAffinity != nil && anyCrossNamespace(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
			a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
}
