package store

import (
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tidwall/btree"
)

// journal lists the names written to a tree since some ancestor. Two trees with the same
// ancestor can differ only at the names in their journals.
type journal struct {
	ancestor *byte
	latest   *journalEntry
	length   int
}

type journalEntry struct {
	namespace, name string
	earlier         *journalEntry
}

// longestJournal bounds the memory that a long chain of derived stores keeps alive. Past it a tree starts a new journal, and is
// compared with older trees object by object.
const longestJournal = 2048

func (j *journal) record(e entry) {
	j.latest, j.length = &journalEntry{e.namespace, e.name, j.latest}, j.length+1
}

// since returns the names that either of two journals has after what they share.
func since(a, b journal) (names []entry) {
	for a.latest != b.latest {
		if a.length < b.length {
			a, b = b, a
		}
		names = append(names, entry{namespace: a.latest.namespace, name: a.latest.name})
		a.latest, a.length = a.latest.earlier, a.length-1
	}
	return names
}

// Same reports whether a and b share the objects of some kinds. It takes constant time, and may return false for two stores that
// hold equal objects.
func Same(a, b Store, kinds ...*Kind) bool {
	return !slices.ContainsFunc(kinds, func(k *Kind) bool { return a.tree(k) != b.tree(k) })
}

// ID is comparable, and equal for copies of one Store. Like Same, it may differ between two that hold equal objects.
type ID struct{ trees unsafe.Pointer }

// ID returns the ID of s. Holding it keeps s in memory.
func (s Store) ID() ID { return ID{reflect.ValueOf(s.trees).UnsafePointer()} }

// Changes yields, by name, each object of a kind that differs by identity between two stores:
// the old one and the new one, either of which may be nil. For stores that derive from the
// same one it takes time in proportion to the changes.
func Changes(from, to Store, k *Kind) iter.Seq2[Object, Object] {
	return func(yield func(was, is Object) bool) {
		old, next := from.tree(k), to.tree(k)
		switch {
		case old == next:
		case old != nil && next != nil && old.ancestor == next.ancestor:
			names := since(old.journal, next.journal)
			slices.SortFunc(names, compareEntries)
			for _, e := range slices.Compact(names) {
				if was, is := from.Get(k, e.namespace, e.name), to.Get(k, e.namespace, e.name); was != is && !yield(was, is) {
					return
				}
			}
		default:
			walk(newCursor(old), newCursor(next), yield)
		}
	}
}

func walk(old, next *cursor, yield func(was, is Object) bool) {
	for old.valid || next.valid {
		var was, is Object
		switch {
		case old.valid && next.valid && old.Item().object == next.Item().object:
			old.take()
			next.take()
			continue
		case !next.valid || old.valid && before(old.Item(), next.Item()):
			was = old.take()
		case !old.valid || before(next.Item(), old.Item()):
			is = next.take()
		default:
			was, is = old.take(), next.take()
		}
		if !yield(was, is) {
			return
		}
	}
}

type cursor struct {
	btree.IterG[entry]
	valid bool
}

func newCursor(t *tree) *cursor {
	c := &cursor{}
	if t != nil {
		c.IterG = t.Iter()
		c.valid = c.First()
	}
	return c
}

func (c *cursor) take() Object {
	obj := c.Item().object
	c.valid = c.Next()
	return obj
}
