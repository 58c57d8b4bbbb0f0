package explain

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

const (
	requiredTerms     = ".requiredDuringSchedulingIgnoredDuringExecution"
	affinityField     = "affinity.podAffinity" + requiredTerms
	antiAffinityField = "affinity.podAntiAffinity" + requiredTerms
)

func (b *blockage) spreadCauses(c *class) []cause {
	var causes []cause
	for _, blocker := range c.blockers {
		for _, skew := range blocker.Spread {
			next := b.spreadCause(c, skew)
			if skew.Constraint >= 0 {
				next = next.at(b.field(fmt.Sprintf("topologySpreadConstraints[%d]", skew.Constraint)))
			}
			causes = append(causes, next.briefly("its spread over %s", skew.TopologyKey))
		}
	}
	return causes
}

func (b *blockage) spreadCause(c *class, s predicates.Skew) cause {
	switch {
	case s.MissingLabel:
		return found(TopologyLabelMissing, rankMistake, "It must spread over %s, and %s, so the constraint rejects %s outright.", s.TopologyKey, b.lackOf(s.TopologyKey, c.node),
			prose.Pick(min(1, len(b.labels()[s.TopologyKey])), "it", "them all"))
	case s.MinDomains > 0:
		return found(MoreReplicasThanDomains, rankRule, "Its spread over %s wants minDomains %d and there are only %d, so each takes at most %s.",
			s.TopologyKey, s.MinDomains, s.DomainsTotal, prose.Count(s.MaxSkew, "pod"))
	case len(s.Domains) == 0:
		return found(SpreadHeldDown, rankRule, "On %s, %s.", c.node.Name, s)
	}
	emptiest := s.Domains[0]
	why := "takes no more"
	if inside := b.nearestIn(s.TopologyKey, emptiest.Name); inside != nil && len(inside.taints()) > 0 {
		why = fmt.Sprintf("is tainted %s, yet still counts", inside.taints()[0].ToString())
	} else if inside != nil && inside.cordoned() {
		why = "is cordoned, yet still counts"
	} else if inside != nil && len(b.mismatches(inside)) > 0 {
		why = "is not selected, yet still counts under nodeAffinityPolicy: Ignore"
	} else if inside != nil {
		why = fmt.Sprintf("can take no more (%s: %s)", inside.node.Name, inside.blockers[0].Evidence)
	}
	return found(SpreadHeldDown, rankMistake, "%s has %s and %s, so one more in any other %s would break maxSkew %d.",
		emptiest.Name, prose.Count(emptiest.Pods, "pod"), why, s.TopologyKey, s.MaxSkew)
}

// nearestIn returns the class with the fewest rejections in a topology domain, or nil.
func (b *blockage) nearestIn(key, domain string) *class {
	for _, c := range b.classes {
		if slices.ContainsFunc(c.rows, func(row *simulate.Row) bool { return b.node(row.Node).Labels[key] == domain }) {
			return c
		}
	}
	return nil
}

func (b *blockage) lackOf(key string, node *v1.Node) string {
	if len(b.labels()[key]) > 0 {
		return node.Name + " has no such label"
	}
	if meant := b.intendedKey(key, node); meant != "" {
		return "no node has that label (they have " + meant + ")"
	}
	return "no node has that label"
}

func (b *blockage) affinityCauses(c *class) []cause {
	var causes []cause
	for _, blocker := range c.blockers {
		for _, conflict := range blocker.Affinity {
			causes = append(causes, b.affinityCause(c, conflict))
		}
	}
	return causes
}

