package rule

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/nearmiss"
	"github.com/podfit/podfit/internal/rule/pools"
)

// taintRank makes a sick node a bystander where other nodes in focus fail for reasons of the pod's own.
func taintRank(s *Scene) rank {
	if slices.ContainsFunc(s.focus, func(c *Class) bool { return len(c.taints()) == 0 && !c.cordoned() }) {
		return rankBystander
	}
	return rankRule
}

func cordon(s *Scene, c *Class) []Diagnosis {
	if !c.cordoned() {
		return nil
	}
	nodes := nodeNames(where(s.focus, (*Class).cordoned))
	d := found("NodeCordoned", taintRank(s), "%s %s cordoned.", prose.Few(nodes), prose.Pick(len(nodes), "is", "are"))
	return d.briefly("a cordon").curedBy(func() fix.Choice {
		uncordon := func(node *v1.Node) {
			node.Spec.Unschedulable, node.Spec.Taints = false, slices.DeleteFunc(node.Spec.Taints, isCordon)
		}
		return fix.Choice{fix.ToCluster("uncordon", fix.CostCluster, c.node.Name).Saying("uncordon %s", c.node.Name).
			Warning("Someone cordoned %s, perhaps for maintenance. Ask first.", c.node.Name).
			Doing(fix.Changing(c.node, uncordon))}
	}).alone()
}

func taints(s *Scene, c *Class) []Diagnosis {
	var all []Diagnosis
	for _, taint := range c.taints() {
		nodes := nodeNames(where(s.focus, func(other *Class) bool { return slices.Contains(other.taints(), taint) }))
		there, has, text := prose.Few(nodes), prose.Pick(len(nodes), "has", "have"), taint.ToString()
		miss, ailment := nearToleration(s, taint), pools.Ailment(taint)
		var d Diagnosis
		switch {
		case miss != "":
			d = found("TolerationNearMiss", rankMistake, "%s %s the taint %s, and the pod's toleration %s.", there, has, text, miss)
		case ailment != "":
			d = found("UnhealthyNode", taintRank(s), "%s %s %s (taint %s), which needs repair rather than a toleration.",
				there, prose.Pick(len(nodes), "is", "are"), ailment, taint.Key).
				advising("repair %s, which is %s; the taint then goes by itself", c.node.Name, ailment)
			d.lastAdvice = true
		default:
			d = found("UntoleratedTaint", taintRank(s), "%s %s the taint %s, which the pod does not tolerate.", there, has, text)
		}
		d.broken = ailment != ""
		all = append(all, d.at(s.field("tolerations")).briefly("the taint %s", text).curedBy(func() fix.Choice {
			return append(fix.Choice{tolerating(s, c, taint, miss != "")}, untainting(s, c, taint)...)
		}))
	}
	return all
}

// nearToleration says how the toleration that the user probably wrote for a taint misses it, or returns "".
func nearToleration(s *Scene, taint v1.Taint) string {
	for _, t := range s.written().Tolerations {
		switch {
		case t.TolerationSeconds != nil && pools.Ailment(taint) != "":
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

func tolerating(s *Scene, c *Class, taint v1.Taint, nearlyDoes bool) fix.Step {
	toleration := v1.Toleration{Key: taint.Key, Operator: v1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = v1.TolerationOpEqual, taint.Value
	}
	step := fix.ToWorkload("tolerate", fix.CostTolerate, taint.ToString()).Saying("tolerate %s", taint.ToString())
	switch ailment, meantForIt := pools.Ailment(taint), slices.Contains(s.focus, c); {
	case nearlyDoes:
		step.Cost = fix.CostTypo
	case ailment != "":
		step = step.Warning("%s is %s, and the pod may not start or stay there.", c.node.Name, ailment)
		step.Cost = fix.CostUnsafe
	case pools.IsControlPlane(taint) && !meantForIt:
		step = step.Warning("The pod may then run beside the control plane.")
		step.Cost = fix.CostShrink
	case !meantForIt:
		step = step.Warning("That taint keeps %s for other pods.", c.node.Name)
		step.Cost = fix.CostLoosen
	}
	return s.onPod(step, func(spec *v1.PodSpec) { spec.Tolerations = append(spec.Tolerations, toleration) })
}

func untainting(s *Scene, c *Class, taint v1.Taint) fix.Choice {
	cost := fix.CostCluster + 5
	switch {
	case pools.Ailment(taint) != "":
		return nil // a controller would put it straight back
	case pools.IsControlPlane(taint) && len(s.nodes) > 1:
		cost = fix.CostUnsafe
	case !slices.Contains(s.focus, c):
		cost = fix.CostNewPool
	}
	remove := func(node *v1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.MatchTaint(&taint) })
	}
	return fix.Choice{fix.ToCluster("untaint", cost, c.node.Name, taint.ToString()).
		Saying("remove the taint %s from %s", taint.ToString(), c.node.Name).
		Warning("Any pod may then land on %s.", c.node.Name).Doing(fix.Changing(c.node, remove))}
}
