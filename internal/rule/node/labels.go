package node

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// Labels explains each requirement of the pod's nodeSelector and node affinity that the nodes do not meet.
func Labels(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, m := range diagnose.LabelMismatches(s.ClusterContext, c) {
		meant, kind := s.Correction(m, c.Node)
		d := unmetLabel(s, c, m)
		if kind != labelcheck.NoMistake {
			d = labelMistake(s, c, m, meant, kind)
		}
		if policy := remedy.PolicyBehind(s, m); policy != "" {
			d = d.Advise("have the owner of %s correct it, or exempt this workload", policy)
		}
		all = append(all, d.At(selectorField(s, m)).WithRemedy(func() fix.Choice {
			return slices.Concat(remedy.ChangeSelector(s, c, m, meant, kind), remedy.LabelNode(s, c.Node, m))
		}))
	}
	if len(all) > 0 || s.Pod.Spec.RuntimeClassName == nil {
		return all
	}
	return runtimeClassSelector(s)
}

// runtimeClassSelector finds a node that only the selector of the pod's RuntimeClass rules out.
// That is worth saying even if the node is not a candidate, because the user never wrote the selector.
func runtimeClassSelector(s *diagnose.PodContext) []diagnose.Diagnosis {
	for _, c := range s.NodeSets {
		unmet := diagnose.LabelMismatches(s.ClusterContext, c)
		if len(c.Rejections) != 1 || len(unmet) != 1 || remedy.RuntimeClassBehind(s, unmet[0]) == nil {
			continue
		}
		runtimeClass, wanted := *s.Pod.Spec.RuntimeClassName, unmet[0].Requirement()
		return diagnose.Found("LabelMismatch", diagnose.RankMistake,
			"RuntimeClass %s adds the selector %s, which rules out %s, where it would otherwise fit.", runtimeClass, wanted, c.Node.Name).
			Keyed("runtime-class-selector", runtimeClass, wanted, c.Node.Name).At(s.FieldPath("runtimeClassName")).AsList()
	}
	return nil
}

// labelMistake explains a requirement that was probably meant to be another.
func labelMistake(
	s *diagnose.PodContext, c *diagnose.NodeSet, m, meant predicates.LabelMismatch, kind labelcheck.Mistake,
) diagnose.Diagnosis {
	who, wanted := whoSelects(s, m), m.Requirement()
	switch kind {
	case labelcheck.Retired:
		return diagnose.Found("RetiredLabel", diagnose.RankMistake, "It selects the retired label %s, which no node has. %s has the label that replaced it, %s.",
			m.Key, c.Node.Name, meant.Key).
			Keyed("retired-label", m.Key, c.Node.Name, meant.Key).WithBrief("it selects the retired label %s", m.Key)
	case labelcheck.DecimalCompared:
		values := prose.Few(s.NodeLabels()[m.Key])
		return diagnose.Found("NonIntegerComparison", diagnose.RankMistake,
			"%s can match no node, because Gt and Lt compare only whole numbers; the nodes have %s.", wanted, values).
			Keyed("non-integer-comparison", wanted, values).WithBrief("it selects %s, and that compares only whole numbers", wanted)
	}
	d := diagnose.Found("LabelNearMiss", diagnose.RankMistake, "%s selects %s, but %s has %s, and labels must match exactly.",
		who.text, wanted, c.Node.Name, meant.Requirement()).
		Keyed("label-near-miss", who.id, wanted, c.Node.Name, meant.Requirement())
	if meant.Key == m.Key {
		return d.WithBrief("it selects %s, and the node has %s", wanted, meant.Requirement())
	}
	return d.WithBrief("it selects the label %s, and the node has the label %s", m.Key, meant.Key)
}

