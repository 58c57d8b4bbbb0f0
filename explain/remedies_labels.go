package explain

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) labelChoices(c *class) []choice {
	var choices []choice
	for _, m := range b.mismatches(c) {
		choices = append(choices, slices.Concat(b.selectorRemedies(c.node, m), b.labelling(c.node, m)))
	}
	return choices
}

func (b *blockage) selectorRemedies(node *v1.Node, m predicates.LabelMismatch) []step {
	meant, mistake := b.correction(m, node)
	if class := b.runtimeClassBehind(m); class != nil {
		return []step{propose(ChangeCluster, costCluster, "remove %s from the selector of RuntimeClass %s", m.Requirement(), class.Name).
			doing(changing(class, func(class *nodev1.RuntimeClass) { delete(class.Scheduling.NodeSelector, m.Key) })).
			warning("This affects every pod of that RuntimeClass.")}
	}
	if m.Source != predicates.FromNodeSelector && m.Source != predicates.FromNodeAffinity || m.Key == metav1.ObjectNameField && b.subject.Kind == "DaemonSet" {
		return nil
	}
	drop := propose(ChangeWorkload, costLoosen, "drop the requirement %s", m.Requirement())
	switch {
	case m.Key == "":
		drop = propose(ChangeWorkload, costTypo, "drop the empty node affinity term")
	case m.Key == metav1.ObjectNameField:
		drop = propose(ChangeWorkload, costLoosen, "drop the pin to %s", strings.Join(m.Wanted, ", "))
	case strings.HasSuffix(m.Key, "/os") && mistake == "":
		return nil // no image runs on both
	case strings.HasSuffix(m.Key, "/os"):
		drop.cost = costUnsafe
	case strings.HasSuffix(m.Key, "/arch"):
		drop = drop.warning("The images must be built for the other architecture too.")
	}
	steps := []step{b.onPod(drop, func(spec *v1.PodSpec) { rewriteRequirement(spec, m, nil) })}
	if mistake != "" {
		s := propose(ChangeWorkload, costTypo, "select %s instead of %s", meant.Requirement(), m.Requirement())
		if mistake == RetiredLabel {
			s = propose(ChangeWorkload, costTypo, "select %s instead of %s", meant.Key, m.Key)
		}
		steps = append(steps, b.onPod(s, func(spec *v1.PodSpec) { rewriteRequirement(spec, m, &meant) }))
	}
	return steps
}

// rewriteRequirement replaces a requirement wherever the spec has it, or drops it if with is nil.
func rewriteRequirement(spec *v1.PodSpec, m predicates.LabelMismatch, with *predicates.LabelMismatch) {
	if m.Source == predicates.FromNodeSelector {
		if delete(spec.NodeSelector, m.Key); with != nil {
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
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		if at := slices.IndexFunc(term.MatchExpressions, isIt); at >= 0 && with != nil {
			term.MatchExpressions[at] = requirementOf(*with)
		}
		term.MatchExpressions, term.MatchFields = slices.DeleteFunc(term.MatchExpressions, isIt), slices.DeleteFunc(term.MatchFields, isIt)
	}
	// A term with nothing left asks for nothing, but an empty term would match no node.
	if len(required.NodeSelectorTerms) == 0 || slices.ContainsFunc(required.NodeSelectorTerms, func(t v1.NodeSelectorTerm) bool { return len(t.MatchExpressions)+len(t.MatchFields) == 0 }) {
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
		pruneAffinity(spec)
	}
}

func pruneAffinity(spec *v1.PodSpec) {
	a := spec.Affinity
	if a.NodeAffinity != nil && a.NodeAffinity.Size() == 0 {
		a.NodeAffinity = nil
	}
	if a.PodAffinity != nil && a.PodAffinity.Size() == 0 {
		a.PodAffinity = nil
	}
	if a.PodAntiAffinity != nil && a.PodAntiAffinity.Size() == 0 {
		a.PodAntiAffinity = nil
	}
	if *a == (v1.Affinity{}) {
		spec.Affinity = nil
	}
}

// stated reports whether a label states a fact about a machine, which setting it would not make true.
func stated(key string) bool {
	facts := []string{v1.LabelHostname, v1.LabelOSStable, v1.LabelArchStable, v1.LabelInstanceTypeStable, metav1.ObjectNameField, nearmiss.ControlPlane, ""}
	return slices.Contains(facts, key) || nearmiss.Successor(key) != "" || pools.IsLabel(key)
}

// labelling proposes to give a node a label that it lacks.
func (b *blockage) labelling(node *v1.Node, m predicates.LabelMismatch) []step {
	if stated(m.Key) || m.Found != nil || m.Operator != v1.NodeSelectorOpIn && m.Operator != v1.NodeSelectorOpExists {
		return nil
	}
	value := ""
	if m.Operator == v1.NodeSelectorOpIn {
		value = m.Wanted[0]
	}
	s := propose(ChangeCluster, costCluster, "label node %s with %s=%s", node.Name, m.Key, value).in("label", node.Name, m.Key)
	if b.metByAnyNode(m) || m.Source != predicates.FromNodeSelector && m.Source != predicates.FromNodeAffinity {
		// Other nodes have it for a reason that this one may not share.
		s.cost = costNode + costTypo
	}
	return []step{s.doing(setLabel(node, m.Key, value)).warning("A label must be true of the node. Set it in the pool too, or new nodes will lack it.")}
}

func setLabel(node *v1.Node, key, value string) edit {
	return changing(node, func(node *v1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, key, value) })
}

