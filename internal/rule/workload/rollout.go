package workload

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// WaitingOnPod explains a StatefulSet that creates no more pods until an earlier one is ready, or is gone.
func WaitingOnPod(s *diagnose.PodContext) []diagnose.Diagnosis {
	pod := s.Subject.WaitingOn
	if pod == "" || s.Result != nil && s.Result.Fate != "" {
		return nil
	}
	d := diagnose.Found("WaitingOnPod", diagnose.RankSymptom,
		"The %s creates no further pod until %s is running and ready.", s.Subject.Kind, pod).
		Keyed("waiting-on-pod", s.Subject.Kind, pod).At("spec.podManagementPolicy")
	advice := remedy.ForUnready(s, pod)
	if awaited := store.Get[*v1.Pod](s.Supplied, s.Subject.Namespace, pod); awaited != nil && awaited.DeletionTimestamp != nil {
		var state string
		state, advice = remedy.DescribeTerminating(s, awaited)
		d = diagnose.Found("WaitingOnPod", diagnose.RankSymptom,
			"The %s creates no further pod until %s is gone. That pod %s.", s.Subject.Kind, pod, state).
			Keyed("waiting-on-terminating-pod", append([]string{s.Subject.Kind, pod}, remedy.TerminatingFacts(s, awaited)...)...)
		d.NeedsRepair = true
	}
	if s.HasVerdict(simulate.NotCreated) && len(s.Subject.Refusals) == 0 {
		d.Rank = diagnose.RankHold
		d = d.Advise("%s", advice)
	}
	return d.AsList()
}

// RolloutStuck explains a rolling update in which the new pod cannot run and no old pod may be deleted first.
func RolloutStuck(s *diagnose.PodContext) []diagnose.Diagnosis {
	if s.Subject.Outdated == 0 || s.Controls().MakeWay == nil || s.Result == nil && len(s.Subject.Refusals) == 0 {
		return nil
	}
	state, cause := "finds no node", "rollout-pod-unschedulable"
	switch {
	case len(s.Subject.Refusals) > 0:
		state, cause = "is refused", "rollout-pod-refused"
	case s.Result.Kubelet != nil && s.Result.Kubelet.Claim != "":
		return nil // package kubelet explains this deadlock
	case s.Result.Kubelet != nil || s.HasVerdict(simulate.Schedulable):
		state, cause = "does not start", "rollout-pod-not-started"
	}
	d := diagnose.Found("RolloutStuck", diagnose.RankHold,
		"The rolling update is stuck: a new pod %s, and maxUnavailable lets no old pod be deleted first.", state).Keyed(cause)
	d.Symptom, d.WholePlans = true, func() []fix.Plan {
		if s.Controls().Recreate == nil {
			return []fix.Plan{{allowOneUnavailable(s)}}
		}
		return []fix.Plan{{allowOneUnavailable(s)}, {remedy.UseRecreateStrategy(s, fix.CostLoosen)}}
	}
	return d.At(s.Controls().MakeWayField).AsList()
}

func allowOneUnavailable(s *diagnose.PodContext) fix.Step {
	step := fix.ToWorkload("make-way", fix.CostTolerate).
		Saying("set maxUnavailable to 1, so that an old pod makes way for each new one").
		Warning("The %s then runs one pod short while it rolls out.", s.Subject.Kind)
	if s.Subject.Desired == 1 {
		step.Cost = fix.CostTrim // the only pod is down during each update
	}
	return s.EditWorkload(step, func(obj store.Object) {
		if makeWay := workload.ControlsOf(obj).MakeWay; makeWay != nil {
			makeWay()
		}
	})
}

// OutdatedPods explains pods of an earlier template that cannot run, and that the controller replaces only once they are deleted.
func OutdatedPods(s *diagnose.PodContext) []diagnose.Diagnosis {
	exists := func(name string) bool { return store.Get[*v1.Pod](s.Objects, s.Subject.Namespace, name) != nil }
	names := xslices.Filter(s.Subject.MustDelete, exists)
	if len(names) == 0 {
		return nil
	}
	pods, it := prose.Few(names), prose.Pick(len(names), "it", "them")
	d := diagnose.Found("PodsNotReplaced", diagnose.RankSecondary,
		"%s %s made from an earlier template and cannot run, and the %s will not replace %s by itself.",
		pods, prose.Pick(len(names), "was", "were"), s.Subject.Kind, it).
		Keyed("pods-not-replaced", append([]string{s.Subject.Kind}, names...)...)
	if s.Result == nil || slices.Contains(names, s.Result.Name) {
		// The template may already be corrected, so the other findings about this pod would mislead.
		d.Rank, d.ApplyFirst = diagnose.RankContradiction, true
	}
	return d.WithRemedy(func() fix.Choice {
		step := fix.ToCluster("delete-outdated", fix.CostUndo, names...).
			Saying("delete %s, so that the %s creates %s again from its current template", pods, s.Subject.Kind, it)
		for _, name := range names {
			step = step.Doing(fix.Deleting(&v1.Pod{ObjectMeta: s.ObjectMeta(name)}))
		}
		return fix.Choice{step}
	}).AsList()
}

// RolloutUnderWay notes a rollout that is still in progress, and warns if it will get stuck.
func RolloutUnderWay(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if s.Subject.Updating == 0 {
		return nil, nil
	}
	d := diagnose.Found("RolloutUnderWay", diagnose.RankNote, "Its rollout is under way, with %s still to replace.",
		prose.Count(s.Subject.Updating, "old pod"))
	ahead, err := warnOfOutcome(ctx, s, nil, "That rollout will get stuck.")
	return append(d.AsList(), ahead...), err
}

// AfterFullRollout warns if a new template could not run on all pods, where a partition or OnDelete keeps some on the old one.
func AfterFullRollout(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if !s.Subject.OK || s.Subject.Running == 0 || !s.Scope.RollsOut || s.Controls().RollAll == nil {
		return nil, nil
	}
	step := s.EditWorkload(fix.ToWorkload("roll-all", fix.CostAdjust), func(obj store.Object) { workload.ControlsOf(obj).RollAll() })
	return warnOfOutcome(ctx, s, fix.Plan{step},
		"Its strategy keeps pods on the earlier template, and they could not all take the new one.")
}

// RolloutRecord explains a rollout that the cluster has recorded as stopped.
func RolloutRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageRollout {
		return nil
	} else if r.Kind == "Pod" {
		return diagnose.Found("RolloutStopped", diagnose.RankHold, "The rollout goes no further until %s is ready.", r.Name).
			Keyed("rollout-waits-on-pod", r.Name).Advise("read the log and the readiness probe of %s, or roll back", r.Name).AsList()
	}
	d := diagnose.Found("RolloutStopped", diagnose.RankSymptom, "Its controller has given up on the rollout.").
		Keyed("rollout-deadline-exceeded").Advise("read the logs and the readiness probes of its new pods, or roll back")
	d.FallbackAdvice = true
	return d.AsList()
}
