package simulate

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/apiserver"
	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
)

// Inspect answers for the cluster as it stands.
//
// The subjects are the named pods and workloads. With no name they are every unscheduled pod,
// under its top owner, every workload that lacks pods, and every pod that its kubelet cannot
// start. Each pending pod is judged against the snapshot alone, not against the others.
func (s *Simulator) Inspect(ctx context.Context, names ...Ref) (*Outcome, error) {
	in := &inspection{Simulator: s, answers: newAnswers(s.cluster.State), clock: sync.OnceValue(s.readClock)}
	cases, err := in.selectCases(names)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range cases {
		group.Go(func() error {
			return s.with(ctx, func(ctx context.Context, w *worker) error { return in.inspect(s.newRun(ctx, w), c) })
		})
	}
	if len(cases) == 0 {
		group.Go(func() error { return s.with(ctx, func(context.Context, *worker) error { return nil }) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	outcome := &Outcome{Question: QuestionInspect, KubernetesVersion: s.version, Subjects: []Subject{}}
	var assumed []predicates.MissingObject
	for _, c := range cases {
		// A workload that turns out to want nothing more was not worth a look.
		if c.named || !c.subject.OK || len(c.subject.Pods) > 0 || c.subject.Hold == ZeroReplicas || c.subject.Outage != nil {
			outcome.Subjects = append(outcome.Subjects, c.subject)
			assumed = append(assumed, c.assumed...)
		}
	}
	outcome.Warnings = s.warningsFor(outcome.Subjects, assumed)
	if len(in.podless) > 0 {
		outcome.Warnings = append(outcome.Warnings, podlessWarning(in.podless))
	}
	return outcome, nil
}

type inspection struct {
	*Simulator
	answers *answers
	clock   func() clock
	// podless are the workloads whose status counts pods that the snapshot lacks.
	podless []string
}

// inspectionCase is one subject: the workloads to run for it, or else its pods.
type inspectionCase struct {
	subject   Subject
	owners    *controller.Owners
	workloads []store.Object
	pods      []*v1.Pod
	named     bool
	assumed   []predicates.MissingObject
}

func (in *inspection) inspect(r *run, c *inspectionCase) error {
	r.observing = true
	var workloads []*controller.Workload
	for _, obj := range c.workloads {
		workloads = append(workloads, controller.For(obj, c.owners))
	}
	if len(c.pods) > 0 {
		workloads = append(workloads, unmanaged(c.pods))
	}
	for _, workload := range workloads {
		ro, err := r.start(c.subject, workload, nil)
		if err != nil {
			return err
		}
		if err := in.judgePending(r, ro); err != nil {
			return err
		}
	}
	parts, err := r.concludeAll()
	if err != nil {
		return err
	}
	c.subject, c.assumed = merge(parts), r.assumed
	if c.subject.Outage = in.outage(c); c.subject.Outage != nil && c.subject.Outage.Confidence != Possible {
		c.subject.OK = false
	}
	return nil
}

// judgePending gives each pending pod its final answer without placing it.
func (in *inspection) judgePending(r *run, ro *rollout) error {
	answers := in.answers
	if r.state != answers.state {
		answers = newAnswers(r.state)
	}
	for _, m := range ro.members {
		if !m.final {
			result, err := answers.judge(r.ctx, in.scheduler, r.worker, m.pod)
			if err != nil {
				return err
			}
			if result.Verdict == Schedulable {
				result.Provisioning = provisioning(r.objects(), m.pod)
			}
			m.result, m.final = &result, true
		}
	}
	return nil
}

// provisioning lists the claims that the real scheduler has handed to their provisioner.
func provisioning(objects store.Store, pod *v1.Pod) (claims []string) {
	for _, claim := range volumes.Claims(objects, pod) {
		if volumes.Delayed(objects, claim) && volume.IsDelayBindingProvisioning(claim) && !apiserver.Simulated(pod) {
			claims = append(claims, claim.Name)
		}
	}
	return claims
}

// unmanaged stands in for a controller that does nothing.
func unmanaged(pods []*v1.Pod) *controller.Workload {
	return &controller.Workload{Desired: len(pods), Current: pods, Sync: func(_, _ []*v1.Pod) controller.Plan { return controller.Plan{} }}
}

// merge joins the Jobs of a CronJob.
func merge(parts []Subject) Subject {
	subject := parts[0]
	for _, part := range parts[1:] {
		subject.OK = subject.OK && part.OK
		subject.Desired += part.Desired
		subject.Running += part.Running
		subject.Hold = cmp.Or(subject.Hold, part.Hold)
		subject.Pods = slices.Concat(subject.Pods, part.Pods)
		if len(subject.Refusals) == 0 {
			subject.Refusals = part.Refusals
		}
	}
	return subject
}

func (in *inspection) newCase(owners *controller.Owners, namespace string, top controller.Owner, obj store.Object) *inspectionCase {
	c := &inspectionCase{owners: owners, subject: Subject{Kind: top.Kind, Namespace: namespace, Name: top.Name}}
	if obj != nil {
		c.subject.Object = in.supplied(obj)
	}
	return c
}

func (in *inspection) selectCases(names []Ref) ([]*inspectionCase, error) {
	if len(names) == 0 {
		return in.discover(), nil
	}
	objects := in.cluster.State.Objects()
	var cases []*inspectionCase
	for _, name := range names {
		obj, err := name.find(objects)
		if err != nil {
			return nil, err
		}
		owners := controller.OwnersIn(objects, obj.GetNamespace())
		c := in.newCase(owners, obj.GetNamespace(), controller.Owner{Kind: store.KindOf(obj).Kind, Name: obj.GetName()}, obj)
		c.named = true
		if pod, ok := obj.(*v1.Pod); ok {
			if pod.Spec.NodeName == "" && !awaitsScheduler(pod) {
				return nil, fmt.Errorf("%s has ended or is being deleted, so it will never be scheduled", store.Describe(pod))
			}
			c.pods = []*v1.Pod{pod}
		} else if c.workloads = runsOf(obj, owners); len(c.workloads) == 0 {
			c.workloads = []store.Object{obj}
		}
		cases = append(cases, c)
	}
	return cases, nil
}
