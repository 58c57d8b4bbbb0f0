package question

import (
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/evict"
)

// LoseNode asks what becomes of the pods of some nodes that turn unreachable.
type LoseNode struct {
	Nodes []string
	// OutOfService has them tainted so, which deletes their pods for good.
	OutOfService bool
}

func (LoseNode) Name() string                { return "LoseNode" }
func (LoseNode) Title(targets string) string { return "Losing node " + targets }
func (q LoseNode) Scope() Scope {
	return Scope{WholeCluster: true, Targets: q.Nodes, LostNodes: q.Nodes}
}
func (LoseNode) Restore(asked Asked) Question { return LoseNode{Nodes: asked.Targets} }

func (q LoseNode) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	return lose(ctx, runner, q.Nodes, nil, q.OutOfService)
}

func (q LoseNode) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return verifyAfterRollout(ctx, s, q, trial)
}

// lose makes some nodes unreachable. The zones get no new node.
func lose(ctx context.Context, runner sim.Runner, nodes, zones []string, outOfService bool) (*Answer, error) {
	return inOneRun(ctx, runner, func(r *sim.Run, answer *Answer) error {
		r.LostZones = zones
		evacuation, err := evict.Close(r, nodes, func(node *v1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoSchedule})
		})
		if err == nil {
			answer.Subjects, err = evacuation.Abandon(outOfService)
		}
		return err
	})
}
