package diagnose

import (
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file compares requirements on node labels with the labels that nodes have.

// RequirementOf returns the requirement that a node has failed.
func RequirementOf(m predicates.LabelMismatch) v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: m.Key, Operator: m.Operator, Values: m.Wanted}
}

// DescribeRequirement words a requirement, as in "zone=a".
func DescribeRequirement(r v1.NodeSelectorRequirement) string {
	return predicates.LabelMismatch{Key: r.Key, Operator: r.Operator, Wanted: r.Values}.Requirement()
}

// DetailsOf identifies a requirement within a step.
func DetailsOf(m predicates.LabelMismatch) []string {
	return append([]string{m.Key, string(m.Operator)}, m.Wanted...)
}

// ValueMeets reports whether a label's value meets a requirement.
func ValueMeets(value string, r v1.NodeSelectorRequirement) bool {
	return match.Meets(&v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{r.Key: value}}}, r)
}

// MetByAnyNode reports whether a requirement is met somewhere, and so is not a mistake.
func MetByAnyNode(s *ClusterContext, m predicates.LabelMismatch) bool {
	switch {
	case m.Key == metav1.ObjectNameField:
		return slices.ContainsFunc(s.Nodes, func(node *v1.Node) bool { return match.Meets(node, RequirementOf(m)) })
	case m.Operator == v1.NodeSelectorOpIn:
		return slices.ContainsFunc(m.Wanted, func(value string) bool {
			_, has := slices.BinarySearch(s.NodeLabels()[m.Key], value)
			return has
		})
	case m.Operator == v1.NodeSelectorOpNotIn || m.Operator == v1.NodeSelectorOpDoesNotExist:
		return true
	}
	return slices.ContainsFunc(s.NodeLabels()[m.Key], func(value string) bool { return ValueMeets(value, RequirementOf(m)) })
}

// Mistake is a kind of mistake in a requirement.
type Mistake int

// The mistakes.
const (
	NoMistake Mistake = iota
	misspelt
	Retired
	DecimalCompared
)

// Correction returns what a requirement that no node meets was probably meant to be, judging by one node.
func Correction(s *ClusterContext, m predicates.LabelMismatch, node *v1.Node) (predicates.LabelMismatch, Mistake) {
	if m.Key == "" || m.Key == metav1.ObjectNameField || MetByAnyNode(s, m) {
		return m, NoMistake
	}
	meant, kind := m, misspelt
	if m.Found == nil {
		if meant.Key = IntendedKey(s, m.Key, node); meant.Key == "" {
			return m, NoMistake
		} else if meant.Key == nearmiss.Successor(m.Key) {
			kind = Retired
		}
	}
	value := node.Labels[meant.Key]
	nearly := func(wanted string) bool {
		return nearmiss.Value(meant.Key, wanted, value) || meant.Key == v1.LabelHostname && wanted == node.Name
	}
	switch {
	case match.Meets(node, RequirementOf(meant)):
	case m.Operator == v1.NodeSelectorOpIn && slices.ContainsFunc(m.Wanted, nearly):
		meant.Wanted = []string{value}
	case slices.Contains(satisfyingDecimals(s, m), value):
		meant.Operator, meant.Wanted, kind = v1.NodeSelectorOpIn, satisfyingDecimals(s, m), DecimalCompared
	default:
		return m, NoMistake
	}
	return meant, kind
}

// IsMistake reports whether Correction finds one.
func IsMistake(s *ClusterContext, m predicates.LabelMismatch, node *v1.Node) bool {
	_, kind := Correction(s, m, node)
	return kind != NoMistake
}

// IntendedKey returns the label of a node that a key was probably meant as, or "".
func IntendedKey(s *ClusterContext, key string, node *v1.Node) string {
	if successor := nearmiss.Successor(key); successor != "" && metav1.HasLabel(node.ObjectMeta, successor) {
		return successor
	}
	if len(s.NodeLabels()[key]) > 0 {
		return ""
	}
	for _, candidate := range slices.Sorted(maps.Keys(node.Labels)) {
		if nearmiss.Key(key, candidate) {
			return candidate
		}
	}
	return ""
}