func (b *blockage) affinityCause(c *class, conflict predicates.AffinityConflict) cause {
	pods := prose.Some(conflict.Pods, conflict.PodsTotal)
	switch conflict.Rule {
	case predicates.ExistingAntiAffinity:
		var repellers []string
		for _, other := range b.focus {
			for _, blocker := range other.blockers {
				if i := slices.IndexFunc(blocker.Affinity, func(a predicates.AffinityConflict) bool { return a.Rule == conflict.Rule }); i >= 0 {
					repellers = append(repellers, fmt.Sprintf("%s (off %s)", blocker.Affinity[i].Pods[0], other.node.Name))
				}
			}
		}
		if b.isSibling(conflict.Pods[0]) {
			// The same rule, seen from the other side.
			return b.ownAntiAffinityCause(c, conflict)
		}
		return found(RepelledByPod, rankMistake, "Running pods have an anti-affinity to its label %s and keep it away: %s.", conflict.Selector, prose.Few(repellers)).
			briefly("the anti-affinity of %s", conflict.Pods[0])
	case predicates.OwnAntiAffinity:
		return b.ownAntiAffinityCause(c, conflict)
	}
	field := b.field(fmt.Sprintf("%s[%d]", affinityField, conflict.Term))
	next := found(AffinityUnmet, rankRule, "It must share a %s with %s, and those pods (%s) are only where it cannot run.", conflict.TopologyKey, conflict.Selector, pods)
	switch terms := *podTerms(&b.pod.Spec, predicates.OwnAffinity); {
	case conflict.Domain == nil:
		next = found(TopologyLabelMissing, rankMistake, "Its pod affinity is by %s, and %s.", conflict.TopologyKey, b.lackOf(conflict.TopologyKey, c.node))
	case conflict.PodsTotal == 0 && len(terms) > 1:
		var selectors []string
		for _, term := range terms {
			selectors = append(selectors, metav1.FormatLabelSelector(term.LabelSelector))
		}
		return found(AffinityUnmet, rankMistake, "One and the same pod must match all its affinity terms, and no running pod is both %s.", prose.List(selectors)).
			at(b.field(affinityField)).briefly("its pod affinity")
	case conflict.PodsTotal == 0:
		aside := ""
		if other := b.matchingElsewhere(terms[0]); other != nil {
			aside = " (one runs in " + other.Namespace + ")"
		}
		next = found(AffinityUnmet, rankMistake, "It must run near a pod with %s, and none runs in the namespaces that the term covers%s.", conflict.Selector, aside)
	}
	return next.at(field).briefly("its pod affinity")
}

// matchingElsewhere returns a running pod in another namespace that a term's selector matches, or nil.
func (b *blockage) matchingElsewhere(term v1.PodAffinityTerm) *v1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil {
		return nil
	}
	return b.firstPod(b.pod.Namespace+" lacks "+selector.String(), func(pod *v1.Pod) bool {
		return pod.Namespace != b.pod.Namespace && pod.Spec.NodeName != "" && selector.Matches(labels.Set(pod.Labels))
	})
}

// isSibling reports whether a pod has the same controller as the stuck one, or the same labels.
func (b *blockage) isSibling(name string) bool {
	namespace, name := store.SplitName(name)
	other := store.Get[*v1.Pod](b.objects, namespace, name)
	if other == nil || namespace != b.pod.Namespace {
		return false
	}
	mine, theirs := metav1.GetControllerOfNoCopy(b.pod), metav1.GetControllerOfNoCopy(other)
	return mine != nil && theirs != nil && mine.Name == theirs.Name || slices.ContainsFunc(*podTerms(&b.pod.Spec, predicates.OwnAntiAffinity), func(term v1.PodAffinityTerm) bool {
		return term.LabelSelector.Size() > 0 && selects(term, other) && selects(term, b.pod)
	})
}

func (b *blockage) ownAntiAffinityCause(c *class, conflict predicates.AffinityConflict) cause {
	field := b.field(fmt.Sprintf("%s[%d]", antiAffinityField, conflict.Term))
	if !b.isSibling(conflict.Pods[0]) {
		return found(AntiAffinityUnmet, rankRule, "Its anti-affinity avoids %s by %s, and %s is there on %s.", conflict.Selector, conflict.TopologyKey, conflict.Pods[0], c.node.Name).
			at(field).briefly("its anti-affinity to %s", conflict.Pods[0])
	}
	domains := map[string]bool{}
	for _, other := range b.focus {
		if slices.ContainsFunc(other.blockers, func(x blocker) bool { return len(x.Affinity) > 0 }) {
			for _, row := range other.rows {
				domains[b.node(row.Node).Labels[conflict.TopologyKey]] = true
			}
		}
	}
	unit := "node"
	if conflict.TopologyKey != v1.LabelHostname {
		unit = conflict.TopologyKey
	}
	return found(MoreReplicasThanDomains, rankRule, "Its anti-affinity allows one replica per %s, and it can use only %s, which %s one already.",
		unit, prose.Few(slices.Sorted(maps.Keys(domains))), prose.Pick(len(domains), "has", "each have")).
		at(field).briefly("its anti-affinity to %s", conflict.Pods[0])
}

// podTerms returns the pod's own required terms of one kind. It never returns nil.
func podTerms(spec *v1.PodSpec, rule predicates.AffinityRule) *[]v1.PodAffinityTerm {
	switch a := spec.Affinity; {
	case a != nil && rule == predicates.OwnAffinity && a.PodAffinity != nil:
		return &a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	case a != nil && rule == predicates.OwnAntiAffinity && a.PodAntiAffinity != nil:
		return &a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return new([]v1.PodAffinityTerm)
}

func selects(term v1.PodAffinityTerm, pod *v1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}
