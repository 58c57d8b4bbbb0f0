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

// Class is nodes that are alike and fail alike. One of them stands for the others.
type Class struct {
	node      *v1.Node
	rows      []*simulate.Row
	blockers  []blocker
	diagnoses []Diagnosis
}

// blocker is a rejection whose evidence has been gathered.
type blocker struct {
	Predicate            predicates.Name
	Reason               string
	Counted, Preemptible bool
	predicates.Evidence
}

func blockersOf(row *simulate.Row) []blocker {
	blockers := make([]blocker, len(row.Rejections))
	for i, r := range row.Rejections {
		blockers[i] = blocker{r.Predicate, r.Reason, r.Counted, r.Preemptible, r.Evidence()}
	}
	return blockers
}

var signatureSeed = maphash.MakeSeed()

// matrixID is equal for scenes that share a matrix.
type matrixID struct {
	first *simulate.Row
	rows  int
}

func (s *Scene) classify() {
	type classesOf matrixID
	if len(s.matrix) > 0 {
		for _, c := range remembered(s.Survey, classesOf{&s.matrix[0], len(s.matrix)}, s.groupRows) {
			s.classes = append(s.classes, &Class{node: s.node(c.rows[0].Node), rows: c.rows, blockers: blockersOf(c.rows[0])})
		}
	}
	s.narrow()
}

// groupRows returns classes that have only their rows.
func (s *Scene) groupRows() (classes []*Class) {
	// Gathering evidence for more would cost time and add only nodes that are further off.
	const mostClasses = 200
	type key struct {
		family    int
		signature uint64
	}
	families, byKey := s.families(), map[key]*Class{}
	for i := range s.matrix {
		row := &s.matrix[i]
		k := key{family: cmp.Or(families[row.Node], -i-1)}
		for j := range row.Rejections {
			k.signature = k.signature*31 + maphash.String(signatureSeed, row.Rejections[j].Reason)
		}
		if byKey[k] == nil {
			byKey[k] = &Class{}
			classes = append(classes, byKey[k])
		}
		byKey[k].rows = append(byKey[k].rows, row)
	}
	slices.SortStableFunc(classes, func(x, y *Class) int {
		return cmp.Compare(len(x.rows[0].Rejections), len(y.rows[0].Rejections))
	})
	return classes[:min(mostClasses, len(classes))]
}

// narrow sets aside the nodes that the pod was never meant for: those that its volumes cannot
// reach, those least like its selector, those without its hardware, those that are going, then
// other pools' and the control plane's.
func (s *Scene) narrow() {
	s.focus = s.classes
	unlike := func(c *Class) int { return selectorDistance(s.Survey, c) }
	distances := []func(*Class) int{
		(*Class).unreachable, unlike, (*Class).unequipped, s.leaving, (*Class).reserved, (*Class).obstacles, (*Class).tooSmall,
	}
	for _, distance := range distances {
		var kept []*Class
		least := 0
		for _, c := range s.focus {
			if d := distance(c); len(kept) == 0 || d < least {
				kept, least = []*Class{c}, d
			} else if d == least {
				kept = append(kept, c)
			}
		}
		s.focus = kept
	}
	slices.SortStableFunc(s.focus, func(x, y *Class) int { return cmp.Compare(x.volumeGap(), y.volumeGap()) })
}

func (c *Class) claims() []predicates.ClaimProblem {
	var problems []predicates.ClaimProblem
	for _, b := range c.blockers {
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
func (c *Class) volumeGap() (n int) {
	for _, problem := range c.claims() {
		if len(problem.Nearest) > 0 {
			n += len(problem.Nearest[0].Differences)
		}
	}
	return n
}

// unreachable counts the claims that tie the pod to other nodes.
func (c *Class) unreachable() int {
	ties := []predicates.ClaimFault{predicates.ClaimElsewhere, predicates.ClaimTopology, predicates.ClaimOtherNode}
	return len(where(c.claims(), func(p predicates.ClaimProblem) bool { return slices.Contains(ties, p.Fault) }))
}

// unequipped counts the kinds of device that the pod needs and the nodes do not have at all.
func (c *Class) unequipped() int {
	return len(where(c.blockers, func(b blocker) bool {
		if b.Shortage != nil {
			return !divisible(b.Shortage.Resource) && b.Shortage.Allocatable.IsZero() && !hasListed(c.node, b.Shortage.Resource)
		}
		return len(b.Devices) > 0 && b.Devices[0].Fault == predicates.DeviceTooFew && b.Devices[0].InClass == 0
	}))
}

// hasListed reports whether a node has a resource, or had it: the kubelet keeps a dead plugin's devices listed, at zero.
func hasListed(node *v1.Node, name v1.ResourceName) bool {
	amount, listed := node.Status.Capacity[name]
	return listed && (!amount.IsZero() || helper.IsExtendedResourceName(name))
}

// tooSmall counts the resources of which the nodes would have too little even when empty.
func (c *Class) tooSmall() int {
	return len(where(c.blockers, func(b blocker) bool { return b.Shortage != nil && outgrows(b.Shortage) }))
}

func outgrows(short *predicates.Shortage) bool { return short.Allocatable.Cmp(short.Requested) < 0 }

// leaving is 1 for nodes that are about to go, or that the question takes away.
func (s *Survey) leaving(c *Class) int {
	goes := func(t v1.Taint) bool { return convention.AilmentOf(t).Stage == convention.Leaving }
	if s.takenAway(c.node) || slices.ContainsFunc(c.taints(), goes) {
		return 1
	}
	return 0
}

func isCordon(t v1.Taint) bool { return t.Key == v1.TaintNodeUnschedulable }

// taints returns the untolerated ones, without the cordon's.
func (c *Class) taints() []v1.Taint {
	for _, b := range c.blockers {
		if b.Predicate == predicates.TaintToleration {
			return slices.DeleteFunc(slices.Clone(b.Taints), isCordon)
		}
	}
	return nil
}

func (c *Class) cordoned() bool {
	return slices.ContainsFunc(c.blockers, func(b blocker) bool { return slices.ContainsFunc(b.Taints, isCordon) })
}

// reserved is how firmly a node is kept for other pods.
func (c *Class) reserved() (n int) {
	for _, taint := range c.taints() {
		if convention.IsControlPlane(taint) {
			n += 2
		} else if !convention.Passing(taint) {
			n++
		}
	}
	return n
}

// obstacles counts what blocks a node. A cordon and its taint are one.
func (c *Class) obstacles() int {
	if c.cordoned() && len(c.taints()) == 0 && len(c.blockers) > 1 && c.blockers[1].Predicate == predicates.TaintToleration {
		return len(c.blockers) - 1
	}
	return len(c.blockers)
}

func (c *Class) breaksAffinity() bool {
	return slices.ContainsFunc(c.blockers, func(b blocker) bool { return len(b.Affinity) > 0 })
}

// failsLike reports whether two classes are rejected for the same reasons.
func (c *Class) failsLike(other *Class) bool {
	return slices.EqualFunc(c.blockers, other.blockers, func(x, y blocker) bool { return x.Reason == y.Reason })
}

// nodeNames lists the nodes of some classes.
func nodeNames(classes []*Class) []string {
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

// lacksCompany reports whether the pod must be near others that are elsewhere.
func (c *Class) lacksCompany() bool {
	return slices.ContainsFunc(c.blockers, func(b blocker) bool {
		return slices.ContainsFunc(b.Affinity, func(a predicates.AffinityConflict) bool { return a.Rule == predicates.OwnAffinity })
	})
}
