package oracle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clienttesting "k8s.io/client-go/testing"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Verdict is what becomes of a pod, spelt as podfit spells it.
type Verdict string

// The verdicts that a pod without a node can get.
const (
	Schedulable   Verdict = "Schedulable"
	Preempts      Verdict = "Preempts"
	Unschedulable Verdict = "Unschedulable"
	Gated         Verdict = "Gated"
	NoScheduler   Verdict = "NoScheduler"
	Error         Verdict = "Error"
)

// Answer is what the scheduler makes of one pod.
type Answer struct {
	Verdict Verdict
	// Message is the text that it would put in the PodScheduled condition.
	Message string
	// Nodes holds the node that the pod preempts on, or every node that ties for
	// the best score: the scheduler takes whichever of those it filtered first.
	Nodes []string
	// Deleted holds the victims as namespace/name, sorted. A victim that is already
	// terminating counts in Message but is not deleted again.
	Deleted []string
}

// Oracle is an unmodified scheduler whose writes never reach its cluster, so that each pod sees the cluster as it was given. Use
// it from one goroutine.
type Oracle struct {
	scheduler *scheduler.Scheduler
	snapshot  *cache.Snapshot
	nodes     []fwk.NodeInfo

	mu      sync.Mutex
	deleted []string
}

// Quiet returns a context under which the scheduler logs nothing.
func Quiet(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

// New starts a scheduler on the objects. It stops when ctx ends.
func New(ctx context.Context, objects []runtime.Object) (*Oracle, error) {
	o := &Oracle{snapshot: cache.NewEmptySnapshot()}
	client, err := NewClient(objects)
	if err != nil {
		return nil, err
	}
	for _, verb := range []string{"create", "update", "patch", "delete"} {
		client.PrependReactor(verb, "*", o.swallow)
	}
	profiles, err := profilesForEachFilter()
	if err != nil {
		return nil, err
	}
	if o.scheduler, _, err = StartScheduler(ctx, client, scheduler.WithNodeInfoSnapshot(o.snapshot),
		scheduler.WithProfiles(profiles...)); err != nil {
		return nil, err
	}
	if err := o.scheduler.Cache.UpdateSnapshot(logr.Discard(), o.snapshot); err != nil {
		return nil, err
	}
	o.nodes, err = o.snapshot.List()
	return o, err
}

func (o *Oracle) swallow(action clienttesting.Action) (bool, runtime.Object, error) {
	if deletion, ok := action.(clienttesting.DeleteAction); ok && action.Matches("delete", "pods") {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.deleted = append(o.deleted, deletion.GetNamespace()+"/"+deletion.GetName())
	}
	if write, ok := action.(clienttesting.CreateAction); ok {
		return true, write.GetObject(), nil
	}
	return true, nil, nil
}

// Schedule runs one scheduling attempt for a pod of the cluster.
func (o *Oracle) Schedule(ctx context.Context, pod *corev1.Pod) (Answer, error) {
	profile, served := o.scheduler.Profiles[pod.Spec.SchedulerName]
	if !served {
		return Answer{Verdict: NoScheduler}, nil
	}
	if !mayEnqueue(ctx, profile, pod) {
		return Answer{Verdict: Gated}, nil
	}
	info, err := framework.NewPodInfo(pod)
	if err != nil {
		return Answer{}, err
	}

	state := framework.NewCycleState()
	result, err := o.scheduler.SchedulePod(ctx, profile, state, &framework.QueuedPodInfo{PodInfo: info})
	var fitError *framework.FitError
	switch {
	case err == nil:
		nodes, err := o.tiedWith(ctx, profile, pod, result)
		return Answer{Verdict: Schedulable, Nodes: nodes}, err
	case errors.Is(err, scheduler.ErrNoNodesAvailable):
		return Answer{Verdict: Unschedulable, Message: err.Error()}, nil
	case errors.As(err, &fitError):
		return o.postFilter(ctx, profile, state, fitError)
	}
	return Answer{Verdict: Error, Message: err.Error()}, nil
}

func mayEnqueue(ctx context.Context, profile framework.Framework, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(profile.PreEnqueuePlugins(), func(plugin fwk.PreEnqueuePlugin) bool {
		return !plugin.PreEnqueue(ctx, pod).IsSuccess()
	})
}

func (o *Oracle) postFilter(
	ctx context.Context, profile framework.Framework, state fwk.CycleState, fitError *framework.FitError,
) (Answer, error) {
	result, status := profile.RunPostFilterPlugins(ctx, state, fitError.Pod, fitError.Diagnosis.NodeToStatus)
	fitError.Diagnosis.PostFilterMsg = status.Message()
	if !status.IsSuccess() {
		return Answer{Verdict: Unschedulable, Message: fitError.Error()}, nil
	}

	// Victims are deleted in the background. PreEnqueue holds the pod until that is over.
	err := wait.PollUntilContextTimeout(ctx, 100*time.Microsecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return mayEnqueue(ctx, profile, fitError.Pod), nil
	})
	if err != nil {
		return Answer{}, fmt.Errorf("waiting for preemption: %w", err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	deleted := o.deleted
	o.deleted = nil
	slices.Sort(deleted)
	return Answer{Verdict: Preempts, Message: fitError.Error(), Nodes: []string{result.NominatedNodeName}, Deleted: deleted}, nil
}

// tiedWith scores the pod again, to list the nodes as good as the one it was given.
func (o *Oracle) tiedWith(
	ctx context.Context, profile framework.Framework, pod *corev1.Pod, result scheduler.ScheduleResult,
) ([]string, error) {
	if result.FeasibleNodes == 1 {
		return []string{result.SuggestedHost}, nil
	}
	state := framework.NewCycleState()
	if _, status, _ := profile.RunPreFilterPlugins(ctx, state, pod); !status.IsSuccess() {
		return nil, status.AsError()
	}
	feasible := slices.DeleteFunc(slices.Clone(o.nodes), func(node fwk.NodeInfo) bool {
		return !profile.RunFilterPluginsWithNominatedPods(ctx, state, pod, node).IsSuccess()
	})
	if status := profile.RunPreScorePlugins(ctx, state, pod, feasible); !status.IsSuccess() {
		return nil, status.AsError()
	}
	scores, status := profile.RunScorePlugins(ctx, state, pod, feasible)
	if !status.IsSuccess() {
		return nil, status.AsError()
	}
	chosen := slices.IndexFunc(scores, func(s fwk.NodePluginScores) bool { return s.Name == result.SuggestedHost })
	if chosen < 0 {
		return nil, fmt.Errorf("%s fitted %s only the first time", pod.Name, result.SuggestedHost)
	}
	var tied []string
	for _, s := range scores {
		if s.TotalScore == scores[chosen].TotalScore {
			tied = append(tied, s.Name)
		}
	}
	slices.Sort(tied)
	return tied, nil
}
