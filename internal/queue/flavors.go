package queue

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/predicates"
)

// This file chooses a flavor for each pod set.

const tryNextFlavor = "TryNextFlavor"

// Into returns a pod of a set with what Kueue adds on admitting it: a label, and its flavors' node selector and tolerations.
func (d Decision) Into(set string, pod *v1.Pod) *v1.Pod {
	if d.flavors == nil {
		return pod
	}
	pod = pod.DeepCopy()
	pod.Labels = labels.Merge(pod.Labels, labels.Set{thirdparty.AdmittedLabel: d.local})
	for _, flavor := range d.flavors[set] {
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, flavor.Spec.NodeLabels)
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, flavor.Spec.Tolerations...)
	}
	return pod
}

// flavorsBySet maps each pod set's name to the flavors that it was assigned.
type flavorsBySet map[string][]thirdparty.ResourceFlavor

// assignment is one attempt to give all the pod sets their flavors.
type assignment struct {
	wait    *Wait
	flavors flavorsBySet
	usage   usage
	// doubt says why Kueue may choose otherwise, or is "".
	doubt string
	// crowdedOut is set if a set fails only for the flavors that the earlier ones took. Kueue may then try others for those.
	crowdedOut bool
}

func (a *admission) assignAll(sets []counted) *assignment {
	got := &assignment{flavors: flavorsBySet{}, usage: usage{}}
	for i, set := range sets {
		if got.wait = a.assign(got, set); got.wait != nil {
			hasChoice := len(flavorsOf(a.queue.Spec.ResourceGroups)) > len(a.queue.Spec.ResourceGroups)
			got.crowdedOut = i > 0 && hasChoice && a.assignAll(sets[i:i+1]).wait == nil
			break
		}
	}
	return got
}

// assign gives a set one flavor from each resource group that it needs. A request of zero needs one too, if the queue covers it.
func (a *admission) assign(got *assignment, set counted) *Wait {
	groups, uncovered := a.queue.Spec.ResourceGroups, quotav1.RemoveZeros(set.each)
	for _, group := range groups {
		maps.DeleteFunc(uncovered, func(name v1.ResourceName, _ resource.Quantity) bool {
			return slices.Contains(group.CoveredResources, name)
		})
	}
	if names := namesOf(uncovered); set.Count == 0 {
		return nil
	} else if len(names) > 0 {
		return a.waiting(Uncovered, "the queue does not cover %s", prose.List(prose.Names(names))).about(names...)
	}
	set.each = filled(set.each, v1.ResourceList{v1.ResourcePods: *resource.NewQuantity(1, resource.DecimalSI)})
	for _, group := range groups {
		if each := quotav1.Mask(set.each, group.CoveredResources); len(each) > 0 {
			if wait := a.choose(got, group.Flavors, set, each); wait != nil {
				return wait
			}
		}
	}
	if a.placesByTopology(set) {
		got.doubt = "Kueue places its pods by topology, which podfit does not simulate"
	}
	return nil
}

// flavorFailures orders the reasons that a flavor is refused, from the hardest to fix to the easiest.
var flavorFailures = []Reason{Stopped, Mismatch, TooLarge, Busy}

// candidate is a flavor that fits.
type candidate struct {
	thirdparty.ResourceFlavor
	name    string
	borrows bool
}

// choose assigns a flavor from one resource group, of whose resources a pod requests each. If none fits, it returns the reason
// of the one that comes closest.
func (a *admission) choose(got *assignment, offered []thirdparty.Flavor, set counted, each v1.ResourceList) *Wait {
	nearest := a.waiting(Stopped, "the queue has no flavor for %s", prose.List(prose.Names(namesOf(each))))
	total, avoidsBorrowing := v1.ResourceList{}, a.queue.Spec.FlavorFungibility.WhenCanBorrow == tryNextFlavor
	for name, amount := range each {
		amount = amount.DeepCopy()
		amount.Mul(int64(set.Count))
		total[name] = amount
	}
	var fitting []candidate
	capacity := 0 // in pods, if nothing else used the queue
	for _, offer := range offered {
		_, flavor := thirdparty.ResourceFlavors.Get(a.objects, "", offer.Name)
		wait, borrows := cmp.Or(a.topologyMismatch(set, offer.Name, flavor), a.mismatch(set.Spec, offer.Name, flavor)), false
		if wait == nil {
			capacity += timesIn(each, func(name v1.ResourceName) resource.Quantity {
				most, _ := a.queue.room(pool{offer.Name, name}, a.changes)
				return most
			})
			wait, borrows = a.exceeded(got, offer.Name, total)
		}
		if wait == nil {
			wait = a.noDomainHasRoom(set, offer.Name, flavor)
		}
		if wait != nil {
			a.passedBusy = a.passedBusy || wait.Reason == Busy
			if slices.Index(flavorFailures, wait.Reason) > slices.Index(flavorFailures, nearest.Reason) {
				nearest = wait
			}
		} else if fitting = append(fitting, candidate{flavor, offer.Name, borrows}); !borrows || !avoidsBorrowing {
			break
		}
	}
	if len(fitting) > 0 {
		a.take(got, set.Name, fitting, total)
		return nil
	} else if nearest.Reason == Busy && capacity < a.Replicas {
		nearest.Reason = TooLarge
		nearest.Detail = "it needs " + prose.Count(a.Replicas, "pod") + " at once, and the queue can give " + prose.List(prose.Names(nearest.Resources)) +
			" to at most " + prose.Count(capacity, "pod")
	}
	return nearest
}

