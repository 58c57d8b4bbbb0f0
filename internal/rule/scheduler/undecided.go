package scheduler

import (
	"cmp"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

func UndecidedPod(s *diagnose.PodContext) []diagnose.Diagnosis {
	if !s.IsUndecided() {
		return nil
	}
	said, need := s.SchedulerRecord(), coverage.NeedsPod
	d := diagnose.Found("Unseen", diagnose.RankQueue, "podfit cannot tell whether it fits: %s.", s.Coverage().WhyHidden(s.Objects, need))
	if !s.Coverage().Shows(coverage.Specs) && s.Supplied.GetByKey(s.Pod) == nil && s.Scope.ReadOnly {
		need = coverage.NeedsAll
		d = diagnose.Found("Unseen", diagnose.RankQueue, "It lacks pods, and the text does not show why.")
	}
	if said != nil {
		blamed, _ := observed.ParseSchedulerMessage(said.Message)
		var clauses []string
		need = coverage.NeedsNodes
		for _, b := range blamed {
			if need = max(need, b.Needs); b.Nodes > 0 {
				b.Meaning = "on " + prose.Count(b.Nodes, "node") + " " + b.Meaning
			}
			clauses = append(clauses, b.Meaning)
		}
		d = diagnose.Found("Unseen", diagnose.RankQueue, "The scheduler finds no node for it: %s. podfit cannot check that, since %s.",
			cmp.Or(strings.Join(clauses, "; "), "it gives no reason"), s.Coverage().WhyHidden(s.Objects, need)).Cite(said)
	}
	return append(d.AdviseOnly("%s", s.Coverage().HowToComplete(s.Objects, s.Pod, need)).AsList(), unboundClaims(s, need)...)
}

// unboundClaims needs no node, volume or class.
func unboundClaims(s *diagnose.PodContext, need coverage.Need) (all []diagnose.Diagnosis) {
	claims := store.KindFor[*v1.PersistentVolumeClaim]()
	for i := range s.Pod.Spec.Volumes {
		name := volumes.ClaimName(s.Pod, &s.Pod.Spec.Volumes[i])
		failure := s.RecordOf(simulate.StageProvision, "PersistentVolumeClaim", name)
		switch claim := s.ClaimNamed(name); {
		case name == "":
		case claim == nil && s.Coverage().Lists(claims) && !s.Coverage().Hides(claims):
			all = append(all, diagnose.Found("ClaimMissing", diagnose.RankHold, "It mounts claim %s, which does not exist.", name).
				AdviseRepair("create claim %s, or correct its name", name))
		case claim != nil && !volumes.Bound(claim) && (need == coverage.NeedsStorage || failure != nil):
			class := "names no StorageClass"
			if given := ptr.Deref(claim.Spec.StorageClassName, ""); given != "" {
				class = "asks for StorageClass " + given
			}
			all = append(all, diagnose.Found("ClaimUnbound", diagnose.RankHold, "Claim %s %s, and has no volume.", name, class).Cite(failure).
				AdviseRepair("find out why claim %s gets no volume; its Events say", name))
		}
	}
	return all
}
