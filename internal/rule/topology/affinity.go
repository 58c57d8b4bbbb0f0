package topology

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

const (
	affinityField     = "affinity.podAffinity" + diagnose.RequiredTerms
	antiAffinityField = "affinity.podAntiAffinity" + diagnose.RequiredTerms
)

// AffinityContradiction finds a pod whose required pod affinity and anti-affinity have the same term.
func AffinityContradiction(s *diagnose.PodContext) []diagnose.Diagnosis {
	term := contradictoryTerm(s.Pod)
	if term == nil || len(s.Candidates) == 0 || !s.Candidates[0].BreaksAffinity() {
		return nil
	}
	selector := metav1.FormatLabelSelector(term.LabelSelector)
	return diagnose.Found("AffinityContradiction", diagnose.RankContradiction,
		"Its affinity and anti-affinity have the same term: it must both share a %s with the pods that have %s, and not share one. Adding nodes cannot help.",
		domainWord(term.TopologyKey), selector).
		Keyed("pod-affinity-contradiction", term.TopologyKey, selector).At(s.FieldPath("affinity")).AsList()
}

// contradictoryTerm returns a term that the pod requires both as an affinity and as an anti-affinity, or nil.
func contradictoryTerm(pod *v1.Pod) *v1.PodAffinityTerm {
	for _, affinity := range *diagnose.PodTerms(&pod.Spec, predicates.OwnAffinity) {
		for _, antiAffinity := range *diagnose.PodTerms(&pod.Spec, predicates.OwnAntiAffinity) {
			sameSelector := metav1.FormatLabelSelector(affinity.LabelSelector) == metav1.FormatLabelSelector(antiAffinity.LabelSelector)
			antiAffinity.LabelSelector = affinity.LabelSelector
			if sameSelector && equality.Semantic.DeepEqual(affinity, antiAffinity) {
				return &affinity
			}
		}
	}
	return nil
}

// PodAffinity explains each required term that keeps the pod off the nodes: its own affinity, its own anti-affinity,
// or the anti-affinity of a running pod.
func PodAffinity(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range c.Rejections {
		for _, conflict := range rejection.Affinity {
			t := violatedTerm{s, c, conflict}
			switch {
			case t.isOfOwnGroup():
				all = append(all, t.exclusiveTopology())
			case conflict.Rule == predicates.OwnAffinity:
				all = append(all, t.unmetAffinity())
			case conflict.Rule == predicates.OwnAntiAffinity:
				all = append(all, t.unmetAntiAffinity().WithRemedy(t.relax))
			case s.IsSibling(conflict.Pods[0]):
				// The other pod is a replica with the same term, so the remedy for the pod's own term covers this too.
				all = append(all, t.unmetAntiAffinity())
			default:
				all = append(all, t.existingAntiAffinity())
			}
		}
	}
	return all
}

// violatedTerm is one affinity or anti-affinity term that the pod would violate on some nodes.
type violatedTerm struct {
	*diagnose.PodContext
	nodes *diagnose.NodeSet
	predicates.AffinityConflict
}

// podTerms returns the pod's required terms of the same kind as this one.
func (t violatedTerm) podTerms() []v1.PodAffinityTerm { return *diagnose.PodTerms(&t.Pod.Spec, t.Rule) }

func (t violatedTerm) unmetAffinity() diagnose.Diagnosis {
	field := fmt.Sprintf("%s[%d]", affinityField, t.Term)
	var other *v1.Pod
	if t.PodsTotal == 0 {
		other = matchInOtherNamespace(t.PodContext, t.podTerms()[t.Term])
	}
	var d diagnose.Diagnosis
	brief := "its pod affinity needs a pod with " + t.Selector + ", and none is there"
	switch awaited := t.awaitedPod(); {
	case t.Domain != nil && awaited != nil:
		d = diagnose.Found("AffinityUnmet", diagnose.RankMistake, "It must run near %s, which is Pending itself.", awaited.Name).
			Keyed("affinity-to-pending-pod", store.Name(awaited)).AdviseRepair("get %s running first", awaited.Name)
		return d.At(t.FieldPath(field)).WithBrief("it must run near %s, which is Pending", awaited.Name).WithoutRemedy()
	case t.Domain == nil:
		missing, facts := describeMissingKey(t.ClusterContext, t.TopologyKey, t.nodes.Node)
		d = diagnose.Found("TopologyLabelMissing", diagnose.RankMistake, "Its pod affinity has the topology key %s, but %s.", t.TopologyKey, missing).
			Keyed("affinity-topology-label-missing", facts...)
	case t.PodsTotal > 0:
		pods := prose.Some(t.Pods, t.PodsTotal)
		d = diagnose.Found("AffinityUnmet", diagnose.RankFilter,
			"Its pod affinity needs the same %s as a pod with %s. Those pods (%s) are only where other rules keep it from running.", domainWord(t.TopologyKey), t.Selector, pods).
			Keyed("affinity-pods-on-other-nodes", t.TopologyKey, t.Selector, pods)
	case len(t.podTerms()) > 1:
		var selectors []string
		for _, term := range t.podTerms() {
			selectors = append(selectors, metav1.FormatLabelSelector(term.LabelSelector))
		}
		field, brief = affinityField, "its pod affinity needs a single pod that has "+prose.List(selectors)+" together, and none runs"
		d = diagnose.Found("AffinityUnmet", diagnose.RankMistake,
			"A single pod must match all the terms of its pod affinity, and no running pod has %s together.", prose.List(selectors)).
			Keyed("no-pod-matches-all-affinity-terms", selectors...)
	default:
		hint, namespace := "", ""
		if other != nil {
			hint, namespace = " (one runs in "+other.Namespace+")", other.Namespace
		}
		d = diagnose.Found("AffinityUnmet", diagnose.RankMistake,
			"Its pod affinity needs a pod with %s, and none runs in the namespaces that the affinity covers%s.", t.Selector, hint).
			Keyed("no-pod-matches-affinity", t.Selector, namespace)
		if other == nil {
			d = d.Advise("start the pods with %s first", t.Selector)
		}
	}
	return d.At(t.FieldPath(field)).WithBrief("%s", brief).WithRemedy(func() fix.Choice {
		if other == nil {
			return t.relax()
		}
		step := fix.ToWorkload("cover-namespace", fix.CostSupply, t.Selector, other.Namespace).
			Saying("let the affinity to %s cover namespace %s", t.Selector, other.Namespace)
		return append(t.relax(), t.editTerm(step, func(_ *v1.PodSpec, terms *[]v1.PodAffinityTerm, i int) {
			(*terms)[i].Namespaces = append((*terms)[i].Namespaces, other.Namespace)
		}))
	})
}

