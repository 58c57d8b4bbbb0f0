package diagnose

import (
	"context"
	"iter"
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
	// For names the workload that it fixes, if that is not the subject.
	For string

	start fix.Problem
	// ended reports whether the context of Run has ended.
	ended func() bool
}

// Run searches until ctx ends, and then returns the fixes so far with the context's error.
func (s *Search) Run(ctx context.Context) ([]fix.Fix, error) {
	s.ended = func() bool { return ctx.Err() != nil }
	return s.Fixes(ctx, s.start)
}

// peersFrom diagnoses each of some contexts when it is first reached. The sequence stops early once the search has ended.
func (s *Search) peersFrom(others []func() *PodContext) iter.Seq[*PodContext] {
	peers := xslices.Map(others, func(other func() *PodContext) func() *PodContext {
		return sync.OnceValue(func() *PodContext {
			peer := other()
			peer.nameWorkload, peer.IsPeer = true, true
			return peer
		})
	})
	return func(yield func(*PodContext) bool) {
		for _, peer := range peers {
			if s.ended() || !yield(peer()) {
				return
			}
		}
	}
}

// RefOf returns a subject's name.
func RefOf(subject *simulate.Subject) simulate.Ref {
	return simulate.Ref{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}
}

// OfOwner returns the context of the workload that a change would affect. That is c itself, unless the user
// named one of a workload's pods, ReplicaSets or Jobs.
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

// Verifier returns the one that tries changes to some templates. It has no manifests if that cannot be done.
func (s *ClusterContext) Verifier(templates ...PodTemplate) fix.Verifier {
	verifier := fix.Verifier{Sim: s.Sim, Question: s.question, Manifests: s.Outcome.Manifests}
	verifier.ScaleUp = s.Autoscaled()
	if verifier.Manifests != nil {
		return verifier
	}
	// The pod sets of one object have the same holder.
	seen := map[runtime.Object]bool{}
	for _, p := range templates {
		// The subject is not among the holders if it refers to another object's template.
		for _, holder := range append(slices.Clip(p.holders), WorkloadOf(p.Subject)) {
			if holder != nil && !seen[holder] {
				verifier.Manifests, seen[holder] = append(verifier.Manifests, holder), true
			}
		}
	}
	return verifier
}

