package rule

import (
	"context"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

func waitingOnPod(s *PodContext) []Diagnosis {
	pod := s.subject.WaitingOn
	if pod == "" || s.result != nil && s.result.Fate != "" {
		return nil
	}
	d := found("WaitingOnPod", rankSymptom, "The %s creates no further pod until %s is running and ready.", s.subject.Kind, pod).
		at("spec.podManagementPolicy")
	advice := "find out why " + pod + " is not ready"
	if awaited := store.Get[*v1.Pod](s.supplied, s.subject.Namespace, pod); awaited != nil && awaited.DeletionTimestamp != nil {
		var state string
		state, advice = describeTerminating(s, awaited)
		d = found("WaitingOnPod", rankSymptom, "The %s creates no further pod until %s is gone. That pod %s.", s.subject.Kind, pod, state)
		d.needsRepair = true
	}
	if s.hasVerdict(simulate.NotCreated) && len(s.subject.Refusals) == 0 {
		d.rank = rankHold
		d = d.advise("%s", advice)
	}
	return d.asList()
}

func rolloutStuck(s *PodContext) []Diagnosis {
	if s.subject.Outdated == 0 || s.controls().MakeWay == nil || s.result == nil && len(s.subject.Refusals) == 0 {
		return nil
	}
	lacking := "no room"
	switch {
	case len(s.subject.Refusals) > 0:
		lacking = "been refused"
	case s.result.Kubelet != nil && s.result.Kubelet.Claim != "":
		return nil // volumeHeld tells of it
	case s.result.Kubelet != nil || s.hasVerdict(simulate.Schedulable):
		lacking = "not started"
	}
	d := found("RolloutStuck", rankHold,
		"The rolling update is stuck: a new pod has %s, and maxUnavailable lets no old pod go first.", lacking)
	d.symptom, d.wholePlans = true, func() []fix.Plan {
		if s.controls().Recreate == nil {
			return []fix.Plan{{makingWay(s)}}
		}
		return []fix.Plan{{makingWay(s)}, {useRecreateStrategy(s, fix.CostLoosen)}}
	}
	return d.at(s.controls().MakeWayField).asList()
}

func makingWay(s *PodContext) fix.Step {
	step := fix.ToWorkload("make-way", fix.CostTolerate).
		Saying("set maxUnavailable to 1, so that an old pod makes way for each new one").
		Warning("The %s then runs one pod short while it rolls out.", s.subject.Kind)
	if s.subject.Desired == 1 {
		step.Cost = fix.CostTrim // one short is none
	}
	return s.editWorkload(step, func(obj store.Object) {
		if makeWay := workload.ControlsOf(obj).MakeWay; makeWay != nil {
			makeWay()
		}
	})
}

func useRecreateStrategy(s *PodContext, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("recreate", cost).
		Saying("use the Recreate strategy, which stops the old pods before it starts new ones").
		Warning("The %s then has no pod for a moment at each update.", s.subject.Kind)
	return s.editWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Recreate() })
}

// fewerReplicas offers to run only the pods that fit, whatever stops the others. Pods with an
// identity are members of something, which does not shrink so lightly.
func fewerReplicas(s *PodContext) []Diagnosis {
	fit := s.subject.Desired - s.unplaced()
	if fit <= 0 || s.set.Count == nil || s.traits().Identity || s.subject.Displaced || s.subject.Headroom != nil {
		return nil
	}
	return Diagnosis{wholePlans: func() []fix.Plan { return []fix.Plan{{scale(s, fit)}} }}.asList()
}

func scale(s *PodContext, replicas int) fix.Step {
	step := fix.ToWorkload("scale", fix.CostShrink, strconv.Itoa(replicas), strconv.Itoa(s.subject.Desired)).In("replicas").
		Saying("run %s at a time instead of %d", prose.Count(replicas, "pod"), s.subject.Desired)
	if by := s.subject.Scaler; by != nil && replicas < by.Min {
		step = step.Saying("%s, by lowering the minimum of %s %s", step.Summary, by.Kind, by.Name).Doing(setScalerMinimum(s, replicas))
		if s.set.Size() <= replicas {
			return step
		}
	}
	return s.editPodSet(step, func(set workload.PodSet) { *set.Count = new(int32(replicas)) })
}

// podsLeftBehind explains the pods of an earlier template that hold their place until a person deletes them.
func podsLeftBehind(s *PodContext) []Diagnosis {
	names := where(s.subject.MustDelete, func(name string) bool { return store.Get[*v1.Pod](s.objects, s.subject.Namespace, name) != nil })
	if len(names) == 0 {
		return nil
	}
	pods, it := prose.Few(names), prose.Pick(len(names), "it", "them")
	d := found("PodsNotReplaced", rankSecondary, "%s %s of an earlier template and cannot run, and the %s will not replace %s by itself.",
		pods, prose.Pick(len(names), "is", "are"), s.subject.Kind, it)
	if s.result == nil || slices.Contains(names, s.result.Name) {
		// What stops that pod may be long gone from the template.
		d.rank, d.applyFirst = rankContradiction, true
	}
	return d.withRemedy(func() fix.Choice {
		step := fix.ToCluster("delete-outdated", fix.CostUndo, names...).
			Saying("delete %s, so that the %s makes %s again from its present template", pods, s.subject.Kind, it)
		for _, name := range names {
			step = step.Doing(fix.Deleting(&v1.Pod{ObjectMeta: s.objectMeta(name)}))
		}
		return fix.Choice{step}
	}).asList()
}

// rolloutUnderWay tells of a rollout that nothing has stopped yet, and of what will.
func rolloutUnderWay(ctx context.Context, s *PodContext) ([]Diagnosis, error) {
	if s.subject.Updating == 0 {
		return nil, nil
	}
	d := found("RolloutUnderWay", rankNote, "Its rollout is under way, with %s still to replace.",
		prose.Count(s.subject.Updating, "old pod"))
	ahead, err := lookAhead(ctx, s, nil, "It will not get to its end.")
	return append(d.asList(), ahead...), err
}

// afterFullRollout says what a new template would meet, where the strategy lets no pod or only some try it.
func afterFullRollout(ctx context.Context, s *PodContext) ([]Diagnosis, error) {
	if !s.subject.OK || s.subject.Running == 0 || s.outcome.Question != simulate.QuestionApply || s.controls().RollAll == nil {
		return nil, nil
	}
	step := s.editWorkload(fix.ToWorkload("roll-all", fix.CostAdjust), func(obj store.Object) { workload.ControlsOf(obj).RollAll() })
	return lookAhead(ctx, s, fix.Plan{step}, "Its strategy keeps pods on the earlier template, and they could not all take the new one.")
}
