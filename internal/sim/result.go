package sim

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file has the results of a run. Package simulate turns them into its public types, which describe the fields.

// Ref names a pod or a workload.
type Ref struct{ Kind, Namespace, Name string }

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/", "/") + r.Name }

// RefOf returns the name of an object.
func RefOf(obj store.Object) Ref {
	return Ref{store.KindOf(obj).Kind, obj.GetNamespace(), obj.GetName()}
}

// Subject is what a run has found out about a workload.
type Subject struct {
	Ref
	OK, Displaced                        bool
	Desired, Running, Outdated, Updating int
	// Unchanged, Changes and Moved say what a manifest does to the cluster's workload. Moved is set if its requests or rules change.
	Unchanged, Moved bool
	Changes          []string
	// PreemptedBy is set if it is a subject only because that one's pods evict its own.
	PreemptedBy             string
	Headroom, StaysUp       *int
	Hold                    workload.Hold
	WaitingOn               string
	MustDelete              []string
	Outage                  *observed.Outage
	Pending                 *observed.Pending
	Scaler                  *workload.Scaler
	Gang                    *Gang
	Queue                   *queue.Wait
	Records                 []Record
	Injected                *observed.Injection
	Mutations               []predicates.Mutation
	Refusals, ClaimRefusals []Refusal
	Defaults                []predicates.InjectedDefault
	NewNodes                []autoscale.NewNode
	SkippedNodes            *Matrix
	Pods                    []PodResult
	Object                  runtime.Object
	After                   *store.Contents
}

// The holds of a DaemonSet that matches no node, and is OK all the same.
const (
	// NoNodeYet is for one whose nodes an autoscaler has had no reason to add.
	NoNodeYet workload.Hold = "NoNodeYet"
	// Idle is for one that nobody has asked about, and that shows no mistake.
	Idle workload.Hold = "Idle"
)

// IdleByTaints reports whether an idle DaemonSet selects a node, and only lacks a toleration for it. That may be an oversight.
func (s *Subject) IdleByTaints() bool {
	return s.Hold == Idle && s.SkippedNodes.count(func(row Row) bool {
		return len(row.Rejections) == 1 && row.Rejections[0].Predicate == predicates.TaintToleration
	}) > 0
}

// AllPlaced reports whether every pod among its results is placed.
func (s *Subject) AllPlaced() bool {
	return !slices.ContainsFunc(s.Pods, func(r PodResult) bool { return !r.Placed() })
}

// AddMutations adds those that it does not have yet.
func (s *Subject) AddMutations(mutations ...predicates.Mutation) {
	for _, m := range mutations {
		if !slices.ContainsFunc(s.Mutations, func(known predicates.Mutation) bool { return reflect.DeepEqual(known, m) }) {
			s.Mutations = append(s.Mutations, m)
		}
	}
}

// Merge joins the subjects that have one top owner, such as the Jobs of a CronJob.
func Merge(parts ...Subject) Subject {
	subject := parts[0]
	for _, part := range parts[1:] {
		if subject.Pending == nil || subject.OK && !part.OK {
			subject.Pending = part.Pending
		}
		subject.OK = subject.OK && part.OK
		subject.Desired += part.Desired
		subject.Running += part.Running
		subject.MustDelete = slices.Concat(subject.MustDelete, part.MustDelete)
		subject.Hold = cmp.Or(subject.Hold, part.Hold)
		subject.WaitingOn, subject.Injected = cmp.Or(subject.WaitingOn, part.WaitingOn), cmp.Or(subject.Injected, part.Injected)
		subject.Scaler, subject.Queue = cmp.Or(subject.Scaler, part.Scaler), cmp.Or(subject.Queue, part.Queue)
		if subject.Gang == nil || part.Gang != nil && part.Gang.Fit < part.Gang.Minimum {
			subject.Gang = part.Gang
		}
		subject.AddMutations(part.Mutations...)
		subject.NewNodes = xslices.AppendNew(slices.Clip(subject.NewNodes), part.NewNodes...)
		subject.Records = slices.Concat(subject.Records, part.Records)
		subject.Pods = slices.Concat(subject.Pods, part.Pods)
		if len(subject.Refusals) == 0 {
			subject.Refusals = part.Refusals
		}
	}
	return subject
}

