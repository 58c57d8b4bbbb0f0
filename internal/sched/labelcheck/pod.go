package labelcheck

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/predicates"
)

// NearToleration is a toleration that was probably meant for a taint, and does not match it.
type NearToleration struct {
	// Field is the one that is wrong: "effect", "operator", "value" or "key". Value is what the toleration has there.
	Field, Value string
	// Retired is set if the key is the one that the taint used to have.
	Retired bool
}

// FindNearToleration returns nil if none of the tolerations was meant for the taint.
func FindNearToleration(tolerations []v1.Toleration, taint v1.Taint) *NearToleration {
	for _, t := range tolerations {
		switch {
		case convention.LifecycleOf(taint).Stage == convention.Leaving, t.TolerationSeconds != nil && convention.IsTransient(taint):
			// Nobody means to schedule onto a node that is leaving, and tolerationSeconds is for staying on a failing one.
		case t.Key == taint.Key && t.Effect != "" && t.Effect != taint.Effect:
			return &NearToleration{Field: "effect", Value: string(t.Effect)}
		case t.Key == taint.Key && t.Value == "":
			return &NearToleration{Field: "operator"}
		case t.Key == taint.Key:
			return &NearToleration{Field: "value", Value: t.Value}
		case nearmiss.Successor(t.Key) == taint.Key || nearmiss.Key(t.Key, taint.Key):
			return &NearToleration{Field: "key", Value: t.Key, Retired: nearmiss.Successor(t.Key) == taint.Key}
		}
	}
	return nil
}

// String says how it misses, to follow "the toleration".
func (n *NearToleration) String() string {
	switch {
	case n.Field == "effect":
		return "covers only the effect " + n.Value
	case n.Field == "operator":
		return "has no operator, so it matches only an empty value"
	case n.Retired:
		return "is for the retired key " + n.Value
	}
	return "is for the " + n.Field + " " + n.Value
}

// MissesByMistake reports whether a pod was plainly meant for one of the nodes. It was if all that it fails of its selector
// there is a near miss or a retired label, or if it meets the selector and nearly tolerates a lasting taint.
// It also was if it matches the node, which only a what-if has then taken from it.
func (c *Checker) MissesByMistake(spec *v1.PodSpec) bool {
	pod := &v1.Pod{Spec: *spec}
	return slices.ContainsFunc(c.nodes, func(node *v1.Node) bool {
		if unmet := append(predicates.UnmetNodeSelector(pod, node), predicates.UnmetNodeAffinity(pod, node)...); len(unmet) > 0 {
			return c.allMistakes(unmet, node)
		}
		untolerated := predicates.UntoleratedTaints(pod, node)
		return len(untolerated) == 0 || slices.ContainsFunc(untolerated, func(taint v1.Taint) bool {
			return !convention.IsTransient(taint) && FindNearToleration(spec.Tolerations, taint) != nil
		})
	})
}

// allMistakes reports whether correcting the mistakes would meet the nodeSelector, and one of the affinity's terms.
func (c *Checker) allMistakes(unmet []predicates.LabelMismatch, node *v1.Node) bool {
	terms, meant := sets.New[int](), sets.New[int]()
	for _, m := range unmet {
		if m.Source == predicates.FromNodeAffinity {
			terms.Insert(m.Term)
		}
		if c.IsMistake(m, node) {
			continue
		} else if m.Source != predicates.FromNodeAffinity {
			return false
		}
		meant.Insert(m.Term)
	}
	return terms.Len() == 0 || meant.Len() < terms.Len()
}