// awaitedPod returns a pod of the cluster that would meet the term once it has a node, or nil. It is none that waits by affinity itself.
func (t violatedTerm) awaitedPod() *v1.Pod {
	if t.PodsTotal > 0 {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(t.podTerms()[t.Term].LabelSelector)
	if err != nil {
		return nil
	}
	for _, pod := range t.PodsOn()[""] {
		if pod.Namespace == t.Pod.Namespace && selector.Matches(labels.Set(pod.Labels)) && apiserver.FromCluster(pod) &&
			len(*diagnose.PodTerms(&pod.Spec, predicates.OwnAffinity)) == 0 {
			return pod
		}
	}
	return nil
}

// matchInOtherNamespace returns a running pod in another namespace that a term's selector matches, or nil.
func matchInOtherNamespace(s *diagnose.PodContext, term v1.PodAffinityTerm) *v1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil {
		return nil // it matches nothing
	}
	return s.FirstPod(s.Pod.Namespace+" lacks "+selector.String(), func(pod *v1.Pod) bool {
		return pod.Namespace != s.Pod.Namespace && pod.Spec.NodeName != "" && selector.Matches(labels.Set(pod.Labels))
	})
}

func (t violatedTerm) unmetAntiAffinity() diagnose.Diagnosis {
	d := diagnose.Found("AntiAffinityUnmet", diagnose.RankFilter, "Its anti-affinity keeps it out of any %s that has a pod with %s. So %s keeps it off %s.",
		domainWord(t.TopologyKey), t.Selector, t.Pods[0], t.nodes.Node.Name).
		Keyed("anti-affinity-unmet", t.Selector, t.TopologyKey, t.Pods[0], t.nodes.Node.Name)
	if t.IsSibling(t.Pods[0]) {
		domains := t.closedDomains()
		domainKind, names := domainWord(t.TopologyKey), prose.Few(sets.List(domains))
		d = diagnose.Found("MoreReplicasThanDomains", diagnose.RankFilter,
			"Its anti-affinity allows one replica per %s, and it can use only %s %s, which %s one already.",
			domainKind, prose.Pick(len(domains), domainKind, domainKind+"s"), names, prose.Pick(len(domains), "has", "each have")).
			Keyed("one-replica-per-domain", domainKind, names)
	}
	return d.At(t.FieldPath(fmt.Sprintf("%s[%d]", antiAffinityField, t.Term))).WithBrief("its anti-affinity keeps it away from %s", t.Pods[0])
}

// closedDomains returns those of the nodes that some affinity term keeps the pod off.
func (t violatedTerm) closedDomains() sets.Set[string] {
	domains := sets.New[string]()
	for _, other := range xslices.Filter(t.Candidates, (*diagnose.NodeSet).BreaksAffinity) {
		for _, row := range other.Rows {
			domains.Insert(t.NodeNamed(row.Node).Labels[t.TopologyKey])
		}
	}
	return domains
}

// existingAntiAffinity explains a term of another workload's running pod that keeps this pod away.
func (t violatedTerm) existingAntiAffinity() diagnose.Diagnosis {
	var holders, ids []string
	for _, other := range t.Candidates {
		for _, rejection := range other.Rejections {
			i := slices.IndexFunc(rejection.Affinity, func(a predicates.AffinityConflict) bool { return a.Rule == t.Rule })
			if i >= 0 {
				holders = append(holders, fmt.Sprintf("%s keeps it off %s", rejection.Affinity[i].Pods[0], other.Node.Name))
				ids = append(ids, rejection.Affinity[i].Pods[0]+"@"+other.Node.Name)
			}
		}
	}
	d := diagnose.Found("RepelledByPod", diagnose.RankMistake,
		"Running pods have an anti-affinity to its label %s: %s.", t.Selector, prose.Few(holders)).
		Keyed("existing-anti-affinity", t.Selector, prose.Few(ids))
	return d.WithBrief("the anti-affinity of %s keeps it away", t.Pods[0]).WithRemedy(t.removeLabel)
}
