package sim

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file asks whether a simulation of the baseline has a failure that the cluster has recorded.

// runOn starts a run on another session, with r's worker.
func (r reconciler) runOn(s *session.Session) *Run {
	return Runner{s, r.extensions}.newRun(r.Ctx, r.Worker)
}

// reproducesRefusal reports whether podfit's admission refuses the baseline's workload in the recorded way.
func (r reconciler) reproducesRefusal(obj store.Object, refusal *observed.Failure) (bool, error) {
	return r.baseline().Reproduces(store.KindAndName(obj), func(loaded *session.Session) (bool, error) {
		again := r.runOn(loaded.InMode(session.Mode{Trial: true, NoPreemption: true, IgnoreRecords: true}))
		again.ReadOnly = true
		was := again.Objects().GetByKey(obj)
		controller, err := workload.For(was, workload.OwnersIn(again.Objects(), obj.GetNamespace()))
		if err != nil {
			return false, err
		}
		w, err := again.StartController(Subject{}, controller)
		if err != nil {
			return false, err
		}
		if err := (reconciler{again, w}).loadInjections(was); err != nil {
			return false, err
		}
		err = again.sync(w)
		return slices.ContainsFunc(slices.Concat(w.ownRefusals, w.Subject.Refusals), func(own Refusal) bool {
			return strings.Contains(refusal.Message, firstWords(own)) || refusal.Message == ""
		}), err
	})
}

// firstWords returns how a refusal's cause begins. The later words hold numbers, and lists in map order.
func firstWords(refusal Refusal) string {
	words := strings.Fields(strings.TrimPrefix(refusal.Cause.Error(), "["))
	return strings.Join(words[:min(3, len(words))], " ")
}

// reproducesUnschedulable reports whether a pod that now fits did not in the baseline.
func (r reconciler) reproducesUnschedulable(p *Pod) (bool, error) {
	if r.ReadOnly && !r.Session.HasWhatIf() {
		return false, nil
	} else if p.Gang != nil {
		return r.baseline().Reproduces(p.Gang.Key(), func(loaded *session.Session) (bool, error) { return p.Gang.FailsIn(r.runOn(loaded)) })
	}
	key := cmp.Or(p.Signature.Spec+p.Signature.Selection+p.Signature.Storage+p.Signature.AffinityKey, store.KindAndName(p.Object))
	return r.baseline().Reproduces(key, func(loaded *session.Session) (bool, error) {
		again := r.runOn(loaded)
		pod := again.Objects().GetByKey(p.Object).(*v1.Pod)
		whole := r.Session.Coverage().Shows(coverage.Specs)
		decision, err := again.Scheduler().Decide(pod, engine.Request{Options: engine.Options{NoMatrixIfFits: true, NoMatrix: whole}})
		if !whole {
			return r.accountsFor(new(again.ResultOf(pod, decision)), r.baseline().SchedulingFailure(pod)), err
		}
		return decision.Outcome != engine.Fits && decision.Outcome != engine.Preempts, err
	})
}

// manifestAccountsFor reports whether a pod's spec is partly hidden, and a new pod of its workload fails as it has. f may be nil.
func (r reconciler) manifestAccountsFor(subject *Subject, p *Pod, f *observed.Failure) bool {
	return f != nil && !coverage.ObjectShows(p.Object, coverage.Affinity) && slices.ContainsFunc(subject.Pods, func(result PodResult) bool {
		return result.Verdict == Unschedulable && coverage.ObjectShows(result.Pod, coverage.Specs) && r.accountsFor(&result, f)
	})
}

// accountsFor reports whether a result has the recorded failure, in the words of any release. Each recorded reason must
// reject as many nodes as it counts, or as many as it could of those that the input shows.
func (r reconciler) accountsFor(result *PodResult, f *observed.Failure) bool {
	if f.Message == result.Message || f.Message == "" {
		return true
	} else if message.IsBindingTimeout(f.Message) {
		return len(result.Provisioning) > 0 || result.Matrix.count(rejectedFor(message.Reason{Rule: predicates.VolumeBinding})) > 0
	}
	recorded := message.ParseScheduling(f.Message)
	unseen := recorded.Nodes - result.Matrix.count(func(Row) bool { return true })
	if recorded.Nodes > 0 && unseen != 0 && r.Session.Coverage().Shows(coverage.Specs) {
		return false
	}
	return result.Verdict == Unschedulable && !slices.ContainsFunc(recorded.Reasons, func(reason message.Reason) bool {
		return result.Matrix.count(rejectedFor(reason)) < max(1, reason.Nodes)-max(0, unseen)
	})
}

// rejectedFor returns the test of whether a node rejects the pod for a recorded reason.
func rejectedFor(reason message.Reason) func(Row) bool {
	return func(row Row) bool {
		return slices.ContainsFunc(row.Rejections, func(r Rejection) bool {
			return r.Predicate == reason.Rule && (reason.Obstacle != message.Insufficient || r.Reason == "Insufficient "+reason.Name)
		})
	}
}

// untouched reports whether nothing since the baseline can have helped a workload. A what-if can have if it changes the
// workload, its pods or their claims, or if something was in the workload's way that podfit can tell from a what-if.
func (r reconciler) untouched(subject *Subject) (bool, error) {
	if !r.Session.HasWhatIf() {
		return r.ReadOnly || !r.w.changed, nil
	}
	records, baseline := &r.w.Records, r.baseline()
	if !r.ReadOnly || len(subject.Pods) == 0 && records.Stall == nil {
		return false, nil
	}
	own, about := xslices.Map(xslices.Filter(r.w.Pods, func(p *Pod) bool { return p.Existed }), func(p *Pod) *v1.Pod { return p.Object }), records.about
	var parts []store.Object
	if about != nil {
		history, err := baseline.OfWorkload(about)
		if err != nil || history.Refusal != nil || history.Rejection != nil {
			return false, err
		}
		own, parts = append(own, baseline.PodsOf(about)...), append(parts, about)
	}
	for _, pod := range own {
		parts = append(parts, pod)
		for _, claim := range volumes.Claims(baseline.Objects(), pod) {
			parts = append(parts, claim)
		}
	}
	changed := func(obj store.Object) bool {
		was := baseline.Objects().GetByKey(obj)
		return was == nil || !r.unchanged(was)
	}
	if len(parts) == 0 || slices.ContainsFunc(parts, changed) {
		return false, nil
	}
	stuck, err := baseline.Reproduces("stuck "+store.KindAndName(parts[0]), func(loaded *session.Session) (bool, error) {
		return r.stuckIn(loaded, own)
	})
	return !stuck, err
}

// stuckIn reports whether a simulation finds anything in the way of the workload, or of some pods that have none.
func (r reconciler) stuckIn(loaded *session.Session, pods []*v1.Pod) (_ bool, err error) {
	again := r.runOn(loaded.InMode(session.Mode{Trial: true, IgnoreRecords: true}))
	again.ReadOnly = true
	if about := r.w.Records.about; about != nil {
		_, err = again.StartWorkload(Subject{}, again.Objects().GetByKey(about), workload.OwnersIn(again.Objects(), about.GetNamespace()), nil)
	} else {
		asLoaded := xslices.Map(pods, func(pod *v1.Pod) *v1.Pod { return again.Objects().GetByKey(pod).(*v1.Pod) })
		_, err = again.StartController(Subject{}, workload.Unmanaged(asLoaded))
	}
	if err != nil {
		return false, err
	}
	subjects, err := again.Conclude()
	return err == nil && (!subjects[0].OK || subjects[0].Hold != ""), err
}
