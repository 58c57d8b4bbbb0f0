package diagnose

import (
	"cmp"
	"iter"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// PodContext is what a rule is given: the pods of one subject that come from one template and are stuck in the same way.
// One of them stands for all. It is not safe for concurrent use.
type PodContext struct {
	*ClusterContext
	PodTemplate
	// Objects is the cluster once all that can be placed is.
	Objects store.Store

	// Result and Pod are those of the stuck pod. If none is stuck, Result is nil and Pod is any of the subject's, or its template.
	Result *simulate.PodResult
	Pod    *v1.Pod
	matrix []simulate.Row
	// NodeSets are the nodes that reject the pod. There are none if any node fits.
	// Candidates are those among them that the pod was meant for, and that come nearest to taking it.
	NodeSets, Candidates []*NodeSet

	// podNames are the pods that Pod stands for. secondary is set unless this is the template's first context.
	podNames  []string
	secondary bool
	// nameWorkload is set where a step must say which workload it changes.
	nameWorkload bool
	// peers are the other workloads that a search must make run. It may be nil. IsPeer is set for those.
	peers  iter.Seq[*PodContext]
	IsPeer bool
	// Start is the context from which the search set out, if this is one of its trials.
	Start *PodContext
	// scaled is set if the autoscalers have had their turn. Otherwise AfterScaling, if it is set, is the subject once they have.
	scaled       bool
	AfterScaling *simulate.Subject
	// Dependents are the workloads that wait for this one, where it was reached through them.
	Dependents []simulate.Ref

	// The rest is filled when first needed.
	diagnosed                     bool
	ofSubject, ofNodes, simulated []Diagnosis
	proposed                      []fix.Step
	ownGroups                     []*autoscale.Group
	// values has what rules have saved, by its type.
	values map[reflect.Type]any
}

func (s *ClusterContext) podContextOf(p PodTemplate) *PodContext {
	subject := p.Subject
	pc := &PodContext{ClusterContext: s, PodTemplate: p, Objects: (*store.Contents)(subject.After).Objects(), Pod: &v1.Pod{}}
	if result := firstStuck(subject); result != nil {
		return pc.forPod(result)
	}
	if len(subject.Pods) > 0 {
		pc.Pod = subject.Pods[0].Pod
	} else if p.Set.Spec != nil {
		pc.Pod = &v1.Pod{ObjectMeta: *p.Set.Meta, Spec: *p.Set.Spec}
		pc.Pod.Namespace = subject.Namespace
	}
	if subject.Hold == simulate.NoMatchingNode {
		pc.matrix = subject.SkippedNodes
		pc.groupNodes()
	}
	return pc
}

// firstStuck returns the stuck pod that explains most, or nil. That is one that exists, or else one that is not created,
// or else one that waits for its gang or cannot be judged.
func firstStuck(subject *simulate.Subject) *simulate.PodResult {
	var uncreated, undecided *simulate.PodResult
	for i := range subject.Pods {
		switch result := &subject.Pods[i]; {
		case result.Placed():
		case result.WaitsForGang || result.Verdict == simulate.Unknown:
			undecided = cmp.Or(undecided, result)
		case result.Verdict == simulate.NotCreated:
			uncreated = cmp.Or(uncreated, result)
		default:
			return result
		}
	}
	return cmp.Or(uncreated, undecided)
}

// isStuck reports whether a template has a pod that cannot run for a reason of its own.
func isStuck(p PodTemplate) bool {
	first := firstStuck(p.Subject)
	return first != nil && !first.WaitsForGang
}

// forPod returns the context of another pod of the same template.
func (s *PodContext) forPod(result *simulate.PodResult) *PodContext {
	next := &PodContext{
		ClusterContext: s.ClusterContext, PodTemplate: s.PodTemplate, Objects: s.Objects,
		Result: result, Pod: result.Pod, matrix: layout.Matrix(result),
	}
	if result.Fate == "" && !result.WaitsForGang && !slices.ContainsFunc(next.matrix, func(row simulate.Row) bool {
		return len(row.Rejections) == 0
	}) {
		next.groupNodes()
	}
	return next
}

// WithSameCause returns the context, followed by those of the other workloads in its search that have the same cause.
func (s *PodContext) WithSameCause() []*PodContext {
	same := []*PodContext{s}
	if s.peers == nil {
		return same
	}
	own := s.cause().Key
	for peer := range s.peers {
		if peer.cause().Key == own {
			same = append(same, peer)
		}
	}
	return same
}

// HasVerdict reports whether the stuck pod has a verdict.
func (s *PodContext) HasVerdict(verdict simulate.Verdict) bool {
	return s.Result != nil && s.Result.Verdict == verdict && !s.Result.WaitsForGang
}

// Refusals returns those of the subject and of its generated claims.
func (s *PodContext) Refusals() []simulate.Refusal {
	return slices.Concat(s.Subject.Refusals, s.Subject.ClaimRefusals)
}

// NodeNamed returns a node of the simulated cluster, or nil.
func (s *PodContext) NodeNamed(name string) *v1.Node { return store.Get[*v1.Node](s.Objects, "", name) }

// ClaimNamed returns a PersistentVolumeClaim in the subject's namespace, or nil.
func (s *PodContext) ClaimNamed(name string) *v1.PersistentVolumeClaim {
	return store.Get[*v1.PersistentVolumeClaim](s.Objects, s.Subject.Namespace, name)
}

// Unplaced counts the pods that still need a node, those that a rollout has yet to create included.
func (s *PodContext) Unplaced() int {
	placed := s.Subject.Running
	for i := range s.Subject.Pods {
		if result := &s.Subject.Pods[i]; result.Placed() || result.WaitsForGang && result.Node != "" {
			placed++
		}
	}
	return max(1, s.Subject.Desired-placed)
}

// FieldPath returns the path of a field of the pod spec within the subject.
func (s *PodContext) FieldPath(path string) string { return s.Set.Field(path) }

// TemplateSpec returns the pod spec that a fix changes, or the pod's own if there is no such thing.
func (s *PodContext) TemplateSpec() *v1.PodSpec { return cmp.Or(s.Set.Spec, &s.Pod.Spec) }

// WrittenSpec returns the spec from which the stuck pod was made, as the user wrote it. For a pod that the cluster has, that is not a manifest's.
func (s *PodContext) WrittenSpec() *v1.PodSpec {
	existing := s.Supplied.GetByKey(s.Pod)
	if s.Outcome.Manifests == nil || s.Result == nil || existing == nil || existing.GetUID() != s.Pod.UID && !s.updateIsRefused() {
		return s.TemplateSpec()
	} else if live := workload.Get(s.Supplied, s.Subject.Kind, s.Subject.Namespace, s.Subject.Name); live != nil {
		return cmp.Or(workload.SetOf(workload.PodSets(live), s.Pod).Spec, &s.Pod.Spec)
	}
	return &s.Pod.Spec
}

func (s *PodContext) updateIsRefused() bool {
	return slices.ContainsFunc(s.Subject.Refusals, func(r simulate.Refusal) bool { return r.Code == predicates.Update })
}

// WrittenTolerations returns those of WrittenSpec that the pod has. A template may have changed since the pod was made from it.
func (s *PodContext) WrittenTolerations() []v1.Toleration {
	return xslices.Filter(s.WrittenSpec().Tolerations, func(written v1.Toleration) bool {
		return slices.ContainsFunc(s.Pod.Spec.Tolerations, func(own v1.Toleration) bool {
			return own.Key == written.Key && own.Value == written.Value && own.Effect == written.Effect
		})
	})
}

// Traits are those of the subject's kind, also if the snapshot has only its pods.
func (s *PodContext) Traits() workload.Traits {
	if obj := WorkloadOf(s.Subject); obj != nil {
		return workload.Of(obj).Traits()
	}
	return workload.OwnerOf(s.Pod).Traits()
}

// Controls are those of the subject as it was supplied. Do not call the ones that change it.
func (s *PodContext) Controls() workload.Controls {
	if obj := WorkloadOf(s.Subject); obj != nil {
		return workload.ControlsOf(obj)
	}
	return workload.Controls{}
}

// IsSibling reports whether a pod has the same controller as the stuck one, or the same labels.
func (s *PodContext) IsSibling(key string) bool {
	namespace, name := store.SplitName(key)
	other := store.Get[*v1.Pod](s.Objects, namespace, name)
	if other == nil || namespace != s.Pod.Namespace {
		return false
	}
	if mine := workload.OwnerOf(s.Pod).Name; mine != "" && mine == workload.OwnerOf(other).Name {
		return true
	}
	return slices.ContainsFunc(*PodTerms(&s.Pod.Spec, predicates.OwnAntiAffinity), func(term v1.PodAffinityTerm) bool {
		return term.LabelSelector.Size() > 0 && Selects(term, other) && Selects(term, s.Pod)
	})
}

// IsInjected reports whether a container is one that the workload's owner cannot edit.
func (s *PodContext) IsInjected(container string) bool {
	return s.Subject.Injected != nil && slices.Contains(s.Subject.Injected.Containers, container) ||
		slices.ContainsFunc(s.Subject.Mutations, func(m predicates.Mutation) bool { return slices.Contains(m.Containers, container) })
}

// InjectedRequest returns a container's request if something else than its template sets that, or nil.
func (s *PodContext) InjectedRequest(container string, name v1.ResourceName) *simulate.InjectedRequest {
	if s.Subject.Injected == nil {
		return nil
	}
	requests := s.Subject.Injected.Requests
	if i := slices.IndexFunc(requests, func(r simulate.InjectedRequest) bool { return r.Container == container && r.Resource == name }); i >= 0 {
		return &requests[i]
	}
	return nil
}

// IsUndecided reports whether podfit has no verdict, or has one from partial specs that does not account for the scheduler's message.
func (s *PodContext) IsUndecided() bool {
	if s.Result == nil {
		return false
	}
	record := s.SchedulerRecord()
	return s.HasVerdict(simulate.Unknown) ||
		s.HasVerdict(simulate.Unschedulable) && !s.Coverage().Shows(coverage.Specs) && record != nil && !record.Reproduced
}

// SchedulerRecord returns the scheduler's recorded failure for the stuck pod, or else for any of the subject's. It may be nil.
func (s *PodContext) SchedulerRecord() *simulate.Record {
	return cmp.Or(s.RecordOf(simulate.StageSchedule, "Pod", s.Pod.Name), s.RecordOf(simulate.StageSchedule, "", ""))
}

// SeesNoNodes reports whether the simulated cluster has no node.
func (s *PodContext) SeesNoNodes() bool { return s.Objects.Len(store.KindFor[*v1.Node]()) == 0 }
