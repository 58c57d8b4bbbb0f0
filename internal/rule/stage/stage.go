// Package stage has the rules about a subject that is stuck in the cluster although no simulation says why.
package stage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// OtherWarnings quotes the Warning Events and conditions whose reasons no other rule knows. They are the cause unless podfit has found one.
func OtherWarnings(s *diagnose.PodContext) (all []diagnose.Diagnosis) {
	seen := sets.New[string]()
	for i, r := range slices.Backward(s.Subject.Records) {
		if r.Stage != simulate.StageOther || seen.Has(r.Kind+" "+r.Reason) {
			continue
		}
		seen.Insert(r.Kind + " " + r.Reason)
		rank, record := diagnose.RankHold, &s.Subject.Records[i]
		cause, names := diagnose.CauseOf(record), message.Names{Namespace: s.Subject.Namespace}
		if hasOtherCause(s) && (cause.Topic != message.Queueing || s.Subject.Queue != nil) {
			rank = diagnose.RankNote
		}
		d := diagnose.Found("WarningRecorded", rank, "The cluster records the warning %s.", cmp.Or(r.Reason, r.Source)).Keyed("warning", r.Kind, r.Reason)
		if cause.Explains() {
			d.Summary = prose.Sentence(cause.Meaning(names)) + "."
			d = d.AlsoKeyed(d.Summary).Advise("%s", cause.Step(names))
		} else if rank != diagnose.RankNote {
			d = d.Advise("read in the log of %s what it needs for %s %s", cmp.Or(r.Reporter, "the controller that wrote that"), r.Kind, r.Name)
		}
		all = append(all, d.Cite(record))
	}
	return all
}

// hasOtherCause reports whether the simulation, or a record of a known reason, says why the subject is stuck.
func hasOtherCause(s *diagnose.PodContext) bool {
	known := slices.ContainsFunc(s.Subject.Records, func(r simulate.Record) bool {
		return r.Stage != simulate.StageOther && r.Stage != simulate.StageRollout
	})
	if s.Result == nil || known {
		return known
	} else if s.Result.Kubelet == nil {
		return s.Result.Verdict != simulate.Unknown
	}
	_, containerFails := observed.WaitingContainer(s.Pod)
	return containerFails || observed.RunningInitContainer(s.Pod) != nil
}

// Overdue explains a subject that podfit would let run, and that has not moved on within the grace period.
func Overdue(s *diagnose.PodContext) []diagnose.Diagnosis {
	pending, outage := s.Subject.Pending, s.Subject.Outage
	if s.Subject.OK || s.Result != nil || pending == nil || !pending.Overdue || len(s.Subject.Records) > 0 && !onlyStalled(s.Subject) ||
		outage != nil && outage.Confidence != simulate.Possible || s.Subject.Hold != "" {
		return nil
	}
	waited := prose.Age(time.Duration(*pending.Seconds) * time.Second)
	pod := store.Get[*v1.Pod](s.Supplied, s.Subject.Namespace, pending.Pod)
	switch {
	case pod == nil:
		return overdue("Its controller has not created its pods in %s, and nothing in the snapshot says why.", waited).
			SharedAs("Their controllers do not create their pods, and nothing says why.").Keyed("not-created", s.Subject.Kind).
			AdviseOnly("search the log of %s for %s", controllerOf(s), s.Subject.Name).AsList()
	case pod.Status.NominatedNodeName != "":
		node := pod.Status.NominatedNodeName
		return overdue("%s is nominated for %s, and has not been bound in %s.", pod.Name, node, waited).
			AdviseOnly("look for pods that do not finish terminating on %s; if there are none, search the scheduler's log for %s", node, pod.Name).AsList()
	}
	return notLookedAt(s, pod, waited).AsList()
}

func onlyStalled(subject *simulate.Subject) bool {
	return !slices.ContainsFunc(subject.Records, func(r simulate.Record) bool { return r.Stage != simulate.StageRollout })
}

func overdue(format string, args ...any) diagnose.Diagnosis {
	return diagnose.Found("Overdue", diagnose.RankHold, format, args...)
}

func controllerOf(s *diagnose.PodContext) string {
	if obj := diagnose.WorkloadOf(s.Subject); obj != nil && !store.KindOf(obj).Typed() {
		return "the operator behind " + s.Subject.Kind
	}
	return observed.ControllerManager
}

// notLookedAt tells a scheduler that has lost one pod from one that does no work, by the pods that were made since.
func notLookedAt(s *diagnose.PodContext, pod *v1.Pod, waited string) diagnose.Diagnosis {
	scheduler := cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName)
	later := s.Observed().ScheduledSince(pod)
	if later == nil {
		return overdue("%s would fit, but %s has not scheduled it in %s, nor any pod that was made since.", pod.Name, scheduler, waited).
			SharedAs("%s schedules no pods.", scheduler).Keyed("scheduler-idle", scheduler).
			AdviseOnly("check that the scheduler runs, and read its log")
	}
	again := "create " + pod.Name + " again"
	if owner := workload.OwnerOf(pod); owner.Name != "" {
		again = fmt.Sprintf("delete %s, so that %s %s creates another", pod.Name, owner.Kind, owner.Name)
	}
	return overdue("%s would fit, but no scheduler has looked at it in %s. %s has handled the later pod %s, so the scheduler runs, but has missed this pod.",
		pod.Name, waited, scheduler, store.Name(later)).
		SharedAs("%s runs, but has missed their pods.", scheduler).Keyed("scheduler-lost-pods", scheduler).
		AdviseOnly("%s; or restart the scheduler, which then reads all waiting pods again", again)
}
