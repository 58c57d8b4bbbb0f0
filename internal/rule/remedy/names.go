// Package remedy has the steps and phrases that the rules of several topics share.
package remedy

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/store"
)

// FreshName returns base, with a number appended if an object of type T already has that name.
func FreshName[T store.Object](s *diagnose.PodContext, namespace, base string) string {
	name := base
	for n := 2; s.Objects.Get(store.KindFor[T](), namespace, name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// SimilarObjectHint returns a remark to follow "does not exist", or "". It names an object with a similar name,
// or else another namespace that has one with the same name.
func SimilarObjectHint(s *diagnose.PodContext, kind, name string) string {
	if similar := SimilarName(s, kind, name); similar != "" {
		return fmt.Sprintf(" (%s does, and was probably meant)", similar)
	}
	if other := FindInAnyNamespace(s, kind, name); other != nil {
		return fmt.Sprintf(" (there is one in namespace %s)", other.GetNamespace())
	}
	return ""
}

// SimilarName returns the existing name that name is probably a typo of, or "".
func SimilarName(s *diagnose.PodContext, kind, name string) string {
	return nearmiss.Closest(name, NamesOf(s, kind))
}

// NamesOf lists the objects of a kind that the subject could refer to.
func NamesOf(s *diagnose.PodContext, kindName string) []string {
	kind, namespace := store.KindNamed(kindName), ""
	if kind.Namespaced {
		namespace = s.Subject.Namespace
	}
	var names []string
	for obj := range s.Objects.Objects(kind, namespace) {
		names = append(names, obj.GetName())
	}
	return names
}

// FindInAnyNamespace returns an object with a name in any namespace, or nil.
func FindInAnyNamespace(s *diagnose.PodContext, kind, name string) store.Object {
	for obj := range s.Objects.Objects(store.KindNamed(kind), "") {
		if obj.GetName() == name {
			return obj
		}
	}
	return nil
}

// IntendedResource returns the resource that name is probably a typo of. It returns "" if there is none, or if a node has name.
func IntendedResource(s *diagnose.ClusterContext, name v1.ResourceName) v1.ResourceName {
	if s.NodeResources()[name] {
		return ""
	}
	for _, other := range slices.Sorted(maps.Keys(s.NodeResources())) {
		if nearmiss.Key(string(name), string(other)) || name == other+"s" {
			return other
		}
	}
	return ""
}
