package remedy

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/predicates"
)

// NearToleration says how the toleration that the user probably wrote for a taint misses it, or returns "".
func NearToleration(s *diagnose.PodContext, taint v1.Taint) string {
	for _, t := range s.WrittenSpec().Tolerations {
		switch {
		case convention.LifecycleOf(taint).Stage == convention.Leaving, t.TolerationSeconds != nil && convention.IsTransient(taint):
			// One with a time limit is about staying on a failing node, not about getting onto one.
		case t.Key == taint.Key && t.Effect != "" && t.Effect != taint.Effect:
			return "covers only the effect " + string(t.Effect)
		case t.Key == taint.Key && t.Value == "":
			return "has no operator, so it matches only an empty value"
		case t.Key == taint.Key:
			return "is for the value " + t.Value
		case nearmiss.Successor(t.Key) == taint.Key:
			return "is for the retired key " + t.Key
		case nearmiss.Key(t.Key, taint.Key):
			return "is for the key " + t.Key
		}
	}
	return ""
}

func Tolerate(s *diagnose.PodContext, taint v1.Taint, cost fix.Cost) fix.Step {
	toleration := v1.Toleration{Key: taint.Key, Operator: v1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = v1.TolerationOpEqual, taint.Value
	}
	step := fix.ToWorkload("tolerate", cost, taint.ToString()).Saying("tolerate %s", taint.ToString())
	return s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.Tolerations = append(spec.Tolerations, toleration) })
}

// BelongsOn reports whether a pod is plainly meant for nodes with a taint: it asks for the device
// that the taint is named after, or its own selector, affinity, volumes and hardware leave it no other worker.
func BelongsOn(s *diagnose.PodContext, c *diagnose.NodeSet, taint v1.Taint) bool {
	if len(evidence.Parts(&s.Pod.Spec, v1.ResourceName(taint.Key))) > 0 {
		return true
	}
	return !slices.ContainsFunc(s.NodeSets, func(other *diagnose.NodeSet) bool {
		tied := slices.ContainsFunc(other.ClaimProblems(), func(p predicates.ClaimProblem) bool { return p.Fault == predicates.ClaimElsewhere })
		tied = tied || other.MissesPodAffinity() && !c.MissesPodAffinity()
		ruledOut := tied || diagnose.SelectorDistance(s.ClusterContext, other) > diagnose.SelectorDistance(s.ClusterContext, c) || other.MissingDevices() > c.MissingDevices()
		return !ruledOut && !slices.Contains(other.Taints(), taint) && !slices.ContainsFunc(other.Taints(), convention.IsControlPlane)
	})
}
