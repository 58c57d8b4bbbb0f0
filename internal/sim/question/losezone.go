package question

import (
	"cmp"
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/evict"
	"github.com/podfit/podfit/internal/store"
)

// LoseZone asks what becomes of the pods of a zone whose nodes turn unreachable.
type LoseZone struct{ Zone string }

func (LoseZone) Name() string                { return "LoseZone" }
func (LoseZone) Title(targets string) string { return "Losing zone " + targets }
func (q LoseZone) Scope() Scope {
	return Scope{WholeCluster: true, Targets: []string{q.Zone}, LostZone: q.Zone}
}
func (LoseZone) Restore(asked Asked) Question { return LoseZone{cmp.Or(asked.Targets...)} }

func (q LoseZone) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	var nodes []string
	for node := range store.All[*v1.Node](runner.Session.Supplied()) {
		if q.Zone != "" && (node.Labels[v1.LabelTopologyZone] == q.Zone || node.Labels[v1.LabelFailureDomainBetaZone] == q.Zone) {
			nodes = append(nodes, node.Name)
		}
	}
	if len(nodes) == 0 {
		return nil, fault.Errorf(fault.ErrNotFound, "no node is in zone %q", q.Zone)
	}
	return inOneRun(ctx, runner, func(r *sim.Run, answer *Answer) error {
		r.LostZone = q.Zone
		evacuation, err := evict.Close(r, nodes, func(node *v1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoSchedule})
		})
		if err == nil {
			answer.Subjects, err = evacuation.Abandon()
		}
		return err
	})
}

func (q LoseZone) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return verifyAfterRollout(ctx, s, q, trial)
}
