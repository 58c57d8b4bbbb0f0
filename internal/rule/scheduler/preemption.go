package scheduler

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// Preempts warns that the subject's pods run only by preempting others.
func Preempts(s *diagnose.PodContext) []diagnose.Diagnosis {
	var nodes []string
	victims := sets.New[string]()
	for _, result := range s.Subject.Pods {
		if victims.Insert(result.Victims...); len(result.Victims) > 0 && !slices.Contains(nodes, result.Node) {
			nodes = append(nodes, result.Node)
		}
	}
	if len(victims) == 0 {
		return nil
	}
	text := fmt.Sprintf("It runs only by evicting %s from %s", prose.Few(sets.List(victims)), prose.Few(nodes))
	if budget := violatedBudget(s, sets.List(victims)); budget != "" {
		text += ", although PodDisruptionBudget " + budget + " allows no disruption: preemption only prefers to respect budgets"
	}
	if bare := xslices.Filter(sets.List(victims), func(victim string) bool { return hasNoController(s, victim) }); len(bare) > 0 {
		text += fmt.Sprintf(". Nothing creates %s again, since no controller owns %s", prose.Few(bare), prose.Pick(len(bare), "it", "them"))
	}
	return diagnose.Found("Preemption", diagnose.RankTrap, "%s.", text).At(s.FieldPath("priorityClassName")).AsList()
}

func hasNoController(s *diagnose.PodContext, victim string) bool {
	namespace, name := store.SplitName(victim)
	pod := store.Get[*v1.Pod](s.Supplied, namespace, name)
	return pod != nil && workload.OwnerOf(pod).Kind == ""
}

// violatedBudget names a PodDisruptionBudget that covers a victim and allows no disruption, or returns "".
func violatedBudget(s *diagnose.PodContext, victims []string) string {
	for _, victim := range victims {
		namespace, name := store.SplitName(victim)
		if pod := store.Get[*v1.Pod](s.Supplied, namespace, name); pod != nil {
			if budget := settle.ExhaustedBudget(s.Objects, pod); budget != nil {
				return budget.Name
			}
		}
	}
	return ""
}

// CannotPreempt explains why preemption does not give the pod a node: its preemptionPolicy is Never,
// or its victims have not terminated yet.
func CannotPreempt(s *diagnose.PodContext) []diagnose.Diagnosis {
	outranksSome := func(c *diagnose.NodeSet) bool {
		return c.Rejections[0].Counted && c.Rejections[0].Preemptible && len(remedy.LowerPriorityPods(s, c.Node.Name)) > 0
	}
	neverPreempts := remedy.NeverPreempts(s.Pod.Spec.PreemptionPolicy)
	switch node := s.Pod.Status.NominatedNodeName; {
	case s.HasVerdict(simulate.Unschedulable) && neverPreempts && slices.ContainsFunc(s.Candidates, outranksSome):
		return diagnose.Found("Preemption", diagnose.RankNote,
			"Pods of lower priority are in the way, but %s has the preemptionPolicy Never, so it evicts none.", remedy.PriorityOrigin(s)).
			At(s.FieldPath("priorityClassName")).AsList()
	case remedy.AwaitsVictims(s):
		return diagnose.Found("AwaitingVictims", diagnose.RankQueue,
			"It has preempted pods on %s and is waiting for them to terminate.", node).
			Keyed("awaiting-victims", node).AdviseOnly("wait for the preempted pods on %s to terminate", node).AsList()
	}
	return nil
}
