package diagnose

import (
	"context"
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file sets up searches for fixes: what must run, and where a plan is tried.

// Search is a search for fixes, with the problem to start from. The caller sets its budget.
type Search struct {
	fix.Search
	Start fix.Problem
	// For names the workload that it mends, if that is not the subject.
	For string
}

func RefOf(subject *simulate.Subject) simulate.Ref {
	return simulate.Ref{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}
}

// OfOwner returns the case of the workload that a change would affect. That is another if the user
// named one of its pods, ReplicaSets or Jobs.
func (c *SubjectContext) OfOwner(ctx context.Context) (*SubjectContext, error) {
	obj, _ := c.subject.Object.(store.Object)
	if obj == nil || !c.Scope.ReadOnly || workload.OwnerOf(obj).Kind == "" {
		return c, nil
	}
	owners := workload.OwnersIn(c.Supplied, obj.GetNamespace())
	top, topObject := owners.Top(obj)
	names := []simulate.Ref{{Kind: top.Kind, Namespace: obj.GetNamespace(), Name: top.Name}}
	if topObject == obj {
		return c, nil
	}
	if topObject == nil && !top.Custom() {
		names = nil
		for _, pod := range owners.AllPods(top) {
			if pod == obj || pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !store.Finished(pod) {
				names = append(names, simulate.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
			}
		}
	}
	outcome, err := c.Sim.Inspect(ctx, names...)
	if err != nil {
		return nil, err
	}
	whole := outcome.Subjects[0]
	if topObject == nil && !top.Custom() {
		whole = simulate.Subject{Kind: top.Kind, Namespace: whole.Namespace, Name: top.Name, Desired: len(names), After: whole.After}
		for _, pod := range outcome.Subjects {
			whole.Pods = append(whole.Pods, pod.Pods...)
		}
	}
	if whole.OK {
		return c, nil
	}
	return c.ContextOf(&whole)
}

// Verifier returns where to try a change to some parts. It has no manifests if that cannot be done.
func (s *ClusterContext) Verifier(parts ...PodTemplate) fix.Verifier {
	bench := fix.Verifier{Sim: s.Sim, Question: s.question, Manifests: s.Outcome.Manifests}
	bench.ScaleUp = s.Autoscaled()
	if bench.Manifests != nil {
		return bench
	}
	// The sets of one object share it.
	seen := map[runtime.Object]bool{}
	for _, p := range parts {
		// The subject is not among the carriers if it borrows its template.
		for _, carrier := range append(slices.Clip(p.holders), WorkloadOf(p.Subject)) {
			if carrier != nil && !seen[carrier] {
				bench.Manifests, seen[carrier] = append(bench.Manifests, carrier), true
			}
		}
	}
	return bench
}

// Search returns the search that makes every pod of some cases run at once, or nil if no change could.
func (s *ClusterContext) Search(cases ...*SubjectContext) *Search {
	var parts []PodTemplate
	var starts []*PodContext
	members, unanswered := map[simulate.Ref]bool{}, false
	for _, c := range cases {
		if slices.ContainsFunc(c.Pods, (*PodContext).HasNoFix) {
			return nil
		} else if ref := RefOf(c.subject); !members[ref] {
			members[ref] = true
			parts, starts = append(parts, c.Templates...), append(starts, c.start())
			// A trial must not count on nodes that the cluster shows not to come.
			unanswered = unanswered || slices.ContainsFunc(c.Pods[0].simulated, func(d Diagnosis) bool {
				return d.Code == "ScaleUpRefused" && d.NeedsRepair
			})
		}
	}
	// The other subjects that fail need not run, where a trial has them at all.
	excused := func(ref simulate.Ref) bool {
		asked := s.subjectNamed(ref)
		return !members[ref] && asked != nil && !asked.OK && !s.Scope.ReadOnly
	}
	inScope := func(namespace string) bool {
		within := s.Outcome.Scope.Namespaces
		return len(within) == 0 || slices.Contains(within, namespace) || s.Outcome.Manifests != nil
	}
	bench := s.Verifier(parts...)
	bench.ScaleUp = bench.ScaleUp && !unanswered
	return s.SearchFrom(bench, parts, starts, func(subject *simulate.Subject) *simulate.Subject {
		if subject.OK || undecided(subject) || excused(RefOf(subject)) || !inScope(subject.Namespace) {
			return nil
		}
		return subject
	})
}

// undecided reports whether all of a subject's pods are created, and the input hides whether they find a node.
func undecided(subject *simulate.Subject) bool {
	known := func(r simulate.PodResult) bool { return !r.Placed() && r.Verdict != simulate.Unknown }
	return len(subject.Refusals)+len(subject.Records) == 0 && len(subject.Pods) > 0 && !slices.ContainsFunc(subject.Pods, known) &&
		slices.ContainsFunc(subject.Pods, func(r simulate.PodResult) bool { return r.Verdict == simulate.Unknown })
}

// start returns the first scene that is still stuck once the autoscalers have acted.
func (c *SubjectContext) start() *PodContext {
	for _, scene := range c.Pods {
		if left := scene.AfterScaleUp(); left != nil {
			return left
		}
	}
	return c.Pods[0]
}

// Subset is those pods of a subject that are stuck in one way, to be helped without the others.
type Subset struct {
	Pods   string
	Advice []Advice
	// Search may be nil.
	Search *Search
}

// Subsets returns none if all the stuck pods are alike.
func (c *SubjectContext) Subsets() (pieces []Subset) {
	for _, scene := range c.Pods {
		if len(c.Pods) == 1 {
			break
		}
		piece := Subset{Pods: prose.Few(scene.podNames), Advice: c.adviceFor(scene)}
		// A pod must be known again in a trial: by its name, or by its node.
		isIt := func(pod *v1.Pod) bool { return slices.Contains(scene.podNames, pod.Name) }
		if node := workload.PinnedNode(scene.Pod); scene.Traits().PerNode {
			piece.Pods = "the pod on " + node
			isIt = func(pod *v1.Pod) bool {
				return workload.OwnerOf(pod) == workload.OwnerOf(scene.Pod) && workload.PinnedNode(pod) == node
			}
		}
		if !scene.HasNoFix() && (c.subject.Object == nil || scene.Traits().Identity || scene.Traits().PerNode) {
			piece.Search = c.SearchFrom(c.Verifier(scene.PodTemplate), []PodTemplate{scene.PodTemplate}, []*PodContext{scene}, only(scene.Pod.Namespace, isIt))
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// only narrows a subject to some stuck pods, or to nil if it has none of them.
func only(namespace string, isIt func(*v1.Pod) bool) func(*simulate.Subject) *simulate.Subject {
	return func(subject *simulate.Subject) *simulate.Subject {
		own := xslices.Filter(subject.Pods, func(r simulate.PodResult) bool { return !r.Placed() && r.Namespace == namespace && isIt(r.Pod) })
		if len(own) == 0 {
			return nil
		}
		return withPods(subject, own, len(own))
	}
}

// DependencySearch returns the search that mends a workload on which this one depends, or nil.
func (c *SubjectContext) DependencySearch() *Search {
	for _, d := range c.Pods[0].simulated {
		if d.DependencySearch != nil {
			return d.DependencySearch
		}
	}
	return nil
}

// SearchFrom takes a function that returns as much of a trial's subject as must run and does not, or nil.
func (s *ClusterContext) SearchFrom(bench fix.Verifier, parts []PodTemplate, starts []*PodContext, stuck func(*simulate.Subject) *simulate.Subject) *Search {
	if len(bench.Manifests) == 0 {
		return nil
	}
	// A step needs no address only if it changes the one workload that the reader has before them.
	amongOthers := len(starts) > 1 || len(s.Outcome.Subjects) > 1 && !s.Scope.ReadOnly ||
		s.subjectNamed(starts[0].Owner) == nil
	problemOf := func(first PodContext, others func() []*PodContext) problem {
		first.Start, first.scaled = starts[0], true
		first.nameWorkload, first.peers = amongOthers, sync.OnceValue(func() (peers []*PodContext) {
			for _, other := range others() {
				peers = append(peers, other.undiagnosed(true))
			}
			return peers
		})
		return problem{&first}
	}
	search := &Search{Start: problemOf(*starts[0].undiagnosed(amongOthers), func() []*PodContext { return starts[1:] })}
	search.Verifier = bench
	search.Stuck = func(outcome *simulate.Outcome) (subjects []*simulate.Subject) {
		for i := range outcome.Subjects {
			if subject := stuck(&outcome.Subjects[i]); subject != nil {
				subjects = append(subjects, subject)
			}
		}
		return subjects
	}
	search.Diagnose = func(subjects []*simulate.Subject) (fix.Problem, error) {
		firsts, err := s.firstStuckTemplates(subjects, parts)
		if err != nil {
			return nil, err
		}
		return problemOf(*s.podContextOf(firsts[0]), func() (others []*PodContext) {
			for _, p := range firsts[1:] {
				others = append(others, s.podContextOf(p))
			}
			return others
		}), nil
	}
	return search
}

// firstStuckTemplates returns the first stuck part of each of a trial's subjects. Pods whose owner the
// snapshot lacks are applied one by one, and are put together again under their known part.
func (s *ClusterContext) firstStuckTemplates(subjects []*simulate.Subject, known []PodTemplate) ([]PodTemplate, error) {
	scopes, position := map[string]*changeTarget{}, map[*changeTarget]int{}
	for i := range known {
		for _, carrier := range known[i].holders {
			if _, isPod := carrier.(*v1.Pod); isPod {
				scopes[store.Name(carrier)] = &known[i].changeTarget
			}
		}
	}
	var firsts []PodTemplate
	for _, subject := range subjects {
		parts, err := s.templatesOf(subject)
		if err != nil {
			return nil, err
		}
		first := parts[max(0, slices.IndexFunc(parts, isStuck))]
		if own := scopes[subject.Namespace+"/"+subject.Name]; own != nil && subject.Kind == "Pod" {
			if at, seen := position[own]; seen {
				together := slices.Concat(firsts[at].Subject.Pods, subject.Pods)
				firsts[at].Subject = withPods(firsts[at].Subject, together, len(together))
				continue
			}
			first.changeTarget, position[own] = *own, len(firsts)
		}
		firsts = append(firsts, first)
	}
	return firsts, nil
}

// undiagnosed returns the scene with nothing diagnosed, since remedies keep the scene that they were read off.
func (s *PodContext) undiagnosed(amongOthers bool) *PodContext {
	next := s.podContextOf(s.PodTemplate)
	if s.Result != nil && s.Result != next.Result {
		next = next.forPod(s.Result)
	}
	next.nameWorkload, next.values = amongOthers, maps.Clone(s.values)
	return next
}

func (s *PodContext) HasNoFix() bool {
	if s.Result == nil && s.Subject.Hold != simulate.NoMatchingNode && len(s.Refusals())+len(s.Subject.MustDelete) == 0 {
		return true
	}
	return slices.ContainsFunc(slices.Concat(s.diagnoses(), s.simulated), func(d Diagnosis) bool { return d.NoFix })
}
