package explain

import (
	"cmp"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/podfit/podfit/internal/fix/patch"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// withRollback adds helm rollback to the fixes of a workload whose upgrade is stuck. It comes second to a fix that gives nothing up.
func (e *explainer) withRollback(s *Subject, fixes []Fix) ([]Fix, error) {
	rollback, err := e.rollback(s)
	if e.stopped(err) {
		return fixes, nil
	} else if rollback == nil || err != nil {
		return fixes, err
	}
	at := 0
	if len(fixes) > 0 && (fixes[0].Verified && !fixes[0].TradeOff || fixes[0].Kind == Manual && !rollback.Verified) {
		at = 1
	}
	return slices.Insert(fixes, at, *rollback), nil
}

// rollback returns nil unless Helm alone manages the subject, and its last revision ran.
func (e *explainer) rollback(s *Subject) (*Fix, error) {
	obj, _ := s.Object.(store.Object)
	if obj == nil || !e.cluster.Scope.ReadOnly {
		return nil, nil
	}
	owners := workload.OwnersIn(e.cluster.Supplied, s.Namespace)
	if _, obj = owners.Top(obj); obj == nil {
		return nil, nil
	}
	release := manager.Of(obj)
	if release == nil || release.Tool != "Helm" || release.Name == "" {
		return nil, nil
	}
	command := shellescape.QuoteCommand([]string{"helm", "rollback", "--namespace=" + cmp.Or(release.Namespace, s.Namespace), "--", release.Name})
	step := "roll Helm release " + release.Name + " back to its last revision, with helm rollback"
	const caution = "That undoes the whole upgrade. Check with helm history that the last revision is the one that ran."
	earlier := workload.RolledBack(obj, owners)
	if earlier == nil {
		if traits := workload.Of(obj).Traits(); s.Outdated == 0 || !traits.Identity && !traits.PerNode {
			return nil, nil
		}
		untested := manualFix(step + ": " + command)
		if untested.Cautions = []string{caution}; workload.Of(obj).Traits().Identity {
			untested.Cautions = append(untested.Cautions, "Afterwards delete the pod that is stuck, since a StatefulSet does not replace it by itself.")
		}
		return &untested, nil
	}
	outcome, err := e.cluster.Sim.Apply(e.searching, earlier)
	if err != nil || !outcome.OK() {
		return nil, err
	}
	operations, err := patch.Between(obj, earlier)
	change := Change{
		Op: OpPatch, Kind: store.KindOf(obj).Kind, Namespace: s.Namespace, Name: obj.GetName(), Command: command, Step: 1,
		Patch: xslices.Map(operations, func(o patch.Operation) PatchOperation { return PatchOperation(o) }),
	}
	return &Fix{
		Summary: prose.Sentence(step), Kind: ChangeWorkload, Verified: true, Result: "its earlier pod template runs",
		Steps: []string{step}, Cautions: []string{caution}, Changes: []Change{change},
	}, err
}
