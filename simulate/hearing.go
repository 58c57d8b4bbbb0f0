package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file holds a simulation against what the cluster has recorded. A failure that podfit
// reproduces in the snapshot as it was loaded is podfit's to judge, also after a what-if. Any
// other stands until something is seen to answer it.

func (s *Simulator) past() *session.Past { return s.session().Past() }

// recall gives a rollout the history of its workload, as that is about to run.
func (r *run) recall(ro *rollout, obj store.Object) (err error) {
	if _, isPod := obj.(*v1.Pod); isPod || r.deaf {
		return nil
	}
	past := r.sim.past()
	if r.stillInjects() {
		if ro.injections, err = r.injectionsOf(obj, &ro.subject); err != nil {
			return err
		}
	}
	if sets := slices.Sorted(maps.Keys(ro.injections)); r.observing && len(sets) > 0 {
		ro.subject.Injected = injectionOf(ro.injections[sets[0]])
	}
	if ro.history, err = past.OfWorkload(obj); err != nil {
		return err
	}
	ro.workload = obj
	refusal := ro.history.Refusal
	if refusal == nil {
		return nil
	}
	if ro.refusalReproduced, err = r.reproducesRefusal(obj, refusal); err != nil || ro.refusalReproduced {
		return err
	}
	missing := max(1, ro.controller.Desired-len(ro.controller.Current))
	if past.IsResolved(refusal, r.objects(), r.supplied, missing) || r.mayAnswer(ro, refusal) {
		ro.history.Refusal = nil
	}
	return nil
}

// recallRefusal is recall for a workload, which may be nil, whose pods are displaced. Their
// replacements would meet the same refusal, unless it is a quota's: each frees its own share.
func (r *run) recallRefusal(ro *rollout, obj store.Object) error {
	if obj == nil {
		return nil
	}
	past := r.sim.past()
	history, err := past.OfWorkload(obj)
	if f := history.Refusal; f != nil && !past.IsResolved(f, r.objects(), r.supplied, 1) {
		if quota, _ := observed.QuotaOf(past.Objects(), obj.GetNamespace(), f.Message); quota == nil {
			ro.history.Refusal = f
		}
	}
	return err
}

// stillInjects is false once a what-if has removed all that could.
func (r *run) stillInjects() bool {
	mutates := func(objects store.Store) bool {
		return store.Has[*admissionv1.MutatingWebhookConfiguration](objects) || store.Has[*admissionv1.MutatingAdmissionPolicy](objects)
	}
	return mutates(r.objects()) || !mutates(r.sim.past().Objects())
}

// mayAnswer reports whether a manifest has overtaken a failure, and warns that it may come back.
func (r *run) mayAnswer(ro *rollout, f *observed.Failure) bool {
	if ro.workload == nil || !r.sim.past().TemplateChanged(ro.workload, f) {
		return false
	}
	r.warnOfRecurrence(ro, f)
	return true
}

func (r *run) warnOfRecurrence(ro *rollout, f *observed.Failure) {
	r.warnings.add(WarningMayRecur, "The cluster records a failure of %s that podfit does not simulate, "+
		"so it cannot tell whether the new template answers it: %s", store.Describe(ro.workload), prose.Quote(f.Reason, f.Message))
}

// reproducesRefusal reports whether admission, as podfit runs it, refuses the loaded workload in the recorded way.
func (r *run) reproducesRefusal(obj store.Object, refusal *observed.Failure) (bool, error) {
	return r.sim.past().Reproduces(store.Describe(obj), func(loaded *session.Session) (bool, error) {
		past := (*Simulator)(loaded.Sparing(session.Economy{Options: engine.Options{NoMatrixIfFits: true, NoPostFilter: true}}))
		again := past.newRun(r.ctx, r.worker)
		again.observing, again.deaf = true, true
		was := again.objects().GetByKey(obj)
		controller, err := workload.For(was, workload.OwnersIn(again.objects(), obj.GetNamespace()))
		if err != nil {
			return false, err
		}
		ro, err := again.start(Subject{}, controller, nil)
		if err != nil {
			return false, err
		}
		if ro.injections, err = again.injectionsOf(was, &ro.subject); err != nil {
			return false, err
		}
		err = again.sync(ro)
		return slices.ContainsFunc(slices.Concat(ro.barred, ro.subject.Refusals), func(own Refusal) bool {
			return strings.Contains(refusal.Message, gist(own)) || refusal.Message == ""
		}), err
	})
}

// gist is how a refusal's cause begins. Later words hold numbers, and lists in map order.
func gist(refusal Refusal) string {
	words := strings.Fields(strings.TrimPrefix(refusal.Cause.Error(), "["))
	return strings.Join(words[:min(3, len(words))], " ")
}

// recordedRefusal returns the refusal that a rollout's next pod would meet for all that podfit knows.
func (ro *rollout) recordedRefusal() []Refusal {
	f := ro.history.Refusal
	if f == nil || ro.refusalReproduced {
		return nil
	}
	message := cmp.Or(f.Message, f.Reason)
	return []Refusal{{Code: predicates.Recorded, Kind: "Pod", Message: message, Cause: errors.New(message)}}
}

