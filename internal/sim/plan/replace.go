package plan

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// replace drains a node and deletes it. New nodes like some models come ahead of that and, to renew it, one like it afterwards.
// If the step fails, the session stays as it was.
func (p *Planner) replace(ctx context.Context, s *session.Session, node *v1.Node, ahead []*v1.Node, renew bool) (Step, *session.Session, error) {
	next, err := withNodes(ctx, s, ahead)
	if err != nil {
		return Step{}, s, err
	}
	step, drained, err := p.ask(ctx, next, question.Drain{Nodes: []string{node.Name}})
	if err != nil || !step.OK && !step.onlyWaits() {
		return step, s, err
	}
	err = sim.Runner{Session: drained}.Do(ctx, func(r *sim.Run) error {
		daemons, name := r.PodsOn(node.Name), pools.FreshNames(r.Objects(), node.Name, 1)[0]
		r.RemoveNode(node)
		// A spread counts an empty node until it is deleted.
		if !step.OK {
			waiting, err := schedule(r, step.waiting())
			if err != nil || waiting() > 0 {
				return err
			}
			step.OK, step.Answer.Subjects = true, nil
		}
		if renew {
			if err := r.AddNodeLike(node, daemons, name); err != nil {
				return err
			}
		}
		s = s.After(r.State)
		return r.Ctx.Err()
	})
	return step, s, err
}

// onlyWaits reports whether all that is wrong with a step is that some new pods have no node.
func (s Step) onlyWaits() bool {
	return !slices.ContainsFunc(s.Answer.Subjects, func(subject sim.Subject) bool {
		return len(subject.Pods) == 0 || len(subject.Refusals) > 0 ||
			slices.ContainsFunc(subject.Pods, func(r sim.PodResult) bool { return r.Verdict != sim.Unschedulable })
	})
}

// schedule tries some Pending pods without their controllers. It returns a function that counts those that still wait.
func schedule(r *sim.Run, pods []*v1.Pod) (waiting func() int, _ error) {
	w, err := r.StartController(sim.Subject{}, workload.Unmanaged(pods))
	if err != nil {
		return nil, err
	}
	w.HasBound, w.NoPreemption = true, true
	return func() int { return len(xslices.Filter(w.Pods, func(pod *sim.Pod) bool { return !pod.Final })) }, r.Scheduler().ScheduleAll()
}
