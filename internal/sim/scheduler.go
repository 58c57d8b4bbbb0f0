package sim

import (
	"cmp"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/workload"
)

// SchedulingQueue is what the scheduler remembers from one pass to the next.
type SchedulingQueue struct {
	// Others holds the snapshot's Pending pods that belong to none of the run's workloads. It is nil unless they compete.
	Others *Workload
	// RetryOthers is set when room may have come free since they were last tried.
	RetryOthers bool
	// nextNode is the index at which the next search for nodes begins.
	nextNode int
}

// Scheduler decides in which order the run's pods are tried, and binds them.
type Scheduler struct{ run *Run }

// Scheduler returns the run's.
func (r *Run) Scheduler() Scheduler { return Scheduler{r} }

// EnqueueOthers lets the snapshot's other Pending pods compete for the nodes. They have waited longest, and so go first.
func (s Scheduler) EnqueueOthers() {
	r := s.run
	if r.Session.Mode().IgnorePendingPods {
		return
	}
	others := &Workload{HasBound: true, NoPreemption: true}
	for _, pod := range r.Session.PendingPods() {
		if r.Tracked(pod) == nil && r.Objects().GetByKey(pod) == pod {
			others.Pods = append(others.Pods, &Pod{Object: pod, Workload: others, Signature: r.Session.Shared().Config.SignatureOf(pod)})
		}
	}
	r.Queue.Others, r.Queue.RetryOthers = others, true
}

// ScheduleAll tries each waiting pod once, higher priorities first.
func (s Scheduler) ScheduleAll() error {
	r, failed := s.run, failures{}
	queued := s.queued()
	for _, p := range queued {
		r.preEnqueue(p)
	}
	copies := copiesIn(queued)
	for i, p := range queued {
		if p.Gang != nil && (p.Final || p.JudgedIn == r.State) {
			continue // it was tried with its gang
		}
		equal, err := failed.equalTo(r, p)
		if err != nil {
			return err
		}
		// The result of one of the other pods has no matrix, so it will not do for a workload's.
		if equal != nil && (equal.Workload != r.Queue.Others || p.Workload == r.Queue.Others) {
			p.Result, p.JudgedIn = new(equal.Result.For(p.Object)), equal.JudgedIn
			continue
		}
		if err := s.schedule(p, copies[i]); err != nil {
			return err
		}
		if err := failed.add(r, p); err != nil {
			return err
		}
	}
	return nil
}

// copiesIn returns, for each place in a queue, how many equal pods stand there in a row.
func copiesIn(queue []*Pod) []int {
	copies := make([]int, len(queue))
	for i, p := range slices.Backward(queue) {
		if copies[i] = 1; i+1 < len(queue) && p.Gang == nil && p.Signature.Known() && p.Signature == queue[i+1].Signature {
			copies[i] += copies[i+1]
		}
	}
	return copies
}

// queued returns the pods of the next pass, in order.
func (s Scheduler) queued() []*Pod {
	r, queue := s.run, s.untried(s.run.Workloads...)
	// The other pods go ahead of new ones only. A pod that is Pending in the snapshot has waited as long as they have.
	isNew := func(p *Pod) bool { return apiserver.Simulated(p.Object) && !p.Existed }
	if first, others := slices.IndexFunc(queue, isNew), r.Queue.Others; first >= 0 && others != nil && r.Queue.RetryOthers {
		// A workload may have taken one of them over since.
		others.Pods = slices.DeleteFunc(others.Pods, func(p *Pod) bool { return r.Tracked(p.Object) != nil })
		queue, r.Queue.RetryOthers = slices.Insert(queue, first, s.untried(others)...), false
	}
	// A scheduler that keeps up takes pods as they arrive, whatever their priority.
	if r.Session.Mode().TieSeed != 0 {
		return queue
	}
	slices.SortStableFunc(queue, func(a, b *Pod) int {
		return cmp.Compare(corehelpers.PodPriority(b.Object), corehelpers.PodPriority(a.Object))
	})
	return queue
}

// untried returns the pods that have no node, and have not been tried in the present state.
func (s Scheduler) untried(workloads ...*Workload) (pods []*Pod) {
	for _, w := range workloads {
		for _, p := range w.Pods {
			if !p.Deleted && !p.Final && p.JudgedIn != s.run.State {
				pods = append(pods, p)
			}
		}
	}
	return pods
}

// failures has the pods that one pass has left waiting, so that pods with the same signature need not be tried.
type failures map[engine.PodSignature]*Pod

func (f failures) add(r *Run, p *Pod) error {
	if p.Final || p.Gang != nil || !p.Signature.Known() {
		return nil
	}
	f[p.Signature] = p
	independent, err := r.Worker.Engine.LabelIndependent(r.Ctx, r.State, p.Object, p.Signature)
	if independent {
		f[p.Signature.WithoutAffinityKey()] = p
	}
	return err
}

// equalTo returns a failed pod that the filters treat as they treat p, or nil.
func (f failures) equalTo(r *Run, p *Pod) (*Pod, error) {
	otherLabels := f[p.Signature.WithoutAffinityKey()]
	if equal := f[p.Signature]; equal != nil || otherLabels == nil || otherLabels.JudgedIn != r.State {
		return equal, nil
	} else if _, inGang := gang.Of(r.Objects(), p.Object); inGang {
		return nil, nil
	} else if independent, err := r.Worker.Engine.LabelIndependent(r.Ctx, r.State, p.Object, p.Signature); !independent {
		return nil, err
	}
	return otherLabels, nil
}

