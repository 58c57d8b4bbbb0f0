package cluster

import (
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
)

// PodSummary is what scans over a whole cluster ask of each pod. Kept side by side, it
// spares them a trip to every pod's own memory.
type PodSummary struct {
	Namespace unique.Handle[string]
	Priority  int32
	// ReachesOut is the function of that name, for the pod.
	ReachesOut bool
	// Avoids is set if it has required anti-affinity, and Scores if it has any other term.
	Avoids, Scores bool
}

// Summaries returns one for each pod of the node with an index, in the order of its GetPods.
func (s *State) Summaries(node int) []PodSummary { return s.summaries[node] }

// summarize takes the summaries of a node's first pods, and returns those of all.
func summarize(info fwk.NodeInfo, first []PodSummary) []PodSummary {
	summaries := append(make([]PodSummary, 0, len(info.GetPods())), first...)
	for _, p := range info.GetPods()[len(first):] {
		pod := p.GetPod()
		summaries = append(summaries, PodSummary{
			Namespace: unique.Make(pod.Namespace), Priority: corehelpers.PodPriority(pod), ReachesOut: ReachesOut(pod),
			Avoids: len(p.GetRequiredAntiAffinityTerms()) > 0,
			Scores: len(p.GetRequiredAffinityTerms())+len(p.GetPreferredAffinityTerms())+len(p.GetPreferredAntiAffinityTerms()) > 0,
		})
	}
	return summaries
}

// ReachesOut reports whether a pod has an affinity term that may concern other namespaces.
func ReachesOut(pod *v1.Pod) bool {
	a := pod.Spec.Affinity
	if a == nil {
		return false
	}
	wide := func(t v1.PodAffinityTerm) bool { return t.NamespaceSelector != nil || len(t.Namespaces) > 0 }
	anyWide := func(required []v1.PodAffinityTerm, preferred []v1.WeightedPodAffinityTerm) bool {
		return slices.ContainsFunc(required, wide) ||
			slices.ContainsFunc(preferred, func(w v1.WeightedPodAffinityTerm) bool { return wide(w.PodAffinityTerm) })
	}
	return a.PodAffinity != nil && anyWide(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) ||
		a.PodAntiAffinity != nil && anyWide(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
			a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
}
