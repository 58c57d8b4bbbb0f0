package question

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/manifest"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Headroom asks how many more replicas of the one workload among some manifests fit.
type Headroom struct{ Manifests []runtime.Object }

func (Headroom) Name() string                { return "Headroom" }
func (Headroom) Title(targets string) string { return "Room for more of " + targets }
func (Headroom) Scope() Scope                { return Scope{FixedNodes: true} }
func (Headroom) Restore(Asked) Question      { return Headroom{} }

func (q Headroom) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	return inOneRun(ctx, runner, func(r *sim.Run, answer *Answer) error {
		if err := r.Session.Coverage().RequireWholeNodes(); err != nil {
			return err
		}
		release, err := manifest.Prepare(r, q.Manifests, manifest.Options{})
		if err == nil {
			err = release.Start()
		}
		if err != nil {
			return err
		} else if err := checkScalable(r.Workloads); err != nil {
			return err
		}
		subjects, err := r.Conclude()
		if err != nil {
			return err
		}
		if subjects[0].Headroom = new(0); subjects[0].OK {
			err = fill(r, r.Workloads[0], &subjects[0])
		}
		answer.setRelease(release, subjects)
		return err
	})
}

func (Headroom) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return Ask(ctx, s, Headroom{trial.Manifests})
}

func checkScalable(workloads []*sim.Workload) error {
	if len(workloads) != 1 {
		return fmt.Errorf("headroom is measured for one workload, and there are %d", len(workloads))
	} else if w := workloads[0]; w.Controller.Hold == workload.NotChecked {
		return fault.Errorf(fault.ErrIncomplete, "%s has no headroom to measure: %s", w.Subject.Name, w.Controller.Unchecked)
	} else if w.Controller.Extra == nil {
		return fmt.Errorf("a %s has one pod per node, so it has no headroom to measure", w.Subject.Kind)
	}
	return nil
}

// fill adds replicas until one fails, and gives the subject their number and that one's result.
func fill(r *sim.Run, w *sim.Workload, subject *sim.Subject) error {
	w.NoPreemption, w.HasBound = true, true
	// Where a quota may end it first, the matrix shows which nodes have filled.
	w.Filling = len(store.List[*v1.ResourceQuota](r.Objects(), subject.Namespace)) == 0
	for creation := range w.Controller.Extra {
		if *subject.Headroom == sim.MaxReplicas {
			return fault.Errorf(fault.ErrLimit, "more than %d replicas fit, which is the limit", sim.MaxReplicas)
		}
		refusals, err := r.API().CreatePod(w, creation)
		if err != nil {
			return err
		}
		if len(refusals) > 0 {
			subject.Pods, _, err = r.JudgeUncreated(w, slices.Values([]workload.Creation{creation}))
			subject.Refusals, subject.OK, subject.After = refusals, *subject.Headroom > 0, r.Contents()
			return err
		}
		p := w.Pods[len(w.Pods)-1]
		if !p.Final {
			if err := r.Scheduler().ScheduleOne(p); err != nil {
				return err
			}
		}
		if result := r.FinalResult(p); !p.Final || !result.Placed() {
			subject.Pods, subject.ClaimRefusals = []sim.PodResult{result}, w.Subject.ClaimRefusals
			subject.OK, subject.After, subject.Queue = *subject.Headroom > 0, r.Contents(), w.Subject.Queue
			return nil
		}
		*subject.Headroom++
	}
	return nil
}