// Gang is the PodGroup of a subject's waiting pods.
type Gang struct {
	Name               string
	Missing            bool
	Minimum, Pods, Fit int
	Blocker, Phase     string
}

// Record is a failure that the cluster has recorded, and that still stands.
type Record struct {
	*observed.Failure
	AgeSeconds *int64
	// Reproduced is set if the simulation accounts for it.
	Reproduced bool
}

// Refusal is the API server's no to one object.
type Refusal struct {
	Code          predicates.Name
	Kind, Message string
	Evidence      predicates.Evidence
	Cause         error
}

// Verdict is what becomes of a pod.
type Verdict string

// The verdicts.
const (
	Bound         Verdict = "Bound"
	Schedulable   Verdict = "Schedulable"
	Preempts      Verdict = "Preempts"
	Unschedulable Verdict = "Unschedulable"
	Gated         Verdict = "Gated"
	NoScheduler   Verdict = "NoScheduler"
	NotCreated    Verdict = "NotCreated"
	Error         Verdict = "Error"
	Unknown       Verdict = "Unknown"
)

// Fate is why a pod that has to leave its node does not come to run on another.
type Fate string

// The fates.
const (
	Unevictable Fate = "Unevictable"
	Lost        Fate = "Lost"
	Returns     Fate = "Returns"
	Stranded    Fate = "Stranded"
	Lingers     Fate = "Lingers"
)

// NoController is the Detail of a pod that is Lost because nothing owns it.
const NoController = "it has no controller"

// PodResult is the answer for one pod.
type PodResult struct {
	// Name is the pod's, or that of the pod on a lost node for which it stands.
	Name                            string
	Pod                             *v1.Pod
	Verdict                         Verdict
	Node, Message, Detail, Recorded string
	WaitsForGang                    bool
	Fate                            Fate
	Budgets, Victims, Provisioning  []string
	Kubelet                         *observed.KubeletWait
	Matrix                          *Matrix
}

// Placed reports whether the pod has a node or would get one, and nothing stops it there.
func (r *PodResult) Placed() bool {
	hasNode := r.Verdict == Schedulable || r.Verdict == Preempts || r.Verdict == Bound
	return hasNode && r.Fate == "" && len(r.Provisioning) == 0 && (r.Kubelet == nil || !r.Kubelet.Stuck)
}

// For returns the result as that of a pod.
func (r PodResult) For(pod *v1.Pod) PodResult {
	r.Name, r.Pod, r.Recorded = pod.Name, pod, ""
	_, condition := podutil.GetPodCondition(&pod.Status, v1.PodScheduled)
	if condition != nil && condition.Reason != v1.PodReasonSchedulingGated {
		r.Recorded = condition.Message
	}
	return r
}

var verdicts = map[engine.Outcome]Verdict{
	engine.Fits: Schedulable, engine.Preempts: Preempts, engine.Unschedulable: Unschedulable,
	engine.Gated: Gated, engine.NoScheduler: NoScheduler, engine.Failed: Error,
}

// ResultOf turns the scheduler's decision in the present state into a pod's result.
func (r *Run) ResultOf(pod *v1.Pod, decision engine.Decision) PodResult {
	result := PodResult{
		Verdict: verdicts[decision.Outcome], Node: decision.Node, Message: decision.Message, Matrix: newMatrix(r.State, pod, decision),
	}
	for _, victim := range decision.Victims {
		result.Victims = append(result.Victims, store.Name(victim))
	}
	slices.Sort(result.Victims)
	switch decision.Outcome {
	case engine.Gated:
		// The scheduler writes no condition for a pod that it holds. For gates, the API server does.
		result.Detail, result.Message = decision.Message, ""
		if len(pod.Spec.SchedulingGates) > 0 {
			result.Message = "Scheduling is blocked due to non-empty scheduling gates"
		}
	case engine.NoScheduler:
		result.Detail = fmt.Sprintf("its schedulerName is %s, and podfit knows only %s", pod.Spec.SchedulerName,
			prose.List(r.Session.Shared().Config.Schedulers()))
	}
	return result.For(pod)
}
