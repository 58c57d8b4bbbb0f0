package plan

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
)

const lingers = "its pod stays Terminating"

// why says, in a clause that does not name it, what stops a subject whose Pods are those that are stuck.
// A plan has too many steps for the rules to explain each.
func why(subject *sim.Subject, s *session.Session, scope question.Scope) string {
	if len(subject.Refusals) > 0 {
		return "the API server refuses its new pod: " + subject.Refusals[0].Message
	} else if len(subject.Pods) == 0 && len(subject.Records) > 0 {
		return "the cluster records a failure: " + prose.Quote(subject.Records[0].Reason, subject.Records[0].Message)
	} else if len(subject.Pods) == 0 {
		return "its controller does not replace its pod"
	}
	var left []*v1.Node
	for _, info := range s.State().Nodes() {
		if !takes(scope, info.Node()) {
			left = append(left, info.Node())
		}
	}
	// A budget waits for the replacement that finds no node, so that one is the cause.
	pod := subject.Pods[max(0, slices.IndexFunc(subject.Pods, func(r sim.PodResult) bool { return r.Verdict == sim.Unschedulable }))]
	switch {
	case pod.Fate == sim.Lingers:
		if stuck := volumes.OutOfReach(s.State().Objects(), pod.Pod, left); len(stuck) > 0 {
			return "no other node can reach its volume " + stuck[0].Name
		}
		return lingers
	case pod.Fate == sim.Lost:
		return "nothing creates its pod again, since " + pod.Detail
	case pod.Verdict == sim.Unschedulable && len(left) == 0:
		return "no node is left"
	case pod.Verdict == sim.Unschedulable:
		return cmp.Or(unmetNeeds(pod.Pod, pod.Matrix, left), pod.Message, "no other node takes it")
	case pod.Kubelet != nil:
		return "its new pod cannot start: " + cmp.Or(pod.Kubelet.Message, pod.Kubelet.Reason)
	}
	return cmp.Or(pod.Detail, pod.Message, "its new pod does not start")
}

// takes reports whether a question takes a node away.
func takes(scope question.Scope, node *v1.Node) bool {
	return slices.Contains(scope.Drained, node.Name) || slices.Contains(scope.LostNodes, node.Name) || slices.Contains(scope.LostZones, pools.Zone(node))
}
