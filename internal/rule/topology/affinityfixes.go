package topology

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// relax proposes to make the term preferred instead of required.
func (t violatedTerm) relax() fix.Choice {
	name := "affinity"
	if t.Rule == predicates.OwnAntiAffinity {
		name = "anti-affinity"
	}
	soften := fix.ToWorkload("prefer", fix.CostTrim+5, string(t.Rule), t.Selector, t.TopologyKey).
		Saying("make the %s to %s preferred instead of required", name, t.Selector)
	if t.Rule == predicates.OwnAffinity && contradictoryTerm(t.Pod) != nil {
		soften.Cost = fix.CostUndo
	}
	options := fix.Choice{t.editTerm(soften, func(spec *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int) {
		affinity := spec.Affinity.PodAffinity
		if t.Rule == predicates.OwnAntiAffinity {
			affinity = (*v1.PodAffinity)(spec.Affinity.PodAntiAffinity)
		}
		preferred := &affinity.PreferredDuringSchedulingIgnoredDuringExecution
		*preferred = append(*preferred, v1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: (*terms)[i]})
		*terms = slices.Delete(*terms, i, i+1)
	})}
	return options
}

// removeLabel proposes to remove a label of the pod, so that the running pod's anti-affinity no longer selects it.
func (t violatedTerm) removeLabel() (options fix.Choice) {
	namespace, name := store.SplitName(t.Pods[0])
	holder := store.Get[*v1.Pod](t.Objects, namespace, name)
	if holder == nil {
		return nil // a later pod has preempted it
	}
	term := (*diagnose.PodTerms(&holder.Spec, predicates.OwnAntiAffinity))[t.Term]
	for _, key := range slices.Sorted(maps.Keys(t.Pod.Labels)) {
		without := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(t.Pod.Labels)}}
		if delete(without.Labels, key); diagnose.Selects(term, without) {
			continue
		}
		step := fix.ToWorkload("unlabel", fix.CostLoosen, key).Saying("remove the label %s from the pod", key).
			Warning("%s asked not to run beside pods with that label.", prose.Some(t.Pods, t.PodsTotal))
		options = append(options, t.EditPodSet(step, func(set workload.PodSet) { delete(set.Meta.Labels, key) }))
	}
	return options
}

// editTerm makes a step change the term in the pod's template. It finds the term by its content, since earlier steps may have
// moved it. The live pod's selector may have more expressions than the template's, which matchLabelKeys added.
func (t violatedTerm) editTerm(step fix.Step, change func(spec *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int)) fix.Step {
	live, onlyTerm := t.podTerms()[t.Term], len(*diagnose.PodTerms(t.TemplateSpec(), t.Rule)) == 1
	isSameTerm := func(term v1.PodAffinityTerm) bool {
		return term.TopologyKey == live.TopologyKey && (onlyTerm || extends(live.LabelSelector, term.LabelSelector))
	}
	return t.EditPodSpec(step, func(spec *v1.PodSpec) {
		terms := diagnose.PodTerms(spec, t.Rule)
		if i := slices.IndexFunc(*terms, isSameTerm); i >= 0 {
			change(spec, terms, i)
		}
	})
}

// extends reports whether longer is shorter with zero or more expressions appended.
func extends(longer, shorter *metav1.LabelSelector) bool {
	if longer == nil || shorter == nil {
		return shorter == nil
	}
	start := longer.MatchExpressions[:min(len(longer.MatchExpressions), len(shorter.MatchExpressions))]
	return maps.Equal(longer.MatchLabels, shorter.MatchLabels) && equality.Semantic.DeepEqual(start, shorter.MatchExpressions)
}
