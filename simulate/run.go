package simulate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/snapshot"
)

// run is one simulation: controllers, admission and the scheduler take turns on a state
// until nothing moves.
type run struct {
	ctx       context.Context
	sim       *Simulator
	worker    *session.Worker
	state     *cluster.State
	admission admit.Setup
	rollouts  []*rollout
	// desired counts their pods.
	desired int
	// members finds the rollouts' pods by "namespace/name".
	members map[string]*member
	// observing forbids what a dump's controllers have not done: deleting pods.
	observing bool
	// deaf passes over what the cluster has recorded.
	deaf bool
	// supplied is the snapshot, with the manifests that have joined it.
	supplied store.Store
	// evicted is called with each victim of preemption.
	evicted func(*v1.Pod)
	// bystanders holds the snapshot's other waiting pods. It may be nil.
	bystanders *rollout
	// freed is set when a pod has gone since they were last tried.
	freed bool
	// busy is set while a controller has a further step, whatever the last one did.
	busy bool
	// manifests are those of the question, in the forms of decode.Manifests.
	manifests []runtime.Object
	// rejected are the manifests, other than workloads, that the API server refuses.
	rejected []Subject
	// cursor is where the scheduler's next search for nodes begins.
	cursor int
	// newNodes are those that autoscalers have added, by name. lostZone gets none.
	newNodes map[string]NewNode
	lostZone string
	// provisioned counts, by driver, the volumes that the run has had made.
	provisioned map[string]int
	assumed     []predicates.MissingObject
	warnings    warningList
	// guessed are the optional admission plugins that bear on a pod, and may or may not be on.
	guessed sets.Set[predicates.Name]
	// gangTrials has a func() (*gangTrial, error) for each gangKey.
	gangTrials *sync.Map
	ledger     queue.Ledger
	// passedKinds are the kinds of the manifests that play no part.
	passedKinds []string
}

// member is one pod of a rollout.
type member struct {
	pod *v1.Pod
	// result is nil for a pod that was running, and for one not yet judged.
	result *PodResult
	// judgedIn is the state in which a pod that is still waiting got its result.
	judgedIn *cluster.State
	// final is set once the result stands.
	final bool
	// existed is set for a pod that the run began with.
	existed bool
	// held is what keeps a pod that the run has placed from starting.
	held     *volumes.Hold
	gone     bool
	outdated bool
	likeness engine.PodSignature
	rollout  *rollout
	// gang is the trial that gave it its result, if one did.
	gang *gangTrial
}

func (s *Simulator) newRun(ctx context.Context, w *session.Worker) *run {
	return &run{
		ctx: ctx, sim: s, worker: w, state: s.state(), supplied: s.supplied(), admission: s.admission(),
		deaf: s.session().Economy().NoRecords, members: map[string]*member{}, provisioned: map[string]int{},
		guessed: sets.New[predicates.Name](), newNodes: map[string]NewNode{}, gangTrials: &sync.Map{}, ledger: queue.Ledger{},
	}
}

func (r *run) objects() store.Store { return r.state.Objects() }

// after returns the present state as a snapshot.
func (r *run) after() *snapshot.Snapshot {
	return (*snapshot.Snapshot)(store.NewContents(r.objects(), r.sim.contents().Facts()))
}

// settle runs rounds until one changes nothing. Pods that are left over have then been
// judged in the final state.
func (r *run) settle() error {
	for {
		before := r.state
		r.busy = false
		for _, ro := range r.rollouts {
			r.release(ro)
			if err := r.sync(ro); err != nil {
				return err
			}
		}
		if err := r.schedule(); err != nil {
			return err
		}
		if r.state != before || r.busy {
			continue
		}
		if grew, err := r.scaleUp(); !grew || err != nil {
			return cmp.Or(err, r.ctx.Err())
		}
	}
}

