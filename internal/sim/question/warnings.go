package question

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/predicates"
)

// This file has the warnings that follow from an answer's subjects, whatever the question.

func warningsFor(s *session.Session, answer *Answer) store.Warnings {
	shown, warnings := s.Coverage(), store.Warnings(slices.Clone(s.Gaps()))
	if !shown.Shows(coverage.Specs) {
		return warnings // the reader's warning covers all that was not checked
	}
	shown.WarnOfUnchecked(&warnings, slices.Concat(answer.Notes.Assumed, hiddenClaims(shown, answer.Subjects)))
	if i := slices.IndexFunc(answer.Subjects, needsNodes); i >= 0 {
		warnings.Put(autoscalerWarnings(s, answer.Subjects[i].After.Objects())...)
	}
	for i := range answer.Subjects {
		subject := &answer.Subjects[i]
		warnOfAbsentKinds(&warnings, shown, subject)
		for _, name := range s.Shared().Config.SecondProfiles {
			if slices.ContainsFunc(subject.Pods, func(r sim.PodResult) bool { return r.Pod.Spec.SchedulerName == name }) {
				warnings.Add(store.NotModelled, "%s is taken to be a second profile of kube-scheduler, and its pods were judged "+
					"by the default filters. It may choose another of the nodes that fit.", name)
			}
		}
	}
	return warnings
}

// hiddenClaims returns those that the scheduler was not asked about.
func hiddenClaims(shown *coverage.Coverage, subjects []sim.Subject) (all []predicates.MissingObject) {
	for _, subject := range subjects {
		for i := range subject.Pods {
			if result := &subject.Pods[i]; result.Verdict != sim.Bound {
				_, hidden := shown.Visible(subject.After.Objects(), result.Pod)
				all = append(all, hidden...)
			}
		}
	}
	return all
}

func needsNodes(subject sim.Subject) bool {
	return len(subject.NewNodes) > 0 || slices.ContainsFunc(subject.Pods, func(r sim.PodResult) bool { return r.Verdict == sim.Unschedulable })
}

func autoscalerWarnings(s *session.Session, objects store.Store) (warnings store.Warnings) {
	for _, a := range s.Shared().Autoscalers {
		warnings.Put(a.Warnings(objects, s.Baseline().Index)...)
	}
	knownToLack := slices.ContainsFunc(warnings, func(w store.Warning) bool { return w.Code == store.KindMissing })
	if s.Shared().ScaleUp && !s.HasAutoscaler(objects) && !knownToLack {
		warnings.Add(store.KindMissing, "Scale-up is allowed, but the snapshot shows no NodePool and no node group. For cluster-autoscaler, "+
			"add to it the output of: kubectl get configmap %s -n kube-system -o yaml", thirdparty.AutoscalerStatus)
	}
	return warnings
}

// warnOfAbsentKinds is for a stuck pod that refers to a kind of which the snapshot has no object.
func warnOfAbsentKinds(warnings *store.Warnings, shown *coverage.Coverage, subject *sim.Subject) {
	objects, refusals := subject.After.Objects(), slices.Concat(subject.Refusals, subject.ClaimRefusals)
	for i, result := range subject.Pods {
		if result.Placed() || result.Verdict == sim.Unknown || i > 0 && !subject.Pods[i-1].Placed() {
			continue
		}
		visible, _ := shown.Visible(objects, result.Pod)
		for _, name := range kindsNeeded(objects, visible) {
			refused := slices.ContainsFunc(refusals, func(r sim.Refusal) bool { return r.Kind == name })
			if kind := store.KindNamed(name); objects.Len(kind) == 0 && !refused {
				shown.WarnOfAbsentKind(warnings, kind)
			}
		}
	}
}

// kindsNeeded lists the kinds that a pod refers to, directly or through its claims.
func kindsNeeded(objects store.Store, pod *v1.Pod) []string {
	var kinds []string
	need := func(needed bool, kind ...string) {
		if needed {
			kinds = append(kinds, kind...)
		}
	}
	need(pod.Spec.RuntimeClassName != nil && objects.GetByKey(pod) == nil, "RuntimeClass")
	need(slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil }), "PersistentVolumeClaim")
	for _, claim := range volumes.Claims(objects, pod) {
		need(claim.Spec.VolumeName != "" || volumes.Provisioner(volumes.Class(objects, claim)) == "", "PersistentVolume")
		need(!volumes.Bound(claim), "StorageClass")
	}
	for _, ref := range pod.Spec.ResourceClaims {
		need(ref.ResourceClaimTemplateName != nil && len(pod.Status.ResourceClaimStatuses) == 0, "ResourceClaimTemplate")
		need(ref.ResourceClaimName != nil || len(pod.Status.ResourceClaimStatuses) > 0, "ResourceClaim")
		need(true, "DeviceClass", "ResourceSlice")
	}
	return kinds
}
