package store

import (
	"slices"
	"sync"
)

// index is a value that was worked out from some trees. The first of them keeps it.
type index struct {
	from  []*tree
	value func() any
}

// indexes are those that one tree keeps, by key, the latest last.
type indexes struct {
	mu    sync.Mutex
	byKey map[any][]index
}

// Indexed returns the result of build, which may read only the objects of some kinds, and must not be changed. It is worked out once
// for the stores that share those objects, and is freed with them. Each use has a type of key of its own.
func Indexed[K comparable, V any](s Store, key K, kinds []*Kind, build func() V) V {
	// A snapshot, its what-if and a trial or two may be asked about in turn.
	const mostVersions = 4
	var from []*tree
	for _, k := range kinds {
		if t := s.tree(k); t != nil {
			from = append(from, t)
		}
	}
	if len(from) == 0 {
		return build()
	}
	kept := &from[0].indexes
	kept.mu.Lock()
	versions := kept.byKey[key]
	i := slices.IndexFunc(versions, func(known index) bool { return slices.Equal(known.from, from) })
	if i < 0 {
		if kept.byKey == nil {
			kept.byKey = map[any][]index{}
		}
		versions = append(slices.Clone(versions[max(0, len(versions)+1-mostVersions):]), index{from, sync.OnceValue(func() any { return build() })})
		kept.byKey[key], i = versions, len(versions)-1
	}
	kept.mu.Unlock()
	return versions[i].value().(V)
}
