package scheduler

import (
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/simulate"
)

// Gangs explains a PodGroup that is missing, has too few pods, or has too few that fit.
// The node rules explain why a member does not fit.
func Gangs(s *diagnose.PodContext) []diagnose.Diagnosis {
	g := s.Subject.Gang
	ref, inGang := gang.Of(s.Objects, s.Pod)
	if g == nil || !inGang || s.Result == nil || s.Subject.Queue != nil || s.HasVerdict(simulate.Error) {
		return nil
	}
	name, path := "PodGroup "+s.Subject.Namespace+"/"+g.Name, ref.MinimumPath()
	needs := fmt.Sprintf("%s has %s %d", name, path[len(path)-1], g.Minimum)
	facts := []string{s.Subject.Namespace, g.Name, path[len(path)-1], strconv.Itoa(g.Minimum), strconv.Itoa(g.Pods)}
	switch {
	case g.Missing:
		return diagnose.Found("GangMissing", diagnose.RankQueue, "%s does not exist, and its pods are not scheduled until it does.", name).
			Keyed("pod-group-missing", s.Subject.Namespace, g.Name).AdviseOnly("create %s, or correct its name in the pods", name).AsList()
	case g.Pods < g.Minimum:
		d := diagnose.Found("GangShort", diagnose.RankQueue, "%s and only %s, so none is scheduled.", needs, prose.Count(g.Pods, "pod")).
			Keyed("gang-below-minimum", facts...)
		if len(s.Refusals()) > 0 {
			d.Rank, d.Symptom = diagnose.RankSymptom, true
			return d.AsList()
		}
		return d.Advise("lower its minimum, or run %d pods in the group at once", g.Minimum).
			WithRemedy(func() fix.Choice { return reachMinimum(s, ref) }).AsList()
	case g.Fit >= g.Minimum:
		return nil
	}
	d := diagnose.Found("GangUnschedulable", diagnose.RankQueue, "%s, and %d of its %d pods %s, so none starts.",
		needs, g.Fit, g.Pods, prose.Pick(g.Fit, "fits", "fit")).Keyed("gang-unschedulable", append(facts, strconv.Itoa(g.Fit))...)
	d = d.SharedAs("%s", d.Summary)
	if g.Phase != "" {
		d.Summary += " Its phase is " + g.Phase + "."
	}
	if s.Result.WaitsForGang {
		d.Summary += fmt.Sprintf(" The first that does not is %s.", g.Blocker)
		d = d.AdviseOnly("get %s a node, and the others follow", g.Blocker)
	}
	return d.AsList()
}

// podSlots returns how many pods the nodes can hold, however small.
func podSlots(objects store.Store) (slots int) {
	for node := range store.All[*v1.Node](objects) {
		slots += int(node.Status.Allocatable.Pods().Value())
	}
	return min(slots, sim.MaxReplicas)
}

// reachMinimum proposes to run more pods, if the nodes could hold so many, or to lower the group's minimum to the number that it has.
func reachMinimum(s *diagnose.PodContext, ref gang.Ref) (choice fix.Choice) {
	g, path := s.Subject.Gang, ref.MinimumPath()
	if s.Set.Count != nil && g.Minimum <= podSlots(s.Objects) {
		more := remedy.Scale(s, s.Subject.Desired+g.Minimum-g.Pods)
		more.Cost = fix.CostAdjust
		choice = append(choice, more)
	}
	if obj := s.Objects.Get(ref.Kind, ref.Namespace, ref.Name); obj != nil {
		step := fix.ToCluster("lower-minimum", fix.CostLoosen, ref.Name, strconv.Itoa(g.Pods)).In("minimum", ref.Name).
			Saying("lower %s of PodGroup %s from %d to %d", path[len(path)-1], ref.Name, g.Minimum, g.Pods).
			Warning("The job must be able to work with so few pods.")
		choice = append(choice, step.Doing(fix.Changing(obj, func(own store.Object) { thirdparty.Set(own, g.Pods, path...) })))
	}
	return choice
}
