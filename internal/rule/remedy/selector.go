package remedy

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/predicates"
)

// This file has the steps that make a selector and a node agree.

// ChangeSelector proposes to drop the requirement m and, if kind says that it is a mistake, to replace it with meant.
// The change is made where the requirement comes from: the pod, its RuntimeClass or its namespace.
func ChangeSelector(s *diagnose.PodContext, nodes *diagnose.NodeSet, m, meant predicates.LabelMismatch, kind labelcheck.Mistake) fix.Choice {
	wanted := m.Requirement()
	if class := RuntimeClassBehind(s, m); class != nil {
		return fix.Choice{changeRuntimeClass(s, nodes, class, m, meant, kind)}
	}
	if selector := NamespaceSelectorBehind(s, m); selector != nil {
		return fix.Choice{changeNamespaceSelector(s, *selector, m, meant, kind)}
	}
	if !InPodSpec(m) || PolicyBehind(s, m) != "" || m.Key == metav1.ObjectNameField && s.Traits().PerNode {
		return nil
	}
	drop := fix.ToWorkload("drop-requirement", fix.CostLoosen, diagnose.DetailsOf(m)...).Saying("drop the requirement %s", wanted)
	switch {
	case m.Key == "":
		drop = fix.ToWorkload("drop-empty-term", fix.CostTypo).Saying("drop the empty node affinity term")
	case m.Key == metav1.ObjectNameField:
		drop = fix.ToWorkload("drop-pin", fix.CostLoosen, m.Wanted...).Saying("drop the pin to %s", strings.Join(m.Wanted, ", "))
	case strings.HasSuffix(m.Key, "/os") && kind == labelcheck.NoMistake:
		return nil // an image for one operating system does not run on another
	case strings.HasSuffix(m.Key, "/os"):
		drop.Cost = fix.CostUnsafe
	case strings.HasSuffix(m.Key, "/arch"):
		drop = drop.Warning("The images must be built for the other architecture too.")
	case len(diagnose.ContradictionsOf(s)) > 0 && s.MetByAnyNode(m):
		drop.Cost = fix.CostUndo // the requirements contradict each other, so one has to go
	}
	options := fix.Choice{s.EditPodSpec(drop, func(spec *v1.PodSpec) { rewriteRequirement(spec, m, nil) })}
	if kind == labelcheck.NoMistake {
		return options
	}
	correct := fix.ToWorkload("correct-requirement", fix.CostTypo, slices.Concat(diagnose.DetailsOf(m), diagnose.DetailsOf(meant))...).
		Saying("select %s instead of %s", meant.Requirement(), wanted)
	if kind == labelcheck.Retired {
		correct = correct.Saying("select %s instead of %s", meant.Key, m.Key)
	}
	return append(options, s.EditPodSpec(correct, func(spec *v1.PodSpec) { rewriteRequirement(spec, m, &meant) }))
}

// changeRuntimeClass proposes to correct a mistaken key of a RuntimeClass's node selector, or else to remove the key.
func changeRuntimeClass(
	s *diagnose.PodContext, nodes *diagnose.NodeSet, class *nodev1.RuntimeClass,
	m, meant predicates.LabelMismatch, kind labelcheck.Mistake,
) fix.Step {
	step := fix.ToCluster("widen-runtime-class", fix.CostLoosen, class.Name, m.Key).
		Saying("remove %s from the selector of RuntimeClass %s", m.Requirement(), class.Name).
		Warning("This affects every pod of that RuntimeClass, and lets them onto nodes that may lack its handler.")
	if kind != labelcheck.NoMistake {
		step = fix.ToCluster("correct-runtime-class", fix.CostTypo, class.Name, m.Key).
			Saying("select %s instead of %s in RuntimeClass %s", meant.Requirement(), m.Requirement(), class.Name)
	} else if len(class.Scheduling.NodeSelector) > 1 && len(diagnose.LabelMismatches(s.ClusterContext, nodes)) == 1 {
		step.Cost = fix.CostCluster // the node matches the rest of the selector, so it probably has the handler
	}
	rewrite := func(selector map[string]string) {
		if delete(selector, m.Key); kind != labelcheck.NoMistake {
			selector[meant.Key] = meant.Wanted[0]
		}
	}
	step = step.Doing(fix.Changing(class, func(live *nodev1.RuntimeClass) { rewrite(live.Scheduling.NodeSelector) }))
	return RecreatePendingPods(s, step, func(pod *v1.Pod) bool {
		had := ptr.Deref(pod.Spec.RuntimeClassName, "") == class.Name && pod.Spec.NodeSelector[m.Key] == m.Wanted[0]
		if had {
			rewrite(pod.Spec.NodeSelector)
		}
		return had
	})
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
	matches := func(r v1.NodeSelectorRequirement) bool {
		return r.Key == m.Key && r.Operator == m.Operator && slices.Equal(r.Values, m.Wanted)
	}
	emptied := len(required.NodeSelectorTerms) == 0
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		if at := slices.IndexFunc(term.MatchExpressions, matches); at >= 0 && with != nil {
			term.MatchExpressions[at] = labelcheck.RequirementOf(*with)
		}
		term.MatchExpressions = slices.DeleteFunc(term.MatchExpressions, matches)
		term.MatchFields = slices.DeleteFunc(term.MatchFields, matches)
		emptied = emptied || len(term.MatchExpressions)+len(term.MatchFields) == 0
	}
	// A term that has lost its last requirement should match every node, but an empty term matches none.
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

// ValueFor returns a label value that meets a requirement. possible is false unless the operator is In or Exists.
func ValueFor(m predicates.LabelMismatch) (value string, possible bool) {
	if m.Operator == v1.NodeSelectorOpIn {
		return m.Wanted[0], true
	}
	return "", m.Operator == v1.NodeSelectorOpExists
}

// LabelNode proposes to give a node a label that it lacks.
func LabelNode(s *diagnose.PodContext, node *v1.Node, m predicates.LabelMismatch) fix.Choice {
	value, possible := ValueFor(m)
	if !possible || s.IsMistake(m, s.Candidates[0].Node) || !convention.Settable(node, m.Key) || m.Found != nil {
		return nil
	} else if convention.Pooled(node) && s.Autoscaled() {
		return nil // the autoscaler will replace the node with one that lacks the label
	}
	step := fix.ToCluster("label-node", fix.CostCluster, value).In("label", node.Name, m.Key).
		Saying("label node %s with %s=%s", node.Name, m.Key, value).
		Warning("Do so only if the node really is what the label says. Set it in the node pool too, or new nodes will lack it.")
	if s.MetByAnyNode(m) || RuntimeClassBehind(s, m) != nil {
		// The label stands for something, such as hardware, that this node may not have.
		step.Cost = fix.CostLoosen + 10
	} else if convention.Pooled(node) {
		step.Cost = fix.CostNewPool + 5
	}
	return fix.Choice{step.Doing(setLabel(node, m.Key, value))}
}

func setLabel(node *v1.Node, key, value string) fix.Edit {
	return fix.Changing(node, func(node *v1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, key, value) })
}
