package plan

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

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
		if node := info.Node(); !slices.Contains(scope.Targets, node.Name) && len(scope.LostZones) == 0 ||
			len(scope.LostZones) > 0 && !slices.Contains(scope.LostZones, pools.Zone(node)) {
			left = append(left, node)
		}
	}
	// A budget waits for the replacement that finds no node, so that one is the cause.
	pod := subject.Pods[max(0, slices.IndexFunc(subject.Pods, func(r sim.PodResult) bool { return r.Verdict == sim.Unschedulable }))]
	switch {
	case pod.Fate == sim.Lingers:
		if stuck := volumes.OutOfReach(s.State().Objects(), pod.Pod, left); len(stuck) > 0 {
			return "no node that is left can reach its volume " + stuck[0].Name
		}
		return "its pod stays Terminating, and is replaced only once the lost node is deleted or tainted " + v1.TaintNodeOutOfService
	case pod.Fate == sim.Lost:
		return "nothing creates its pod again: " + pod.Detail
	case pod.Verdict == sim.Unschedulable && len(left) == 0:
		return "no node is left"
	case pod.Verdict == sim.Unschedulable:
		return cmp.Or(nearestNode(pod.Matrix, left), pod.Message, "no node takes it")
	case pod.Kubelet != nil:
		return "its new pod cannot start: " + cmp.Or(pod.Kubelet.Message, pod.Kubelet.Reason)
	}
	return cmp.Or(pod.Detail, pod.Message, "its new pod does not start")
}

// nearestNode gives the evidence of the node, among some, that comes closest to taking a pod. It returns "" if none rejects it.
func nearestNode(matrix *sim.Matrix, among []*v1.Node) string {
	if matrix == nil {
		return ""
	}
	nodes := make(map[string]*v1.Node, len(among))
	for _, node := range among {
		nodes[node.Name] = node
	}
	var nearest []sim.Row
	least := 0
	for row := range matrix.Rows() {
		if nodes[row.Node] == nil || len(row.Rejections) == 0 {
			continue
		}
		row.Rejections = slices.Clone(row.Rejections)
		if d := distance(row, nodes[row.Node]); nearest == nil || d < least {
			nearest, least = []sim.Row{row}, d
		} else if d == least {
			nearest = append(nearest, row)
		}
	}
	if nearest == nil {
		return ""
	}
	evidenceOf := func(row sim.Row) []predicates.Evidence {
		return xslices.Map(row.Rejections, func(r sim.Rejection) predicates.Evidence { return matrix.Evidence.Of(r.Predicate, r.Reason, row.Index) })
	}
	// Of equals, the one that lacks least. Looking at a few is enough to show the cause.
	best, short := nearest[0], resource.Quantity{}
	for _, row := range nearest[:min(len(nearest), 20)] {
		if shortage := evidenceOf(row)[0].Shortage; shortage != nil && (short.IsZero() || shortage.Short.Cmp(short) < 0) {
			best, short = row, shortage.Short
		}
	}
	var facts []string
	for i, evidence := range evidenceOf(best) {
		facts = xslices.AppendNew(facts, append(evidence.Facts(), best.Rejections[i].Reason)[0])
	}
	return "no node takes it; on " + best.Node + ", for example, " + strings.Join(facts, "; ")
}

// distance weighs a node's rejections: least what depends on the other pods, and most that it is kept for others.
func distance(row sim.Row, node *v1.Node) (d int) {
	for _, r := range row.Rejections {
		switch r.Predicate {
		case predicates.NodeResourcesFit, predicates.NodePorts, predicates.PodTopologySpread, predicates.InterPodAffinity:
			d++
		case predicates.TaintToleration:
			if d += 5; convention.RunsControlPlane(node) {
				d += 20
			}
		default:
			d += 4
		}
	}
	return d
}
