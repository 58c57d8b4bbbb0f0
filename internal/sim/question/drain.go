package question

import (
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/evict"
)

// Drain asks whether kubectl drain of some nodes would end, and their pods find other nodes.
type Drain struct{ Nodes []string }

func (Drain) Name() string                 { return "Drain" }
func (Drain) Title(targets string) string  { return "Draining " + targets }
func (q Drain) Scope() Scope               { return Scope{WholeCluster: true, Targets: q.Nodes, Drained: q.Nodes} }
func (Drain) Restore(asked Asked) Question { return Drain{asked.Targets} }

func (q Drain) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	return inOneRun(ctx, runner, func(r *sim.Run, answer *Answer) error {
		evacuation, err := evict.Close(r, q.Nodes, func(node *v1.Node) {
			node.Spec.Unschedulable = true
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule})
		})
		if err == nil {
			answer.Subjects, err = evacuation.Drain(q.Nodes)
		}
		return err
	})
}

func (q Drain) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return verifyAfterRollout(ctx, s, q, trial)
}
