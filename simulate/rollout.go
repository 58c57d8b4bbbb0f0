package simulate

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// MaxReplicas is the most pods that one question may ask for.
const MaxReplicas = 500_000

// rollout is one workload within a run.
type rollout struct {
	subject    Subject
	controller *workload.Workload
	members    []*member
	// plan is the controller's latest.
	plan workload.Plan
	// barred are the refusals of the workload itself or of its ReplicaSet or Job.
	barred []Refusal
	// mounted are the refusals of the claims among the manifests that its pods mount.
	mounted []Refusal
	// models has, for each pod set, the admitted pod from which twins are copied.
	models map[string]*admit.Result

	// workload is nil for pods whose controller podfit does not run.
	workload          store.Object
	history           observed.History
	refusalReproduced bool
	// injections and dryRuns are by pod set.
	injections map[string]*observed.Injection

	dryRuns map[string]*dryRun
	flavors queue.Flavors
	// displaced is set in a drain or a lost zone.
	displaced *displacement

	names int
	// moved is set once the run has created or deleted one of its pods.
	moved      bool
	hasPlaced  bool
	mayPreempt bool
	// filling is set while replicas are added until the nodes are full.
	filling bool
}

// start adds a workload to the run, and creates what its controller needs before any pod.
func (r *run) start(subject Subject, controller *workload.Workload, barred []Refusal) (*rollout, error) {
	ro := &rollout{subject: subject, controller: controller, models: map[string]*admit.Result{}, barred: barred, mayPreempt: true}
	r.rollouts = append(r.rollouts, ro)
	if r.desired += controller.Desired; r.desired > MaxReplicas {
		return nil, fault.Errorf(fault.ErrLimit, "%s %s/%s takes the run to %d pods, and the limit is %d",
			subject.Kind, subject.Namespace, subject.Name, r.desired, MaxReplicas)
	}
	for _, child := range controller.Children {
		_, refusals, err := r.createObject(child)
		if err != nil {
			return nil, err
		}
		if len(ro.barred) == 0 {
			ro.barred = refusals
		}
	}
	for i, pod := range slices.Concat(controller.Current, controller.Old) {
		m, err := r.enrol(ro, pod)
		if err != nil {
			return nil, err
		}
		m.existed, m.outdated = true, i >= len(controller.Current)
	}
	return ro, nil
}

// enrol makes a pod of the state a member. One that has no node gets its generated claims.
func (r *run) enrol(ro *rollout, pod *v1.Pod) (*member, error) {
	m := &member{pod: pod, rollout: ro, final: pod.Spec.NodeName != ""}
	ro.members = append(ro.members, m)
	r.members[store.Name(pod)] = m
	if m.final {
		return m, nil
	}
	for _, claim := range workload.MissingClaims(r.objects(), pod) {
		before := r.state
		created, refusals, err := r.createObject(claim)
		if err != nil {
			return nil, err
		}
		if len(ro.subject.ClaimRefusals) == 0 {
			ro.subject.ClaimRefusals = refusals
		}
		if r.observing && !apiserver.Simulated(pod) {
			// A dumped pod is judged as it stands: trying its claim only shows whether it is refused.
			r.state = before
			continue
		}
		if claim, ok := created.(*resourcev1.ResourceClaim); ok && len(refusals) == 0 {
			m.pod = workload.WithClaim(m.pod, claim)
			r.state = r.state.With(m.pod)
		}
	}
	m.likeness = r.sim.likenessOf(m.pod)
	return m, nil
}

func (ro *rollout) pods() (current, old []*v1.Pod) {
	ro.members = slices.DeleteFunc(ro.members, func(m *member) bool { return m.gone })
	for _, m := range ro.members {
		if m.outdated {
			old = append(old, m.pod)
		} else {
			current = append(current, m.pod)
		}
	}
	return current, old
}

// sync carries out one step of a controller.
func (r *run) sync(ro *rollout) error {
	ro.plan = ro.controller.Sync(ro.pods())
	if len(ro.barred) > 0 {
		return nil
	}
	r.busy = r.busy || ro.plan.GoesOn
	if r.sim.session().Economy().DeleteStuck {
		for _, pod := range ro.plan.Stuck {
			ro.subject.MustDelete = append(ro.subject.MustDelete, pod.Name)
			r.remove(pod)
		}
	}
	if !r.observing {
		for _, pod := range ro.plan.Delete {
			r.remove(pod)
		}
	} else if len(ro.plan.Delete) > 0 {
		// Its creations count on the room that the deletions would make.
		ro.plan.Create = nil
	}
	ro.subject.Refusals = nil
	if ro.plan.Create == nil {
		return nil
	}
	refusedSets := sets.New[string]()
	for creation := range ro.plan.Create {
		if creation.Replica && refusedSets.Has(creation.Set) {
			continue
		}
		_, refusals, err := r.create(ro, creation)
		if err != nil {
			return err
		}
		if len(ro.subject.Refusals) == 0 {
			ro.subject.Refusals = refusals
		}
		if len(refusals) > 0 && creation.Replica {
			refusedSets.Insert(creation.Set)
		}
	}
	return nil
}

