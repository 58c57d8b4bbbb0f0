// Package sim runs one simulation: controllers, admission and the scheduler take turns on a cluster until nothing changes.
// It knows no question, and reaches queues, gangs, autoscalers and dry runs only through Extension.
package sim

import (
	"cmp"
	"context"
	"maps"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Runner starts the runs of one question.
type Runner struct {
	Session *session.Session
	// Extensions are forked for each run.
	Extensions []Extension
}

// Do calls a function with a new run, which is valid until it returns. A panic becomes an error.
func (rr Runner) Do(ctx context.Context, use func(*Run) error) error {
	return rr.Session.Shared().With(ctx, func(ctx context.Context, w *session.Worker) error { return use(rr.newRun(ctx, w)) })
}

func (rr Runner) newRun(ctx context.Context, w *session.Worker) *Run {
	s := rr.Session
	r := &Run{
		Ctx: ctx, Session: s, Worker: w, State: s.State(), Supplied: s.Supplied(), pods: map[string]*Pod{},
		Admission: admit.Setup{
			Exists: s.Coverage().Exists, Plugin: s.AdmissionPlugin, Listed: s.Coverage().Listed,
			Redacted: !s.Coverage().Shows(coverage.Configuration),
		},
	}
	for _, e := range rr.Extensions {
		r.extensions = append(r.extensions, e.Fork())
	}
	return r
}

// Run is one simulation. It is not safe for concurrent use.
type Run struct {
	Ctx       context.Context
	Session   *session.Session
	Worker    *session.Worker
	Admission admit.Setup
	// ReadOnly is set where the run explains the cluster as it is. Its controllers then delete no pod.
	ReadOnly bool
	// LostZones get no new node.
	LostZones []string
	// OnPreempt, unless it is nil, is called with each victim of preemption, and the workload whose pod takes its place.
	OnPreempt func(victim *v1.Pod, by *Workload)

	// State is the cluster now. Supplied is the snapshot with the manifests that have joined it, before any defaults.
	State    *cluster.State
	Supplied store.Store
	// Workloads are those that the question is about.
	Workloads []*Workload
	Queue     SchedulingQueue
	Notes

	// pods has those of the Workloads by "namespace/name", and desired is how many they ask for.
	pods       map[string]*Pod
	desired    int
	extensions []Extension
}

// Fork returns a run that starts from r's cluster, and has no workloads and no notes yet. Nothing that happens in it
// changes r. To keep its warnings, merge its Notes.
func (r *Run) Fork() *Run {
	fork := Runner{r.Session, r.extensions}.newRun(r.Ctx, r.Worker)
	fork.Admission, fork.ReadOnly, fork.LostZones = r.Admission, r.ReadOnly, r.LostZones
	fork.State, fork.Supplied = r.State, r.Supplied
	fork.Queue.nextNode, fork.newVolumes = r.Queue.nextNode, maps.Clone(r.newVolumes)
	return fork
}

// Objects returns those of the present state.
func (r *Run) Objects() store.Store { return r.State.Objects() }

// Contents returns the present state as a snapshot.
func (r *Run) Contents() *store.Contents {
	return store.NewContents(r.Objects(), r.Session.Contents().Facts())
}

// Settle runs rounds until one changes nothing. The pods that still wait have then been judged in the final state.
func (r *Run) Settle() error {
	for {
		before, goesOn := r.State, false
		for _, w := range r.Workloads {
			r.attachFreedVolumes(w)
			if err := r.sync(w); err != nil {
				return err
			}
			goesOn = goesOn || w.plan.GoesOn && len(w.ownRefusals) == 0
		}
		if err := r.Scheduler().ScheduleAll(); err != nil {
			return err
		}
		if r.State != before || goesOn {
			continue
		}
		if added, err := r.addNodes(); !added || err != nil {
			return cmp.Or(err, r.Ctx.Err())
		}
	}
}

// Add stores an object and charges it to the quotas.
func (r *Run) Add(obj store.Object) {
	r.State = r.State.With(append(quota.Charge(r.Objects(), obj), obj)...)
}

// Delete removes the object with obj's key and frees its quota. It returns that object, or nil if there is none.
func (r *Run) Delete(obj store.Object) store.Object {
	stored := r.Objects().GetByKey(obj)
	if stored != nil {
		r.State = r.State.Without(stored).With(quota.Release(r.Objects(), stored)...)
	}
	return stored
}

// DeletePod is Delete for a pod and the claims that it owns.
func (r *Run) DeletePod(pod *v1.Pod) {
	r.Queue.RetryOthers = r.Queue.RetryOthers || pod.Spec.NodeName != ""
	if p := r.Tracked(pod); p != nil {
		p.Deleted, p.Workload.changed = true, true
	}
	deleted, changed := workload.Collect(r.Objects(), pod)
	for _, obj := range append(deleted, pod) {
		r.Delete(obj)
	}
	r.State = r.State.With(changed...)
}
