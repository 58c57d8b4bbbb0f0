package question

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
)

// LoseZone asks what becomes of the pods of some zones whose nodes turn unreachable.
type LoseZone struct {
	Zones []string
	// OutOfService is as in LoseNode.
	OutOfService bool
}

func (LoseZone) Name() string                { return "LoseZone" }
func (LoseZone) Title(targets string) string { return "Losing zone " + targets }
func (q LoseZone) Scope() Scope {
	return Scope{WholeCluster: true, Targets: q.Zones, LostZones: q.Zones}
}
func (LoseZone) Restore(asked Asked) Question { return LoseZone{Zones: asked.Targets} }

func (q LoseZone) Ask(ctx context.Context, runner sim.Runner) (*Answer, error) {
	var nodes []string
	for _, zone := range q.Zones {
		before := len(nodes)
		for _, info := range runner.Session.State().Nodes() {
			if labels := info.Node().Labels; zone != "" && slices.Contains([]string{labels[v1.LabelTopologyZone], labels[v1.LabelFailureDomainBetaZone]}, zone) {
				nodes = append(nodes, info.Node().Name)
			}
		}
		if len(nodes) == before {
			return nil, fault.Errorf(fault.ErrNotFound, "no node is in zone %q", zone)
		}
	}
	return lose(ctx, runner, nodes, q.Zones, q.OutOfService)
}

func (q LoseZone) Verify(ctx context.Context, s *session.Session, trial Trial) (*Answer, error) {
	return verifyAfterRollout(ctx, s, q, trial)
}
