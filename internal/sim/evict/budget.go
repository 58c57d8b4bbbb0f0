package evict

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file answers as the eviction API does, with each budget's status as the disruption controller would have it.

// refusal is why a pod cannot be evicted now. It has no budgets if it can.
type refusal struct {
	budgets []string
	why     string
}

func (e *Evacuation) evictionRefusal(pod *v1.Pod) refusal {
	var names []string
	var budget *policyv1.PodDisruptionBudget
	for candidate := range store.In[*policyv1.PodDisruptionBudget](e.Objects(), pod.Namespace) {
		if settle.Covered(candidate).Matches(labels.Set(pod.Labels)) {
			names, budget = append(names, candidate.Name), candidate
		}
	}
	switch {
	case budget == nil || pod.Status.Phase == v1.PodPending && !workload.Ready(pod):
		return refusal{}
	case len(names) > 1:
		return refusal{names, "the eviction API refuses a pod that several PodDisruptionBudgets cover (" + prose.Few(names) + ")"}
	}
	var pods []*v1.Pod
	var unready []string
	healthy, selector := 0, settle.Covered(budget)
	for other := range store.In[*v1.Pod](e.Objects(), pod.Namespace) {
		if !selector.Matches(labels.Set(other.Labels)) {
			continue
		} else if pods = append(pods, other); other.DeletionTimestamp == nil && workload.Ready(other) {
			healthy++
		} else if workload.Unready(other) {
			unready = append(unready, other.Name)
		}
	}
	needed, countable := e.needed(budget, pods)
	alwaysAllowed := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
	switch {
	case !workload.Ready(pod) && (alwaysAllowed || countable && healthy >= needed && needed > 0):
		return refusal{}
	case !countable:
		return refusal{names, "PodDisruptionBudget " + budget.Name + " cannot tell how many pods there should be, and so allows no disruption"}
	case healthy <= needed:
		why := fmt.Sprintf("PodDisruptionBudget %s allows no eviction: it needs %s and has %d", budget.Name, prose.Count(needed, "healthy pod"), healthy)
		if len(unready) > 0 {
			why += fmt.Sprintf(" while %s %s not ready", prose.Few(unready), prose.Pick(len(unready), "is", "are"))
		}
		return refusal{names, why}
	}
	return refusal{}
}

// needed is the number of pods that must stay healthy. All but a plain minimum go by the replicas of the pods' owners.
func (e *Evacuation) needed(budget *policyv1.PodDisruptionBudget, pods []*v1.Pod) (_ int, countable bool) {
	least, most := budget.Spec.MinAvailable, budget.Spec.MaxUnavailable
	if most == nil && least != nil && least.Type == intstr.Int {
		return least.IntValue(), true
	}
	expected, known := e.ownersIn(budget.Namespace).Replicas(pods)
	if !known && budget.Status.ExpectedPods > 0 {
		expected = int(budget.Status.ExpectedPods)
	} else if !known && apiserver.Simulated(budget) {
		expected = len(pods)
	}
	return settle.Needed(budget, expected), expected > 0
}

// Refusal says why the eviction API would not evict a pod now, or returns "".
func (e *Evacuation) Refusal(pod *v1.Pod) string { return e.evictionRefusal(pod).why }
