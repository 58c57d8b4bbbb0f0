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
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file is about the pods that a drain, a lost zone or a taint cannot simply move.

func UnmovablePods(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, fate := range []simulate.Fate{simulate.Unevictable, simulate.Lost, simulate.Returns, simulate.Stranded, simulate.Lingers} {
		if pods := xslices.Filter(s.Subject.Pods, func(r simulate.PodResult) bool { return r.Fate == fate }); len(pods) > 0 {
			all = append(all, unmovable(s, pods))
		}
	}
	return all
}

// unmovable takes pods with one fate.
func unmovable(s *diagnose.PodContext, pods []simulate.PodResult) diagnose.Diagnosis {
	names := make([]string, len(pods))
	for i := range pods {
		names[i] = pods[i].Name
	}
	first, who := &pods[0], prose.Few(names)
	switch first.Fate {
	case simulate.Unevictable:
		return unevictable(s, first, who)
	case simulate.Lost:
		return diagnose.Found("NotRecreated", diagnose.RankHold, "Nothing will create %s again: %s.", who, first.Detail).
			SharedAs("Nothing will create their pods again: %s.", first.Detail).Keyed("not-recreated", first.Detail).
			AdviseOnly("let %s finish first, or run %s again by hand afterwards", who, prose.Pick(len(pods), "it", "them"))
	case simulate.Returns:
		return diagnose.Found("PinnedToNode", diagnose.RankHold,
			"Its template has nodeName %s, so a new pod comes straight back there.", first.Node).Keyed("pinned-to-node", first.Node).
			At(s.FieldPath("nodeName")).WithRemedy(func() fix.Choice { return fix.Choice{remedy.RemoveNodeName(s)} })
	case simulate.Stranded:
		return diagnose.Found("StaysOnLostNode", diagnose.RankHold, "%s %s on the lost %s, and %s not replaced: %s.",
			who, prose.Pick(len(pods), "stays", "stay"), first.Node, prose.Pick(len(pods), "is", "are"), first.Detail).
			SharedAs("Their pods stay in the lost zone: each tolerates %s for good.", v1.TaintNodeUnreachable).
			Keyed("tolerates-lost-node").
			At(s.FieldPath("tolerations")).WithRemedy(func() fix.Choice { return fix.Choice{leavingInTime(s)} })
	}
	return diagnose.Found("StaysOnLostNode", diagnose.RankHold, "%s %s Terminating on the lost %s: %s.",
		who, prose.Pick(len(pods), "stays", "stay"), first.Node, first.Detail).
		SharedAs("Their pods stay Terminating in the lost zone, and their controllers wait for them to go.").
		Keyed("terminating-on-lost-node").
		AdviseOnly("once you are sure that the zone's nodes are off, taint them %s:NoExecute or delete them, "+
			"so that their pods are replaced", v1.TaintNodeOutOfService)
}

func unevictable(s *diagnose.PodContext, pod *simulate.PodResult, who string) diagnose.Diagnosis {
	d := diagnose.Found("EvictionBlocked", diagnose.RankHold, "The drain never ends: %s cannot be evicted, as %s.", who, pod.Detail).
		SharedAs("Their disruption budgets never let the drain end.").Keyed("eviction-blocked")
	switch {
	case len(s.Refusals()) > 0 || s.Result.Fate == "":
		// A replacement that cannot run has used the budget up.
		d.Rank, d.Symptom = diagnose.RankSymptom, true
		return d
	case len(pod.Budgets) > 1:
		return d.AdviseOnly("change the selectors of %s, so that only one covers each pod", prose.Few(pod.Budgets))
	}
	if unready := unreadyUnder(s, pod.Budgets[0]); slices.Contains(unready, pod.Name) {
		return d.WithRemedy(func() fix.Choice { return fix.Choice{evictingUnready(s, pod.Budgets[0])} })
	} else if len(unready) > 0 {
		// The budget does what it is there for.
		return d.AdviseOnly("find out why %s %s not ready, and drain after that", prose.Few(unready),
			prose.Pick(len(unready), "is", "are"))
	}
	return d.WithRemedy(func() fix.Choice {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: s.ObjectMeta(pod.Budgets[0])}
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
			allow.Cost = fix.CostTrim // one short is none
		}
		if s.Set.Count == nil || s.Traits().Identity {
			return fix.Choice{allow}
		}
		grow := fix.ToWorkload("scale", fix.CostNode, strconv.Itoa(replicas+1)).In("replicas").
			Saying("run %d pods instead of %d, so that the budget has one to spare", replicas+1, replicas)
		return fix.Choice{allow, s.EditPodSet(grow, func(set workload.PodSet) { *set.Count = new(int32(replicas + 1)) })}
	})
}

// unreadyUnder names the pods that use up a budget.
func unreadyUnder(s *diagnose.PodContext, budget string) (names []string) {
	selector := settle.Covered(store.Get[*policyv1.PodDisruptionBudget](s.Supplied, s.Subject.Namespace, budget))
	for pod := range store.In[*v1.Pod](s.Supplied, s.Subject.Namespace) {
		if selector.Matches(labels.Set(pod.Labels)) && workload.Unready(pod) {
			names = append(names, pod.Name)
		}
	}
	return names
}

func evictingUnready(s *diagnose.PodContext, budget string) fix.Step {
	return fix.ToCluster("evict-unready", fix.CostTolerate, budget).
		Saying("let PodDisruptionBudget %s always allow the eviction of a pod that is not ready", budget).
		Doing(fix.Changing(&policyv1.PodDisruptionBudget{ObjectMeta: s.ObjectMeta(budget)}, func(own *policyv1.PodDisruptionBudget) {
			own.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
		}))
}

func leavingInTime(s *diagnose.PodContext) fix.Step {
	const usual = 300
	step := fix.ToWorkload("leave-in-time", fix.CostAdjust).Saying("tolerate %s for only %d seconds", v1.TaintNodeUnreachable, usual)
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		brief := v1.Toleration{
			Key: v1.TaintNodeUnreachable, Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(usual)),
		}
		// The first toleration that matches decides.
		others := xslices.Filter(spec.Tolerations, func(t v1.Toleration) bool { return !t.MatchToleration(&brief) })
		spec.Tolerations = append([]v1.Toleration{brief}, others...)
	})
}
