package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// Inspect answers for the cluster as it stands.
//
// The subjects are the named pods and workloads. With no name they are every unscheduled pod,
// under its top owner, every workload that lacks pods or whose rollout has stopped, and every
// pod that has a node and cannot start.
// Each pending pod is judged against the snapshot alone, not against the others, unless they are a gang.
func (s *Simulator) Inspect(ctx context.Context, names ...Ref) (_ *Outcome, err error) {
	defer fault.Recover(&err)
	in := &inspection{Simulator: s, answers: newAnswers(s.state())}
	if err := s.answerable(); err != nil {
		return nil, err
	}
	cases, err := in.selectCases(names)
	if err != nil {
		return nil, err
	}
	if in.crowdedOut, err = s.crowdedOut(ctx); err != nil {
		return nil, err
	}
	// With no case at all, a closed simulator or an ended context is still an error.
	err = fault.Each(ctx, max(1, len(cases)), func(ctx context.Context, i int) error {
		return s.shared().With(ctx, func(ctx context.Context, w *session.Worker) error {
			if len(cases) == 0 {
				return nil
			}
			return in.inspect(s.newRun(ctx, w), cases[i])
		})
	})
	if err != nil {
		return nil, err
	}

	outcome := &Outcome{Question: QuestionInspect, KubernetesVersion: s.shared().Version, Subjects: []Subject{}}
	var assumed []predicates.MissingObject
	var own warningList
	guessed := sets.New[predicates.Name]()
	for _, c := range cases {
		// A workload that turns out to want nothing more was not worth a look.
		if c.named || !c.subject.OK || len(c.subject.Pods)+c.subject.Updating > 0 || c.subject.Hold == ZeroReplicas ||
			c.subject.Outage != nil {
			outcome.Subjects = append(outcome.Subjects, c.subject)
			assumed, guessed = append(assumed, c.assumed...), guessed.Union(c.guessed)
			for _, warning := range c.warnings {
				own.put(warning)
			}
		}
	}
	guesses, err := s.secondGuess(outcome.Subjects, guessed, func(other *Simulator) (*Outcome, error) {
		return other.Inspect(ctx, names...)
	})
	if err != nil {
		return nil, err
	}
	warnings := slices.Concat(s.warningsFor(outcome.Subjects, assumed), own, guesses)
	if len(in.podless) > 0 && s.sight().described {
		warnings.add(WarningPodsMissing, "%s has pods that are not described. Add the output of: kubectl describe pods", prose.Few(in.podless))
	} else if len(in.podless) > 0 {
		warnings.addPodless(in.podless)
	}
	outcome.Scope = s.scopeOf(outcome.Subjects)
	if len(names) == 0 {
		outcome.Scope = s.scope()
		s.warnOfUnseenWorkloads(&warnings)
	}
	s.warnOfTheUnexplained(&warnings, outcome.Subjects)
	outcome.Warnings = warnings.public()
	return outcome, nil
}

type inspection struct {
	*Simulator
	answers    *answers
	gangTrials sync.Map
	// crowdedOut is nil unless autoscalers are at work.
	crowdedOut sets.Set[string]
	// podless are the workloads whose status counts pods that the snapshot lacks.
	podless []string
}

// inspectionCase is one subject: the workloads to run for it, or else its pods.
type inspectionCase struct {
	subject   Subject
	owners    *workload.Owners
	workloads []store.Object
	pods      []*v1.Pod
	named     bool
	assumed   []predicates.MissingObject
	warnings  warningList
	guessed   sets.Set[predicates.Name]
}

func (in *inspection) inspect(r *run, c *inspectionCase) error {
	r.observing = true
	r.gangTrials = &in.gangTrials
	for _, obj := range c.workloads {
		ro, err := r.startWorkload(c.subject, obj, c.owners, nil)
		if err == nil {
			err = in.judgePending(r, ro)
		}
		if err != nil {
			return err
		}
	}
	if len(c.pods) > 0 || len(c.workloads) == 0 {
		ro, err := r.start(c.subject, workload.Unmanaged(c.pods), nil)
		if err == nil {
			err = in.judgePending(r, ro)
		}
		if err != nil {
			return err
		}
	}
	parts, err := r.concludeAll()
	if err != nil {
		return err
	}
	c.subject, c.assumed, c.warnings, c.guessed = merge(parts), r.assumed, r.warnings, r.guessed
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
		if m.final {
			continue
		}
		if ref, inGang := gang.Of(r.objects(), m.pod); inGang && !in.session().Economy().NoGangs {
			t, err := r.tryGang(ref)
			if err != nil {
				return err
			}
			r.tell(m, t)
		} else {
			result, err := answers.judge(r.ctx, in.Simulator, r.worker, m)
			if err != nil {
				return err
			}
			m.result, m.judgedIn = &result, r.state
		}
		if m.result.Verdict == Schedulable {
			m.result.Provisioning = provisioning(r.objects(), m.pod)
		}
		m.final = m.result.Verdict != Unschedulable || in.crowdedOut == nil || in.crowdedOut.Has(store.Name(m.pod))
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

// merge joins what has one top owner, such as the Jobs of a CronJob.
func merge(parts []Subject) Subject {
	subject := parts[0]
	for _, part := range parts[1:] {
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
		subject.noteMutations(part.Mutations)
		for _, node := range part.NewNodes {
			if !slices.Contains(subject.NewNodes, node) {
				subject.NewNodes = append(slices.Clip(subject.NewNodes), node)
			}
		}
		subject.Records = slices.Concat(subject.Records, part.Records)
		subject.Pods = slices.Concat(subject.Pods, part.Pods)
		if len(subject.Refusals) == 0 {
			subject.Refusals = part.Refusals
		}
	}
	return subject
}

func (in *inspection) newCase(owners *workload.Owners, namespace string, top workload.Owner, obj store.Object) *inspectionCase {
	c := &inspectionCase{owners: owners, subject: Subject{Kind: top.Kind, Namespace: namespace, Name: top.Name}}
	if obj != nil {
		c.subject.Object = in.asSupplied(obj)
	}
	return c
}

func (in *inspection) selectCases(names []Ref) ([]*inspectionCase, error) {
	if len(names) == 0 {
		return in.discover()
	}
	objects := in.state().Objects()
	var cases []*inspectionCase
	for _, name := range names {
		found, err := name.find(objects)
		if err != nil {
			return nil, err
		}
		obj, owners := found.object, workload.OwnersIn(objects, found.namespace)
		c := in.newCase(owners, found.namespace, found.Owner, obj)
		c.named = true
		if obj == nil {
			c.workloads, c.pods = owners.Under(found.Owner)
		} else if pod, ok := obj.(*v1.Pod); ok {
			if pod.Spec.NodeName == "" && !awaitsScheduler(pod) {
				return nil, fmt.Errorf("%s has ended or is being deleted, so it will never be scheduled", store.Describe(pod))
			}
			c.pods = []*v1.Pod{pod}
		} else if !workload.Is(obj) {
			return nil, fmt.Errorf("%s has no pod template", store.Describe(obj))
		} else if c.workloads = owners.Runs(obj); len(c.workloads) == 0 {
			c.workloads = []store.Object{obj}
		}
		cases = append(cases, c)
	}
	return cases, nil
}
