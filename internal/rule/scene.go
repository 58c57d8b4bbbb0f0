package rule

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// PodContext is pods of one subject that come from one template, in one simulation, with the first of
// them that cannot run. It is not safe for concurrent use.
type PodContext struct {
	*ClusterContext
	podTemplate
	// objects is the cluster once all that can be placed is.
	objects store.Store

	// result is nil if no pod is stuck. pod is then any of the subject's pods, or its template.
	result *simulate.PodResult
	pod    *v1.Pod
	matrix []simulate.Row
	// nodeSets are the rejected nodes, or none if a node fits. candidates are those that the pod
	// was meant for and that come nearest to taking it.
	nodeSets, candidates []*NodeSet

	// podNames are those that are stuck as this one is. sibling is set unless it is its part's first scene.
	podNames  []string
	secondary bool
	// nameWorkload is set where a step must say which workload it changes.
	nameWorkload bool
	// peers are the other workloads that a search must make run. It may be nil.
	peers func() []*PodContext
	// start is the scene from which the search set out, if this is one of its trials.
	start *PodContext
	// scaled is set if the autoscalers have had their turn. Otherwise grown, if it is set, is the subject once they have.
	scaled       bool
	afterScaling *simulate.Subject
	// dependents are the workloads that wait for this one, where it was reached through them.
	dependents []simulate.Ref

	// The rest is filled when first needed.
	diagnosed                     bool
	ofSubject, ofNodes, simulated []Diagnosis
	probed                        []*trialNode
	proposed                      []fix.Step
	ownGroups                     []*autoscale.Group
	ownOffers                     []poolAnswer
}

func (s *ClusterContext) podContextOf(p podTemplate) *PodContext {
	subject := p.subject
	scene := &PodContext{ClusterContext: s, podTemplate: p, objects: (*store.Contents)(subject.After).Objects(), pod: &v1.Pod{}}
	if result := firstStuck(subject); result != nil {
		return scene.forPod(result)
	}
	if len(subject.Pods) > 0 {
		scene.pod = subject.Pods[0].Pod
	} else if p.set.Spec != nil {
		scene.pod = &v1.Pod{ObjectMeta: *p.set.Meta, Spec: *p.set.Spec}
		scene.pod.Namespace = subject.Namespace
	}
	if subject.Hold == simulate.NoMatchingNode {
		scene.matrix = subject.SkippedNodes
		scene.groupNodes()
	}
	return scene
}

// firstStuck prefers a pod that exists, which says more than one that waits for it. Least is said by one that only
// its gang holds up, or that cannot be judged.
func firstStuck(subject *simulate.Subject) *simulate.PodResult {
	var uncreated, innocent *simulate.PodResult
	for i := range subject.Pods {
		switch result := &subject.Pods[i]; {
		case result.Placed():
		case result.WaitsForGang || result.Verdict == simulate.Unknown:
			innocent = cmp.Or(innocent, result)
		case result.Verdict == simulate.NotCreated:
			uncreated = cmp.Or(uncreated, result)
		default:
			return result
		}
	}
	return cmp.Or(uncreated, innocent)
}

// isStuck reports whether a part has a pod that cannot run for a reason of its own.
func isStuck(p podTemplate) bool {
	first := firstStuck(p.subject)
	return first != nil && !first.WaitsForGang
}

// forPod returns the scene of another of its pods.
func (s *PodContext) forPod(result *simulate.PodResult) *PodContext {
	next := &PodContext{
		ClusterContext: s.ClusterContext, podTemplate: s.podTemplate, objects: s.objects,
		result: result, pod: result.Pod, matrix: layout.Matrix(result),
	}
	if result.Fate == "" && !result.WaitsForGang && !slices.ContainsFunc(next.matrix, func(row simulate.Row) bool {
		return len(row.Rejections) == 0
	}) {
		next.groupNodes()
	}
	return next
}

// withSameCause returns the scene and those of its peers that have the same cause.
func (s *PodContext) withSameCause() []*PodContext {
	if s.peers == nil {
		return []*PodContext{s}
	}
	own := s.cause().Key
	return append([]*PodContext{s}, where(s.peers(), func(peer *PodContext) bool { return peer.cause().Key == own })...)
}

// hasVerdict reports whether the stuck pod has a verdict.
func (s *PodContext) hasVerdict(verdict simulate.Verdict) bool {
	return s.result != nil && s.result.Verdict == verdict && !s.result.WaitsForGang
}

func (s *PodContext) refusals() []simulate.Refusal {
	return slices.Concat(s.subject.Refusals, s.subject.ClaimRefusals)
}

func (s *PodContext) nodeNamed(name string) *v1.Node { return store.Get[*v1.Node](s.objects, "", name) }

func (s *PodContext) claimNamed(name string) *v1.PersistentVolumeClaim {
	return store.Get[*v1.PersistentVolumeClaim](s.objects, s.subject.Namespace, name)
}

// unplaced counts the pods that still need a node, those that a rollout has yet to create included.
func (s *PodContext) unplaced() int {
	placed := s.subject.Running
	for i := range s.subject.Pods {
		if result := &s.subject.Pods[i]; result.Placed() || result.WaitsForGang && result.Node != "" {
			placed++
		}
	}
	return max(1, s.subject.Desired-placed)
}

// fieldPath returns the path of a field of the pod spec within the subject.
func (s *PodContext) fieldPath(path string) string { return s.set.Field(path) }

// writtenSpec returns the pod spec as the user wrote it, or as it is if there is no such thing.
func (s *PodContext) writtenSpec() *v1.PodSpec { return cmp.Or(s.set.Spec, &s.pod.Spec) }

// traits are those of the subject's kind, also if the snapshot has only its pods.
func (s *PodContext) traits() workload.Traits {
	if obj := workloadOf(s.subject); obj != nil {
		return workload.Of(obj).Traits()
	}
	return workload.OwnerOf(s.pod).Traits()
}

// controls are those of the subject as it was supplied, and so only to be read.
func (s *PodContext) controls() workload.Controls {
	if obj := workloadOf(s.subject); obj != nil {
		return workload.ControlsOf(obj)
	}
	return workload.Controls{}
}

// isSibling reports whether a pod has the same controller as the stuck one, or the same labels.
func (s *PodContext) isSibling(key string) bool {
	namespace, name := store.SplitName(key)
	other := store.Get[*v1.Pod](s.objects, namespace, name)
	if other == nil || namespace != s.pod.Namespace {
		return false
	}
	if mine := workload.OwnerOf(s.pod).Name; mine != "" && mine == workload.OwnerOf(other).Name {
		return true
	}
	return slices.ContainsFunc(*podTerms(&s.pod.Spec, predicates.OwnAntiAffinity), func(term v1.PodAffinityTerm) bool {
		return term.LabelSelector.Size() > 0 && selects(term, other) && selects(term, s.pod)
	})
}
