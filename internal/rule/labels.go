package rule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/nearmiss"
	"github.com/podfit/podfit/internal/rule/pools"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func nodeLabels(s *Scene, c *Class) []Diagnosis {
	var all []Diagnosis
	for _, m := range mismatches(s.Survey, c) {
		meant, kind := correction(s.Survey, m, c.node)
		d := unmetLabel(s, c, m)
		if kind != noSlip {
			d = labelSlip(s, c, m, meant, kind)
		}
		all = append(all, d.at(selectorField(s, m)).curedBy(func() fix.Choice {
			return slices.Concat(reselecting(s, m, meant, kind), labelling(s, c.node, m))
		}))
	}
	if len(all) > 0 || s.pod.Spec.RuntimeClassName == nil {
		return all
	}
	// A selector that the user never wrote is worth a word when it alone rules a node out.
	for _, other := range s.classes {
		if unmet := mismatches(s.Survey, other); len(other.blockers) == 1 && len(unmet) == 1 && runtimeClassBehind(s, unmet[0]) != nil {
			return found("LabelMismatch", rankMistake,
				"RuntimeClass %s adds the selector %s, which rules out %s, where it would otherwise fit.",
				*s.pod.Spec.RuntimeClassName, unmet[0].Requirement(), other.node.Name).at(s.field("runtimeClassName")).alone()
		}
	}
	return nil
}

// runtimeClassBehind returns the RuntimeClass that put a key into the pod's nodeSelector, or nil.
func runtimeClassBehind(s *Scene, m predicates.LabelMismatch) *nodev1.RuntimeClass {
	if m.Source != predicates.FromNodeSelector || s.pod.Spec.RuntimeClassName == nil {
		return nil
	}
	class := store.Get[*nodev1.RuntimeClass](s.objects, "", *s.pod.Spec.RuntimeClassName)
	if class == nil || class.Scheduling == nil {
		return nil
	}
	if _, merged := class.Scheduling.NodeSelector[m.Key]; !merged {
		return nil
	}
	return class
}

func selectorField(s *Scene, m predicates.LabelMismatch) string {
	switch m.Source {
	case predicates.FromNodeAffinity:
		return s.field(fmt.Sprintf("affinity.nodeAffinity%s.nodeSelectorTerms[%d]", requiredTerms, m.Term))
	case predicates.FromScheduler:
		return s.field("schedulerName")
	}
	return s.field(string(m.Source))
}

// whoSelects begins a sentence.
func whoSelects(s *Scene, m predicates.LabelMismatch) string {
	if class := runtimeClassBehind(s, m); class != nil {
		return "RuntimeClass " + class.Name
	} else if m.Source == predicates.FromScheduler {
		return "The scheduler's profile"
	}
	return "It"
}

func labelSlip(s *Scene, c *Class, m, meant predicates.LabelMismatch, kind slip) Diagnosis {
	wanted := m.Requirement()
	switch kind {
	case retired:
		return found("RetiredLabel", rankMistake, "No node has %s, a retired label; %s has its successor %s.",
			m.Key, c.node.Name, meant.Key).briefly("the retired label %s", m.Key)
	case decimalCompared:
		return found("NonIntegerComparison", rankMistake,
			"%s can match no node, because Gt and Lt compare only whole numbers; the nodes have %s.",
			wanted, prose.Few(s.labels()[m.Key])).briefly("the comparison %s", wanted)
	}
	d := found("LabelNearMiss", rankMistake, "%s selects %s, but %s has %s, and labels must match exactly.",
		whoSelects(s, m), wanted, c.node.Name, meant.Requirement())
	if meant.Key == m.Key {
		return d.briefly("the selector value %q (the label has %q)", m.Wanted[0], meant.Wanted[0])
	}
	return d.briefly("the selector key %s (the label is %s)", m.Key, meant.Key)
}