// take assigns the last of the flavors that fit, unless it too has to borrow. Then it assigns the first.
func (a *admission) take(got *assignment, set string, fitting []candidate, total v1.ResourceList) {
	chosen := fitting[len(fitting)-1]
	if chosen.borrows && len(fitting) > 1 {
		if chosen = fitting[0]; a.queue.parent != a.queue.root() {
			got.doubt = "its flavor depends on how far up the cohorts each one has to borrow"
		}
	}
	for _, other := range got.flavors[set] {
		if labels.Conflicts(other.Spec.NodeLabels, chosen.Spec.NodeLabels) {
			got.doubt = "its flavors give one node label different values"
		}
	}
	got.flavors[set] = append(got.flavors[set], chosen.ResourceFlavor)
	for name, amount := range total {
		got.usage.add(account{a.queue.name, pool{chosen.name, name}}, amount)
	}
}

// exceeded returns a Wait if a flavor has no room for some requests beside those of the earlier sets. Otherwise it reports
// whether they take more than the queue's own quota.
func (a *admission) exceeded(got *assignment, flavor string, requests v1.ResourceList) (busy *Wait, borrows bool) {
	for _, name := range namesOf(requests) {
		p := pool{flavor, name}
		wanted, own := sum(requests[name], got.usage[account{a.queue.name, p}]), a.queue.balance(p, a.changes)
		most, free := a.queue.room(p, a.changes)
		wait := shortage(thirdparty.ClusterQueues.Kind, a.queue.name, name, " of flavor "+flavor, wanted, most, free)
		if wait != nil && wait.Reason == TooLarge {
			return wait, false
		}
		busy, borrows = cmp.Or(busy, wait), borrows || a.queue.parent != nil && wanted.Cmp(minus(own.quota, own.used)) > 0
	}
	return busy, borrows
}

// mismatch returns a Wait if the flavor's taints or labels rule the pod out. Selectors on labels that the flavor does not set are
// ignored.
func (a *admission) mismatch(spec *v1.PodSpec, name string, flavor thirdparty.ResourceFlavor) *Wait {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: flavor.Spec.NodeLabels}, Spec: v1.NodeSpec{Taints: flavor.Spec.NodeTaints}}
	tolerant := &v1.Pod{Spec: v1.PodSpec{Tolerations: slices.Concat(spec.Tolerations, flavor.Spec.Tolerations)}}
	if taints := predicates.UntoleratedTaints(tolerant, node); len(taints) > 0 {
		return a.waiting(Mismatch, "it does not tolerate the taint %s of flavor %s", taints[0].ToString(), name)
	}
	relevant := &v1.Pod{Spec: *spec.DeepCopy()}
	maps.DeleteFunc(relevant.Spec.NodeSelector, func(key, _ string) bool { return !flavor.Spec.NodeLabels.Has(key) })
	if required := match.RequiredAffinity(&relevant.Spec); required != nil {
		for i, term := range required.NodeSelectorTerms {
			kept := slices.DeleteFunc(term.MatchExpressions, func(r v1.NodeSelectorRequirement) bool {
				return !flavor.Spec.NodeLabels.Has(r.Key)
			})
			if required.NodeSelectorTerms[i] = (v1.NodeSelectorTerm{MatchExpressions: kept}); len(kept) == 0 {
				relevant.Spec.Affinity = nil
			}
		}
	}
	if suits, err := nodeaffinity.GetRequiredNodeAffinity(relevant).Match(node); !suits || err != nil {
		return a.waiting(Mismatch, "its node selector rules out flavor %s", name)
	}
	return nil
}
