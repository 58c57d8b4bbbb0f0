// Package store is a persistent, ordered set of Kubernetes objects.
//
// A change returns a new Store that shares all it can with the old one. Objects are
// shared too: nobody may modify one after putting it in or taking it out.
package store

import (
	"iter"
	"slices"
	"strings"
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

type tree struct {
	*btree.BTreeG[entry]
	journal
}

type entry struct {
	namespace, name string
	object          Object
}

func entryFor(obj Object) entry { return entry{obj.GetNamespace(), obj.GetName(), obj} }

func before(a, b entry) bool { return compareEntries(a, b) < 0 }

func compareEntries(a, b entry) int {
	if a.namespace != b.namespace {
		return strings.Compare(a.namespace, b.namespace)
	}
	return strings.Compare(a.name, b.name)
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
		t := next.trees[k.index]
		apply(t, entryFor(obj))
		if t.ancestor != nil && t.length < longestJournal {
			t.record(entryFor(obj))
		} else {
			t.journal = journal{}
		}
	}
	for _, t := range next.trees {
		if t != nil && t.ancestor == nil {
			t.ancestor = new(byte)
		}
	}
	return next
}

func writable(t *tree) *tree {
	if t == nil {
		return &tree{BTreeG: btree.NewBTreeGOptions(before, btree.Options{NoLocks: true})}
	}
	copying.Lock()
	defer copying.Unlock()
	return &tree{t.Copy(), t.journal}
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

// Graft returns s with the objects of some kinds taken from another store, in constant time.
func (s Store) Graft(from Store, kinds ...*Kind) Store {
	next := Store{trees: make([]*tree, len(Kinds))}
	copy(next.trees, s.trees)
	for _, k := range kinds {
		next.trees[k.index] = from.tree(k)
	}
	return next
}