// Search returns the search that makes every pod of some subjects run at once, or nil if no change could.
func (s *ClusterContext) Search(subjects ...*SubjectContext) *Search {
	var templates []PodTemplate
	var starts []*PodContext
	members, refused := map[simulate.Ref]bool{}, false
	for _, c := range subjects {
		if slices.ContainsFunc(c.Pods, (*PodContext).HasNoFix) {
			return nil
		} else if ref := RefOf(c.subject); !members[ref] {
			members[ref] = true
			templates, starts = append(templates, c.Templates...), append(starts, c.start())
			// A trial must not count on nodes that the cluster shows not to come.
			refused = refused || slices.ContainsFunc(c.Pods[0].simulated, func(d Diagnosis) bool {
				return d.Code == "ScaleUpRefused" && d.NeedsRepair
			})
		}
	}
	// The other subjects that fail need not run, where a trial has them at all.
	excused := func(ref simulate.Ref) bool {
		asked := s.subjectNamed(ref)
		stuckBefore := slices.Contains(s.Outcome.Scope.StuckBefore, ref.Kind+" "+ref.Namespace+"/"+ref.Name)
		return stuckBefore || !members[ref] && asked != nil && !asked.OK && !s.Scope.ReadOnly
	}
	inScope := func(namespace string) bool {
		within := s.Outcome.Scope.Namespaces
		return len(within) == 0 || slices.Contains(within, namespace) || s.Outcome.Manifests != nil
	}
	verifier := s.Verifier(templates...)
	verifier.ScaleUp = verifier.ScaleUp && !refused
	return s.SearchFrom(verifier, templates, starts, func(subject *simulate.Subject) *simulate.Subject {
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

// start returns the first context that is still stuck once the autoscalers have acted.
func (c *SubjectContext) start() *PodContext {
	for _, pc := range c.Pods {
		if left := pc.AfterScaleUp(); left != nil {
			return left
		}
	}
	return c.Pods[0]
}

// Subset is those pods of a subject that are stuck in one way. It gets a fix of its own.
type Subset struct {
	Pods   string
	Advice []Advice
	// Search may be nil.
	Search *Search
}

// Subsets returns none if all the stuck pods are alike.
func (c *SubjectContext) Subsets() (subsets []Subset) {
	for _, pc := range c.Pods {
		if len(c.Pods) == 1 {
			break
		}
		subset := Subset{Pods: prose.Few(pc.podNames), Advice: c.adviceFor(pc)}
		// A trial must recognise the pod, by its name or by its node.
		matches := func(pod *v1.Pod) bool { return slices.Contains(pc.podNames, pod.Name) }
		if node := workload.PinnedNode(pc.Pod); pc.Traits().PerNode {
			subset.Pods = "the pod on " + node
			matches = func(pod *v1.Pod) bool {
				return workload.OwnerOf(pod) == workload.OwnerOf(pc.Pod) && workload.PinnedNode(pod) == node
			}
		}
		if !pc.HasNoFix() && (c.subject.Object == nil || pc.Traits().Identity || pc.Traits().PerNode) {
			stuck := only(pc.Pod.Namespace, matches)
			subset.Search = c.SearchFrom(c.Verifier(pc.PodTemplate), []PodTemplate{pc.PodTemplate}, []*PodContext{pc}, stuck)
		}
		subsets = append(subsets, subset)
	}
	return subsets
}

// only narrows a subject to some stuck pods, or to nil if it has none of them.
func only(namespace string, matches func(*v1.Pod) bool) func(*simulate.Subject) *simulate.Subject {
	return func(subject *simulate.Subject) *simulate.Subject {
		own := xslices.Filter(subject.Pods, func(r simulate.PodResult) bool { return !r.Placed() && r.Namespace == namespace && matches(r.Pod) })
		if len(own) == 0 {
			return nil
		}
		return withPods(subject, own, len(own))
	}
}

// DependencySearch returns the search that fixes a workload on which this one depends, or nil.
func (c *SubjectContext) DependencySearch() *Search {
	for _, d := range c.Pods[0].simulated {
		if d.DependencySearch != nil {
			return d.DependencySearch
		}
	}
	return nil
}

// SearchFrom returns a search that sets out from some contexts, or nil if the verifier has nothing to ask.
// stuck returns as much of a trial's subject as must run and does not, or nil.
func (s *ClusterContext) SearchFrom(
	verifier fix.Verifier, templates []PodTemplate, starts []*PodContext, stuck func(*simulate.Subject) *simulate.Subject,
) *Search {
	// A drain or an outage can be asked again with no manifest at all.
	if len(verifier.Manifests) == 0 && (s.Scope.ReadOnly || !s.Scope.WholeCluster) {
		return nil
	}
	// A step names its workload, unless that is the only one that the report is about.
	nameWorkload := len(starts) > 1 || len(s.Outcome.Subjects) > 1 && !s.Scope.ReadOnly ||
		s.subjectNamed(starts[0].Owner) == nil
	search := &Search{}
	problemOf := func(first *PodContext, others []func() *PodContext) problem {
		first.Start, first.scaled, first.nameWorkload, first.peers = starts[0], true, nameWorkload, search.peersFrom(others)
		return problem{first, len(others)}
	}
	search.start = problemOf(starts[0].undiagnosed(), xslices.Map(starts[1:], func(other *PodContext) func() *PodContext { return other.undiagnosed }))
	search.Verifier = verifier
	search.Stuck = func(outcome *simulate.Outcome) (subjects []*simulate.Subject) {
		for i := range outcome.Subjects {
			if subject := stuck(&outcome.Subjects[i]); subject != nil {
				subjects = append(subjects, subject)
			}
		}
		return subjects
	}
	search.Diagnose = func(subjects []*simulate.Subject) (fix.Problem, error) {
		firsts, err := s.firstStuckTemplates(subjects, templates)
		if err != nil {
			return nil, err
		}
		return problemOf(s.podContextOf(firsts[0]), xslices.Map(firsts[1:], func(p PodTemplate) func() *PodContext {
			return func() *PodContext { return s.podContextOf(p) }
		})), nil
	}
	return search
}

// firstStuckTemplates returns the first stuck template of each of a trial's subjects. A trial applies the pods of an absent
// owner one by one, so they are put together again under the template that they had.
func (s *ClusterContext) firstStuckTemplates(subjects []*simulate.Subject, known []PodTemplate) ([]PodTemplate, error) {
	scopes, position := map[string]*changeTarget{}, map[*changeTarget]int{}
	for i := range known {
		for _, holder := range known[i].holders {
			if _, isPod := holder.(*v1.Pod); isPod {
				scopes[store.Name(holder)] = &known[i].changeTarget
			}
		}
	}
	var firsts []PodTemplate
	for _, subject := range subjects {
		templates, err := s.templatesOf(subject)
		if err != nil {
			return nil, err
		}
		first := templates[max(0, slices.IndexFunc(templates, isStuck))]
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

// undiagnosed returns a copy with no diagnoses yet. A search needs one, since remedies are bound to the context that made them.
func (s *PodContext) undiagnosed() *PodContext {
	next := s.podContextOf(s.PodTemplate)
	if s.Result != nil && s.Result != next.Result {
		next = next.forPod(s.Result)
	}
	next.values = maps.Clone(s.values)
	return next
}

// HasNoFix reports whether a search would be pointless: nothing is stuck, or only a person can help.
func (s *PodContext) HasNoFix() bool {
	if s.Result == nil && s.Subject.Hold != simulate.NoMatchingNode && len(s.Refusals())+len(s.Subject.MustDelete) == 0 {
		return true
	}
	return !s.isSettled() && slices.ContainsFunc(slices.Concat(s.diagnoses(), s.simulated), func(d Diagnosis) bool { return d.NoFix })
}
