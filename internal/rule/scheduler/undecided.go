package scheduler

import (
	"cmp"
	"strconv"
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

// UndecidedPod explains a pod of which the input hides too much, by what the scheduler has recorded.
func UndecidedPod(s *diagnose.PodContext) []diagnose.Diagnosis {
	if !s.IsUndecided() {
		return nil
	}
	shown, need := s.Coverage(), coverage.NeedsPod
	var d diagnose.Diagnosis
	if record := s.SchedulerRecord(); record != nil {
		d, need = fromSchedulersMessage(s, record)
	} else if !shown.Shows(coverage.Specs) && s.Supplied.GetByKey(s.Pod) == nil && s.Scope.ReadOnly {
		need = coverage.NeedsAll
		d = diagnose.Found("Unseen", diagnose.RankQueue, "It lacks pods, and the text does not show why.").Keyed("pods-absent")
	} else {
		d = diagnose.Found("Unseen", diagnose.RankQueue, "podfit cannot tell whether it fits: %s.", shown.WhyHidden(s.Objects, s.Pod, need)).
			Keyed("undecided")
	}
	return append(d.AdviseOnly("%s", shown.HowToComplete(s.Objects, s.Pod, need)).AsList(), unboundClaims(s, need)...)
}

// fromSchedulersMessage also returns the input that it would take to check the message.
func fromSchedulersMessage(s *diagnose.PodContext, record *simulate.Record) (_ diagnose.Diagnosis, need coverage.Need) {
	reasons, _ := observed.ParseSchedulerMessage(record.Message)
	var clauses, facts []string
	for _, reason := range reasons {
		clause := reason.Meaning
		if reason.Nodes > 0 {
			clause = "on " + prose.Count(reason.Nodes, "node") + " " + clause
		}
		need, clauses, facts = max(need, reason.Needs), append(clauses, clause), append(facts, reason.ID, strconv.Itoa(reason.Nodes))
	}
	d := diagnose.Found("Unseen", diagnose.RankQueue, "The scheduler finds no node for it: %s. podfit cannot check that, since %s.",
		cmp.Or(strings.Join(clauses, "; "), "it gives no reason"), s.Coverage().WhyHidden(s.Objects, s.Pod, need))
	return d.Keyed("recorded-unschedulable", facts...).Cite(record), need
}

// unboundClaims says what can be told of the pod's claims without any node, volume or class.
func unboundClaims(s *diagnose.PodContext, need coverage.Need) (all []diagnose.Diagnosis) {
	claims := store.KindFor[*v1.PersistentVolumeClaim]()
	for i := range s.Pod.Spec.Volumes {
		name := volumes.ClaimName(s.Pod, &s.Pod.Spec.Volumes[i])
		failure := s.RecordOf(simulate.StageProvision, "PersistentVolumeClaim", name)
		switch claim := s.ClaimNamed(name); {
		case name == "":
		case claim == nil && s.Coverage().Lists(claims, s.Pod.Namespace) == store.Yes:
			all = append(all, diagnose.Found("ClaimMissing", diagnose.RankHold, "It mounts claim %s, which does not exist.", name).
				Keyed("claim-missing", name).
				AdviseRepair("create claim %s, or correct its name", name))
		case claim != nil && !volumes.Bound(claim) && (need == coverage.NeedsStorage || failure != nil):
			class, given := "names no StorageClass", ptr.Deref(claim.Spec.StorageClassName, "")
			if given != "" {
				class = "asks for StorageClass " + given
			}
			all = append(all, diagnose.Found("ClaimUnbound", diagnose.RankHold, "Claim %s %s, and has no volume.", name, class).Cite(failure).
				Keyed("claim-without-volume", name, given).
				AdviseRepair("find out why claim %s gets no volume; its Events say", name))
		}
	}
	return all
}