func (b *blockage) taintChoices(c *class) []choice {
	var choices []choice
	if c.cordoned() {
		choices = append(choices, choice{propose(ChangeCluster, costCluster, "uncordon %s", c.node.Name).doing(changing(c.node, func(node *v1.Node) {
			node.Spec.Unschedulable = false
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Key == v1.TaintNodeUnschedulable })
		})).warning("Someone cordoned %s, perhaps for maintenance. Ask first.", c.node.Name)})
	}
	for _, taint := range c.taints() {
		choices = append(choices, b.taintChoice(c, taint))
	}
	return choices
}

func (b *blockage) taintChoice(c *class, taint v1.Taint) choice {
	toleration := v1.Toleration{Key: taint.Key, Operator: v1.TolerationOpExists, Effect: taint.Effect}
	if taint.Value != "" {
		toleration.Operator, toleration.Value = v1.TolerationOpEqual, taint.Value
	}
	tolerate := propose(ChangeWorkload, costTolerate, "tolerate %s", taint.ToString())
	remove := propose(ChangeCluster, costCluster+5, "remove the taint %s from %s", taint.ToString(), c.node.Name).doing(changing(c.node, func(node *v1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.MatchTaint(&taint) })
	})).warning("Any pod may then land on %s.", c.node.Name)

	_, miss := b.nearToleration(taint)
	meantForIt := slices.Contains(b.focus, c)
	switch ailment := pools.Ailment(taint); {
	case miss != "":
		tolerate.cost = costTypo
	case ailment != "":
		tolerate.cost = costUnsafe
		tolerate = tolerate.warning("%s is %s, and the pod may not start or stay there.", c.node.Name, ailment)
	case pools.IsControlPlane(taint) && !meantForIt:
		tolerate.cost = costShrink
		tolerate = tolerate.warning("The pod may then run beside the control plane.")
	case !meantForIt:
		tolerate.cost = costLoosen
		tolerate = tolerate.warning("That taint keeps %s for other pods.", c.node.Name)
	}
	options := choice{b.onPod(tolerate, func(spec *v1.PodSpec) { spec.Tolerations = append(spec.Tolerations, toleration) })}
	// A controller would put a health taint straight back.
	if pools.Ailment(taint) == "" {
		if pools.IsControlPlane(taint) && len(b.nodes) > 1 {
			remove.cost = costUnsafe
		} else if !meantForIt {
			remove.cost = costNewPool
		}
		options = append(options, remove)
	}
	return options
}
