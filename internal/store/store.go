// Package store is a persistent, ordered set of Kubernetes objects.
//
// A change returns a new Store that shares all it can with the old one. Objects are
// shared too: nobody may modify one after putting it in or taking it out.
package store

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/btree"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is any Kubernetes object with standard metadata.
type Object interface {
	metav1.Object
	runtime.Object
}

// Store is immutable and safe for concurrent use. The zero value is empty.
type Store struct {
	trees map[schema.GroupKind]*tree
}

type tree struct {
	*btree.BTreeG[entry]
	journal
	kind *Kind
	// places indexes PersistentVolumes. It is nil for other kinds.
	places  *btree.BTreeG[volumeEntry]
	indexes indexes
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

// Each change copies one node on each level, so small nodes make less garbage.
var treeOptions = btree.Options{NoLocks: true, Degree: 12}

// copying guards btree's Copy, which writes a marker to the original tree. Readers never read that marker.
var copying sync.Mutex

func (s Store) tree(k *Kind) *tree {
	if k == nil {
		return nil
	}
	return s.trees[k.GroupKind()]
}

// fork returns a store whose set of trees may be changed.
func (s Store) fork() Store {
	if s.trees == nil {
		return Store{trees: map[schema.GroupKind]*tree{}}
	}
	return Store{trees: maps.Clone(s.trees)}
}

// With returns s with the objects added. Each replaces any object of the same kind, namespace and name. Objects for which KindOf
// is nil are ignored.
func (s Store) With(objects ...Object) Store {
	return s.edit(objects, func(t *tree, e entry) {
		was, _ := t.Load(e)
		t.replace(was.object, e.object)
	})
}

// Without returns s without the objects that have the same kind, namespace and name as the given ones.
func (s Store) Without(objects ...Object) Store {
	return s.edit(objects, func(t *tree, e entry) {
		was, _ := t.Delete(e)
		t.replace(was.object, nil)
	})
}

func (s Store) edit(objects []Object, apply func(*tree, entry)) Store {
	if len(objects) == 0 {
		return s
	}
	next := s.fork()
	var written []*tree
	for _, obj := range objects {
		k := KindOf(obj)
		if k == nil {
			continue
		}
		t := next.tree(k)
		if t == s.tree(k) {
			t = writable(t, k)
			next.trees[k.GroupKind()], written = t, append(written, t)
		}
		apply(t, entryFor(obj))
		if t.ancestor != nil && t.length < longestJournal {
			t.record(entryFor(obj))
		} else {
			t.journal = journal{}
		}
	}
	for _, t := range written {
		if t.ancestor == nil {
			t.ancestor = new(byte)
		}
	}
	return next
}

func writable(t *tree, k *Kind) *tree {
	if t == nil {
		return &tree{BTreeG: btree.NewBTreeGOptions(before, treeOptions), kind: k}
	}
	copying.Lock()
	defer copying.Unlock()
	next := &tree{BTreeG: t.Copy(), journal: t.journal, kind: k}
	if t.places != nil {
		next.places = t.places.Copy()
	}
	return next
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

// GetByKey returns the object with the kind, namespace and name of obj, or nil.
func (s Store) GetByKey(obj Object) Object {
	return s.Get(KindOf(obj), obj.GetNamespace(), obj.GetName())
}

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

// Prefixed yields the objects of a kind in one namespace whose names begin with a prefix.
func (s Store) Prefixed(k *Kind, namespace, prefix string) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		if t := s.tree(k); t != nil {
			t.Ascend(entry{namespace: namespace, name: prefix}, func(e entry) bool {
				return e.namespace == namespace && strings.HasPrefix(e.name, prefix) && yield(e.object)
			})
		}
	}
}

// Namespaces yields, in order, the namespaces that have an object of a kind.
func (s Store) Namespaces(k *Kind) iter.Seq[string] {
	return func(yield func(string) bool) {
		for t, from, more := s.tree(k), "", true; t != nil && more; {
			more = false
			t.Ascend(entry{namespace: from}, func(e entry) bool {
				from, more = e.namespace+"\x00", yield(e.namespace)
				return false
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
	next := s.fork()
	for _, k := range kinds {
		if t := from.tree(k); t != nil {
			next.trees[k.GroupKind()] = t
		} else {
			delete(next.trees, k.GroupKind())
		}
	}
	return next
}
