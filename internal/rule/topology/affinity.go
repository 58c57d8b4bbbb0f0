// Package topology has the rules about a pod's place among other pods: pod affinity and topology spread.
package topology

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

const (
	affinityField     = "affinity.podAffinity" + diagnose.RequiredTerms
	antiAffinityField = "affinity.podAntiAffinity" + diagnose.RequiredTerms
)

func AffinityContradiction(s *diagnose.PodContext) []diagnose.Diagnosis {
	term := contradictoryTerm(s.Pod)
	if term == nil || len(s.Candidates) == 0 || !s.Candidates[0].BreaksAffinity() {
		return nil
	}
	selector := metav1.FormatLabelSelector(term.LabelSelector)
	return diagnose.Found("AffinityContradiction", diagnose.RankContradiction,
		"Its affinity and anti-affinity have the same term: it must be both in and out of the %s of %s, which no cluster can satisfy.",
		term.TopologyKey, selector).
		Keyed("pod-affinity-contradiction", term.TopologyKey, selector).At(s.FieldPath("affinity")).AsList()
}

func contradictoryTerm(pod *v1.Pod) *v1.PodAffinityTerm {
	for _, near := range *diagnose.PodTerms(&pod.Spec, predicates.OwnAffinity) {
		for _, away := range *diagnose.PodTerms(&pod.Spec, predicates.OwnAntiAffinity) {
			sameSelector := metav1.FormatLabelSelector(near.LabelSelector) == metav1.FormatLabelSelector(away.LabelSelector)
			away.LabelSelector = near.LabelSelector
			if sameSelector && equality.Semantic.DeepEqual(near, away) {
				return &near
			}
		}
	}
	return nil
}

func PodAffinity(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range c.Rejections {
		for _, conflict := range b.Affinity {
			t := brokenTerm{s, c, conflict}
			switch {
			case conflict.Rule == predicates.OwnAffinity:
				all = append(all, t.unmetAffinity())
			case conflict.Rule == predicates.OwnAntiAffinity:
				all = append(all, t.unmetAntiAffinity().WithRemedy(t.loosening))
			case s.IsSibling(conflict.Pods[0]):
				// A sibling's rule is the pod's own seen from the other side, and goes with it.
				all = append(all, t.unmetAntiAffinity())
			default:
				all = append(all, t.repelled())
			}
		}
	}
	return all
}

// brokenTerm is one affinity term that a class of nodes would break.
type brokenTerm struct {
	*diagnose.PodContext
	class *diagnose.NodeSet
	predicates.AffinityConflict
}

func (t brokenTerm) own() []v1.PodAffinityTerm { return *diagnose.PodTerms(&t.Pod.Spec, t.Rule) }

func (t brokenTerm) unmetAffinity() diagnose.Diagnosis {
	field := fmt.Sprintf("%s[%d]", affinityField, t.Term)
	var other *v1.Pod
	if t.PodsTotal == 0 {
		other = matchingElsewhere(t.PodContext, t.own()[t.Term])
	}
	var d diagnose.Diagnosis
	switch {
	case t.Domain == nil:
		missing, facts := lackOf(t.ClusterContext, t.TopologyKey, t.class.Node)
		d = diagnose.Found("TopologyLabelMissing", diagnose.RankMistake, "Its pod affinity is by %s, and %s.", t.TopologyKey, missing).
			Keyed("affinity-topology-label-missing", facts...)
	case t.PodsTotal > 0:
		pods := prose.Some(t.Pods, t.PodsTotal)
		d = diagnose.Found("AffinityUnmet", diagnose.RankFilter,
			"It must share a %s with %s, and those pods (%s) are only where it cannot run.", t.TopologyKey, t.Selector, pods).
			Keyed("affinity-pods-on-other-nodes", t.TopologyKey, t.Selector, pods)
	case len(t.own()) > 1:
		var selectors []string
		for _, term := range t.own() {
			selectors = append(selectors, metav1.FormatLabelSelector(term.LabelSelector))
		}
		field = affinityField
		d = diagnose.Found("AffinityUnmet", diagnose.RankMistake,
			"One and the same pod must match all its affinity terms, and no running pod is both %s.", prose.List(selectors)).
			Keyed("no-pod-matches-all-affinity-terms", selectors...)
	default:
		aside, namespace := "", ""
		if other != nil {
			aside, namespace = " (one runs in "+other.Namespace+")", other.Namespace
		}
		d = diagnose.Found("AffinityUnmet", diagnose.RankMistake,
			"It must run near a pod with %s, and none runs in the namespaces that the term covers%s.", t.Selector, aside).
			Keyed("no-pod-matches-affinity", t.Selector, namespace)
		if other == nil {
			d = d.Advise("start the pods with %s first", t.Selector)
		}
	}
	return d.At(t.FieldPath(field)).WithBrief("its pod affinity").WithRemedy(func() fix.Choice {
		if other == nil {
			return t.loosening()
		}
		step := fix.ToWorkload("cover-namespace", fix.CostSupply, t.Selector, other.Namespace).
			Saying("let the affinity to %s cover namespace %s", t.Selector, other.Namespace)
		return append(t.loosening(), t.changing(step, func(_ *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int) {
			(*terms)[i].Namespaces = append((*terms)[i].Namespaces, other.Namespace)
		}))
	})
}

// matchingElsewhere returns a running pod in another namespace that a term's selector matches, or nil.
func matchingElsewhere(s *diagnose.PodContext, term v1.PodAffinityTerm) *v1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil {
		return nil // it matches nothing
	}
	return s.FirstPod(s.Pod.Namespace+" lacks "+selector.String(), func(pod *v1.Pod) bool {
		return pod.Namespace != s.Pod.Namespace && pod.Spec.NodeName != "" && selector.Matches(labels.Set(pod.Labels))
	})
}

