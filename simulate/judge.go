package simulate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
)

var verdicts = map[engine.Outcome]Verdict{
	engine.Fits: Schedulable, engine.Preempts: Preempts, engine.Unschedulable: Unschedulable,
	engine.Gated: Gated, engine.NoScheduler: NoScheduler, engine.Failed: Error,
}

func (s *Simulator) resultOf(state *cluster.State, pod *v1.Pod, decision engine.Decision) PodResult {
	result := PodResult{
		Verdict: verdicts[decision.Outcome], Node: decision.Node, Message: decision.Message, Matrix: matrixOf(state, pod, decision),
	}
	for _, victim := range decision.Victims {
		result.Victims = append(result.Victims, store.Name(victim))
	}
	slices.Sort(result.Victims)
	switch decision.Outcome {
	case engine.Gated:
		// The scheduler writes no condition for a pod that it holds; for gates, the API server does.
		result.Detail, result.Message = decision.Message, ""
		if len(pod.Spec.SchedulingGates) > 0 {
			result.Message = "Scheduling is blocked due to non-empty scheduling gates"
		}
	case engine.NoScheduler:
		result.Detail = fmt.Sprintf("its schedulerName is %s, and podfit knows only %s", pod.Spec.SchedulerName,
			prose.List(s.shared().Config.Schedulers()))
	}
	return result.of(pod)
}

// of returns the result as that of another, equal pod.
func (r PodResult) of(pod *v1.Pod) PodResult {
	r.Namespace, r.Name, r.Pod, r.Recorded = pod.Namespace, pod.Name, pod, ""
	_, condition := podutil.GetPodCondition(&pod.Status, v1.PodScheduled)
	if condition != nil && condition.Reason != v1.PodReasonSchedulingGated {
		r.Recorded = condition.Message
	}
	return r
}

// likeness is equal for pods that every in-tree plugin treats alike. It is empty for a pod
// whose identity matters: one with claims of its own or a nomination.
type likeness string

func (s *Simulator) likenessOf(pod *v1.Pod) likeness {
	if s.shared().Config.HasOutOfTree() || len(pod.Spec.ResourceClaims) > 0 || pod.Status.NominatedNodeName != "" ||
		pod.Status.ExtendedResourceClaimStatus != nil {
		return ""
	}
	essence := v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels, OwnerReferences: pod.OwnerReferences}, Spec: pod.Spec,
	}
	// Each pod's token volume has a random name.
	essence.Spec.Volumes = nil
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			return ""
		} else if volume.Projected == nil {
			essence.Spec.Volumes = append(essence.Spec.Volumes, volume)
		}
	}
	for _, containers := range []*[]v1.Container{&essence.Spec.Containers, &essence.Spec.InitContainers} {
		*containers = slices.Clone(*containers)
		for i := range *containers {
			(*containers)[i].VolumeMounts, (*containers)[i].Env = nil, nil
		}
	}
	encoded, err := essence.DeepCopy().Marshal() // encoding a quantity caches its text
	if err != nil {
		return ""
	}
	return likeness(encoded)
}

// answers remembers results in one state, so that equal pods are judged once.
type answers struct {
	state *cluster.State
	mu    sync.Mutex
	known map[likeness]func() (PodResult, error)
}

func newAnswers(state *cluster.State) *answers {
	return &answers{state: state, known: map[likeness]func() (PodResult, error){}}
}

func (a *answers) judge(ctx context.Context, s *Simulator, w *session.Worker, pod *v1.Pod) (PodResult, error) {
	answer := func() (PodResult, error) {
		decision, err := s.judge(ctx, w, a.state, pod, engine.Question{Thorough: true, Economy: s.session().Economy().Economy})
		return s.resultOf(a.state, pod, decision), err
	}
	if key := s.likenessOf(pod); key != "" {
		a.mu.Lock()
		if a.known[key] == nil {
			// Whoever gets there first runs it, while the owner of the worker waits.
			a.known[key] = sync.OnceValues(answer)
		}
		answer = a.known[key]
		a.mu.Unlock()
	}
	result, err := answer()
	return result.of(pod), err
}
