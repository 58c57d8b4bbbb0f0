// Package store is a persistent, ordered set of Kubernetes objects.
//
// A change returns a new Store that shares all it can with the old one. Objects are
// shared too: nobody may modify one after putting it in or taking it out.
package store

import (
	"iter"
	"slices"
	"sync"

	"github.com/tidwall/btree"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is any Kubernetes object with standard metadata.
type Object interface {
	metav1.Object
	runtime.Object
}

// Store is immutable and safe for concurrent use. The zero value is empty.
type Store struct {
	trees []*tree // by Kind.index; nil where a kind has no objects
}

type tree = btree.BTreeG[entry]

type entry struct {
	namespace, name string
	object          Object
}

func entryFor(obj Object) entry { return entry{obj.GetNamespace(), obj.GetName(), obj} }

func before(a, b entry) bool {
	if a.namespace != b.namespace {
		return a.namespace < b.namespace
	}
	return a.name < b.name
}

// copying guards btree's Copy, which stamps the original. Readers never look at the stamp.
var copying sync.Mutex

func (s Store) tree(k *Kind) *tree {
	if k == nil || s.trees == nil {
		return nil
	}
	return s.trees[k.index]
}

// With returns s with the objects added, each replacing its namesake. Objects of
// other kinds than Kinds are passed over.
func (s Store) With(objects ...Object) Store {
	return s.edit(objects, func(t *tree, e entry) { t.Load(e) })
}

// Without returns s without the namesakes of the objects.
func (s Store) Without(objects ...Object) Store {
	return s.edit(objects, func(t *tree, e entry) { t.Delete(e) })
}

func (s Store) edit(objects []Object, apply func(*tree, entry)) Store {
	if len(objects) == 0 {
		return s
	}
	next := Store{trees: make([]*tree, len(Kinds))}
	copy(next.trees, s.trees)
	for _, obj := range objects {
		k := KindOf(obj)
		if k == nil {
			continue
		}
		if next.trees[k.index] == s.tree(k) {
			next.trees[k.index] = writable(s.tree(k))
		}
		apply(next.trees[k.index], entryFor(obj))
	}
	return next
}

func writable(t *tree) *tree {
	if t == nil {
		return btree.NewBTreeGOptions(before, btree.Options{NoLocks: true})
	}
	copying.Lock()
	defer copying.Unlock()
	return t.Copy()
}

// Len counts the objects of a kind.
func (s Store) Len(k *Kind) int {
	if t := s.tree(k); t != nil {
		return t.Len()
	}
	return 0
}

// Get returns the named object, or nil. The namespace of a cluster-scoped kind is "".
func (s Store) Get(k *Kind, namespace, name string) Object {
	t := s.tree(k)
	if t == nil {
		return nil
	}
	found, _ := t.Get(entry{namespace: namespace, name: name})
	return found.object
}

// Twin returns the object with the kind, namespace and name of obj, or nil.
func (s Store) Twin(obj Object) Object { return s.Get(KindOf(obj), obj.GetNamespace(), obj.GetName()) }

// Objects yields the objects of a kind by namespace and name. The namespace "" means all.
func (s Store) Objects(k *Kind, namespace string) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		if t := s.tree(k); t != nil {
			t.Ascend(entry{namespace: namespace}, func(e entry) bool {
				return (namespace == "" || e.namespace == namespace) && yield(e.object)
			})
		}
	}
}

// Get returns the named object of type T, or nil.
func Get[T Object](s Store, namespace, name string) T {
	found, _ := s.Get(KindFor[T](), namespace, name).(T)
	return found
}

// In yields the objects of type T in a namespace by name. The namespace "" means all.
func In[T Object](s Store, namespace string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for obj := range s.Objects(KindFor[T](), namespace) {
			if !yield(obj.(T)) {
				return
			}
		}
	}
}

// All yields the objects of type T by namespace and name.
func All[T Object](s Store) iter.Seq[T] { return In[T](s, "") }

// List collects In.
func List[T Object](s Store, namespace string) []T { return slices.Collect(In[T](s, namespace)) }

// Has reports whether s holds any object of type T.
func Has[T Object](s Store) bool { return s.Len(KindFor[T]()) > 0 }

// Same reports whether a and b share a kind's objects. It takes constant time, and
// may say no of two stores that hold equal objects.
func Same(a, b Store, k *Kind) bool { return a.tree(k) == b.tree(k) }

// Changes yields each object of a kind that differs, by identity, between two stores:
// the old one and the new one, either of which may be nil.
func Changes(from, to Store, k *Kind) iter.Seq2[Object, Object] {
	return func(yield func(was, is Object) bool) {
		if Same(from, to, k) {
			return
		}
		old, next := newCursor(from.tree(k)), newCursor(to.tree(k))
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