// admitBystanders lets the snapshot's waiting pods that belong to no subject compete for room.
// They have waited longest, and so go first.
func (r *run) admitBystanders() {
	if r.sim.session().Economy().NoBystanders {
		return
	}
	r.bystanders, r.freed = &rollout{hasPlaced: true}, true
	for _, pod := range r.sim.session().Waiting() {
		if r.members[store.Name(pod)] == nil && r.objects().GetByKey(pod) == pod {
			r.bystanders.members = append(r.bystanders.members, &member{pod: pod, rollout: r.bystanders, likeness: r.sim.likenessOf(pod)})
		}
	}
}

// schedule tries each waiting pod once, higher priorities first.
func (r *run) schedule() error {
	queue := r.waiting(r.rollouts...)
	// Bystanders go ahead of new pods only: a pod that the snapshot has waiting has no need to yield.
	isNew := func(m *member) bool { return apiserver.Simulated(m.pod) && !m.existed }
	if first := slices.IndexFunc(queue, isNew); first >= 0 && r.bystanders != nil && r.freed {
		// One may since have become a subject's.
		r.bystanders.members = slices.DeleteFunc(r.bystanders.members, func(m *member) bool { return r.members[store.Name(m.pod)] != nil })
		queue, r.freed = slices.Insert(queue, first, r.waiting(r.bystanders)...), false
	}
	slices.SortStableFunc(queue, func(a, b *member) int {
		return cmp.Compare(corehelpers.PodPriority(b.pod), corehelpers.PodPriority(a.pod))
	})
	failed := failures{}
	for _, m := range queue {
		if m.gang != nil && (m.final || m.judgedIn == r.state) {
			continue // it was tried with its gang
		}
		twin, err := failed.twinOf(r, m)
		if err != nil {
			return err
		}
		if twin != nil && (twin.rollout != r.bystanders || m.rollout == r.bystanders) {
			m.result, m.judgedIn = new(twin.result.of(m.pod)), twin.judgedIn
			continue
		}
		if err := r.attempt(m); err != nil {
			return err
		}
		if err := failed.note(r, m); err != nil {
			return err
		}
	}
	return nil
}

// failures has the pods that one pass of the scheduler has left waiting, so that their like need not be tried.
type failures map[engine.PodSignature]*member

func (f failures) note(r *run, m *member) error {
	if m.final || m.gang != nil || !m.likeness.Known() {
		return nil
	}
	f[m.likeness] = m
	aloof, err := r.worker.Engine.LabelIndependent(r.ctx, r.state, m.pod, m.likeness)
	if aloof {
		f[m.likeness.WithoutAffinityKey()] = m
	}
	return err
}

// twinOf returns nil if no pod like a member has failed.
func (f failures) twinOf(r *run, m *member) (*member, error) {
	stranger := f[m.likeness.WithoutAffinityKey()]
	if twin := f[m.likeness]; twin != nil || stranger == nil || stranger.judgedIn != r.state {
		return twin, nil
	} else if _, inGang := gang.Of(r.objects(), m.pod); inGang {
		return nil, nil
	} else if aloof, err := r.worker.Engine.LabelIndependent(r.ctx, r.state, m.pod, m.likeness); !aloof {
		return nil, err
	}
	return stranger, nil
}

// waiting returns the pods that have no node, and have not been tried in the present state.
func (r *run) waiting(rollouts ...*rollout) (queue []*member) {
	for _, ro := range rollouts {
		for _, m := range ro.members {
			if !m.gone && !m.final && m.judgedIn != r.state {
				queue = append(queue, m)
			}
		}
	}
	return queue
}

// attempt judges a pod, and places it if it can be.
func (r *run) attempt(m *member) error {
	if ref, inGang := gang.Of(r.objects(), m.pod); inGang {
		return r.attemptGang(ref)
	}
	question := engine.Request{
		Thorough: !m.rollout.hasPlaced, Start: r.cursor, Signature: m.likeness, Options: r.sim.session().Economy().Options,
		Filling: m.rollout.filling,
	}
	if m.rollout == r.bystanders {
		question.Options = engine.Options{NoMatrixIfFits: true, NoPostFilter: true}
	}
	decision, err := r.sim.judge(r.ctx, r.worker, r.state, m.pod, question)
	if err != nil {
		return err
	}
	m.result, m.judgedIn = new(r.sim.resultOf(r.state, m.pod, decision)), r.state
	if decision.Outcome == engine.Preempts && m.rollout.mayPreempt {
		if decision, err = r.preempt(m.pod, decision); err != nil {
			return err
		}
	} else if decision.Outcome != engine.Fits {
		return nil
	}
	r.cursor = (r.cursor + decision.Examined) % len(r.state.Nodes())
	r.seat(m, r.place(m.pod, decision))
	return nil
}