// hear adds to a concluded subject the failures that stand.
func (r *run) hear(ro *rollout, subject *Subject) error {
	if r.deaf {
		return nil
	}
	if len(subject.Refusals) > 0 || subject.Displaced {
		r.note(subject, ro.history.Refusal, ro.refusalReproduced)
	}
	for _, m := range ro.members {
		if err := r.hearPod(m, subject); err != nil {
			return err
		}
	}
	for i := range subject.Pods {
		r.hearClaims(&subject.Pods[i], subject)
	}
	if f := ro.history.Rejection; f != nil && r.unchanged(f.About) && r.unchanged(r.nodeOf(f.About)) && !r.mayAnswer(ro, f) {
		r.note(subject, f, false)
	}
	r.hearRollout(ro, subject)
	return nil
}

// nodeOf returns the loaded node of a pod, or nil.
func (r *run) nodeOf(pod store.Object) store.Object {
	return r.sim.past().Objects().Get(store.KindFor[*v1.Node](), "", pod.(*v1.Pod).Spec.NodeName)
}

// unchanged reports whether no what-if or manifest has touched a loaded object, which may be nil.
func (r *run) unchanged(obj store.Object) bool { return obj == nil || r.supplied.GetByKey(obj) == obj }

func (r *run) hearPod(m *member, subject *Subject) error {
	if !m.existed {
		return nil
	}
	past := r.sim.past()
	if wait := r.kubeletWait(m); wait != nil && wait.Stuck && m.result == nil {
		r.note(subject, cmp.Or(observed.Rejected(m.pod), past.StartFailure(m.pod)), wait.Claim != "")
		r.note(subject, observed.NotReady(store.Get[*v1.Node](r.objects(), "", m.pod.Spec.NodeName)), false)
	}
	f := past.SchedulingFailure(m.pod)
	switch {
	case m.result == nil:
		return nil
	case !m.result.Placed():
		r.note(subject, f, f != nil && (m.gang != nil || r.sim.accountsFor(m.result, f)))
		r.note(subject, past.ScaleUpFailure(m.pod), false)
		return nil
	case f == nil || past.NotYetTried(f, r.state.Node(m.result.Node).Node()):
		return nil
	}
	reproduced, err := r.reproducesUnschedulable(m)
	if !reproduced {
		r.note(subject, f, false)
	}
	return err
}

// reproducesUnschedulable reports whether a pod that now fits did not in the snapshot as it was loaded.
func (r *run) reproducesUnschedulable(m *member) (bool, error) {
	if r.observing && len(r.sim.contents().WhatIf()) == 0 {
		return false, nil
	}
	if m.gang != nil {
		ref := m.gang.group.Ref
		return r.sim.past().Reproduces(fmt.Sprint(ref), func(loaded *session.Session) (bool, error) {
			if len(gang.Read(loaded.State().Objects(), ref).Waiting) == 0 {
				return false, nil
			}
			t, err := (*Simulator)(loaded).newRun(r.ctx, r.worker).tryGang(ref)
			return err == nil && len(t.placed) < len(t.group.Waiting), err
		})
	}
	key := cmp.Or(m.likeness.Spec+m.likeness.Storage+m.likeness.AffinityKey, store.Describe(m.pod))
	return r.sim.past().Reproduces(key, func(loaded *session.Session) (bool, error) {
		pod := loaded.State().Objects().GetByKey(m.pod).(*v1.Pod)
		question := engine.Request{Options: engine.Options{NoMatrixIfFits: true}}
		decision, err := r.sim.judge(r.ctx, r.worker, loaded.State(), pod, question)
		if r.sim.sight().described {
			return r.sim.accountsFor(new(r.sim.resultOf(loaded.State(), pod, decision)), r.sim.past().SchedulingFailure(pod)), err
		}
		return decision.Outcome != engine.Fits && decision.Outcome != engine.Preempts, err
	})
}

// hearClaims takes a provisioner's failure to stand while it is asked for the same again.
func (r *run) hearClaims(result *PodResult, subject *Subject) {
	for _, claim := range volumes.Claims(r.objects(), result.Pod) {
		f := r.sim.past().ProvisioningFailure(claim.Namespace, claim.Name)
		if f == nil || store.Get[*v1.PersistentVolume](r.supplied, "", claim.Spec.VolumeName) != nil {
			continue
		}
		was := f.About.(*v1.PersistentVolumeClaim)
		class := r.sim.past().Objects().Get(store.KindFor[*storagev1.StorageClass](), "", ptr.Deref(was.Spec.StorageClassName, ""))
		sameClass := was.Spec.StorageClassName == nil || ptr.Equal(was.Spec.StorageClassName, claim.Spec.StorageClassName)
		if sameClass && r.unchanged(class) && was.Spec.Resources.Requests.Storage().Equal(*claim.Spec.Resources.Requests.Storage()) {
			r.note(subject, f, false)
		}
	}
}

// hearRollout lets whatever else stops the subject account for a stalled update.
func (r *run) hearRollout(ro *rollout, subject *Subject) {
	stall, unready := ro.history.Stall, ro.history.Unready
	if unready != nil {
		if m := r.members[store.Name(unready.About)]; m == nil || !m.existed || m.gone {
			r.warnOfRecurrence(ro, unready)
			return
		}
	}
	asLoaded := len(r.sim.contents().WhatIf()) == 0 && (r.observing || !ro.moved)
	if accounted := !subject.OK; accounted || asLoaded || unready != nil {
		r.note(subject, stall, accounted && unready == nil)
	}
	r.note(subject, unready, false)
}
