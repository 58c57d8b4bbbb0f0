package remedy

import (
	"fmt"
	"slices"

	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// RuntimeClassBehind returns the RuntimeClass that put a key into the pod's nodeSelector, or nil.
func RuntimeClassBehind(s *diagnose.PodContext, m predicates.LabelMismatch) *nodev1.RuntimeClass {
	if m.Source != predicates.FromNodeSelector || s.Pod.Spec.RuntimeClassName == nil {
		return nil
	}
	class := store.Get[*nodev1.RuntimeClass](s.Objects, "", *s.Pod.Spec.RuntimeClassName)
	if class == nil || class.Scheduling == nil {
		return nil
	}
	if _, merged := class.Scheduling.NodeSelector[m.Key]; !merged {
		return nil
	}
	return class
}

// Sourced words a requirement with where it comes from.
func Sourced(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	source := "its " + string(m.Source)
	if class := RuntimeClassBehind(s, m); class != nil {
		source = "RuntimeClass " + class.Name
	} else if own := NamespaceSelectorBehind(s, m); own != nil && own.Default {
		source = fmt.Sprintf("OpenShift's defaultNodeSelector, since namespace %s has no annotation %s", s.Subject.Namespace,
			own.Annotation)
	} else if own != nil {
		source = "namespace " + s.Subject.Namespace
	} else if policy := PolicyBehind(s, m); policy != "" {
		source = policy
	}
	return fmt.Sprintf("%s (from %s)", m.Requirement(), source)
}

// RivalsOf words the pod's other requirements, if they rule out every node that meets one.
func RivalsOf(s *diagnose.PodContext, m predicates.LabelMismatch) (rivals []string) {
	for _, c := range xslices.Filter(s.NodeSets, func(c *diagnose.NodeSet) bool { return match.Meets(c.Node, diagnose.RequirementOf(m)) }) {
		unmet := xslices.Filter(diagnose.LabelMismatches(s.ClusterContext, c), InPodSpec)
		if len(unmet) == 0 {
			return nil
		}
		if rival := Sourced(s, unmet[0]); !slices.Contains(rivals, rival) {
			rivals = append(rivals, rival)
		}
	}
	return rivals
}

func InPodSpec(m predicates.LabelMismatch) bool {
	return m.Source == predicates.FromNodeSelector || m.Source == predicates.FromNodeAffinity
}

// SelectorOrigin begins a sentence.
func SelectorOrigin(s *diagnose.PodContext, selector admit.Selector) string {
	if selector.Default {
		return fmt.Sprintf("OpenShift's defaultNodeSelector, since namespace %s has no annotation %s,", s.Subject.Namespace,
			selector.Annotation)
	}
	return fmt.Sprintf("Namespace %s, by its annotation %s,", s.Subject.Namespace, selector.Annotation)
}

// NamespaceSelectorBehind returns the namespace's selector if that put a key into the pod's, and otherwise nil.
func NamespaceSelectorBehind(s *diagnose.PodContext, m predicates.LabelMismatch) *admit.Selector {
	if m.Source != predicates.FromNodeSelector {
		return nil
	}
	own := admit.SelectorOf(s.Objects, s.Subject.Namespace)
	selector, _ := labels.ConvertSelectorToLabelsMap(own.Text) // one that does not parse selects nothing
	if !selector.Has(m.Key) || selector[m.Key] != m.Wanted[0] {
		return nil
	}
	return &own
}

// PolicyBehind names the policy that put a requirement into the pod, or returns "".
func PolicyBehind(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	for _, mutation := range s.Subject.Mutations {
		selects := m.Source == predicates.FromNodeSelector && slices.Contains(mutation.NodeSelector, m.Key+"="+m.Wanted[0])
		if mutation.Policy != "" && (selects || m.Source == predicates.FromNodeAffinity && slices.Contains(mutation.Fields, "affinity") &&
			match.RequiredAffinity(s.WrittenSpec()) == nil) {
			return string(mutation.Step) + " " + mutation.Policy
		}
	}
	return ""
}