// ScheduleOne judges a pod, and binds it if it fits.
func (s Scheduler) ScheduleOne(p *Pod) error { return s.schedule(p, 1) }

// schedule takes the engine.Request's Copies.
func (s Scheduler) schedule(p *Pod, copies int) error {
	r := s.run
	r.preEnqueue(p)
	if attempt, err := r.TryGang(p); err != nil {
		return err
	} else if attempt != nil {
		attempt.Commit(r)
		return nil
	}
	if p.Workload.Filling {
		copies = math.MaxInt
	} else if !p.Workload.HasBound {
		copies = 1 // its first pod goes where the scheduler would put it
	}
	request := engine.Request{Thorough: !p.Workload.HasBound, Signature: p.Signature, Copies: copies, Options: r.Session.Mode().EngineOptions()}
	if p.Workload == r.Queue.Others {
		request.Options = engine.Options{NoMatrixIfFits: true, NoPostFilter: true}
	}
	decision, err := s.Decide(p.Object, request)
	if err != nil {
		return err
	}
	p.Result, p.JudgedIn = new(r.ResultOf(p.Object, decision)), r.State
	if decision.Outcome == engine.Preempts && !p.Workload.NoPreemption {
		if decision, err = s.preempt(p, decision); err != nil {
			return err
		}
	} else if decision.Outcome != engine.Fits {
		return nil
	}
	s.MarkBound(p, s.Bind(p.Object, decision))
	return nil
}

// Decide runs one scheduling cycle for a pod, without the volumes that the input hides. It changes nothing.
func (s Scheduler) Decide(pod *v1.Pod, request engine.Request) (engine.Decision, error) {
	r := s.run
	request.Start = r.Queue.nextNode
	if r.Session.Mode().OnlyOwnRow && workload.OwnerOf(pod).Traits().PerNode {
		request.OnlyRow = workload.PinnedNode(pod)
	}
	return r.Worker.Engine.Schedule(r.Ctx, r.State, r.Visible(pod), request)
}

// preempt evicts the victims, and asks again for the devices that the pod gets on their node.
func (s Scheduler) preempt(p *Pod, decision engine.Decision) (engine.Decision, error) {
	r, pod := s.run, p.Object
	for _, victim := range decision.Victims {
		r.DeletePod(victim)
		if r.OnPreempt != nil {
			r.OnPreempt(victim, p.Workload)
		}
	}
	nominated := *pod
	nominated.Status.NominatedNodeName = decision.Node
	again, err := r.Worker.Engine.Schedule(r.Ctx, r.State, &nominated, engine.Request{})
	if again.Outcome == engine.Fits && again.Node == decision.Node {
		decision.Claims = again.Claims
	}
	return decision, err
}

// Bind puts a pod on the decision's node, with its volumes and devices, and takes it to become ready. It returns the bound pod.
func (s Scheduler) Bind(pod *v1.Pod, decision engine.Decision) *v1.Pod {
	r := s.run
	r.Queue.nextNode = (r.Queue.nextNode + decision.Examined) % len(r.State.Nodes())
	bound := WithReadiness(pod, v1.ConditionTrue)
	bound.Spec.NodeName, bound.Status.NominatedNodeName, bound.Status.Phase = decision.Node, "", v1.PodRunning

	for _, claim := range decision.Claims {
		if r.Objects().GetByKey(claim) == nil {
			// The scheduler's own claim for extended resources has no name yet.
			claim.Namespace, claim.Name = pod.Namespace, pod.Name+"-extended-resources"
			claim.UID, claim.CreationTimestamp = pod.UID+"-extended-resources", pod.CreationTimestamp
			claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))}
			bound.Status.ExtendedResourceClaimStatus = &v1.PodExtendedResourceClaimStatus{ResourceClaimName: claim.Name}
		}
		r.State = r.State.With(claim)
	}
	r.noteNewVolumes(r.Objects(), pod)
	changed := volumes.Reserve(r.Objects(), pod, r.State.Node(decision.Node).Node())
	for _, claim := range workload.ResourceClaims(r.Objects(), bound) {
		claim = claim.DeepCopy()
		claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourcev1.ResourceClaimConsumerReference{
			Resource: "pods", Name: pod.Name, UID: pod.UID,
		})
		changed = append(changed, claim)
	}
	r.State = r.State.With(append(changed, bound)...)
	return bound
}

// MarkBound records the result of Bind. The pod stays unready while another node has its volume.
func (s Scheduler) MarkBound(p *Pod, bound *v1.Pod) {
	r := s.run
	p.Object, p.Final, p.Workload.HasBound = bound, true, true
	if p.volumeHold = volumes.HeldElsewhere(r.Objects(), p.Object, false); p.volumeHold != nil {
		p.Object = WithReadiness(p.Object, v1.ConditionFalse)
		r.State = r.State.With(p.Object)
	}
	p.JudgedIn = nil // or every replica would keep a state alive
}
