package diagnose

import (
	"reflect"
	"sync"

	"github.com/podfit/podfit/simulate"
)

// This file lets rules share what is costly to work out. Each use has a type of key of its own.

// Once computes a value once for all the subjects of a report.
func Once[K comparable, V any](s *ClusterContext, key K, compute func() V) V {
	known, _ := s.computed.LoadOrStore(key, sync.OnceValue(compute))
	return known.(func() V)()
}

// askOnce runs a simulation once for all the subjects of a report.
func askOnce[K comparable](s *ClusterContext, key K, ask func() (*simulate.Outcome, error)) (*simulate.Outcome, error) {
	return Once(s, key, func() func() (*simulate.Outcome, error) { return sync.OnceValues(ask) })()
}

// Cached is like Once for values that are about one simulation. Only the latest are kept, since a search makes many.
func Cached[K comparable, V any](s *ClusterContext, key K, compute func() V) V {
	known, ok := s.recent.Get(key)
	if !ok {
		known = sync.OnceValue(compute)
		s.recent.Add(key, known)
	}
	return known.(func() V)()
}

// Save keeps one value of each type with a pod's context. A search that starts from the context sees it too.
func Save[V any](s *PodContext, value V) {
	if s.values == nil {
		s.values = map[reflect.Type]any{}
	}
	s.values[reflect.TypeFor[V]()] = value
}

// Load returns the saved value of a type, or the zero value.
func Load[V any](s *PodContext) V {
	value, _ := s.values[reflect.TypeFor[V]()].(V)
	return value
}
