package explain

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
)

// contradictions are faults that the pod's spec shows on its own, whatever nodes there are.
func (b *blockage) contradictions() []cause {
	var causes []cause
	if term := b.affinityContradiction(); term != nil && slices.ContainsFunc(b.focus[0].blockers, func(x blocker) bool { return len(x.Affinity) > 0 }) {
		causes = append(causes, found(AffinityContradiction, rankContradiction, "Its affinity and anti-affinity have the same term: it must be both in and out of the %s of %s, which no cluster can satisfy.",
			term.TopologyKey, metav1.FormatLabelSelector(term.LabelSelector)).at(b.field("affinity")))
	}
	if clash := b.selectorContradiction(); clash != nil {
		causes = append(causes, found(SelectorContradiction, rankContradiction, "It asks for %s on the same node, which no node can satisfy.", prose.List(clash)).at(b.field("affinity.nodeAffinity")))
	}
	if apart := b.volumesApart(); apart != nil {
		causes = append(causes, found(VolumesApart, rankContradiction, "No node can reach both its volumes: claim %s needs %s, and claim %s needs %s.",
			apart[0].claim, wording(apart[0].requirement), apart[1].claim, wording(apart[1].requirement)).at(b.field("volumes")))
	}
	return causes
}

func wording(r v1.NodeSelectorRequirement) string {
	return predicates.LabelMismatch{Key: r.Key, Operator: r.Operator, Wanted: r.Values}.Requirement()
}

func (b *blockage) affinityContradiction() *v1.PodAffinityTerm {
	for _, near := range *podTerms(&b.pod.Spec, predicates.OwnAffinity) {
		for _, away := range *podTerms(&b.pod.Spec, predicates.OwnAntiAffinity) {
			sameSelector := metav1.FormatLabelSelector(near.LabelSelector) == metav1.FormatLabelSelector(away.LabelSelector)
			away.LabelSelector = near.LabelSelector
			if sameSelector && equality.Semantic.DeepEqual(near, away) {
				return &near
			}
		}
	}
	return nil
}

// selectorContradiction returns two requirements that clash, if every affinity term has such a pair.
func (b *blockage) selectorContradiction() []string {
	required := match.RequiredAffinity(&b.pod.Spec)
	if required == nil {
		return nil
	}
	var selector []v1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(b.pod.Spec.NodeSelector)) {
		selector = append(selector, v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{b.pod.Spec.NodeSelector[key]}})
	}
	var clash []string
	for _, term := range required.NodeSelectorTerms {
		all := slices.Concat(selector, term.MatchExpressions)
		clash = nil
		for i, first := range all {
			if j := slices.IndexFunc(all[i+1:], func(second v1.NodeSelectorRequirement) bool { return exclusive(first, second) }); j >= 0 {
				clash = []string{wording(first), wording(all[i+1+j])}
			}
		}
		if clash == nil {
			return nil
		}
	}
	return clash
}

// exclusive reports whether no value of a label meets two requirements.
func exclusive(x, y v1.NodeSelectorRequirement) bool {
	if y.Operator == v1.NodeSelectorOpIn || y.Operator == v1.NodeSelectorOpExists && x.Operator != v1.NodeSelectorOpIn {
		x, y = y, x
	}
	switch {
	case x.Key != y.Key:
		return false
	case x.Operator == v1.NodeSelectorOpIn:
		return !slices.ContainsFunc(x.Values, func(value string) bool {
			return match.Meets(&v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{x.Key: value}}}, y)
		})
	}
	return x.Operator == v1.NodeSelectorOpExists && y.Operator == v1.NodeSelectorOpDoesNotExist
}

type anchor struct {
	claim       string
	requirement v1.NodeSelectorRequirement
}

// volumesApart returns two bound claims whose volumes no one node could reach, or nil.
func (b *blockage) volumesApart() []anchor {
	var anchors []anchor
	for _, claim := range volumes.Claims(b.objects, b.pod) {
		pv := store.Get[*v1.PersistentVolume](b.objects, "", claim.Spec.VolumeName)
		if pv == nil {
			continue
		}
		var own []v1.NodeSelectorRequirement
		if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil && len(a.Required.NodeSelectorTerms) == 1 {
			own = slices.Clone(a.Required.NodeSelectorTerms[0].MatchExpressions)
		}
		for _, key := range []string{v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone} {
			if zone := pv.Labels[key]; zone != "" {
				own = append(own, v1.NodeSelectorRequirement{Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn, Values: volumes.Zones(zone)})
			}
		}
		for _, r := range own {
			if i := slices.IndexFunc(anchors, func(a anchor) bool { return a.claim != claim.Name && exclusive(a.requirement, r) }); i >= 0 {
				return []anchor{anchors[i], {claim.Name, r}}
			}
			anchors = append(anchors, anchor{claim.Name, r})
		}
	}
	return nil
}

// traps are faults that let the pod through.
func (b *blockage) traps() []cause {
	if b.pod == nil {
		return nil
	}
	causes := b.unitSlipCauses()
	for _, rule := range b.idleRules() {
		if len(b.labels()[rule.key]) > 0 || len(b.nodes) == 0 {
			continue
		}
		aside := ""
		if i := slices.IndexFunc(b.labelKeys(), func(key string) bool { return key == nearmiss.Successor(rule.key) || nearmiss.Key(rule.key, key) }); i >= 0 {
			aside = "; the nodes have " + b.labelKeys()[i]
		}
		causes = append(causes, found(UnknownTopologyKey, rankTrap, "Its %s does nothing, because no node has the topology key %s%s.", rule.name, rule.key, aside).at(b.field(rule.field)))
	}
	for _, source := range b.written().Volumes {
		if source.PersistentVolumeClaim == nil || b.subject.Desired < 2 {
			continue
		}
		claim := store.Get[*v1.PersistentVolumeClaim](b.objects, b.subject.Namespace, source.PersistentVolumeClaim.ClaimName)
		if claim != nil && slices.Equal(claim.Spec.AccessModes, []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}) {
			causes = append(causes, found(SharedReadWriteOnce, rankTrap, "Its %d replicas share the ReadWriteOnce claim %s, which the scheduler does not check: those on a second node will fail to attach it.",
				b.subject.Desired, claim.Name).at(b.field("volumes")))
		}
	}
	return causes
}

type topologyRule struct{ name, key, field string }

// idleRules lists the pod's rules that pass every node when their topology key is on none.
func (b *blockage) idleRules() []topologyRule {
	var rules []topologyRule
	for _, c := range b.pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == v1.ScheduleAnyway {
			rules = append(rules, topologyRule{"spread constraint", c.TopologyKey, "topologySpreadConstraints"})
		}
	}
	for _, term := range *podTerms(&b.pod.Spec, predicates.OwnAntiAffinity) {
		rules = append(rules, topologyRule{"anti-affinity", term.TopologyKey, antiAffinityField})
	}
	if a := b.pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			rules = append(rules, topologyRule{"preferred anti-affinity", term.PodAffinityTerm.TopologyKey, "affinity.podAntiAffinity"})
		}
	}
	if a := b.pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		for _, term := range a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			rules = append(rules, topologyRule{"preferred affinity", term.PodAffinityTerm.TopologyKey, "affinity.podAffinity"})
		}
	}
	return rules
}