// satisfyingDecimals returns the values that would pass Gt or Lt if they compared decimals.
func satisfyingDecimals(s *ClusterContext, m predicates.LabelMismatch) []string {
	if len(m.Wanted) != 1 || m.Operator != v1.NodeSelectorOpGt && m.Operator != v1.NodeSelectorOpLt {
		return nil
	}
	bound, notNumber := strconv.ParseFloat(m.Wanted[0], 64)
	if notNumber != nil {
		return nil
	}
	return xslices.Filter(s.NodeLabels()[m.Key], func(text string) bool {
		value, notNumber := strconv.ParseFloat(text, 64)
		return notNumber == nil && value != bound && value > bound == (m.Operator == v1.NodeSelectorOpGt)
	})
}

// LabelMismatches returns what a node set fails of the pod's selector, and of the affinity term that it comes nearest to meeting.
func LabelMismatches(s *ClusterContext, c *NodeSet) []predicates.LabelMismatch {
	var all []predicates.LabelMismatch
	perTerm := map[int]int{}
	for _, b := range c.Rejections {
		for _, m := range b.Labels {
			if all = append(all, m); m.Source != predicates.FromNodeAffinity {
				continue
			}
			if perTerm[m.Term] += 3; IsMistake(s, m, c.Node) {
				perTerm[m.Term] -= 2
			}
		}
	}
	nearest := 0
	for term := range len(perTerm) {
		if perTerm[term] < perTerm[nearest] {
			nearest = term
		}
	}
	return xslices.Filter(all, func(m predicates.LabelMismatch) bool {
		return m.Source != predicates.FromNodeAffinity || m.Term == nearest
	})
}

// SelectorDistance measures how far a node set is from what the pod selects.
func SelectorDistance(s *ClusterContext, c *NodeSet) (n int) {
	for _, m := range LabelMismatches(s, c) {
		switch {
		case IsMistake(s, m, c.Node):
			n++
		case m.Key == v1.LabelOSStable:
			n += 9
		default:
			n += 3
		}
	}
	return n
}

// Exclusive reports whether no value of a label meets two requirements.
func Exclusive(x, y v1.NodeSelectorRequirement) bool {
	if y.Operator == v1.NodeSelectorOpIn || y.Operator == v1.NodeSelectorOpExists && x.Operator != v1.NodeSelectorOpIn {
		x, y = y, x
	}
	switch {
	case x.Key != y.Key:
		return false
	case x.Operator == v1.NodeSelectorOpIn:
		return !slices.ContainsFunc(x.Values, func(value string) bool { return ValueMeets(value, y) })
	}
	return x.Operator == v1.NodeSelectorOpExists && y.Operator == v1.NodeSelectorOpDoesNotExist
}

// RequiredTerms ends the field path of the terms that an affinity requires.
const RequiredTerms = ".requiredDuringSchedulingIgnoredDuringExecution"

// PodTerms returns the pod's own required terms of one kind. It never returns nil.
func PodTerms(spec *v1.PodSpec, rule predicates.AffinityRule) *[]v1.PodAffinityTerm {
	switch a := spec.Affinity; {
	case a != nil && rule == predicates.OwnAffinity && a.PodAffinity != nil:
		return &a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	case a != nil && rule == predicates.OwnAntiAffinity && a.PodAntiAffinity != nil:
		return &a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return new([]v1.PodAffinityTerm)
}

// Selects reports whether a term matches a pod's labels. As in the scheduler, a selector that does not parse matches nothing.
func Selects(term v1.PodAffinityTerm, pod *v1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

// VolumeRequirements returns what every node that reaches a volume must meet. The volume may be nil.
func VolumeRequirements(pv *v1.PersistentVolume) (required []v1.NodeSelectorRequirement) {
	if pv == nil {
		return nil
	}
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil && len(a.Required.NodeSelectorTerms) == 1 {
		required = slices.Clone(a.Required.NodeSelectorTerms[0].MatchExpressions)
	}
	for _, key := range []string{v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone} {
		if zone := pv.Labels[key]; zone != "" {
			required = append(required, v1.NodeSelectorRequirement{
				Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn, Values: volumes.Zones(zone),
			})
		}
	}
	return required
}
