package sim

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// AddOutage gives a concluded subject the evidence, if there is any, that the control plane is not acting on it.
// workloads are those that were run for it.
func AddOutage(s *session.Session, subject *Subject, workloads []store.Object) {
	if !s.Coverage().Shows(coverage.Timestamps) {
		return
	}
	if subject.Outage = controllerManagerOutage(s, subject, workloads); subject.Outage == nil {
		subject.Outage = schedulerOutage(s, subject)
	}
	if subject.Outage != nil && subject.Outage.Confidence != observed.Possible {
		subject.OK = false
	}
}

func controllerManagerOutage(s *session.Session, subject *Subject, workloads []store.Object) *observed.Outage {
	wouldCreate := slices.ContainsFunc(subject.Pods, func(r PodResult) bool {
		return r.Verdict != NotCreated && s.Supplied().GetByKey(r.Pod) == nil
	})
	for _, obj := range workloads {
		unobserved := workload.StatusOf(obj).Unobserved
		if apiserver.Simulated(obj) || !unobserved && !wouldCreate {
			continue
		}
		// If the controller has seen the workload, or is being refused, only its lease can show that it is down.
		ignored := unobserved && len(subject.Refusals) == 0
		if ignored || observed.LeaseOf(s.Supplied(), observed.ControllerManager) != nil {
			// The age of a later generation is unknown.
			if outage := s.Baseline().Outage(s.Supplied(), observed.ControllerManager, obj, obj.GetGeneration() <= 1 && ignored); outage != nil {
				return outage
			}
		}
	}
	return nil
}

func schedulerOutage(s *session.Session, subject *Subject) *observed.Outage {
	wouldRun := slices.ContainsFunc(subject.Pods, func(r PodResult) bool { return r.Placed() && r.Verdict != Bound })
	for _, result := range subject.Pods {
		_, attempt := podutil.GetPodCondition(&result.Pod.Status, v1.PodScheduled)
		reachesQueue := result.Verdict == Schedulable || result.Verdict == Preempts || result.Verdict == Unschedulable
		// Only a running scheduler nominates a node or asks for a volume.
		touched := result.Pod.Status.NominatedNodeName != "" || len(result.Provisioning) > 0
		// A gang's pods are left untouched for many reasons, and may be another scheduler's.
		_, inGang := gang.Of(s.Supplied(), result.Pod)
		if !reachesQueue || inGang || touched && attempt == nil || apiserver.Simulated(result.Pod) ||
			attempt != nil && result.Verdict == Unschedulable {
			continue
		}
		// Without a lease, the lack of an attempt is reported only for a pod that would run.
		if observed.LeaseOf(s.Supplied(), observed.Scheduler) != nil || attempt == nil && wouldRun {
			return s.Baseline().Outage(s.Supplied(), observed.Scheduler, result.Pod, attempt == nil)
		}
	}
	return nil
}
