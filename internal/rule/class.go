package rule

import (
	"cmp"
	"hash/maphash"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// NodeSet is nodes that are alike and fail alike. One of them stands for the others.
type NodeSet struct {
	node       *v1.Node
	rows       []*simulate.Row
	rejections []rejection
	diagnoses  []Diagnosis
}

// rejection is a rejection whose evidence has been gathered.
type rejection struct {
	Predicate            predicates.Name
	Reason               string
	Counted, Preemptible bool
	predicates.Evidence
}

func rejectionsOf(row *simulate.Row) []rejection {
	blockers := make([]rejection, len(row.Rejections))
	for i, r := range row.Rejections {
		blockers[i] = rejection{r.Predicate, r.Reason, r.Counted, r.Preemptible, r.Evidence()}
	}
	return blockers
}

var signatureSeed = maphash.MakeSeed()

// matrixID is equal for scenes that share a matrix.
type matrixID struct {
	first *simulate.Row
	rows  int
}

func (s *PodContext) groupNodes() {
	type classesOf matrixID
	if len(s.matrix) > 0 {
		for _, c := range cached(s.ClusterContext, classesOf{&s.matrix[0], len(s.matrix)}, s.groupRows) {
			s.nodeSets = append(s.nodeSets, &NodeSet{node: s.nodeNamed(c.rows[0].Node), rows: c.rows, rejections: rejectionsOf(c.rows[0])})
		}
	}
	s.chooseCandidates()
}

// groupRows returns classes that have only their rows.
func (s *PodContext) groupRows() (classes []*NodeSet) {
	// Gathering evidence for more would cost time and add only nodes that are further off.
	const mostClasses = 200
	type key struct {
		family    int
		signature uint64
	}
	families, byKey := s.nodeGroups(), map[key]*NodeSet{}
	for i := range s.matrix {
		row := &s.matrix[i]
		k := key{family: cmp.Or(families[row.Node], -i-1)}
		for j := range row.Rejections {
			k.signature = k.signature*31 + maphash.String(signatureSeed, row.Rejections[j].Reason)
		}
		if byKey[k] == nil {
			byKey[k] = &NodeSet{}
			classes = append(classes, byKey[k])
		}
		byKey[k].rows = append(byKey[k].rows, row)
	}
	slices.SortStableFunc(classes, func(x, y *NodeSet) int {
		return cmp.Compare(len(x.rows[0].Rejections), len(y.rows[0].Rejections))
	})
	return classes[:min(mostClasses, len(classes))]
}

// chooseCandidates sets aside the nodes that the pod was never meant for: those that its volumes cannot
// reach, those least like its selector, those without its hardware, those that are going, then
// other pools' and the control plane's.
func (s *PodContext) chooseCandidates() {
	s.candidates = s.nodeSets
	unlike := func(c *NodeSet) int { return selectorDistance(s.ClusterContext, c) }
	distances := []func(*NodeSet) int{
		(*NodeSet).unreachableClaims, unlike, (*NodeSet).missingDevices, s.leaving, (*NodeSet).reservedLevel, (*NodeSet).obstacles, (*NodeSet).tooSmall,
	}
	for _, distance := range distances {
		var kept []*NodeSet
		least := 0
		for _, c := range s.candidates {
			if d := distance(c); len(kept) == 0 || d < least {
				kept, least = []*NodeSet{c}, d
			} else if d == least {
				kept = append(kept, c)
			}
		}
		s.candidates = kept
	}
	slices.SortStableFunc(s.candidates, func(x, y *NodeSet) int { return cmp.Compare(x.volumeGap(), y.volumeGap()) })
}

func (c *NodeSet) claimProblems() []predicates.ClaimProblem {
	var problems []predicates.ClaimProblem
	for _, b := range c.rejections {
		for _, problem := range b.Claims {
			same := func(p predicates.ClaimProblem) bool { return p.Claim == problem.Claim && p.Fault == problem.Fault }
			if !slices.ContainsFunc(problems, same) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// volumeGap counts what keeps the nearest volumes from binding.
func (c *NodeSet) volumeGap() (n int) {
	for _, problem := range c.claimProblems() {
		if len(problem.Nearest) > 0 {
			n += len(problem.Nearest[0].Differences)
		}
	}
	return n
}

// unreachableClaims counts the claims that tie the pod to other nodes.
func (c *NodeSet) unreachableClaims() int {
	ties := []predicates.ClaimFault{predicates.ClaimElsewhere, predicates.ClaimTopology, predicates.ClaimOtherNode}
	return len(where(c.claimProblems(), func(p predicates.ClaimProblem) bool { return slices.Contains(ties, p.Fault) }))
}

// missingDevices counts the kinds of device that the pod needs and the nodes do not have at all.
func (c *NodeSet) missingDevices() int {
	return len(where(c.rejections, func(b rejection) bool {
		if b.Shortage != nil {
			return !divisible(b.Shortage.Resource) && b.Shortage.Allocatable.IsZero() && !listsResource(c.node, b.Shortage.Resource)
		}
		return len(b.Devices) > 0 && b.Devices[0].Fault == predicates.DeviceTooFew && b.Devices[0].InClass == 0
	}))
}

// listsResource reports whether a node has a resource, or had it: the kubelet keeps a dead plugin's devices listed, at zero.
func listsResource(node *v1.Node, name v1.ResourceName) bool {
	amount, listed := node.Status.Capacity[name]
	return listed && (!amount.IsZero() || helper.IsExtendedResourceName(name))
}

// tooSmall counts the resources of which the nodes would have too little even when empty.
func (c *NodeSet) tooSmall() int {
	return len(where(c.rejections, func(b rejection) bool { return b.Shortage != nil && exceedsAllocatable(b.Shortage) }))
}

func exceedsAllocatable(short *predicates.Shortage) bool {
	return short.Allocatable.Cmp(short.Requested) < 0
}

// leaving is 1 for nodes that are about to go, or that the question takes away.
func (s *ClusterContext) leaving(c *NodeSet) int {
	goes := func(t v1.Taint) bool { return convention.LifecycleOf(t).Stage == convention.Leaving }
	if s.isRemoved(c.node) || slices.ContainsFunc(c.taints(), goes) {
		return 1
	}
	return 0
}

func isCordon(t v1.Taint) bool { return t.Key == v1.TaintNodeUnschedulable }

// taints returns the untolerated ones, without the cordon's.
func (c *NodeSet) taints() []v1.Taint {
	for _, b := range c.rejections {
		if b.Predicate == predicates.TaintToleration {
			return slices.DeleteFunc(slices.Clone(b.Taints), isCordon)
		}
	}
	return nil
}

func (c *NodeSet) cordoned() bool {
	return slices.ContainsFunc(c.rejections, func(b rejection) bool { return slices.ContainsFunc(b.Taints, isCordon) })
}

// reservedLevel is how firmly a node is kept for other pods.
func (c *NodeSet) reservedLevel() (n int) {
	for _, taint := range c.taints() {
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
	if c.cordoned() && len(c.taints()) == 0 && len(c.rejections) > 1 && c.rejections[1].Predicate == predicates.TaintToleration {
		return len(c.rejections) - 1
	}
	return len(c.rejections)
}

func (c *NodeSet) breaksAffinity() bool {
	return slices.ContainsFunc(c.rejections, func(b rejection) bool { return len(b.Affinity) > 0 })
}

// failsLike reports whether two classes are rejected for the same reasons.
func (c *NodeSet) failsLike(other *NodeSet) bool {
	return slices.EqualFunc(c.rejections, other.rejections, func(x, y rejection) bool { return x.Reason == y.Reason })
}

// nodeNames lists the nodes of some classes.
func nodeNames(classes []*NodeSet) []string {
	var nodes []string
	for _, c := range classes {
		nodes = slices.Grow(nodes, len(c.rows))
		for _, row := range c.rows {
			nodes = append(nodes, row.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// missesPodAffinity reports whether the pod must be near others that are elsewhere.
func (c *NodeSet) missesPodAffinity() bool {
	return slices.ContainsFunc(c.rejections, func(b rejection) bool {
		return slices.ContainsFunc(b.Affinity, func(a predicates.AffinityConflict) bool { return a.Rule == predicates.OwnAffinity })
	})
}
