package sim

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// MaxReplicas is the most pods that the workloads of one run may ask for.
const MaxReplicas = 500_000

// Workload is one controller and its pods within a run.
type Workload struct {
	// Subject collects what the run finds out about it.
	Subject    Subject
	Controller *workload.Workload
	Pods       []*Pod
	// MountedClaimRefusals are those of the claims among the manifests that its pods mount.
	MountedClaimRefusals []Refusal
	Records              Records

	// Mutate, unless it is nil, changes each new pod of a pod set before admission.
	Mutate func(set string, pod *v1.Pod) *v1.Pod
	// Webhooks has, by pod set, what the API server's webhooks are known to do to an admitted pod.
	Webhooks map[string]func(store.Store, admit.Result) (admit.Result, error)

	// MustRun is set if the question names it or changes it. A DaemonSet that matches no node is then a fault.
	MustRun bool
	// NoPreemption keeps its pods from evicting others.
	NoPreemption bool
	// HasBound is set once one of its pods has got a node. Later ones get no matrix unless they fail.
	HasBound bool
	// Filling is set while replicas are added until the nodes are full, and only their number matters.
	Filling bool

	// plan is the controller's latest.
	plan workload.Plan
	// ownRefusals are those of the workload itself, or of its ReplicaSet or Job.
	ownRefusals []Refusal
	// admitted has, for each pod set, an admitted pod of which further replicas are copies.
	admitted map[string]*admit.Result
	// generatedNames counts the pod names that it has used up.
	generatedNames int
	// changed is set once the run has created or deleted one of its pods.
	changed bool
}

// Refused reports whether the API server has refused the workload itself, or its ReplicaSet or Job.
func (w *Workload) Refused() bool { return len(w.ownRefusals) > 0 }

// Pod is one pod of a workload within a run.
type Pod struct {
	Object   *v1.Pod
	Workload *Workload
	// Result is nil for a pod that was running already, and for one that has not been judged.
	Result *PodResult
	// JudgedIn is the state in which a pod that still waits got its result.
	JudgedIn *cluster.State
	// Final is set once the result stands, and the pod is not tried again.
	Final bool
	// Existed is set for a pod that the run began with.
	Existed   bool
	Deleted   bool
	Signature engine.PodSignature
	// Gang is the attempt that gave it its result, if it is in a gang.
	Gang GangAttempt

	// outdated is set for a pod of an earlier template.
	outdated bool
	// volumeHold keeps a pod that the run has bound from starting.
	volumeHold *volumes.Hold
}

