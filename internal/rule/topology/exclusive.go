package topology

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file explains the terms by which a controller gives each group of pods a topology domain to itself. No template has them.

// isOfOwnGroup reports whether the term is such a one, and the pod has such terms itself.
func (t violatedTerm) isOfOwnGroup() bool {
	annotation := workload.ExclusiveAnnotation(t.Selector)
	return annotation != "" && slices.ContainsFunc(*diagnose.PodTerms(&t.Pod.Spec, predicates.OwnAntiAffinity), func(term v1.PodAffinityTerm) bool {
		return workload.ExclusiveAnnotation(metav1.FormatLabelSelector(term.LabelSelector)) == annotation
	})
}

func (t violatedTerm) exclusiveTopology() diagnose.Diagnosis {
	lead := "Its annotation " + workload.ExclusiveAnnotation(t.Selector) + " gives each group of pods one " + t.TopologyKey + " to itself"
	var d diagnose.Diagnosis
	switch {
	case t.Domain == nil:
		missing, facts := describeMissingKey(t.ClusterContext, t.TopologyKey, t.nodes.Node)
		d = diagnose.Found("TopologyLabelMissing", diagnose.RankMistake, "%s, and %s.", lead, missing).
			Keyed("exclusive-topology-label-missing", facts...).Advise("name in that annotation a label that the nodes have")
	case t.Rule == predicates.OwnAffinity:
		pods := prose.Some(t.Pods, t.PodsTotal)
		d = diagnose.Found("AffinityUnmet", diagnose.RankFilter, "%s, and this pod fits no node in that of its group (%s).", lead, pods).
			Keyed("exclusive-topology-domain-full", t.TopologyKey, pods).Advise("make room for a whole group in each %s", t.TopologyKey)
	default:
		domains := t.closedDomains().Delete("")
		names := prose.Few(sets.List(domains))
		d = diagnose.Found("MoreReplicasThanDomains", diagnose.RankFilter, "%s, and %s %s another group.", lead, names,
			prose.Pick(len(domains), "has", "each have")).
			Keyed("one-group-per-domain", t.TopologyKey, names).Advise("add nodes with a new value of %s, or run fewer groups", t.TopologyKey)
	}
	return d.WithBrief("its group of pods needs a %s to itself", domainWord(t.TopologyKey)).WithoutRemedy()
}
