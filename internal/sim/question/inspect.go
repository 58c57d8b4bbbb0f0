package question

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/discover"
	"github.com/podfit/podfit/internal/sim/extension"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Inspect asks why some pods and workloads of the cluster, or all that are in trouble, do not run.
type Inspect struct{ Names []sim.Ref }

func (Inspect) Name() string                { return "Inspect" }
func (Inspect) Title(targets string) string { return cmp.Or(targets, "The cluster") + " as it stands" }
func (q Inspect) Scope() Scope              { return Scope{WholeCluster: len(q.Names) == 0, ReadOnly: true} }
func (Inspect) Restore(Asked) Question      { return Inspect{} }

// Ask gives each subject a run of its own.
func (q Inspect) Ask(ctx context.Context, runner sim.Runner) (_ *Answer, err error) {
	s, in := runner.Session, &inspection{named: len(q.Names) > 0, results: &sim.ResultCache{State: runner.Session.State()}}
	var targets []*discover.Target
	var podless []string
	if in.named {
		targets, err = discover.Named(s, q.Names)
	} else {
		targets, podless, err = discover.Troubled(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	if in.withoutNewNode, err = podsWithoutNewNode(ctx, runner); err != nil {
		return nil, err
	}
	notes := make([]sim.Notes, len(targets))
	// With no target at all, a closed simulator or an ended context is still an error.
	err = fault.Each(ctx, max(1, len(targets)), func(ctx context.Context, i int) error {
		return runner.Do(ctx, func(r *sim.Run) error {
			if len(targets) == 0 {
				return nil
			}
			err := in.inspect(r, targets[i])
			notes[i] = r.Notes
			return err
		})
	})
	if err != nil {
		return nil, err
	}

	answer := &Answer{}
	for i, t := range targets {
		if in.named || isWorthReporting(&t.Subject) {
			answer.Subjects = append(answer.Subjects, t.Subject)
			answer.Notes.Merge(notes[i])
		}
	}
	s.Coverage().WarnOfMissingPods(&answer.Gaps, podless)
	if !in.named {
		s.Coverage().WarnOfMissingWorkloads(&answer.Gaps)
	}
	warnOfUnexplained(&answer.Gaps, s, answer.Subjects)
	return answer, nil
}

// Verify applies the workloads again. As in Ask, other Pending pods do not compete with them.
func (Inspect) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	mode := s.Mode()
	mode.IgnorePendingPods = true
	return Ask(ctx, s.InMode(mode), Apply{Manifests: trial.Manifests, named: true})
}

// isWorthReporting is false for a workload that turns out to have all that it wants.
func isWorthReporting(s *sim.Subject) bool {
	return !s.OK || len(s.Pods)+s.Updating > 0 || s.Hold == workload.ZeroReplicas || s.Outage != nil || s.IdleByTaints()
}

// inspection is what the runs of one Inspect share.
type inspection struct {
	named   bool
	results *sim.ResultCache
	// withoutNewNode is the result of podsWithoutNewNode.
	withoutNewNode sets.Set[string]
}

// podsWithoutNewNode returns the Pending pods that get no node when all of them ask the autoscalers at once. Two subjects that
// are judged alone must not both be promised the last of a limit. It returns nil if no autoscaler is at work.
func podsWithoutNewNode(ctx context.Context, runner sim.Runner) (sets.Set[string], error) {
	s := runner.Session
	if !s.Mode().ScaleUp || !s.HasAutoscaler(s.State().Objects()) || len(s.PendingPods()) == 0 {
		return nil, nil
	}
	left := sets.New[string]()
	// In this run a gang competes with the other pods, so its attempts are not shared.
	runner.Extensions = extension.All()
	return left, runner.Do(ctx, func(r *sim.Run) error {
		w, err := r.StartController(sim.Subject{}, workload.Unmanaged(s.PendingPods()))
		if err != nil {
			return err
		}
		r.ReadOnly, w.HasBound = true, true
		err = r.Settle()
		for _, p := range w.Pods {
			if !p.Final {
				left.Insert(store.Name(p.Object))
			}
		}
		return err
	})
}

// inspect fills in the target's subject.
func (in *inspection) inspect(r *sim.Run, t *discover.Target) error {
	r.ReadOnly = true
	for _, obj := range t.Workloads {
		w, err := r.StartWorkload(t.Subject, obj, t.Owners, nil)
		if err == nil {
			w.MustRun = in.named
			err = in.judgePending(r, w)
		}
		if err != nil {
			return err
		}
	}
	if len(t.Pods) > 0 || len(t.Workloads) == 0 {
		w, err := r.StartController(t.Subject, workload.Unmanaged(t.Pods))
		if err == nil {
			err = in.judgePending(r, w)
		}
		if err != nil {
			return err
		}
	}
	parts, err := r.Conclude()
	if err != nil {
		return err
	}
	t.Subject = sim.Merge(parts...)
	sim.AddOutage(r.Session, &t.Subject, t.Workloads)
	return nil
}

// judgePending gives each Pending pod its result without binding it. Only a pod that a new node would take is tried again.
func (in *inspection) judgePending(r *sim.Run, w *sim.Workload) error {
	results := in.results
	if r.State != results.State {
		results = &sim.ResultCache{State: r.State}
	}
	for _, p := range w.Pods {
		if p.Final {
			continue
		}
		if attempt, err := r.TryGang(p); err != nil {
			return err
		} else if attempt != nil {
			attempt.Report(r, p)
		} else if result, err := results.Judge(r, p); err != nil {
			return err
		} else {
			p.Result, p.JudgedIn = &result, r.State
		}
		if p.Result.Verdict == sim.Schedulable {
			p.Result.Provisioning = r.Session.Baseline().Provisioning(r.Objects(), p.Object)
		}
		p.Final = p.Result.Verdict != sim.Unschedulable || in.withoutNewNode == nil || in.withoutNewNode.Has(store.Name(p.Object))
	}
	return nil
}

// warnOfUnexplained is for dumped subjects that would run and do not, with no record of why.
func warnOfUnexplained(warnings *store.Warnings, s *session.Session, subjects []sim.Subject) {
	var waiting []string
	for _, subject := range subjects {
		obj, known := subject.Object.(store.Object)
		waits := slices.ContainsFunc(subject.Pods, func(r sim.PodResult) bool {
			return r.Verdict != sim.Bound && (known && apiserver.FromCluster(obj) || !apiserver.Simulated(r.Pod))
		})
		if subject.OK && waits && subject.Updating+len(subject.NewNodes) == 0 {
			waiting = append(waiting, fmt.Sprintf("%s %s/%s", subject.Kind, subject.Namespace, subject.Name))
		}
	}
	lead := fmt.Sprintf("%s %s not running all pods, although podfit finds nothing in the way.",
		prose.Few(waiting), prose.Pick(len(waiting), "is", "are"))
	switch {
	case len(waiting) == 0 || s.HasWhatIf():
	case s.Coverage().Lacks(store.KindFor[*v1.Event]()):
		warnings.AddGap(store.Unexplained, "%s The snapshot holds no Events, which might say why.", lead)
	default:
		warnings.Add(store.Unexplained, "%s The snapshot may have been taken too soon.", lead)
	}
}
