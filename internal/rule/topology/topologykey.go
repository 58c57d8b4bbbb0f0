package topology

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// UnknownTopologyKeys warns of the pod's terms and constraints that have no effect, because no node has their topology key.
func UnknownTopologyKeys(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	check := func(name, key, field string) {
		if len(s.NodeLabels()[key]) > 0 || len(s.Nodes) == 0 {
			return
		}
		hint := ""
		near := func(other string) bool { return other == nearmiss.Successor(key) || nearmiss.Key(key, other) }
		if keys := xslices.Filter(slices.Sorted(maps.Keys(s.NodeLabels())), near); len(keys) > 0 {
			hint = "; the nodes have " + keys[0]
		}
		d := diagnose.Found("UnknownTopologyKey", diagnose.RankTrap,
			"Its %s does nothing, because no node has the topology key %s%s.", name, key, hint)
		all = append(all, d.At(s.FieldPath(field)))
	}
	for _, c := range s.Pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == v1.ScheduleAnyway {
			check("spread constraint", c.TopologyKey, "topologySpreadConstraints")
		}
	}
	for _, term := range *diagnose.PodTerms(&s.Pod.Spec, predicates.OwnAntiAffinity) {
		check("anti-affinity", term.TopologyKey, antiAffinityField)
	}
	if a := s.Pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			check("preferred anti-affinity", term.PodAffinityTerm.TopologyKey, "affinity.podAntiAffinity")
		}
	}
	if a := s.Pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		for _, term := range a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			check("preferred affinity", term.PodAffinityTerm.TopologyKey, "affinity.podAffinity")
		}
	}
	return all
}

// describeMissingKey says that a node does not have a topology key as a label, and returns the facts for the cause's key.
func describeMissingKey(s *diagnose.ClusterContext, key string, node *v1.Node) (text string, facts []string) {
	if len(s.NodeLabels()[key]) > 0 {
		return node.Name + " has no such label", []string{key, "node", node.Name}
	}
	if meant := s.IntendedKey(key, node); meant != "" {
		return "no node has that label (they have " + meant + ")", []string{key, "label", meant}
	}
	return "no node has that label", []string{key}
}

// domainWord is what people call a value of a topology key.
func domainWord(key string) string {
	switch key {
	case v1.LabelHostname:
		return "node"
	case v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone:
		return "zone"
	case v1.LabelTopologyRegion, v1.LabelFailureDomainBetaRegion:
		return "region"
	}
	return key
}