// seat gives a member its placed pod.
func (r *run) seat(m *member, placed *v1.Pod) {
	m.pod, m.final, m.rollout.hasPlaced = placed, true, true
	if m.held = volumes.HeldElsewhere(r.objects(), m.pod, false); m.held != nil {
		m.pod = withReadiness(m.pod, v1.ConditionFalse)
		r.state = r.state.With(m.pod)
	}
	m.judgedIn = nil // or every replica would keep a state alive
}

// preempt evicts the victims, and asks again for the devices that the pod gets on their node.
func (r *run) preempt(pod *v1.Pod, decision engine.Decision) (engine.Decision, error) {
	for _, victim := range decision.Victims {
		r.remove(victim)
		if r.evicted != nil {
			r.evicted(victim)
		}
	}
	nominated := *pod
	nominated.Status.NominatedNodeName = decision.Node
	again, err := r.worker.Engine.Schedule(r.ctx, r.state, &nominated, engine.Request{})
	if again.Outcome == engine.Fits && again.Node == decision.Node {
		decision.Claims = again.Claims
	}
	return decision, err
}

// place binds a pod, with its volumes and devices, and takes it to become ready.
func (r *run) place(pod *v1.Pod, decision engine.Decision) *v1.Pod {
	placed := *pod
	placed.Spec.NodeName, placed.Status.NominatedNodeName = decision.Node, ""
	placed.Status.Phase = v1.PodRunning
	placed.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}

	for _, claim := range decision.Claims {
		if r.objects().GetByKey(claim) == nil {
			// The scheduler's own claim for extended resources has no name yet.
			claim.Namespace, claim.Name = pod.Namespace, pod.Name+"-extended-resources"
			claim.UID, claim.CreationTimestamp = pod.UID+"-extended-resources", pod.CreationTimestamp
			claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))}
			placed.Status.ExtendedResourceClaimStatus = &v1.PodExtendedResourceClaimStatus{ResourceClaimName: claim.Name}
		}
		r.state = r.state.With(claim)
	}
	r.warnOfStorageCapacity(pod)
	changed := volumes.Reserve(r.objects(), pod, r.state.Node(decision.Node).Node())
	for _, claim := range workload.ResourceClaims(r.objects(), &placed) {
		claim = claim.DeepCopy()
		claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourcev1.ResourceClaimConsumerReference{
			Resource: "pods", Name: pod.Name, UID: pod.UID,
		})
		changed = append(changed, claim)
	}
	r.state = r.state.With(append(changed, &placed)...)
	return &placed
}

// add stores an object and charges it to the quotas.
func (r *run) add(obj store.Object) {
	r.state = r.state.With(append(quota.Charge(r.objects(), obj), obj)...)
}

// remove deletes a pod with what it owns, and frees their quota.
func (r *run) remove(pod *v1.Pod) {
	r.freed = r.freed || pod.Spec.NodeName != ""
	if m := r.members[store.Name(pod)]; m != nil {
		m.gone, m.rollout.moved = true, true
	}
	deleted, changed := workload.Collect(r.objects(), pod)
	for _, obj := range append(deleted, pod) {
		r.forget(obj)
	}
	r.state = r.state.With(changed...)
}

// forget deletes the namesake of an object, if there is one, frees its quota and returns it.
func (r *run) forget(obj store.Object) store.Object {
	earlier := r.objects().GetByKey(obj)
	if earlier != nil {
		r.state = r.state.Without(earlier).With(quota.Release(r.objects(), earlier)...)
	}
	return earlier
}
