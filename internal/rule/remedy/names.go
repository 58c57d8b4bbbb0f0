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

// FreshName returns a name that no object of type T has yet.
func FreshName[T store.Object](s *diagnose.PodContext, namespace, stem string) string {
	name := stem
	for n := 2; s.Objects.Get(store.KindFor[T](), namespace, name) != nil; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// SimilarObjectHint says, as an aside, where an object of a missing one's name or a similar name is.
func SimilarObjectHint(s *diagnose.PodContext, kind, name string) string {
	if similar := SimilarName(s, kind, name); similar != "" {
		return fmt.Sprintf(" (%s does)", similar)
	}
	if twin := FindInAnyNamespace(s, kind, name); twin != nil {
		return fmt.Sprintf(" (there is one in namespace %s)", twin.GetNamespace())
	}
	return ""
}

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

// IntendedResource returns the resource that one which no node has was probably meant as, or "".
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
