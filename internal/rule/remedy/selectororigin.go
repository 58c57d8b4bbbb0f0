package remedy

import (
	"fmt"
	"slices"

	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/sched/labelcheck"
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

// DescribeWithOrigin describes a requirement and its origin, as in "disk=ssd (from RuntimeClass gvisor)".
func DescribeWithOrigin(s *diagnose.PodContext, m predicates.LabelMismatch) string {
	source := "its " + string(m.Source)
	if class := RuntimeClassBehind(s, m); class != nil {
		source = "RuntimeClass " + class.Name
	} else if ofNamespace := NamespaceSelectorBehind(s, m); ofNamespace != nil && ofNamespace.Default {
		source = fmt.Sprintf("OpenShift's defaultNodeSelector, since namespace %s has no annotation %s", s.Subject.Namespace,
			ofNamespace.Annotation)
	} else if ofNamespace != nil {
		source = "namespace " + s.Subject.Namespace
	} else if policy := PolicyBehind(s, m); policy != "" {
		source = policy
	}
	return fmt.Sprintf("%s (from %s)", m.Requirement(), source)
}

// ConflictingRequirements describes the pod's other requirements that rule out the nodes which meet m.
// It returns nil if some node meets them all.
func ConflictingRequirements(s *diagnose.PodContext, m predicates.LabelMismatch) (conflicts []string) {
	meets := func(nodes *diagnose.NodeSet) bool { return match.Meets(nodes.Node, labelcheck.RequirementOf(m)) }
	for _, nodes := range xslices.Filter(s.NodeSets, meets) {
		unmet := xslices.Filter(diagnose.LabelMismatches(s.ClusterContext, nodes), InPodSpec)
		if len(unmet) == 0 {
			return nil
		}
		if conflict := DescribeWithOrigin(s, unmet[0]); !slices.Contains(conflicts, conflict) {
			conflicts = append(conflicts, conflict)
		}
	}
	return conflicts
}

// InPodSpec reports whether a requirement is in the pod's nodeSelector or node affinity.
func InPodSpec(m predicates.LabelMismatch) bool {
	return m.Source == predicates.FromNodeSelector || m.Source == predicates.FromNodeAffinity
}

// SelectorOrigin says where a namespace's node selector comes from, as the subject of a sentence.
func SelectorOrigin(s *diagnose.PodContext, selector admit.Selector) string {
	if selector.Default {
		return fmt.Sprintf("OpenShift's defaultNodeSelector, since namespace %s has no annotation %s,", s.Subject.Namespace,
			selector.Annotation)
	}
	return fmt.Sprintf("Namespace %s, by its annotation %s,", s.Subject.Namespace, selector.Annotation)
}

// NamespaceSelectorBehind returns the namespace's node selector if that put a key into the pod's nodeSelector, or nil.
func NamespaceSelectorBehind(s *diagnose.PodContext, m predicates.LabelMismatch) *admit.Selector {
	if m.Source != predicates.FromNodeSelector {
		return nil
	}
	ofNamespace := admit.SelectorOf(s.Objects, s.Subject.Namespace)
	selector, _ := labels.ConvertSelectorToLabelsMap(ofNamespace.Text) // a selector that does not parse adds no key
	if !selector.Has(m.Key) || selector[m.Key] != m.Wanted[0] {
		return nil
	}
	return &ofNamespace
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