func unmetLabel(s *Scene, c *Class, m predicates.LabelMismatch) Diagnosis {
	wanted := m.Requirement()
	switch {
	case m.Key == "":
		return found("LabelOnNoNode", rankMistake, "Its node affinity has an empty term, which matches no node.").
			briefly("an empty affinity term")
	case metByAnyNode(s.Survey, m):
		return found("LabelMismatch", rankRule, "%s selects %s, which %s does not meet, and the nodes that do fail other rules.",
			whoSelects(s, m), wanted, c.node.Name).briefly("its selector %s", wanted)
	case m.Key == metav1.ObjectNameField:
		return found("LabelOnNoNode", rankMistake, "It is pinned to %s, and there is no such node.", prose.List(m.Wanted)).
			briefly("its pin to %s", prose.List(m.Wanted))
	}
	aside := "no node or pool has that label"
	if values := s.labels()[m.Key]; len(values) > 0 {
		aside = "the nodes have only " + prose.Few(values)
	}
	if i := slices.IndexFunc(s.Templates, func(t *v1.Node) bool { return match.Meets(t, requirementOf(m)) }); i >= 0 {
		aside = "only the template " + s.Templates[i].Name + " has it, and that pool has no node"
	} else if successor := nearmiss.Successor(m.Key); successor != "" {
		aside += "; it is retired in favour of " + successor
	}
	return found("LabelOnNoNode", rankMistake, "%s selects %s, but %s.", whoSelects(s, m), wanted, aside).
		briefly("its selector %s, which no node meets", wanted)
}

func inPodSpec(m predicates.LabelMismatch) bool {
	return m.Source == predicates.FromNodeSelector || m.Source == predicates.FromNodeAffinity
}

// reselecting proposes to drop a requirement or, if it is a slip, to write what was meant.
func reselecting(s *Scene, m, meant predicates.LabelMismatch, kind slip) fix.Choice {
	wanted := m.Requirement()
	if class := runtimeClassBehind(s, m); class != nil {
		remove := func(class *nodev1.RuntimeClass) { delete(class.Scheduling.NodeSelector, m.Key) }
		return fix.Choice{fix.ToCluster("widen-runtime-class", fix.CostCluster, class.Name, m.Key).
			Saying("remove %s from the selector of RuntimeClass %s", wanted, class.Name).
			Warning("This affects every pod of that RuntimeClass.").Doing(fix.Changing(class, remove))}
	}
	if !inPodSpec(m) || m.Key == metav1.ObjectNameField && s.traits().PerNode {
		return nil
	}
	drop := fix.ToWorkload("drop-requirement", fix.CostLoosen, detailsOf(m)...).Saying("drop the requirement %s", wanted)
	switch {
	case m.Key == "":
		drop = fix.ToWorkload("drop-empty-term", fix.CostTypo).Saying("drop the empty node affinity term")
	case m.Key == metav1.ObjectNameField:
		drop = fix.ToWorkload("drop-pin", fix.CostLoosen, m.Wanted...).Saying("drop the pin to %s", strings.Join(m.Wanted, ", "))
	case strings.HasSuffix(m.Key, "/os") && kind == noSlip:
		return nil // no image runs on both
	case strings.HasSuffix(m.Key, "/os"):
		drop.Cost = fix.CostUnsafe
	case strings.HasSuffix(m.Key, "/arch"):
		drop = drop.Warning("The images must be built for the other architecture too.")
	}
	options := fix.Choice{s.onPod(drop, func(spec *v1.PodSpec) { rewriteRequirement(spec, m, nil) })}
	if kind == noSlip {
		return options
	}
	correct := fix.ToWorkload("correct-requirement", fix.CostTypo, slices.Concat(detailsOf(m), detailsOf(meant))...).
		Saying("select %s instead of %s", meant.Requirement(), wanted)
	if kind == retired {
		correct = correct.Saying("select %s instead of %s", meant.Key, m.Key)
	}
	return append(options, s.onPod(correct, func(spec *v1.PodSpec) { rewriteRequirement(spec, m, &meant) }))
}

