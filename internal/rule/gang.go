package rule

import (
	"fmt"
	"strconv"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/simulate"
)

// gangs explains why a group keeps its pods from starting. What keeps a member off the nodes is for the other rules.
func gangs(s *PodContext) []Diagnosis {
	g := s.subject.Gang
	ref, inGang := gang.Of(s.objects, s.pod)
	if g == nil || !inGang || s.result == nil || s.subject.Queue != nil || s.hasVerdict(simulate.Error) {
		return nil
	}
	name, path := "PodGroup "+s.subject.Namespace+"/"+g.Name, ref.MinimumPath()
	needs := fmt.Sprintf("%s has %s %d", name, path[len(path)-1], g.Minimum)
	switch {
	case g.Missing:
		return found("GangMissing", rankQueue, "%s does not exist, and its pods are not scheduled until it does.", name).
			adviseOnly("create %s, or correct its name in the pods", name).asList()
	case g.Pods < g.Minimum:
		d := found("GangShort", rankQueue, "%s and only %s, so none is scheduled.", needs, prose.Count(g.Pods, "pod"))
		if len(s.refusals()) > 0 {
			d.rank, d.symptom = rankSymptom, true
			return d.asList()
		}
		return d.advise("run %d pods in the group at once, or lower its minimum", g.Minimum).withRemedy(completing(s, ref)).asList()
	case g.Fit >= g.Minimum:
		return nil
	}
	d := found("GangUnschedulable", rankQueue, "%s, and %d of its %d pods %s, so none starts.",
		needs, g.Fit, g.Pods, prose.Pick(g.Fit, "fits", "fit"))
	if d = d.sharedAs("%s", d.Summary); s.result.WaitsForGang {
		d.Summary += fmt.Sprintf(" The first that does not is %s.", g.Blocker)
		d = d.adviseOnly("get %s a node, and the others follow", g.Blocker)
	}
	return d.asList()
}

// completing makes the number of a gang's pods and its minimum agree.
func completing(s *PodContext, ref gang.Ref) func() fix.Choice {
	return func() (choice fix.Choice) {
		g, path := s.subject.Gang, ref.MinimumPath()
		if s.set.Count != nil {
			more := scale(s, s.subject.Desired+g.Minimum-g.Pods)
			more.Cost = fix.CostAdjust
			choice = append(choice, more)
		}
		if obj := s.objects.Get(ref.Kind, ref.Namespace, ref.Name); obj != nil {
			step := fix.ToCluster("lower-minimum", fix.CostLoosen, ref.Name, strconv.Itoa(g.Pods)).In("minimum", ref.Name).
				Saying("lower %s of PodGroup %s from %d to %d", path[len(path)-1], ref.Name, g.Minimum, g.Pods).
				Warning("The job must be able to work with so few pods.")
			choice = append(choice, step.Doing(fix.Changing(obj, func(own store.Object) { thirdparty.Set(own, g.Pods, path...) })))
		}
		return choice
	}
}
