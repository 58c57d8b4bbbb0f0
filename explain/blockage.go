package explain

import (
	"cmp"
	"hash/maphash"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// blockage is one subject in one simulation, with its first pod that cannot run. Causes and
// remedies are both read off it.
type blockage struct {
	*survey
	subject *simulate.Subject
	// objects is the cluster once all that can be placed is.
	objects store.Store
	// carriers are the supplied objects that hold the subject's pod spec.
	carriers []store.Object

	// result is nil if no pod is stuck. pod is then any of the subject's pods, or its template.
	result *simulate.PodResult
	pod    *v1.Pod
	matrix []simulate.Row
	// classes are the rejected nodes, or none if a node fits. focus are those that the pod
	// was meant for and that come nearest to taking it.
	classes, focus []*class
	rooms          map[roomKey]*room
	probed         []*probe
}

// class is nodes that are alike and fail alike. One of them stands for the others.
type class struct {
	node     *v1.Node
	rows     []*simulate.Row
	blockers []blocker
}

type blocker struct {
	Predicate   predicates.Name
	Reason      string
	Preemptible bool
	predicates.Evidence
}

func (s *survey) blockageOf(subject *simulate.Subject) *blockage {
	b := &blockage{survey: s, subject: subject, objects: (*store.Contents)(subject.After).Objects()}
	if obj, ok := subject.Object.(store.Object); ok {
		b.carriers = []store.Object{obj}
		meta, spec := controller.Template(obj)
		b.pod = &v1.Pod{ObjectMeta: *meta, Spec: *spec}
		b.pod.Namespace = subject.Namespace
	}
	for i := range subject.Pods {
		result := &subject.Pods[i]
		if supplied := s.supplied.Twin(result.Pod); subject.Object == nil && supplied != nil {
			b.carriers = append(b.carriers, supplied)
		}
		// A pod that exists says more than one that waits for it.
		if !result.Placed() && (b.result == nil || b.result.Verdict == simulate.NotCreated && result.Verdict != simulate.NotCreated) {
			b.result = result
		}
	}
	switch {
	case b.result != nil:
		return b.about(b.result)
	case subject.Hold == simulate.NoMatchingNode:
		b.matrix = subject.SkippedNodes
		b.classify()
	case len(subject.Pods) > 0:
		b.pod = subject.Pods[0].Pod
	}
	return b
}

// about returns the blockage of one of the subject's pods.
func (b *blockage) about(result *simulate.PodResult) *blockage {
	next := &blockage{survey: b.survey, subject: b.subject, objects: b.objects, carriers: b.carriers, result: result, pod: result.Pod, matrix: layout.Matrix(result)}
	if !slices.ContainsFunc(next.matrix, func(row simulate.Row) bool { return len(row.Rejections) == 0 }) {
		next.classify()
	}
	return next
}

var signatureSeed = maphash.MakeSeed()

func (b *blockage) classify() {
	// Gathering evidence for more would cost time and add only nodes that are further off.
	const mostClasses = 200
	type key struct {
		family    int
		signature uint64
	}
	families, byKey := b.families(), map[key]*class{}
	for i := range b.matrix {
		row := &b.matrix[i]
		k := key{family: cmp.Or(families[row.Node], -i-1)}
		for j := range row.Rejections {
			k.signature = k.signature*31 + maphash.String(signatureSeed, row.Rejections[j].Reason)
		}
		if byKey[k] == nil {
			byKey[k] = &class{}
			b.classes = append(b.classes, byKey[k])
		}
		byKey[k].rows = append(byKey[k].rows, row)
	}
	slices.SortStableFunc(b.classes, func(x, y *class) int { return cmp.Compare(len(x.rows[0].Rejections), len(y.rows[0].Rejections)) })
	b.classes = b.classes[:min(mostClasses, len(b.classes))]
	for _, c := range b.classes {
		c.node, c.blockers = b.node(c.rows[0].Node), blockersOf(c.rows[0])
	}
	b.rooms = map[roomKey]*room{}
	b.narrow()
}

func blockersOf(row *simulate.Row) []blocker {
	blockers := make([]blocker, len(row.Rejections))
	for i, r := range row.Rejections {
		blockers[i] = blocker{r.Predicate, r.Reason, r.Preemptible, r.Evidence()}
	}
	return blockers
}

// narrow sets aside the nodes that the pod was never meant for: those that its volumes cannot
// reach, then those least like its selector, then other pools' and the control plane's.
func (b *blockage) narrow() {
	b.focus = b.classes
	for _, distance := range []func(*class) int{(*class).unreachable, b.selectorDistance, (*class).reserved, (*class).obstacles} {
		var kept []*class
		least := 0
		for _, c := range b.focus {
			if d := distance(c); len(kept) == 0 || d < least {
				kept, least = []*class{c}, d
			} else if d == least {
				kept = append(kept, c)
			}
		}
		b.focus = kept
	}
	slices.SortStableFunc(b.focus, func(x, y *class) int { return cmp.Compare(x.volumeGap(), y.volumeGap()) })
}

// volumeGap counts what keeps the nearest volumes from binding.
func (c *class) volumeGap() (n int) {
	for _, problem := range c.claims() {
		if len(problem.Nearest) > 0 {
			n += len(problem.Nearest[0].Differences)
		}
	}
	return n
}

func (c *class) claims() []predicates.ClaimProblem {
	var problems []predicates.ClaimProblem
	for _, blocker := range c.blockers {
		for _, problem := range blocker.Claims {
			if !slices.ContainsFunc(problems, func(p predicates.ClaimProblem) bool { return p.Claim == problem.Claim && p.Fault == problem.Fault }) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

func (c *class) unreachable() (n int) {
	for _, problem := range c.claims() {
		if problem.Fault == predicates.ClaimElsewhere || problem.Fault == predicates.ClaimTopology || problem.Fault == predicates.ClaimOtherNode {
			n++
		}
	}
	return n
}

// taints returns the untolerated ones, without the cordon's.
func (c *class) taints() []v1.Taint {
	for _, blocker := range c.blockers {
		if blocker.Predicate == predicates.TaintToleration {
			return slices.DeleteFunc(slices.Clone(blocker.Taints), func(t v1.Taint) bool { return t.Key == v1.TaintNodeUnschedulable })
		}
	}
	return nil
}

func (c *class) cordoned() bool {
	return slices.ContainsFunc(c.blockers, func(b blocker) bool {
		return slices.ContainsFunc(b.Taints, func(t v1.Taint) bool { return t.Key == v1.TaintNodeUnschedulable })
	})
}

// reserved is how firmly a node is kept for other pods.
func (c *class) reserved() (n int) {
	for _, taint := range c.taints() {
		if pools.IsControlPlane(taint) {
			n += 2
		} else if pools.Ailment(taint) == "" {
			n++
		}
	}
	return n
}

// obstacles counts what blocks a node. A cordon and its taint are one.
func (c *class) obstacles() int {
	if c.cordoned() && len(c.taints()) == 0 && len(c.blockers) > 1 && c.blockers[1].Predicate == predicates.TaintToleration {
		return len(c.blockers) - 1
	}
	return len(c.blockers)
}

func (b *blockage) selectorDistance(c *class) (n int) {
	for _, m := range b.mismatches(c) {
		switch _, code := b.correction(m, c.node); {
		case code != "":
			n++
		case m.Key == v1.LabelOSStable:
			n += 9
		default:
			n += 3
		}
	}
	return n
}

// mismatches returns what a class fails of the selector and of the affinity term nearest to it.
func (b *blockage) mismatches(c *class) []predicates.LabelMismatch {
	var all []predicates.LabelMismatch
	perTerm := map[int]int{}
	for _, blocker := range c.blockers {
		for _, m := range blocker.Labels {
			if all = append(all, m); m.Source == predicates.FromNodeAffinity {
				perTerm[m.Term] += 3
				if _, code := b.correction(m, c.node); code != "" {
					perTerm[m.Term] -= 2
				}
			}
		}
	}
	nearest := 0
	for term := range len(perTerm) {
		if perTerm[term] < perTerm[nearest] {
			nearest = term
		}
	}
	return slices.DeleteFunc(all, func(m predicates.LabelMismatch) bool {
		return m.Source == predicates.FromNodeAffinity && m.Term != nearest
	})
}

func (b *blockage) refusals() []simulate.Refusal {
	return slices.Concat(b.subject.Refusals, b.subject.ClaimRefusals)
}

func (b *blockage) node(name string) *v1.Node { return store.Get[*v1.Node](b.objects, "", name) }

// names lists the nodes of the classes that pass a test.
func names(classes []*class, passes func(*class) bool) []string {
	var nodes []string
	for _, c := range classes {
		if passes(c) {
			for _, row := range c.rows {
				nodes = append(nodes, row.Node)
			}
		}
	}
	slices.Sort(nodes)
	return nodes
}

func everyClass(*class) bool { return true }

// unplaced counts the subject's pods that still need a node, those that a rollout has yet to create included.
func (b *blockage) unplaced() int {
	placed := b.subject.Running
	for i := range b.subject.Pods {
		if b.subject.Pods[i].Placed() {
			placed++
		}
	}
	return max(1, b.subject.Desired-placed)
}

// field returns the path of a field of the pod spec within the subject.
func (b *blockage) field(path string) string {
	switch {
	case b.subject.Kind == "Pod" || b.subject.Object == nil:
		return "spec." + path
	case b.subject.Kind == "CronJob":
		return "spec.jobTemplate.spec.template.spec." + path
	}
	return "spec.template.spec." + path
}

// written returns the pod spec as the user wrote it, or as it is if there is no such thing.
func (b *blockage) written() *v1.PodSpec {
	if len(b.carriers) == 0 {
		return &b.pod.Spec
	}
	_, spec := controller.Template(b.carriers[0])
	return spec
}

func objectNames[T store.Object](objects store.Store, namespace string) []string {
	var found []string
	for obj := range store.In[T](objects, namespace) {
		found = append(found, obj.GetName())
	}
	return found
}