func (t brokenTerm) unmetAntiAffinity() diagnose.Diagnosis {
	d := diagnose.Found("AntiAffinityUnmet", diagnose.RankFilter, "Its anti-affinity avoids %s by %s, and %s is there on %s.",
		t.Selector, t.TopologyKey, t.Pods[0], t.class.Node.Name).
		Keyed("anti-affinity-unmet", t.Selector, t.TopologyKey, t.Pods[0], t.class.Node.Name)
	if t.IsSibling(t.Pods[0]) {
		domains := sets.New[string]()
		for _, other := range xslices.Filter(t.Candidates, (*diagnose.NodeSet).BreaksAffinity) {
			for _, row := range other.Rows {
				domains.Insert(t.NodeNamed(row.Node).Labels[t.TopologyKey])
			}
		}
		unit, names := t.TopologyKey, prose.Few(sets.List(domains))
		if unit == v1.LabelHostname {
			unit = "node"
		}
		d = diagnose.Found("MoreReplicasThanDomains", diagnose.RankFilter,
			"Its anti-affinity allows one replica per %s, and it can use only %s, which %s one already.",
			unit, names, prose.Pick(len(domains), "has", "each have")).
			Keyed("one-replica-per-domain", unit, names)
	}
	return d.At(t.FieldPath(fmt.Sprintf("%s[%d]", antiAffinityField, t.Term))).WithBrief("its anti-affinity to %s", t.Pods[0])
}

func (t brokenTerm) repelled() diagnose.Diagnosis {
	var repellers, ids []string
	for _, other := range t.Candidates {
		for _, b := range other.Rejections {
			if i := slices.IndexFunc(b.Affinity, func(a predicates.AffinityConflict) bool { return a.Rule == t.Rule }); i >= 0 {
				repellers = append(repellers, fmt.Sprintf("%s (off %s)", b.Affinity[i].Pods[0], other.Node.Name))
				ids = append(ids, b.Affinity[i].Pods[0]+"@"+other.Node.Name)
			}
		}
	}
	d := diagnose.Found("RepelledByPod", diagnose.RankMistake, "Running pods have an anti-affinity to its label %s and keep it away: %s.",
		t.Selector, prose.Few(repellers)).Keyed("existing-anti-affinity", t.Selector, prose.Few(ids))
	return d.WithBrief("the anti-affinity of %s", t.Pods[0]).WithRemedy(t.unlabelling)
}

// changing makes a step change the pod's own term. Earlier steps may have moved terms, so it is
// found again by what it says. The live one's selector may have gained keys from matchLabelKeys.
func (t brokenTerm) changing(step fix.Step, change func(spec *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int)) fix.Step {
	live, only := t.own()[t.Term], len(*diagnose.PodTerms(t.WrittenSpec(), t.Rule)) == 1
	isIt := func(term v1.PodAffinityTerm) bool {
		return term.TopologyKey == live.TopologyKey && (only || implies(live.LabelSelector, term.LabelSelector))
	}
	return t.EditPodSpec(step, func(spec *v1.PodSpec) {
		terms := diagnose.PodTerms(spec, t.Rule)
		if i := slices.IndexFunc(*terms, isIt); i >= 0 {
			change(spec, terms, i)
		}
	})
}

// implies reports whether one selector is another with nothing but expressions appended.
func implies(longer, shorter *metav1.LabelSelector) bool {
	if longer == nil || shorter == nil {
		return shorter == nil
	}
	start := longer.MatchExpressions[:min(len(longer.MatchExpressions), len(shorter.MatchExpressions))]
	return maps.Equal(longer.MatchLabels, shorter.MatchLabels) && equality.Semantic.DeepEqual(start, shorter.MatchExpressions)
}

// loosening proposes to make the term a preference, or to correct its key.
func (t brokenTerm) loosening() fix.Choice {
	name := "affinity"
	if t.Rule == predicates.OwnAntiAffinity {
		name = "anti-affinity"
	}
	soften := fix.ToWorkload("prefer", fix.CostTrim+5, string(t.Rule), t.Selector, t.TopologyKey).
		Saying("make the %s to %s preferred instead of required", name, t.Selector)
	if t.Rule == predicates.OwnAffinity && contradictoryTerm(t.Pod) != nil {
		soften.Cost = fix.CostUndo
	}
	options := fix.Choice{t.changing(soften, func(spec *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int) {
		both := spec.Affinity.PodAffinity
		if t.Rule == predicates.OwnAntiAffinity {
			both = (*v1.PodAffinity)(spec.Affinity.PodAntiAffinity)
		}
		preferred := &both.PreferredDuringSchedulingIgnoredDuringExecution
		*preferred = append(*preferred, v1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: (*terms)[i]})
		*terms = slices.Delete(*terms, i, i+1)
	})}
	if meant := diagnose.IntendedKey(t.ClusterContext, t.TopologyKey, t.class.Node); meant != "" && t.Domain == nil {
		step := fix.ToWorkload("correct-affinity-key", fix.CostTypo, t.TopologyKey, meant).
			Saying("use the topology key %s instead of %s", meant, t.TopologyKey)
		options = append(options, t.changing(step, func(_ *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int) {
			(*terms)[i].TopologyKey = meant
		}))
	}
	return options
}

// unlabelling proposes to take off each label of the pod without which a running pod's rule passes it by.
func (t brokenTerm) unlabelling() (options fix.Choice) {
	namespace, name := store.SplitName(t.Pods[0])
	repeller := store.Get[*v1.Pod](t.Objects, namespace, name)
	if repeller == nil {
		return nil // a later pod has preempted it
	}
	term := (*diagnose.PodTerms(&repeller.Spec, predicates.OwnAntiAffinity))[t.Term]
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
