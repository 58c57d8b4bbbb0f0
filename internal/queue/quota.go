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
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/predicates"
)

// This file works out what Kueue would do with a new workload. It leaves out preemption, fair sharing and topology.

// Ledger is the quota that the workloads of one run have been given.
type Ledger map[account]resource.Quantity

type account struct {
	queue, flavor string
	resource      v1.ResourceName
}

// Flavors maps each pod set's name to the flavors that it was assigned.
type Flavors map[string][]thirdparty.ResourceFlavor

// Into returns a pod with the node selector and tolerations that Kueue adds for its set's flavors.
func (f Flavors) Into(set string, pod *v1.Pod) *v1.Pod {
	for _, flavor := range f[set] {
		pod = pod.DeepCopy()
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, flavor.Spec.NodeLabels)
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, flavor.Spec.Tolerations...)
	}
	return pod
}

// Admit gives some pod sets their quota from a LocalQueue, or says why they wait.
func (l Ledger) Admit(objects store.Store, namespace, local string, podSets []Set) (Flavors, *Wait) {
	q, wait := open(objects, namespace, local)
	if wait != nil {
		return nil, wait
	}
	q.earlier, q.own = l, Ledger{}
	flavors := Flavors{}
	for _, set := range podSets {
		if flavors[set.Name], wait = q.assign(set); wait != nil {
			return nil, wait
		}
	}
	for a, amount := range q.own {
		l.add(a, amount)
	}
	return flavors, nil
}

func (l Ledger) add(a account, amount resource.Quantity) { l[a] = sum(l[a], amount) }

func sum(amounts ...resource.Quantity) (total resource.Quantity) {
	for _, amount := range amounts {
		total.Add(amount)
	}
	return total
}

// clusterQueue is a ClusterQueue during the admission of one workload.
type clusterQueue struct {
	thirdparty.ClusterQueue
	name         string
	objects      store.Store
	earlier, own Ledger
}

func stops(policy string) bool { return policy != "" && policy != "None" }

func open(objects store.Store, namespace, local string) (*clusterQueue, *Wait) {
	localObject, pointer := thirdparty.LocalQueues.Get(objects, namespace, local)
	if localObject == nil {
		return nil, waiting(thirdparty.LocalQueues.Kind, local, Missing, "namespace %s has no such queue", namespace)
	} else if stops(pointer.Spec.StopPolicy) {
		return nil, waiting(thirdparty.LocalQueues.Kind, local, Stopped, "its stopPolicy is %s", pointer.Spec.StopPolicy)
	}
	obj, own := thirdparty.ClusterQueues.Get(objects, "", pointer.Spec.ClusterQueue)
	q := &clusterQueue{ClusterQueue: own, name: pointer.Spec.ClusterQueue, objects: objects}
	var namespaceLabels labels.Set
	if ns := store.Get[*v1.Namespace](objects, "", namespace); ns != nil {
		namespaceLabels = ns.Labels
	}
	selector, err := metav1.LabelSelectorAsSelector(own.Spec.NamespaceSelector)
	switch active := own.Status.Conditions.Of("Active"); {
	case obj == nil:
		return nil, q.waiting(Missing, "LocalQueue %s leads to it, and it does not exist", local)
	case stops(own.Spec.StopPolicy):
		return nil, q.waiting(Stopped, "its stopPolicy is %s", own.Spec.StopPolicy)
	case active.Status == metav1.ConditionFalse:
		wait := q.waiting(Stopped, "the queue is not active")
		wait.Recorded = active.Message
		return nil, wait
	case err != nil || !selector.Matches(labels.Merge(namespaceLabels, labels.Set{v1.LabelMetadataName: namespace})):
		return nil, q.waiting(Mismatch, "the queue does not select namespace %s", namespace)
	}
	return q, nil
}

func (q *clusterQueue) waiting(reason Reason, format string, args ...any) *Wait {
	return waiting(thirdparty.ClusterQueues.Kind, q.name, reason, format, args...)
}

// assign gives a set one flavor from each resource group that it needs.
func (q *clusterQueue) assign(set Set) (flavors []thirdparty.ResourceFlavor, _ *Wait) {
	requests, byGroup := set.requests(), make([]v1.ResourceList, len(q.Spec.ResourceGroups))
	uncovered := maps.Clone(requests)
	requests[v1.ResourcePods] = *resource.NewQuantity(int64(set.Count), resource.DecimalSI)
	for i, group := range q.Spec.ResourceGroups {
		byGroup[i] = quotav1.Mask(requests, group.CoveredResources)
		maps.DeleteFunc(uncovered, func(name v1.ResourceName, _ resource.Quantity) bool {
			return slices.Contains(group.CoveredResources, name)
		})
	}
	if names := namesOf(uncovered); len(names) > 0 {
		return nil, q.waiting(Uncovered, "the queue does not cover %s", prose.List(prose.Names(names))).about(names...)
	}
	for i, group := range q.Spec.ResourceGroups {
		if len(byGroup[i]) == 0 || set.Count == 0 {
			continue
		}
		flavor, wait := q.choose(group.Flavors, set, byGroup[i])
		if wait != nil {
			return nil, wait
		}
		flavors = append(flavors, flavor)
	}
	return flavors, nil
}