// create sends a pod and its claims to the API server. It returns the pod as admission
// left it, and enrols it unless something was refused.
func (r *run) create(ro *rollout, creation workload.Creation) (*v1.Pod, []Refusal, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, nil, err
	}
	var refusals []Refusal
	for _, claim := range creation.Claims {
		if r.objects().GetByKey(claim) == nil {
			_, refused, err := r.createObject(claim)
			if err != nil {
				return nil, nil, err
			}
			refusals = append(refusals, refused...)
		}
	}
	pod, refused, err := r.admitPod(ro, creation)
	if refusals = slices.Concat(refusals, refused, ro.recordedRefusal()); err != nil || len(refusals) > 0 {
		return pod, refusals, err
	}
	ro.moved = true

	var bound *PodResult
	if pod.Spec.NodeName != "" {
		if bound, err = r.judgeBound(pod); err != nil {
			return nil, nil, err
		}
	}
	if bound == nil || bound.Kubelet == nil {
		r.add(pod)
	}
	m, err := r.enrol(ro, pod)
	if err == nil {
		m.result, m.outdated = bound, creation.Outdated
	}
	return pod, nil, err
}

// judgeBound answers for a new pod that names its node, and so never meets the scheduler.
func (r *run) judgeBound(pod *v1.Pod) (*PodResult, error) {
	decision, err := r.worker.Engine.Matrix(r.ctx, r.state, pod)
	result := PodResult{Verdict: Bound, Node: pod.Spec.NodeName, Matrix: matrixOf(r.state, pod, decision)}.of(pod)
	result.Kubelet = kubeletObjection(r.objects(), pod, result.Matrix)
	return &result, err
}

func (r *run) admitPod(ro *rollout, creation workload.Creation) (*v1.Pod, []Refusal, error) {
	if store.Stored(creation.Pod) && creation.Pod.Name != "" {
		return creation.Pod, nil, nil
	}
	name := creation.Pod.Name
	for name == "" || creation.Pod.Name == "" && store.Get[*v1.Pod](r.objects(), creation.Pod.Namespace, name) != nil {
		name = apiserver.GenerateName(creation.Pod.GenerateName, ro.names)
		ro.names++
	}
	holder := store.Get[*v1.Pod](r.objects(), creation.Pod.Namespace, name)
	if holder != nil && holder.DeletionTimestamp == nil && !store.Finished(holder) && r.members[store.Name(holder)] == nil {
		taken := apierrors.NewAlreadyExists(v1.Resource("pods"), name)
		return creation.Pod, []Refusal{{Code: predicates.Validation, Kind: "Pod", Message: taken.Error(), Cause: taken}}, nil
	}
	if model := ro.models[creation.Set]; creation.Replica && model != nil {
		twin := *model.Object.(*v1.Pod)
		twin.Name, twin.UID = name, ""
		apiserver.Identify(&twin)
		return &twin, refusalsOf(&twin, admit.CheckQuotas(r.objects(), *model, &twin)), nil
	}
	named := *ro.flavors.Into(creation.Set, ro.inject(creation))
	named.Name = name
	r.admission.WebhooksAsked = ro.dryRuns[creation.Set] != nil
	result, err := r.admit(&named, nil)
	if r.admission.WebhooksAsked = false; err == nil {
		result, err = ro.dryRuns[creation.Set].into(r.objects(), result)
	}
	if err != nil {
		return nil, nil, err
	}
	ro.subject.Defaults = result.Defaults
	ro.subject.noteMutations(result.Mutations)
	onlyQuotas := !slices.ContainsFunc(result.Refusals, func(refusal admit.Refusal) bool {
		return refusal.Step != predicates.ResourceQuota
	})
	if creation.Replica && onlyQuotas {
		ro.models[creation.Set] = &result
	}
	return result.Object.(*v1.Pod), refusalsOf(result.Object, result.Refusals), nil
}

// inject gives a new pod what the workload's pods have gained.
func (ro *rollout) inject(creation workload.Creation) *v1.Pod {
	injection := ro.injections[creation.Set]
	if injection == nil {
		return creation.Pod
	}
	pod, added := injection.Into(creation.Pod)
	if added != nil {
		ro.subject.Injected = injectionOf(added)
	}
	return pod
}

// createObject admits anything but a pod, and stores it unless it is refused.
func (r *run) createObject(obj store.Object) (store.Object, []Refusal, error) {
	return r.replaceObject(obj, nil)
}

// replaceObject is createObject for an update. The earlier version, which may be nil, has been forgotten.
func (r *run) replaceObject(obj, live store.Object) (store.Object, []Refusal, error) {
	result, err := r.admit(obj, live)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", store.Describe(obj), err)
	}
	if len(result.Refusals) == 0 {
		r.store(result.Object)
	}
	return result.Object, refusalsOf(result.Object, result.Refusals), nil
}

// store adds a new object, and binds it if it is a claim that can be bound.
func (r *run) store(obj store.Object) {
	r.add(obj)
	if claim, ok := obj.(*v1.PersistentVolumeClaim); ok {
		bound := volumes.SyncClaim(r.objects(), claim)
		if len(bound) == 0 {
			bound = volumes.Provision(r.objects(), claim)
		}
		r.state = r.state.With(bound...)
	}
}

func refusalsOf(obj store.Object, refusals []admit.Refusal) []Refusal {
	var public []Refusal
	for _, refusal := range refusals {
		public = append(public, Refusal{
			Code: refusal.Step, Kind: store.KindOf(obj).Kind, Message: refusal.Message,
			Evidence: refusal.Evidence, Cause: refusal.Cause,
		})
	}
	return public
}
