package rule

import (
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

func waitingOnPod(s *Scene) []Diagnosis {
	pod := s.subject.WaitingOn
	if pod == "" {
		return nil
	}
	d := found("WaitingOnPod", rankSymptom, "The %s creates no further pod until %s is running and ready.", s.subject.Kind, pod).
		at("spec.podManagementPolicy")
	advice := "find out why " + pod + " is not ready"
	if awaited := store.Get[*v1.Pod](s.supplied, s.subject.Namespace, pod); awaited != nil && awaited.DeletionTimestamp != nil {
		var state string
		state, advice = terminating(s, awaited)
		d = found("WaitingOnPod", rankSymptom, "The %s creates no further pod until %s is gone. That pod %s.", s.subject.Kind, pod, state)
		d.broken = true
	}
	if s.is(simulate.NotCreated) && len(s.subject.Refusals) == 0 {
		d.rank = rankHold
		d = d.advising("%s", advice)
	}
	return d.alone()
}

func rolloutStuck(s *Scene) []Diagnosis {
	if s.subject.Outdated == 0 || s.controls().MakeWay == nil || s.result == nil && len(s.subject.Refusals) == 0 {
		return nil
	}
	lacking := "no room"
	switch {
	case len(s.subject.Refusals) > 0:
		lacking = "been refused"
	case s.result.Kubelet != nil && s.result.Kubelet.Claim != "":
		return nil // volumeHeld tells of it
	case s.result.Kubelet != nil || s.is(simulate.Schedulable):
		lacking = "not started"
	}
	d := found("RolloutStuck", rankHold,
		"The rolling update is stuck: a new pod has %s, and maxUnavailable lets no old pod go first.", lacking)
	d.symptom, d.detours = true, func() []fix.Plan { return []fix.Plan{{makingWay(s)}, {recreating(s, fix.CostLoosen)}} }
	return d.at("spec.strategy.rollingUpdate.maxUnavailable").alone()
}

func makingWay(s *Scene) fix.Step {
	step := fix.ToWorkload("make-way", fix.CostTolerate).
		Saying("set maxUnavailable to 1, so that an old pod makes way for each new one").
		Warning("The %s then runs one pod short while it rolls out.", s.subject.Kind)
	if s.subject.Desired == 1 {
		step.Cost = fix.CostTrim // one short is none
	}
	return s.onWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).MakeWay() })
}

func recreating(s *Scene, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("recreate", cost).
		Saying("use the Recreate strategy, which stops the old pods before it starts new ones").
		Warning("The %s then has no pod for a moment at each update.", s.subject.Kind)
	return s.onWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Recreate() })
}

// fewerReplicas offers to run only the pods that fit, whatever stops the others. Pods with an
// identity are members of something, which does not shrink so lightly.
func fewerReplicas(s *Scene) []Diagnosis {
	fit := s.subject.Desired - s.unplaced()
	if fit <= 0 || s.set.Count == nil || s.traits().Identity || s.subject.Displaced || s.subject.Headroom != nil {
		return nil
	}
	return Diagnosis{detours: func() []fix.Plan { return []fix.Plan{{scaling(s, fit)}} }}.alone()
}

func scaling(s *Scene, replicas int) fix.Step {
	step := fix.ToWorkload("scale", fix.CostShrink, strconv.Itoa(replicas), strconv.Itoa(s.subject.Desired)).In("replicas").
		Saying("run %s at a time instead of %d", prose.Count(replicas, "pod"), s.subject.Desired)
	return s.onSet(step, func(set workload.PodSet) { *set.Count = new(int32(replicas)) })
}

// podsLeftBehind warns of the pods that no controller will replace.
func podsLeftBehind(s *Scene) []Diagnosis {
	var all []Diagnosis
	if pods := s.subject.MustDelete; len(pods) > 0 {
		all = append(all, found("PodsNotReplaced", rankTrap,
			"Its controller will not replace the outdated %s: delete %s after applying.",
			prose.Few(pods), prose.Pick(len(pods), "it", "them")))
	}
	if s.subject.Displaced && s.subject.Kind == "Pod" {
		all = append(all, found("NotRecreated", rankTrap, "It has no controller, so nothing will create it again on another node."))
	}
	return all
}
