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
}

// Summaries returns one for each pod of the node with an index, in the order of its GetPods.
func (s *State) Summaries(node int) []PodSummary { return s.summaries[node] }

func summarize(info fwk.NodeInfo) []PodSummary {
	summaries := make([]PodSummary, len(info.GetPods()))
	for i, p := range info.GetPods() {
		pod := p.GetPod()
		summaries[i] = PodSummary{unique.Make(pod.Namespace), corehelpers.PodPriority(pod), ReachesOut(pod)}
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
