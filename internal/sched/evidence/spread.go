package evidence

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/sched/view"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// spreadCount is one hard constraint with its matching pods per domain.
type spreadCount struct {
	v1.TopologySpreadConstraint
	index    int
	selector labels.Selector
	pods     map[string]int
	emptiest []predicates.DomainCount
}

func (s *Source) hardConstraints() []spreadCount {
	var hard []spreadCount
	for i, c := range s.pod.Spec.TopologySpreadConstraints {
		selector, err := metav1.LabelSelectorAsSelector(c.LabelSelector)
		if c.WhenUnsatisfiable != v1.DoNotSchedule || err != nil {
			continue
		}
		for _, key := range c.MatchLabelKeys {
			if value, has := s.pod.Labels[key]; has {
				same, _ := labels.SelectorFromValidatedSet(labels.Set{key: value}).Requirements()
				selector = selector.Add(same...)
			}
		}
		hard = append(hard, spreadCount{TopologySpreadConstraint: c, index: i, selector: selector})
	}
	if args, found := argsOf[*config.PodTopologySpreadArgs](s); found && len(s.pod.Spec.TopologySpreadConstraints) == 0 {
		for _, c := range args.DefaultConstraints {
			if c.WhenUnsatisfiable == v1.DoNotSchedule {
				hard = append(hard, spreadCount{TopologySpreadConstraint: c, index: -1, selector: s.defaultSelector()})
			}
		}
	}
	return hard
}

// defaultSelector selects the pods that the scheduler's default constraints count for this pod.
func (s *Source) defaultSelector() labels.Selector {
	v := view.New()
	v.Show(s.state.Objects())
	core, apps := v.Informers().Core().V1(), v.Informers().Apps().V1()
	return helper.DefaultSelector(s.pod, core.Services().Lister(), core.ReplicationControllers().Lister(), apps.ReplicaSets().Lister(),
		apps.StatefulSets().Lister())
}

func (s *Source) countSpread() []spreadCount {
	hard := s.hardConstraints()
	required := nodeaffinity.GetRequiredNodeAffinity(s.pod)
	for i := range hard {
		c := &hard[i]
		perNode := map[string]int{}
		for pod := range store.In[*v1.Pod](s.state.Objects(), s.pod.Namespace) {
			if s.counts(c, pod) && pod.Status.Phase != v1.PodSucceeded && pod.Status.Phase != v1.PodFailed {
				perNode[pod.Spec.NodeName]++
			}
		}
		c.pods = map[string]int{}
		for _, info := range s.state.Nodes() {
			node := info.Node()
			if slices.ContainsFunc(hard, func(other spreadCount) bool { return !metav1.HasLabel(node.ObjectMeta, other.TopologyKey) }) {
				continue
			}
			selected, _ := required.Match(node)
			if !selected && ptr.Deref(c.NodeAffinityPolicy, v1.NodeInclusionPolicyHonor) == v1.NodeInclusionPolicyHonor {
				continue
			}
			if ptr.Deref(c.NodeTaintsPolicy, "") == v1.NodeInclusionPolicyHonor &&
				len(predicates.UntoleratedTaints(s.pod, node)) > 0 {
				continue
			}
			c.pods[node.Labels[c.TopologyKey]] += perNode[node.Name]
		}
		for name, pods := range c.pods {
			c.emptiest = append(c.emptiest, predicates.DomainCount{Name: name, Pods: pods})
		}
		slices.SortFunc(c.emptiest, func(a, b predicates.DomainCount) int {
			return cmp.Or(cmp.Compare(a.Pods, b.Pods), cmp.Compare(a.Name, b.Name))
		})
		c.emptiest = c.emptiest[:min(10, len(c.emptiest))]
	}
	return hard
}

func (s *Source) counts(c *spreadCount, pod *v1.Pod) bool {
	return pod.Namespace == s.pod.Namespace && pod.DeletionTimestamp == nil && !c.selector.Empty() &&
		c.selector.Matches(labels.Set(pod.Labels))
}

func (s *Source) skews(info fwk.NodeInfo) []predicates.Skew {
	var skews []predicates.Skew
	for _, c := range s.spread() {
		skew := predicates.Skew{Constraint: c.index, TopologyKey: c.TopologyKey, MaxSkew: int(c.MaxSkew)}
		domain, labelled := info.Node().Labels[c.TopologyKey]
		if !labelled {
			skew.MissingLabel = true
			skews = append(skews, skew)
			continue
		}
		skew.Domain = predicates.DomainCount{Name: domain, Pods: c.pods[domain]}
		for _, nominated := range s.nominatedPods(info) {
			if pod := nominated.GetPod(); pod.Namespace == s.pod.Namespace && c.selector.Matches(labels.Set(pod.Labels)) {
				skew.Domain.Pods++
			}
		}
		skew.Domains, skew.DomainsTotal, skew.Skew = slices.Clone(c.emptiest), len(c.pods), skew.Domain.Pods
		if c.selector.Matches(labels.Set(s.pod.Labels)) {
			skew.Skew++
		}
		if minDomains := int(ptr.Deref(c.MinDomains, 1)); len(c.pods) < minDomains {
			skew.MinDomains = minDomains
		} else if len(c.emptiest) > 0 {
			skew.Skew -= c.emptiest[0].Pods
		}
		if skew.Skew > skew.MaxSkew {
			skews = append(skews, skew)
		}
	}
	return skews
}
