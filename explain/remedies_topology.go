package explain

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) spreadChoice(c *class, skew predicates.Skew) choice {
	var options choice
	key := skew.TopologyKey
	on := func(s step, change func(*v1.TopologySpreadConstraint)) {
		if skew.Constraint >= 0 {
			options = append(options, b.onPod(s, func(spec *v1.PodSpec) { change(&spec.TopologySpreadConstraints[skew.Constraint]) }))
		}
	}
	on(propose(ChangeWorkload, costLoosen, "make the spread over %s ScheduleAnyway", key), func(t *v1.TopologySpreadConstraint) {
		t.WhenUnsatisfiable, t.MinDomains = v1.ScheduleAnyway, nil
	})
	switch {
	case skew.MissingLabel:
		if meant := b.intendedKey(key, c.node); meant != "" {
			on(propose(ChangeWorkload, costTypo, "spread over %s instead of %s", meant, key), func(t *v1.TopologySpreadConstraint) { t.TopologyKey = meant })
		}
		return append(options, b.assigningDomains(key)...)
	case skew.MinDomains > 0:
		on(propose(ChangeWorkload, costAdjust, "remove minDomains from the spread over %s", key), func(t *v1.TopologySpreadConstraint) { t.MinDomains = nil })
	case len(skew.Domains) > 0:
		if inside := b.nearestIn(key, skew.Domains[0].Name); inside != nil && len(b.mismatches(inside)) > 0 {
			on(propose(ChangeWorkload, costSupply, "remove nodeAffinityPolicy, so that the spread over %s leaves out nodes that the pod does not select", key),
				func(t *v1.TopologySpreadConstraint) { t.NodeAffinityPolicy = nil })
		}
		if inside := b.nearestIn(key, skew.Domains[0].Name); inside != nil && (len(inside.taints()) > 0 || inside.cordoned()) {
			on(propose(ChangeWorkload, costSupply, "set nodeTaintsPolicy: Honor, so that the spread over %s leaves out nodes that the pod does not tolerate", key),
				func(t *v1.TopologySpreadConstraint) { t.NodeTaintsPolicy = new(v1.NodeInclusionPolicyHonor) })
		}
	}
	// The pods still to come share the domains that can take any.
	wider := skew.Skew + (b.unplaced()-1)/max(1, skew.DomainsTotal-1)
	on(propose(ChangeWorkload, costCluster+5, "raise maxSkew over %s to %d", key, wider).in("maxSkew", key), func(t *v1.TopologySpreadConstraint) { t.MaxSkew = int32(wider) })
	return options
}

// assigningDomains proposes a topology label for the next node in focus that lacks it.
func (b *blockage) assigningDomains(key string) []step {
	for _, c := range b.focus {
		if !metav1.HasLabel(c.node.ObjectMeta, key) && (key == v1.LabelHostname || !stated(key)) {
			value := c.node.Name
			if known := b.labels()[key]; len(known) > 0 && key != v1.LabelHostname {
				value = known[0]
			}
			return []step{propose(ChangeCluster, costNode, "label node %s with %s", c.node.Name, key).doing(setLabel(c.node, key, value)).
				warning("The value is a placeholder. Give every node its real %s, or the pods crowd onto the labelled ones.", key)}
		}
	}
	return nil
}

func (b *blockage) affinityChoice(c *class, conflict predicates.AffinityConflict) choice {
	var options choice
	if conflict.Rule != predicates.OwnAffinity && conflict.PodsTotal == len(conflict.Pods) {
		options = b.evicting("which the anti-affinity is about", conflict.Pods...)
	}
	if conflict.Rule == predicates.ExistingAntiAffinity {
		return append(options, b.unlabelling(conflict)...)
	}
	written := *podTerms(b.written(), conflict.Rule)
	live := (*podTerms(&b.pod.Spec, conflict.Rule))[conflict.Term]
	// Earlier steps may have moved terms, so each is found again by what it says.
	isIt := func(t v1.PodAffinityTerm) bool {
		return t.TopologyKey == live.TopologyKey && (t.LabelSelector == nil || strings.Contains(metav1.FormatLabelSelector(live.LabelSelector), metav1.FormatLabelSelector(t.LabelSelector)) || len(written) == 1)
	}
	name := "affinity"
	if conflict.Rule == predicates.OwnAntiAffinity {
		name = "anti-affinity"
	}
	soften := propose(ChangeWorkload, costCluster+5, "make the %s to %s preferred instead of required", name, conflict.Selector).in(name, conflict.Selector, conflict.TopologyKey)
	if b.affinityContradiction() != nil && conflict.Rule == predicates.OwnAffinity {
		soften.cost = costTolerate
	}
	options = append(options, b.onPod(soften, func(spec *v1.PodSpec) { prefer(spec, conflict.Rule, isIt) }))
	if meant := b.intendedKey(conflict.TopologyKey, c.node); meant != "" && conflict.Domain == nil {
		options = append(options, b.onPod(propose(ChangeWorkload, costTypo, "use the topology key %s instead of %s", meant, conflict.TopologyKey), func(spec *v1.PodSpec) {
			terms := *podTerms(spec, conflict.Rule)
			if i := slices.IndexFunc(terms, isIt); i >= 0 {
				terms[i].TopologyKey = meant
			}
		}))
	}
	if conflict.Rule != predicates.OwnAffinity || conflict.PodsTotal > 0 {
		return options
	}
	if other := b.matchingElsewhere(live); other != nil {
		options = append(options, b.onPod(propose(ChangeWorkload, costSupply, "let the affinity to %s cover namespace %s", conflict.Selector, other.Namespace), func(spec *v1.PodSpec) {
			terms := *podTerms(spec, conflict.Rule)
			if i := slices.IndexFunc(terms, isIt); i >= 0 {
				terms[i].Namespaces = append(terms[i].Namespaces, other.Namespace)
			}
		}))
	}
	return options
}

// prefer turns a required term into a preferred one.
func prefer(spec *v1.PodSpec, rule predicates.AffinityRule, isIt func(v1.PodAffinityTerm) bool) {
	terms := podTerms(spec, rule)
	i := slices.IndexFunc(*terms, isIt)
	if i < 0 {
		return
	}
	preferred := v1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: (*terms)[i]}
	*terms = slices.Delete(*terms, i, i+1)
	if a := spec.Affinity; rule == predicates.OwnAffinity {
		a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution, preferred)
	} else {
		a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution, preferred)
	}
}

// unlabelling proposes to take off each label of the pod without which a running pod's rule passes it by.
func (b *blockage) unlabelling(conflict predicates.AffinityConflict) []step {
	namespace, name := store.SplitName(conflict.Pods[0])
	repeller := store.Get[*v1.Pod](b.objects, namespace, name)
	term := (*podTerms(&repeller.Spec, predicates.OwnAntiAffinity))[conflict.Term]
	var steps []step
	for _, key := range slices.Sorted(maps.Keys(b.pod.Labels)) {
		without := b.pod.DeepCopy()
		if delete(without.Labels, key); selects(term, without) {
			continue
		}
		s := propose(ChangeWorkload, costLoosen, "remove the label %s from the pod", key)
		steps = append(steps, b.onWorkload(s, func(obj store.Object) {
			meta, _ := controller.Template(obj)
			delete(meta.Labels, key)
		}).warning("%s asked not to run beside pods with that label.", prose.Some(conflict.Pods, conflict.PodsTotal)))
	}
	return steps
}
