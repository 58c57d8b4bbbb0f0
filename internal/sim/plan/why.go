package plan

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
)

const lingers = "its pod stays Terminating"

// explain fills Why. It puts last the subjects whose pods only linger, which is the least of the troubles.
func (s *Step) explain(ctx context.Context) error {
	if s.OK || s.Why != nil {
		return nil
	}
	answer, stuck := s.Answer, s.Answer.Subjects
	var left []*v1.Node
	for _, info := range answer.State.Nodes() {
		if !takes(answer.Question.Scope(), info.Node()) {
			left = append(left, info.Node())
		}
	}
	answer.Subjects = nil
	return sim.Runner{Session: answer.Session.After(answer.State)}.Do(ctx, func(r *sim.Run) (err error) {
		for _, subject := range stuck {
			var matrix *sim.Matrix
			if at := cause(&subject); at < len(subject.Pods) && subject.Pods[at].Verdict == sim.Unschedulable {
				if matrix, err = r.MatrixOf(subject.Pods[at].Pod); err != nil {
					return err
				}
			}
			clause, at := why(&subject, r.Objects(), left, matrix), len(s.Why)
			if subject.PreemptedBy != "" {
				clause = subject.PreemptedBy + " preempts it, and " + clause
			} else if slices.ContainsFunc(subject.Pods, func(r sim.PodResult) bool { return r.Fate == sim.Unevictable }) {
				clause = "the drain never ends, since " + clause
			}
			if first := slices.Index(s.Why, lingers); first >= 0 && clause != lingers {
				at = first
			}
			s.Why, answer.Subjects = slices.Insert(s.Why, at, clause), slices.Insert(answer.Subjects, at, subject)
		}
		return nil
	})
}

// cause returns the index of the pod to explain. A budget waits for the replacement that finds no node, so that one is the cause.
func cause(subject *sim.Subject) int {
	return max(0, slices.IndexFunc(subject.Pods, func(r sim.PodResult) bool { return r.Verdict == sim.Unschedulable }))
}

// why says, in a clause that does not name it, what stops a subject whose Pods are those that are stuck.
// left are the nodes that stay, and matrix is that of its cause. A plan has too many steps for the rules to explain each.
func why(subject *sim.Subject, objects store.Store, left []*v1.Node, matrix *sim.Matrix) string {
	if len(subject.Refusals) > 0 {
		return "the API server refuses its new pod: " + subject.Refusals[0].Message
	} else if len(subject.Pods) == 0 && len(subject.Records) > 0 {
		return "the cluster records a failure: " + prose.Quote(subject.Records[0].Reason, subject.Records[0].Message)
	} else if len(subject.Pods) == 0 {
		return "its controller does not replace its pod"
	}
	pod := subject.Pods[cause(subject)]
	switch {
	case pod.Fate == sim.Lingers:
		if stuck := volumes.OutOfReach(objects, pod.Pod, left); len(stuck) > 0 {
			return "no other node can reach its volume " + stuck[0].Name
		}
		return lingers
	case pod.Fate == sim.Lost:
		return "nothing creates its pod again, since " + pod.Detail
	case pod.Verdict == sim.Unschedulable && len(left) == 0:
		return "no node is left"
	case pod.Verdict == sim.Unschedulable:
		return cmp.Or(unmetNeeds(pod.Pod, matrix, left), pod.Message, "no other node takes it")
	case awaitsVolume(pod):
		return "the volume of claim " + pod.Kubelet.Claim + " stays attached to the node of pod " + pod.Kubelet.Holder
	case pod.Kubelet != nil:
		return "its new pod cannot start: " + cmp.Or(pod.Kubelet.Message, pod.Kubelet.Reason)
	}
	return cmp.Or(pod.Detail, pod.Message, "its new pod does not start")
}

func awaitsVolume(pod sim.PodResult) bool { return pod.Kubelet != nil && pod.Kubelet.Claim != "" }

// takes reports whether a question takes a node away.
func takes(scope question.Scope, node *v1.Node) bool {
	return slices.Contains(scope.Drained, node.Name) || slices.Contains(scope.LostNodes, node.Name) || slices.Contains(scope.LostZones, pools.Zone(node))
}
