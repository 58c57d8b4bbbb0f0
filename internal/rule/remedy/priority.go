package remedy

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// PriorityOrigin names the PriorityClass of the pod, as the subject of a sentence. It returns "it" if the pod has none.
func PriorityOrigin(s *diagnose.PodContext) string {
	name := s.Pod.Spec.PriorityClassName
	switch class := store.Get[*schedulingv1.PriorityClass](s.Objects, "", name); {
	case name == "":
		return "it"
	case class != nil && class.GlobalDefault:
		return "PriorityClass " + name + ", the cluster's default,"
	}
	return "its PriorityClass " + name
}

// NeverPreempts reports whether a preemptionPolicy, which may be nil, is Never.
func NeverPreempts(policy *v1.PreemptionPolicy) bool { return ptr.Deref(policy, "") == v1.PreemptNever }

// LowerPriorityPods returns the supplied pods on a node whose priority is below the stuck pod's.
func LowerPriorityPods(s *diagnose.PodContext, node string) []*v1.Pod {
	return xslices.Filter(s.PodsOn()[node], func(other *v1.Pod) bool {
		live, _ := s.Objects.GetByKey(other).(*v1.Pod)
		return live != nil && corehelpers.PodPriority(live) < corehelpers.PodPriority(s.Pod)
	})
}

// AwaitsVictims reports whether the pod waits for a preempted pod to terminate on its nominated node,
// and preemption can still make it fit there.
func AwaitsVictims(s *diagnose.PodContext) bool {
	node := s.Pod.Status.NominatedNodeName
	if node == "" || !s.HasVerdict(simulate.Unschedulable) || NeverPreempts(s.Pod.Spec.PreemptionPolicy) {
		return false
	}
	preemptionHelps := func(r simulate.Rejection) bool { return r.Counted && r.Preemptible }
	return slices.ContainsFunc(LowerPriorityPods(s, node), preemption.PodTerminatingByPreemption) &&
		slices.ContainsFunc(s.Result.Matrix, func(row simulate.Row) bool {
			return row.Node == node && slices.ContainsFunc(row.Rejections, preemptionHelps)
		})
}

// RaisePriority proposes a priority with which the pod preempts, if that could make it fit on the nodes.
// A DaemonSet, whose pods can use no other node, gets a class of its own. Any other workload gets the next higher one that exists.
func RaisePriority(s *diagnose.PodContext, nodes *diagnose.NodeSet) fix.Choice {
	if slices.ContainsFunc(nodes.Rejections, func(r diagnose.Rejection) bool { return !r.Preemptible }) {
		return nil
	}
	const existing = "give it the priority class %s, so that it preempts other pods"
	own := corehelpers.PodPriority(s.Pod)
	// Kubernetes' own classes are for its own namespace. Some providers refuse them in any other.
	if s.Traits().PerNode && s.Subject.Namespace == metav1.NamespaceSystem && s.Pod.Spec.PriorityClassName != scheduling.SystemNodeCritical {
		return fix.Choice{outrank(s, scheduling.SystemNodeCritical, existing, scheduling.SystemNodeCritical)}
	} else if s.Traits().PerNode {
		return newClass(s, nodes.Node)
	}
	var next *schedulingv1.PriorityClass
	for class := range store.All[*schedulingv1.PriorityClass](s.Objects) {
		outranks := class.Value > own && !NeverPreempts(class.PreemptionPolicy)
		if outranks && class.Value <= scheduling.HighestUserDefinablePriority && (next == nil || class.Value < next.Value) {
			next = class
		}
	}
	if next == nil {
		return nil
	}
	return fix.Choice{outrank(s, next.Name, existing, next.Name)}
}

// newClass proposes one just above the lowest pod on a node that the pod does not outrank yet.
func newClass(s *diagnose.PodContext, node *v1.Node) fix.Choice {
	const step = 1000
	own, lowest := corehelpers.PodPriority(s.Pod), scheduling.HighestUserDefinablePriority
	for _, other := range s.PodsOn()[node.Name] {
		if priority := corehelpers.PodPriority(other); priority >= own && !workload.OwnerOf(other).Traits().PerNode {
			lowest = min(lowest, priority)
		}
	}
	if lowest > scheduling.HighestUserDefinablePriority-step {
		return nil
	}
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: FreshName[*schedulingv1.PriorityClass](s, "", "node-agents")}, Value: lowest + step}
	return fix.Choice{outrank(s, class.Name, "give it a new priority class, %s, with the value %d, so that it preempts other pods", class.Name, class.Value).
		Doing(fix.Creating(class))}
}

func outrank(s *diagnose.PodContext, class, format string, args ...any) fix.Step {
	step := fix.ToWorkload("outrank", fix.CostUnsafe, class).In("priority").Saying(format, args...).
		Warning("Pods of lower priority are evicted to make room, and need room elsewhere.")
	step.Preempts = true
	if s.Traits().PerNode {
		step.Cost = fix.CostTrim // the usual trade-off for a DaemonSet
	}
	return s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = class, nil, nil })
}