// flavorFailures orders the reasons that a flavor is refused, from the hardest to fix to the easiest.
var flavorFailures = []Reason{Stopped, Mismatch, TooLarge, Busy}

// choose assigns the first flavor that fits. If none does, it returns the reason of the one that comes closest.
func (q *clusterQueue) choose(offered []thirdparty.Flavor, set Set, requests v1.ResourceList) (thirdparty.ResourceFlavor, *Wait) {
	nearest := q.waiting(Stopped, "the queue has no flavor for %s", prose.List(prose.Names(namesOf(requests))))
	for _, offer := range offered {
		obj, flavor := thirdparty.ResourceFlavors.Get(q.objects, "", offer.Name)
		wait := cmp.Or(q.mismatch(set.Spec, offer.Name, flavor), q.exceeded(offer.Name, requests))
		if obj == nil && q.objects.Len(thirdparty.ResourceFlavors.Kind) > 0 {
			return flavor, q.waiting(Stopped, "the queue names ResourceFlavor %s, which does not exist", offer.Name)
		} else if wait == nil {
			for name, amount := range requests {
				q.own.add(account{q.name, offer.Name, name}, amount)
			}
			return flavor, nil
		} else if slices.Index(flavorFailures, wait.Reason) > slices.Index(flavorFailures, nearest.Reason) {
			nearest = wait
		}
	}
	return thirdparty.ResourceFlavor{}, nearest
}

// mismatch returns a Wait if the flavor's taints or labels rule the pod out. Selectors on labels that the flavor does not set are
// ignored.
func (q *clusterQueue) mismatch(spec *v1.PodSpec, name string, flavor thirdparty.ResourceFlavor) *Wait {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: flavor.Spec.NodeLabels}, Spec: v1.NodeSpec{Taints: flavor.Spec.NodeTaints}}
	tolerant := &v1.Pod{Spec: v1.PodSpec{Tolerations: slices.Concat(spec.Tolerations, flavor.Spec.Tolerations)}}
	if taints := predicates.UntoleratedTaints(tolerant, node); len(taints) > 0 {
		return q.waiting(Mismatch, "it does not tolerate the taint %s of flavor %s", taints[0].ToString(), name)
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
		return q.waiting(Mismatch, "its node selector rules out flavor %s", name)
	}
	return nil
}

// exceeded returns a Wait if the requests exceed a flavor's quota plus what the queue may borrow from its cohort.
func (q *clusterQueue) exceeded(flavor string, requests v1.ResourceList) (busy *Wait) {
	cohort := cmp.Or(q.Spec.CohortName, q.Spec.Cohort)
	for _, name := range namesOf(requests) {
		own := account{q.name, flavor, name}
		most, taken, borrowingLimit := q.balance(q.ClusterQueue, own)
		poolMost, poolTaken := sum(most), sum(taken)
		for obj, other := range thirdparty.ClusterQueues.In(q.objects, "") {
			if cohort != "" && obj.GetName() != q.name && cmp.Or(other.Spec.CohortName, other.Spec.Cohort) == cohort {
				nominal, used, _ := q.balance(other, account{obj.GetName(), flavor, name})
				poolMost, poolTaken = sum(poolMost, nominal), sum(poolTaken, used)
			}
		}
		wanted, kind, where := sum(requests[name], q.own[own]), thirdparty.ClusterQueues.Kind, " of flavor "+flavor
		waits := []*Wait{shortage(kind, q.name, name, where, wanted, poolMost, poolTaken)}
		if borrowingLimit != nil {
			waits = append(waits, shortage(kind, q.name, name, where, wanted, sum(most, *borrowingLimit), taken))
		}
		for _, wait := range waits {
			if busy = cmp.Or(busy, wait); wait != nil && wait.Reason == TooLarge {
				return wait
			}
		}
	}
	return busy
}

func (q *clusterQueue) balance(
	queue thirdparty.ClusterQueue, a account,
) (nominal, taken resource.Quantity, borrowingLimit *resource.Quantity) {
	flavors := slices.Clone(queue.Status.FlavorsReservation)
	for _, group := range queue.Spec.ResourceGroups {
		flavors = append(flavors, group.Flavors...)
	}
	taken = q.earlier[a]
	for _, flavor := range flavors {
		for _, r := range flavor.Resources {
			if flavor.Name == a.flavor && r.Name == a.resource {
				nominal, taken, borrowingLimit = sum(nominal, r.NominalQuota), sum(taken, r.Total), cmp.Or(borrowingLimit, r.BorrowingLimit)
			}
		}
	}
	return nominal, taken, borrowingLimit
}
