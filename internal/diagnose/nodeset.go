package diagnose

import (
	"cmp"
	"hash/maphash"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// NodeSet is nodes that are made alike and reject the pod for the same reasons. Node stands for them all.
type NodeSet struct {
	Node       *v1.Node
	Rows       []*simulate.Row
	Rejections []Rejection
	diagnoses  []Diagnosis
}

// Rejection is a simulate.Rejection whose evidence has been gathered.
type Rejection struct {
	Predicate            predicates.Name
	Reason               string
	Counted, Preemptible bool
	predicates.Evidence
}

// RejectionsOf gathers the evidence for a row.
func RejectionsOf(row *simulate.Row) []Rejection {
	rejections := make([]Rejection, len(row.Rejections))
	for i, r := range row.Rejections {
		rejections[i] = Rejection{r.Predicate, r.Reason, r.Counted, r.Preemptible, r.Evidence()}
	}
	return rejections
}

var signatureSeed = maphash.MakeSeed()

// matrixID is equal for contexts that share a matrix.
type matrixID struct {
	first *simulate.Row
	rows  int
}

func (s *PodContext) groupNodes() {
	type setsOf matrixID
	if len(s.matrix) > 0 {
		for _, c := range Cached(s.ClusterContext, setsOf{&s.matrix[0], len(s.matrix)}, s.groupRows) {
			s.NodeSets = append(s.NodeSets, &NodeSet{Node: s.NodeNamed(c.Rows[0].Node), Rows: c.Rows, Rejections: RejectionsOf(c.Rows[0])})
		}
	}
	s.chooseCandidates()
}

// groupRows returns node sets that have only their rows, those with the fewest rejections first.
func (s *PodContext) groupRows() (sets []*NodeSet) {
	// Gathering evidence for more would take time, and add only nodes that are further from fitting.
	const maxSets = 200
	type key struct {
		group     int
		signature uint64
	}
	groups, byKey := s.nodeGroups(), map[key]*NodeSet{}
	for i := range s.matrix {
		row := &s.matrix[i]
		k := key{group: cmp.Or(groups[row.Node], -i-1)}
		for j := range row.Rejections {
			k.signature = k.signature*31 + maphash.String(signatureSeed, row.Rejections[j].Reason)
		}
		if byKey[k] == nil {
			byKey[k] = &NodeSet{}
			sets = append(sets, byKey[k])
		}
		byKey[k].Rows = append(byKey[k].Rows, row)
	}
	slices.SortStableFunc(sets, func(x, y *NodeSet) int {
		return cmp.Compare(len(x.Rows[0].Rejections), len(y.Rows[0].Rejections))
	})
	return sets[:min(maxSets, len(sets))]
}

// chooseCandidates keeps the nodes that the pod was meant for. It drops, in turn, those that its volumes cannot reach,
// those least like its selector, those without its hardware, the control plane, those that are going away, and those kept for other pods.
// Of the rest it keeps those with the fewest obstacles.
func (s *PodContext) chooseCandidates() {
	s.Candidates = s.NodeSets
	unlike := func(c *NodeSet) int { return SelectorDistance(s.ClusterContext, c) }
	distances := []func(*NodeSet) int{
		(*NodeSet).unreachableClaims, unlike, (*NodeSet).MissingDevices, s.keptForControlPlane, s.leaving,
		(*NodeSet).ReservedLevel, (*NodeSet).obstacles, (*NodeSet).tooSmall,
	}
	for _, distance := range distances {
		var kept []*NodeSet
		least := 0
		for _, c := range s.Candidates {
			if d := distance(c); len(kept) == 0 || d < least {
				kept, least = []*NodeSet{c}, d
			} else if d == least {
				kept = append(kept, c)
			}
		}
		s.Candidates = kept
	}
	slices.SortStableFunc(s.Candidates, func(x, y *NodeSet) int { return cmp.Compare(x.volumeGap(), y.volumeGap()) })
}

// evidenceOf returns that of some filters.
func (c *NodeSet) evidenceOf(filters ...predicates.Name) (evidence []predicates.Evidence) {
	for _, r := range c.Rejections {
		if slices.Contains(filters, r.Predicate) {
			evidence = append(evidence, r.Evidence)
		}
	}
	return evidence
}

// ClaimProblems returns what keeps the pod's claims from these nodes, each once.
func (c *NodeSet) ClaimProblems() []predicates.ClaimProblem {
	var problems []predicates.ClaimProblem
	for _, b := range c.Rejections {
		for _, problem := range b.Claims {
			same := func(p predicates.ClaimProblem) bool { return p.Claim == problem.Claim && p.Fault == problem.Fault }
			if !slices.ContainsFunc(problems, same) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// volumeGap counts the differences between the claims and their nearest volumes.
func (c *NodeSet) volumeGap() (n int) {
	for _, problem := range c.ClaimProblems() {
		if len(problem.Nearest) > 0 {
			n += len(problem.Nearest[0].Differences)
		}
	}
	return n
}

// unreachableClaims counts the claims that tie the pod to other nodes.
func (c *NodeSet) unreachableClaims() int {
	ties := []predicates.ClaimFault{predicates.ClaimElsewhere, predicates.ClaimTopology, predicates.ClaimOtherNode}
	return len(xslices.Filter(c.ClaimProblems(), func(p predicates.ClaimProblem) bool { return slices.Contains(ties, p.Fault) }))
}

// MissingDevices counts the kinds of device that the pod needs and the nodes do not have at all.
func (c *NodeSet) MissingDevices() int {
	return len(xslices.Filter(c.Rejections, func(b Rejection) bool {
		if b.Shortage != nil {
			return !Divisible(b.Shortage.Resource) && b.Shortage.Allocatable.IsZero() && !ListsResource(c.Node, b.Shortage.Resource)
		}
		return len(b.Devices) > 0 && b.Devices[0].Fault == predicates.DeviceTooFew && b.Devices[0].InClass == 0
	}))
}

// ListsResource reports whether a node has a resource, or had it: the kubelet keeps a dead plugin's devices listed, at zero.
func ListsResource(node *v1.Node, name v1.ResourceName) bool {
	amount, listed := node.Status.Capacity[name]
	return listed && (!amount.IsZero() || helper.IsExtendedResourceName(name))
}

// tooSmall counts the resources of which the nodes would have too little even when empty.
func (c *NodeSet) tooSmall() int {
	return len(xslices.Filter(c.Rejections, func(b Rejection) bool { return b.Shortage != nil && ExceedsAllocatable(b.Shortage) }))
}

// ExceedsAllocatable reports whether even the empty node would have too little.
func ExceedsAllocatable(short *predicates.Shortage) bool {
	return short.Allocatable.Cmp(short.Requested) < 0
}

// keptForControlPlane is 1 for nodes of the control plane that a taint or a cordon keeps pods off, in a cluster that has workers.
func (s *ClusterContext) keptForControlPlane(c *NodeSet) int {
	if s.IsSparedControlPlane(c.Node) && !s.IsRemoved(c.Node) && (c.Cordoned() || c.ReservedLevel() > 0) {
		return 1
	}
	return 0
}

// leaving is 1 for nodes that are about to go, or that the question takes away.
func (s *ClusterContext) leaving(c *NodeSet) int {
	goes := func(t v1.Taint) bool { return convention.LifecycleOf(t).Stage == convention.Leaving }
	if s.IsRemoved(c.Node) || slices.ContainsFunc(c.Taints(), goes) {
		return 1
	}
	return 0
}

// IsCordon reports whether a taint is the one that a cordoned node gets.
func IsCordon(t v1.Taint) bool { return t.Key == v1.TaintNodeUnschedulable }

// Taints returns those that the pod does not tolerate, without a cordon's.
func (c *NodeSet) Taints() []v1.Taint {
	for _, b := range c.Rejections {
		if b.Predicate == predicates.TaintToleration {
			return slices.DeleteFunc(slices.Clone(b.Taints), IsCordon)
		}
	}
	return nil
}

// Cordoned reports whether a cordon keeps the pod off.
func (c *NodeSet) Cordoned() bool {
	return slices.ContainsFunc(c.Rejections, func(b Rejection) bool { return slices.ContainsFunc(b.Taints, IsCordon) })
}

// ReservedLevel is how firmly a node is kept for other pods.
func (c *NodeSet) ReservedLevel() (n int) {
	for _, taint := range c.Taints() {
		if convention.IsControlPlane(taint) {
			n += 2
		} else if !convention.IsTransient(taint) {
			n++
		}
	}
	return n
}

// obstacles counts what blocks a node. A cordon and its taint are one.
func (c *NodeSet) obstacles() int {
	if c.Cordoned() && len(c.Taints()) == 0 && len(c.Rejections) > 1 && c.Rejections[1].Predicate == predicates.TaintToleration {
		return len(c.Rejections) - 1
	}
	return len(c.Rejections)
}

// BreaksAffinity reports whether a pod affinity or anti-affinity keeps the pod off.
func (c *NodeSet) BreaksAffinity() bool {
	return slices.ContainsFunc(c.Rejections, func(b Rejection) bool { return len(b.Affinity) > 0 })
}

// failsLike reports whether two sets reject the pod for the same reasons.
func (c *NodeSet) failsLike(other *NodeSet) bool {
	return slices.EqualFunc(c.Rejections, other.Rejections, func(x, y Rejection) bool { return x.Reason == y.Reason })
}

// NodeNames lists the nodes of some sets, in order.
func NodeNames(sets []*NodeSet) []string {
	var nodes []string
	for _, c := range sets {
		nodes = slices.Grow(nodes, len(c.Rows))
		for _, row := range c.Rows {
			nodes = append(nodes, row.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// MissesPodAffinity reports whether the pod must be near others that are elsewhere.
func (c *NodeSet) MissesPodAffinity() bool {
	return slices.ContainsFunc(c.Rejections, func(b Rejection) bool {
		return slices.ContainsFunc(b.Affinity, func(a predicates.AffinityConflict) bool { return a.Rule == predicates.OwnAffinity })
	})
}

// Divisible reports whether a resource comes in any amount, unlike devices and pages.
func Divisible(name v1.ResourceName) bool {
	return name == v1.ResourceCPU || name == v1.ResourceMemory || name == v1.ResourceEphemeralStorage
}