// StartWorkload starts the controller of a workload object. refusals are those of the object itself, if there were any.
func (r *Run) StartWorkload(subject Subject, obj store.Object, owners *workload.Owners, refusals []Refusal) (*Workload, error) {
	controller, err := workload.For(obj, owners)
	if err != nil {
		return nil, err
	}
	w := &Workload{Subject: subject, Controller: controller, ownRefusals: refusals}
	for e := range extensionsAt[PreStarter](r) {
		if err := e.PreStart(r, w, obj, owners); err != nil {
			return nil, err
		}
	}
	if w.Subject.Scaler = w.Controller.Scaler; w.Controller.Unchecked != "" {
		r.Warnings.Add(store.NotChecked, "%s was not checked in full: %s.", store.KindAndName(obj), w.Controller.Unchecked)
	}
	if err := r.start(w); err != nil {
		return nil, err
	}
	if err := (reconciler{r, w}).load(obj); err != nil {
		return nil, err
	}
	for e := range extensionsAt[PostStarter](r) {
		if err := e.PostStart(r, w, obj, owners); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// StartController starts a controller that the caller has made. No queue holds it back, and no records are read for it.
func (r *Run) StartController(subject Subject, controller *workload.Workload) (*Workload, error) {
	w := &Workload{Subject: subject, Controller: controller}
	return w, r.start(w)
}

// start adds a workload to the run, and creates what its controller needs before any pod.
func (r *Run) start(w *Workload) error {
	r.Workloads, w.admitted = append(r.Workloads, w), map[string]*admit.Result{}
	if r.desired += w.Controller.Desired; r.desired > MaxReplicas {
		return fault.Errorf(fault.ErrLimit, "%s %s/%s takes the run to %d pods, and the limit is %d",
			w.Subject.Kind, w.Subject.Namespace, w.Subject.Name, r.desired, MaxReplicas)
	}
	for _, child := range w.Controller.Children {
		_, refusals, err := r.API().Create(child)
		if err != nil {
			return err
		}
		if !w.Refused() {
			w.ownRefusals = refusals
		}
	}
	for i, pod := range slices.Concat(w.Controller.Current, w.Controller.Old) {
		p, err := r.Track(w, pod)
		if err != nil {
			return err
		}
		p.Existed, p.outdated = true, i >= len(w.Controller.Current)
	}
	return nil
}

// Track adds a pod of the state to a workload. If it has no node, its ephemeral volumes and device claims are created.
func (r *Run) Track(w *Workload, pod *v1.Pod) (*Pod, error) {
	p := &Pod{Object: pod, Workload: w, Final: pod.Spec.NodeName != ""}
	w.Pods = append(w.Pods, p)
	r.pods[store.Name(pod)] = p
	if p.Final {
		return p, nil
	}
	for _, claim := range workload.MissingClaims(r.Objects(), pod) {
		before := r.State
		created, refusals, err := r.API().Create(claim)
		if err != nil {
			return nil, err
		}
		if len(w.Subject.ClaimRefusals) == 0 {
			w.Subject.ClaimRefusals = refusals
		}
		if r.ReadOnly && !apiserver.Simulated(pod) {
			// A dumped pod is judged as it is. Its claim was tried only to see whether it is refused.
			r.State = before
			continue
		}
		if claim, ok := created.(*resourcev1.ResourceClaim); ok && len(refusals) == 0 {
			p.Object = workload.WithClaim(p.Object, claim)
			r.State = r.State.With(p.Object)
		}
	}
	p.Signature = r.Session.Shared().Config.SignatureOf(p.Object)
	return p, nil
}

// Update replaces a pod that has no node with a changed copy.
func (r *Run) Update(p *Pod, changed *v1.Pod) {
	p.Object, p.Signature, r.State = changed, r.Session.Shared().Config.SignatureOf(changed), r.State.With(changed)
}

// Tracked returns the pod of the run's workloads that has a pod's name, or nil.
func (r *Run) Tracked(pod store.Object) *Pod { return r.pods[store.Name(pod)] }

// activePods forgets the deleted pods, and returns those of the present template and of earlier ones.
func (w *Workload) activePods() (current, old []*v1.Pod) {
	w.Pods = slices.DeleteFunc(w.Pods, func(p *Pod) bool { return p.Deleted })
	for _, p := range w.Pods {
		if p.outdated {
			old = append(old, p.Object)
		} else {
			current = append(current, p.Object)
		}
	}
	return current, old
}

// sync carries out one step of a controller.
func (r *Run) sync(w *Workload) error {
	w.plan = w.Controller.Sync(w.activePods())
	if w.Refused() {
		return nil
	}
	if r.Session.Mode().DeleteOutdatedPods {
		for _, pod := range w.plan.Stuck {
			w.Subject.MustDelete = append(w.Subject.MustDelete, pod.Name)
			r.DeletePod(pod)
		}
	}
	if !r.ReadOnly {
		for _, pod := range w.plan.Delete {
			r.DeletePod(pod)
		}
	} else if len(w.plan.Delete) > 0 {
		// Its creations count on the room that the deletions would make.
		w.plan.Create = nil
	}
	w.Subject.Refusals = nil
	if w.plan.Create == nil {
		return nil
	}
	refusedSets := sets.New[string]()
	for creation := range w.plan.Create {
		if creation.Replica && refusedSets.Has(creation.Set) {
			continue
		}
		refusals, err := r.API().CreatePod(w, creation)
		if err != nil {
			return err
		}
		if len(w.Subject.Refusals) == 0 {
			w.Subject.Refusals = refusals
		}
		if len(refusals) > 0 && creation.Replica {
			refusedSets.Insert(creation.Set)
		}
	}
	return nil
}
