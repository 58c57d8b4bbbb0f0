package rule

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// preempts warns that the subject runs only at other pods' cost.
func preempts(s *PodContext) []Diagnosis {
	var nodes []string
	victims := sets.New[string]()
	for _, result := range s.subject.Pods {
		if victims.Insert(result.Victims...); len(result.Victims) > 0 && !slices.Contains(nodes, result.Node) {
			nodes = append(nodes, result.Node)
		}
	}
	if len(victims) == 0 {
		return nil
	}
	text := fmt.Sprintf("It runs only by evicting %s from %s", prose.Few(sets.List(victims)), prose.Few(nodes))
	if budget := brokenBudget(s, sets.List(victims)); budget != "" {
		text += ", although PodDisruptionBudget " + budget + " allows no disruption: preemption only prefers to respect budgets"
	}
	return found("Preemption", rankTrap, "%s.", text).at(s.fieldPath("priorityClassName")).asList()
}

// brokenBudget names a disruption budget with nothing to spare that covers a victim.
func brokenBudget(s *PodContext, victims []string) string {
	for _, victim := range victims {
		namespace, name := store.SplitName(victim)
		if pod := store.Get[*v1.Pod](s.supplied, namespace, name); pod != nil {
			if budget := settle.ExhaustedBudget(s.objects, pod); budget != nil {
				return budget.Name
			}
		}
	}
	return ""
}

// cannotPreempt explains why a pod that outranks those in its way evicts none.
func cannotPreempt(s *PodContext) []Diagnosis {
	outranksSome := func(c *NodeSet) bool {
		return c.rejections[0].Counted && c.rejections[0].Preemptible && len(outranked(s, c.node.Name)) > 0
	}
	switch node := s.pod.Status.NominatedNodeName; {
	case s.hasVerdict(simulate.Unschedulable) && neverPreempts(s.pod.Spec.PreemptionPolicy) && slices.ContainsFunc(s.candidates, outranksSome):
		return found("Preemption", rankNote,
			"Pods of lower priority are in the way, but %s has the preemptionPolicy Never, so it evicts none.", priorityOrigin(s)).
			at(s.fieldPath("priorityClassName")).asList()
	case awaitsVictims(s):
		return found("AwaitingVictims", rankQueue, "It has preempted pods on %s and is waiting for them to terminate.", node).
			adviseOnly("wait for the preempted pods on %s to terminate", node).asList()
	}
	return nil
}

// priorityOrigin names the class that gives the pod its priority.
func priorityOrigin(s *PodContext) string {
	name := s.pod.Spec.PriorityClassName
	switch class := store.Get[*schedulingv1.PriorityClass](s.objects, "", name); {
	case name == "":
		return "it"
	case class != nil && class.GlobalDefault:
		return "PriorityClass " + name + ", the cluster's default,"
	}
	return "its PriorityClass " + name
}

func neverPreempts(policy *v1.PreemptionPolicy) bool { return ptr.Deref(policy, "") == v1.PreemptNever }

// outranked returns the supplied pods on a node whose priority is below the stuck pod's.
func outranked(s *PodContext, node string) []*v1.Pod {
	return where(s.podsOn()[node], func(other *v1.Pod) bool {
		live, _ := s.objects.GetByKey(other).(*v1.Pod)
		return live != nil && corehelpers.PodPriority(live) < corehelpers.PodPriority(s.pod)
	})
}

// awaitsVictims reports whether the pod's nominated node, which evictions can still clear, has
// a preempted pod that is on its way out.
func awaitsVictims(s *PodContext) bool {
	node := s.pod.Status.NominatedNodeName
	if node == "" || !s.hasVerdict(simulate.Unschedulable) || neverPreempts(s.pod.Spec.PreemptionPolicy) {
		return false
	}
	curable := func(r simulate.Rejection) bool { return r.Counted && r.Preemptible }
	return slices.ContainsFunc(outranked(s, node), preemption.PodTerminatingByPreemption) &&
		slices.ContainsFunc(s.result.Matrix, func(row simulate.Row) bool {
			return row.Node == node && slices.ContainsFunc(row.Rejections, curable)
		})
}

// raisePriority proposes the lowest priority class above the pod's, so that it preempts.
func raisePriority(s *PodContext, c *NodeSet) fix.Choice {
	if slices.ContainsFunc(c.rejections, func(b rejection) bool { return !b.Preemptible }) {
		return nil
	}
	var next *schedulingv1.PriorityClass
	for class := range store.All[*schedulingv1.PriorityClass](s.objects) {
		// The system classes are for what every node needs.
		reserved := class.Value > 1_000_000_000 && (!s.traits().PerNode || class.Name != "system-node-critical")
		outranks := class.Value > corehelpers.PodPriority(s.pod) && !neverPreempts(class.PreemptionPolicy)
		if !reserved && outranks && (next == nil || class.Value < next.Value) {
			next = class
		}
	}
	if next == nil {
		return nil
	}
	step := fix.ToWorkload("outrank", fix.CostUnsafe, next.Name).In("priority").
		Saying("give it the priority class %s, so that it preempts", next.Name).
		Warning("Pods of lower priority are evicted to make room.")
	step.Preempts = true
	if s.traits().PerNode {
		step.Cost = fix.CostNewPool // the usual and lasting fix: its pods have nowhere else to go
	}
	return fix.Choice{s.editPodSpec(step, func(spec *v1.PodSpec) {
		spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = next.Name, nil, nil
	})}
}
