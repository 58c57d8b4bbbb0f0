package workload

import (
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// This file is about the PodDisruptionBudgets that block a drain.

// unevictable explains a pod whose PodDisruptionBudget refuses its eviction.
func unevictable(s *diagnose.PodContext, pod *simulate.PodResult, podNames string) diagnose.Diagnosis {
	d := diagnose.Found("EvictionBlocked", diagnose.RankHold, "The drain never ends: %s cannot be evicted, because %s.", podNames, pod.Detail).
		SharedAs("Their disruption budgets never let the drain end.").Keyed("eviction-blocked")
	switch {
	case len(s.Refusals()) > 0 || s.Result.Fate == "":
		// The real cause is a replacement pod that cannot run, and so uses up the budget.
		d.Rank, d.Symptom = diagnose.RankSymptom, true
		return d
	case len(pod.Budgets) > 1:
		return d.AdviseOnly("change the selectors of %s, so that only one covers each pod", prose.Few(pod.Budgets))
	}
	if unready := unreadyPodsOf(s, pod.Budgets[0]); slices.Contains(unready, pod.Name) {
		return d.WithRemedy(func() fix.Choice { return fix.Choice{allowUnreadyEviction(s, pod.Budgets[0])} })
	} else if len(unready) > 0 {
		// The budget rightly protects the pods that are still ready.
		return d.AdviseOnly("get %s ready, and drain after that", prose.Few(unready))
	}
	return d.WithRemedy(func() fix.Choice { return allowDisruption(s, pod.Budgets[0]) })
}

// allowDisruption proposes to loosen a PodDisruptionBudget, or to add a replica so that it allows one eviction.
func allowDisruption(s *diagnose.PodContext, name string) fix.Choice {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: s.ObjectMeta(name)}
	replicas := 1
	if s.Set.Count != nil {
		replicas = int(ptr.Deref(*s.Set.Count, 1))
	}
	allow := fix.ToCluster("allow-disruption", fix.CostAdjust, budget.Name).
		Saying("set maxUnavailable to 1 in PodDisruptionBudget %s", budget.Name).
		Warning("The %s then runs one pod short while each moves.", s.Subject.Kind).
		Doing(fix.Changing(budget, func(own *policyv1.PodDisruptionBudget) {
			own.Spec.MinAvailable, own.Spec.MaxUnavailable = nil, new(intstr.FromInt32(1))
		}))
	if replicas == 1 {
		allow.Cost = fix.CostTrim // the only pod is down while it moves
	}
	if s.Set.Count == nil || s.Traits().Identity {
		return fix.Choice{allow}
	}
	grow := fix.ToWorkload("scale", fix.CostNode, strconv.Itoa(replicas+1)).In("replicas").
		Saying("run %d pods instead of %d, so that the budget has one to spare", replicas+1, replicas)
	return fix.Choice{allow, s.EditPodSet(grow, func(set workload.PodSet) { *set.Count = new(int32(replicas + 1)) })}
}

// unreadyPodsOf names the pods that a PodDisruptionBudget covers and that are not ready.
func unreadyPodsOf(s *diagnose.PodContext, budget string) (names []string) {
	selector := settle.Covered(store.Get[*policyv1.PodDisruptionBudget](s.Supplied, s.Subject.Namespace, budget))
	for pod := range store.In[*v1.Pod](s.Supplied, s.Subject.Namespace) {
		if selector.Matches(labels.Set(pod.Labels)) && workload.Unready(pod) {
			names = append(names, pod.Name)
		}
	}
	return names
}

func allowUnreadyEviction(s *diagnose.PodContext, budget string) fix.Step {
	return fix.ToCluster("evict-unready", fix.CostTolerate, budget).
		Saying("let PodDisruptionBudget %s always allow the eviction of a pod that is not ready", budget).
		Doing(fix.Changing(&policyv1.PodDisruptionBudget{ObjectMeta: s.ObjectMeta(budget)}, func(own *policyv1.PodDisruptionBudget) {
			own.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
		}))
}
