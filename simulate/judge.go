package simulate

import (
	"cmp"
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
	"github.com/podfit/podfit/internal/slim"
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

// likenessOf is zero for a pod whose identity matters: one with claims of its own or a nomination.
func (s *Simulator) likenessOf(pod *v1.Pod) engine.PodSignature {
	if s.shared().Config.HasOutOfTree() || len(pod.Spec.ResourceClaims) > 0 || pod.Status.NominatedNodeName != "" ||
		pod.Status.ExtendedResourceClaimStatus != nil ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Ephemeral != nil }) {
		return engine.PodSignature{}
	}
	shape := pod.Spec
	shape.Containers, shape.InitContainers = slices.Clone(shape.Containers), slices.Clone(shape.InitContainers)
	slim.PodSpec(&shape)
	storage := v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace}, Spec: v1.PodSpec{Volumes: shape.Volumes}}
	company := metav1.ObjectMeta{Labels: pod.Labels, OwnerReferences: pod.OwnerReferences}
	shape.Volumes, shape.Hostname, shape.Subdomain = nil, "", ""
	images := ""
	for _, containers := range [][]v1.Container{shape.InitContainers, shape.Containers} {
		for i := range containers {
			images, containers[i].Image = images+" "+containers[i].Image, ""
		}
	}
	// Encoding a quantity caches its text, so that is done to copies.
	encodedShape, shapeErr := shape.DeepCopy().Marshal()
	encodedStorage, storageErr := storage.DeepCopy().Marshal()
	encodedCompany, companyErr := company.Marshal()
	if cmp.Or(shapeErr, storageErr, companyErr) != nil {
		return engine.PodSignature{}
	}
	return engine.PodSignature{Spec: string(encodedShape), Storage: string(encodedStorage), AffinityKey: string(encodedCompany) + images}
}

// answers remembers results in one state, so that equal pods are judged once.
type answers struct {
	state *cluster.State
	mu    sync.Mutex
	known map[engine.PodSignature]func() (PodResult, error)
}

func newAnswers(state *cluster.State) *answers {
	return &answers{state: state, known: map[engine.PodSignature]func() (PodResult, error){}}
}

func (a *answers) judge(ctx context.Context, s *Simulator, w *session.Worker, m *member) (PodResult, error) {
	ask := func() (PodResult, error) {
		question := engine.Request{Thorough: true, Signature: m.likeness, Options: s.session().Economy().Options}
		decision, err := s.judge(ctx, w, a.state, m.pod, question)
		return s.resultOf(a.state, m.pod, decision), err
	}
	result, err := a.once(m.likeness, func() (PodResult, error) {
		if aloof, err := w.Engine.LabelIndependent(ctx, a.state, m.pod, m.likeness); err != nil {
			return PodResult{}, err
		} else if !aloof {
			return ask()
		}
		// Where a pod goes is its own affair. That it goes nowhere is not.
		shared, err := a.once(m.likeness.WithoutAffinityKey(), ask)
		if err != nil || shared.Verdict != Schedulable || shared.Pod == m.pod {
			return shared, err
		}
		return ask()
	})
	return result.of(m.pod), err
}

// once has whoever first comes with a likeness ask. The others wait, with their workers.
func (a *answers) once(likeness engine.PodSignature, ask func() (PodResult, error)) (PodResult, error) {
	if !likeness.Known() {
		return ask()
	}
	a.mu.Lock()
	if a.known[likeness] == nil {
		a.known[likeness] = sync.OnceValues(ask)
	}
	ask = a.known[likeness]
	a.mu.Unlock()
	return ask()
}
