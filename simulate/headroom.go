package simulate

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Headroom answers how many more replicas of a workload fit, and what stops the next.
//
// The manifests are applied first, and must hold exactly one pod or workload; it may be one
// from the snapshot. Replicas are then added, without preemption, until one fails. The
// subject's Headroom is their number, and its Pods and Refusals are those of the one that
// failed. It is OK if at least one more fits.
func (s *Simulator) Headroom(ctx context.Context, manifests ...runtime.Object) (*Outcome, error) {
	return s.answer(ctx, Outcome{Question: QuestionHeadroom, Manifests: manifests}, nil, func(r *run) ([]Subject, error) {
		if err := r.sim.seesWholeNodes(); err != nil {
			return nil, err
		}
		workloads, err := r.prepare()
		if err == nil {
			err = r.apply(workloads)
		}
		if err != nil {
			return nil, err
		}
		if len(r.rollouts) != 1 {
			return nil, fmt.Errorf("headroom is measured for one workload, and there are %d", len(r.rollouts))
		} else if unchecked := r.rollouts[0].controller.Unchecked; r.rollouts[0].controller.Hold == workload.NotChecked {
			return nil, fault.Errorf(fault.ErrIncomplete, "%s has no headroom to measure: %s", r.rollouts[0].subject.Name, unchecked)
		} else if r.rollouts[0].controller.Extra == nil {
			return nil, fmt.Errorf("a %s has one pod per node, so it has no headroom to measure", r.rollouts[0].subject.Kind)
		}
		subjects, err := r.concludeAll()
		if err != nil {
			return nil, err
		}
		if subjects[0].Headroom = new(0); subjects[0].OK {
			err = r.fill(r.rollouts[0], &subjects[0])
		}
		return append(subjects, r.rejected...), err
	})
}

func (r *run) fill(ro *rollout, subject *Subject) error {
	ro.mayPreempt, ro.hasPlaced = false, true
	// Where a quota may end it first, the matrix shows which nodes have filled.
	ro.filling = len(store.List[*v1.ResourceQuota](r.objects(), subject.Namespace)) == 0
	for creation := range ro.controller.Extra {
		if *subject.Headroom == MaxReplicas {
			return fault.Errorf(fault.ErrLimit, "more than %d replicas fit, which is the limit", MaxReplicas)
		}
		_, refusals, err := r.create(ro, creation)
		if err != nil {
			return err
		}
		if len(refusals) > 0 {
			ro.subject.Refusals, ro.plan = refusals, workload.Plan{Create: slices.Values([]workload.Creation{creation})}
			subject.Refusals = refusals
			subject.Pods, _, err = r.uncreated(ro)
			subject.OK, subject.After = *subject.Headroom > 0, r.after()
			return err
		}
		m := ro.members[len(ro.members)-1]
		if !m.final {
			if err := r.attempt(m); err != nil {
				return err
			}
		}
		if result := r.resultOf(m); !m.final || !result.Placed() {
			subject.Pods, subject.ClaimRefusals = []PodResult{result}, ro.subject.ClaimRefusals
			subject.OK, subject.After = *subject.Headroom > 0, r.after()
			return nil
		}
		*subject.Headroom++
	}
	return nil
}