// unmetLabel explains a requirement that has no likely correction.
func unmetLabel(s *diagnose.PodContext, c *diagnose.NodeSet, m predicates.LabelMismatch) diagnose.Diagnosis {
	who, wanted := whoSelects(s, m), m.Requirement()
	switch {
	case m.Key == "":
		return diagnose.Found("LabelOnNoNode", diagnose.RankMistake, "Its node affinity has an empty term, which matches no node.").
			Keyed("empty-affinity-term").WithBrief("its node affinity has an empty term")
	case len(remedy.ConflictingRequirements(s, m)) > 0:
		return diagnose.Found("LabelMismatch", diagnose.RankMistake, "No node matches both %s and %s.",
			remedy.DescribeWithOrigin(s, m), prose.AnyOf(remedy.ConflictingRequirements(s, m))).
			Keyed("labels-on-different-nodes", requirementID(s, m), prose.Few(conflictingRequirementIDs(s, m))).
			WithBrief("it selects %s, which the node does not match", wanted)
	case s.MetByAnyNode(m):
		return diagnose.Found("LabelMismatch", diagnose.RankFilter,
			"%s selects %s, which %s does not match. The nodes that match fail other rules.", who.text, wanted, c.Node.Name).
			Keyed("label-on-other-nodes", who.id, wanted, c.Node.Name).WithBrief("it selects %s, which the node does not match", wanted)
	case m.Key == metav1.ObjectNameField:
		return diagnose.Found("LabelOnNoNode", diagnose.RankMistake,
			"It is pinned to %s, and there is no such node.", prose.List(m.Wanted)).
			Keyed("pinned-to-missing-node", m.Wanted...).WithBrief("it is pinned to %s", prose.List(m.Wanted))
	}
	instead := phrase{"no node or pool has that label", "nodes,pools"}
	if s.Autoscaled() {
		instead = phrase{"no node has that label", "nodes"}
	}
	if values := s.NodeLabels()[m.Key]; len(values) > 0 {
		instead = phrase{"the nodes have only " + prose.Few(values), "values=" + prose.Few(values)}
	}
	if i := slices.IndexFunc(s.NodeTemplates, func(t *v1.Node) bool { return match.Meets(t, labelcheck.RequirementOf(m)) }); i >= 0 {
		name := s.NodeTemplates[i].Name
		instead = phrase{"only the template " + name + " has it, and that pool has no node", "template=" + name}
	} else if successor := nearmiss.Successor(m.Key); successor != "" {
		instead.text += ". That label is retired, and was replaced by " + successor
	}
	return diagnose.Found("LabelOnNoNode", diagnose.RankMistake, "%s selects %s, but %s.", who.text, wanted, instead.text).
		Keyed("label-on-no-node", who.id, wanted, instead.id).WithBrief("it selects %s, which no node matches", wanted)
}

// requirementID identifies a requirement, and where it comes from, in a cause's key.
func requirementID(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	return cmp.Or(whoSelects(s, m).id, string(m.Source)) + ":" + m.Requirement()
}

// conflictingRequirementIDs identifies the requirements that remedy.RivalsOf speaks of: those that rule out the nodes that meet m.
func conflictingRequirementIDs(s *diagnose.PodContext, m predicates.LabelMismatch) (ids []string) {
	for _, c := range s.NodeSets {
		if !match.Meets(c.Node, labelcheck.RequirementOf(m)) {
			continue
		}
		unmet := xslices.Filter(diagnose.LabelMismatches(s.ClusterContext, c), remedy.InPodSpec)
		if len(unmet) > 0 && !slices.Contains(ids, requirementID(s, unmet[0])) {
			ids = append(ids, requirementID(s, unmet[0]))
		}
	}
	return ids
}

// whoSelects names what put a requirement into the pod, to begin a sentence. Its id is empty if the user wrote the requirement.
func whoSelects(s *diagnose.PodContext, m predicates.LabelMismatch) phrase {
	if class := remedy.RuntimeClassBehind(s, m); class != nil {
		return phrase{"RuntimeClass " + class.Name, "RuntimeClass/" + class.Name}
	} else if own := remedy.NamespaceSelectorBehind(s, m); own != nil {
		return phrase{remedy.SelectorOrigin(s, *own), "Namespace/" + s.Subject.Namespace}
	} else if policy := remedy.PolicyBehind(s, m); policy != "" {
		return phrase{policy, policy}
	} else if m.Source == predicates.FromScheduler {
		return phrase{"The scheduler's profile", string(m.Source)}
	}
	return phrase{text: "It"}
}

func selectorField(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	switch m.Source {
	case predicates.FromNodeAffinity:
		return s.FieldPath(fmt.Sprintf("affinity.nodeAffinity%s.nodeSelectorTerms[%d]", diagnose.RequiredTerms, m.Term))
	case predicates.FromScheduler:
		return s.FieldPath("schedulerName")
	}
	return s.FieldPath(string(m.Source))
}