// rewriteRequirement replaces a requirement wherever the spec has it, or drops it if with is nil.
func rewriteRequirement(spec *v1.PodSpec, m predicates.LabelMismatch, with *predicates.LabelMismatch) {
	if m.Source == predicates.FromNodeSelector {
		_, has := spec.NodeSelector[m.Key]
		if delete(spec.NodeSelector, m.Key); has && with != nil {
			spec.NodeSelector[with.Key] = with.Wanted[0]
		}
		return
	}
	required := match.RequiredAffinity(spec)
	if required == nil {
		return
	}
	isIt := func(r v1.NodeSelectorRequirement) bool {
		return r.Key == m.Key && r.Operator == m.Operator && slices.Equal(r.Values, m.Wanted)
	}
	emptied := len(required.NodeSelectorTerms) == 0
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		if at := slices.IndexFunc(term.MatchExpressions, isIt); at >= 0 && with != nil {
			term.MatchExpressions[at] = requirementOf(*with)
		}
		term.MatchExpressions = slices.DeleteFunc(term.MatchExpressions, isIt)
		term.MatchFields = slices.DeleteFunc(term.MatchFields, isIt)
		emptied = emptied || len(term.MatchExpressions)+len(term.MatchFields) == 0
	}
	// A term with nothing left asks for nothing, but an empty term would match no node.
	if emptied {
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
		pruneAffinity(spec)
	}
}

func pruneAffinity(spec *v1.PodSpec) {
	a := spec.Affinity
	if a.NodeAffinity.Size() == 0 {
		a.NodeAffinity = nil
	}
	if a.PodAffinity.Size() == 0 {
		a.PodAffinity = nil
	}
	if a.PodAntiAffinity.Size() == 0 {
		a.PodAntiAffinity = nil
	}
	if *a == (v1.Affinity{}) {
		spec.Affinity = nil
	}
}

// statesAFact reports whether a label says something about a machine that setting it would not make true.
func statesAFact(key string) bool {
	facts := []string{
		v1.LabelHostname, v1.LabelOSStable, v1.LabelArchStable, v1.LabelInstanceTypeStable,
		metav1.ObjectNameField, nearmiss.ControlPlane, "",
	}
	return slices.Contains(facts, key) || nearmiss.Successor(key) != "" || pools.IsLabel(key)
}

// valueFor returns a value of a label that meets a requirement, if it asks for the label.
func valueFor(m predicates.LabelMismatch) (value string, possible bool) {
	if m.Operator == v1.NodeSelectorOpIn {
		return m.Wanted[0], true
	}
	return "", m.Operator == v1.NodeSelectorOpExists
}

// labelling proposes to give a node a label that it lacks.
func labelling(s *Scene, node *v1.Node, m predicates.LabelMismatch) fix.Choice {
	value, possible := valueFor(m)
	if !possible || statesAFact(m.Key) || m.Found != nil {
		return nil
	}
	step := fix.ToCluster("label-node", fix.CostCluster, value).In("label", node.Name, m.Key).
		Saying("label node %s with %s=%s", node.Name, m.Key, value).
		Warning("A label must be true of the node. Set it in the pool too, or new nodes will lack it.")
	if metByAnyNode(s.Survey, m) || !inPodSpec(m) {
		// Other nodes have it for a reason that this one may not share.
		step.Cost = fix.CostNode + fix.CostTypo
	}
	return fix.Choice{step.Doing(setLabel(node, m.Key, value))}
}

func setLabel(node *v1.Node, key, value string) fix.Edit {
	return fix.Changing(node, func(node *v1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, key, value) })
}

// selectorContradiction finds two requirements that clash, if every affinity term has such a pair.
func selectorContradiction(s *Scene) []Diagnosis {
	required := match.RequiredAffinity(&s.pod.Spec)
	if len(s.focus) == 0 || required == nil || len(required.NodeSelectorTerms) == 0 {
		return nil
	}
	var selector []v1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(s.pod.Spec.NodeSelector)) {
		value := s.pod.Spec.NodeSelector[key]
		selector = append(selector, v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}})
	}
	var clash []string
	for _, term := range required.NodeSelectorTerms {
		if clash = clashIn(slices.Concat(selector, term.MatchExpressions)); clash == nil {
			return nil
		}
	}
	return found("SelectorContradiction", rankContradiction, "It asks for %s on the same node, which no node can satisfy.",
		prose.List(clash)).at(s.field("affinity.nodeAffinity")).alone()
}

func clashIn(all []v1.NodeSelectorRequirement) (clash []string) {
	for i, first := range all {
		if j := slices.IndexFunc(all[i+1:], func(second v1.NodeSelectorRequirement) bool { return exclusive(first, second) }); j >= 0 {
			clash = []string{wording(first), wording(all[i+1+j])}
		}
	}
	return clash
}
