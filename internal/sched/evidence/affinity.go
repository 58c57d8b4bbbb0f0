package evidence

import (
	"cmp"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// affinityCount is one required term with the pods that it concerns, by domain.
type affinityCount struct {
	rule predicates.AffinityRule
	term int
	fwk.AffinityTerm
	pods map[string][]string
	all  []string
}

func (c *affinityCount) add(pod *v1.Pod, node *v1.Node) {
	if domain, labelled := node.Labels[c.TopologyKey]; labelled {
		if c.pods == nil {
			c.pods = map[string][]string{}
		}
		c.pods[domain] = append(c.pods[domain], store.Name(pod))
		c.all = append(c.all, store.Name(pod))
	}
}

func (s *Source) selects(term fwk.AffinityTerm, pod *v1.Pod) bool {
	if !term.Namespaces.Has(pod.Namespace) && labels.MatchesNothing(term.NamespaceSelector) ||
		!term.Selector.Matches(labels.Set(pod.Labels)) {
		return false
	}
	var namespaceLabels labels.Set
	if namespace := store.Get[*v1.Namespace](s.state.Objects(), "", pod.Namespace); namespace != nil {
		namespaceLabels = namespace.Labels
	}
	return term.Matches(pod, namespaceLabels)
}

func (s *Source) selectsAll(terms []fwk.AffinityTerm, pod *v1.Pod) bool {
	return !slices.ContainsFunc(terms, func(term fwk.AffinityTerm) bool { return !s.selects(term, pod) })
}

func (s *Source) countAffinity() []affinityCount {
	inReach := fwk.NodeInfo.GetPods
	if namespace := unique.Make(s.pod.Namespace); !cluster.HasCrossNamespaceAffinity(s.pod) {
		inReach = func(info fwk.NodeInfo) []fwk.PodInfo { return s.state.PodsIn(info, namespace) }
	}
	return s.countTerms(s.state.Nodes(), inReach, fwk.NodeInfo.GetPodsWithRequiredAntiAffinity)
}

// countTerms lists the pod's own required terms, then the anti-affinity terms of other pods that select it.
func (s *Source) countTerms(nodes []fwk.NodeInfo, podsOn, antiAffinityPodsOn func(fwk.NodeInfo) []fwk.PodInfo) []affinityCount {
	own, _ := framework.NewPodInfo(s.pod) // terms that do not parse are the plugin's to report
	affinityTerms := own.GetRequiredAffinityTerms()
	var counts []affinityCount
	for i, term := range affinityTerms {
		counts = append(counts, affinityCount{rule: predicates.OwnAffinity, term: i, AffinityTerm: term})
	}
	for i, term := range own.GetRequiredAntiAffinityTerms() {
		counts = append(counts, affinityCount{rule: predicates.OwnAntiAffinity, term: i, AffinityTerm: term})
	}
	for i := range counts {
		c := &counts[i]
		for _, info := range nodes {
			for _, other := range podsOn(info) {
				// A pod satisfies the affinity only if it matches all the affinity terms.
				pod := other.GetPod()
				if s.selects(c.AffinityTerm, pod) && (c.rule != predicates.OwnAffinity || s.selectsAll(affinityTerms, pod)) {
					c.add(pod, info.Node())
				}
			}
		}
	}

	type rule struct {
		term          int
		key, selector string
	}
	existingTerms := map[rule]*affinityCount{}
	for _, info := range nodes {
		for _, other := range antiAffinityPodsOn(info) {
			for i, term := range other.GetRequiredAntiAffinityTerms() {
				if s.selects(term, s.pod) {
					id := rule{i, term.TopologyKey, term.Selector.String()}
					if existingTerms[id] == nil {
						existingTerms[id] = &affinityCount{rule: predicates.ExistingAntiAffinity, term: i, AffinityTerm: term}
					}
					existingTerms[id].add(other.GetPod(), info.Node())
				}
			}
		}
	}
	ownTerms := len(counts)
	for _, c := range existingTerms {
		counts = append(counts, *c)
	}
	slices.SortFunc(counts[ownTerms:], func(a, b affinityCount) int {
		return cmp.Or(cmp.Compare(a.TopologyKey, b.TopologyKey), cmp.Compare(a.Selector.String(), b.Selector.String()),
			cmp.Compare(a.term, b.term))
	})
	for _, c := range counts {
		slices.Sort(c.all)
		for _, pods := range c.pods {
			slices.Sort(pods)
		}
	}
	return counts
}

func (s *Source) affinityConflicts(info fwk.NodeInfo) []predicates.AffinityConflict {
	counts := s.affinity()
	if len(s.nominatedPods(info)) > 0 {
		// The pod must pass both with and without nominated pods, so they count for anti-affinity but never for affinity.
		nominated := s.countTerms([]fwk.NodeInfo{info}, s.nominatedPods, s.nominatedPods)
		counts = slices.Concat(counts, slices.DeleteFunc(nominated, func(c affinityCount) bool { return c.rule == predicates.OwnAffinity }))
	}
	var conflicts []predicates.AffinityConflict
	for _, c := range counts {
		conflict := predicates.AffinityConflict{
			Rule: c.rule, Term: c.term, TopologyKey: c.TopologyKey, Domain: match.Label(info.Node(), c.TopologyKey),
		}
		var pods []string
		if conflict.Domain != nil {
			pods = c.pods[*conflict.Domain]
		}
		if c.rule == predicates.OwnAffinity {
			if len(pods) > 0 || conflict.Domain != nil && s.isFirstMatchingPod(counts) {
				continue
			}
			pods = c.all
		} else if len(pods) == 0 {
			continue
		}
		conflict.Selector = cmp.Or(c.Selector.String(), "any pod")
		if labels.MatchesNothing(c.Selector) {
			conflict.Selector = "<no labelSelector>"
		}
		conflict.Pods, conflict.PodsTotal = slices.Clone(pods[:min(10, len(pods))]), len(pods)
		conflicts = append(conflicts, conflict)
	}
	return conflicts
}

// isFirstMatchingPod reports whether the pod matches its own affinity terms and no other pod does. The scheduler then lets it
// pass.
func (s *Source) isFirstMatchingPod(counts []affinityCount) bool {
	return !slices.ContainsFunc(counts, func(c affinityCount) bool {
		return c.rule == predicates.OwnAffinity && (len(c.all) > 0 || !s.selects(c.AffinityTerm, s.pod))
	})
}
