package view

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/internal/store"
)

// indexer serves the reads of one kind from the view's store, in name order, which is
// what makes ties between equal volumes break the same way every time.
type indexer struct {
	cache.Indexer // takes writes, which nothing reads

	view      *View
	kind      *store.Kind
	functions cache.Indexers

	// indexes are built on first use, from the store in indexed.
	indexes map[string]map[string][]any
	indexed store.Store
}

func newIndexer(v *View, kind *store.Kind) *indexer {
	return &indexer{Indexer: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), view: v, kind: kind, functions: cache.Indexers{}}
}

func (x *indexer) in(namespace string) []any {
	var items []any
	for obj := range x.view.objects.Objects(x.kind, namespace) {
		items = append(items, obj)
	}
	return items
}

func (x *indexer) List() []any { return x.in("") }

func (x *indexer) ListKeys() []string {
	var keys []string
	for obj := range x.view.objects.Objects(x.kind, "") {
		keys = append(keys, store.Name(obj))
	}
	return keys
}

func (x *indexer) Get(obj any) (any, bool, error) {
	key, err := cache.MetaNamespaceKeyFunc(obj)
	if err != nil {
		return nil, false, err
	}
	return x.GetByKey(key)
}

func (x *indexer) GetByKey(key string) (any, bool, error) {
	namespace, name := store.SplitName(key)
	obj := x.view.objects.Get(x.kind, namespace, name)
	return obj, obj != nil, nil
}

// Index supports only the namespace index, which is all that listers use it for.
func (x *indexer) Index(name string, like any) ([]any, error) {
	if name != cache.NamespaceIndex {
		return nil, fmt.Errorf("index %q can be read only by value", name)
	}
	object, err := meta.Accessor(like)
	if err != nil {
		return nil, err
	}
	return x.in(object.GetNamespace()), nil
}

func (x *indexer) ByIndex(name, value string) ([]any, error) {
	if name == cache.NamespaceIndex {
		return x.in(value), nil
	}
	if x.view.narrowed && x.kind == store.KindFor[*v1.PersistentVolume]() {
		return x.among(x.view.indexed, name, value)
	}
	if x.indexes == nil || !store.Same(x.indexed, x.view.objects, x.kind) {
		x.indexes, x.indexed = map[string]map[string][]any{}, x.view.objects
	}
	if x.indexes[name] == nil {
		index, err := x.build(name)
		if err != nil {
			return nil, err
		}
		x.indexes[name] = index
	}
	return x.indexes[name][value], nil
}

func (x *indexer) among(volumes []*v1.PersistentVolume, name, value string) ([]any, error) {
	found := make([]any, 0, len(volumes))
	for _, pv := range volumes {
		if values, err := x.functions[name](pv); err != nil {
			return nil, err
		} else if slices.Contains(values, value) {
			found = append(found, pv)
		}
	}
	return found, nil
}

func (x *indexer) build(name string) (map[string][]any, error) {
	valuesOf := x.functions[name]
	if valuesOf == nil {
		return nil, fmt.Errorf("index %q does not exist", name)
	}
	index := map[string][]any{}
	for obj := range x.view.objects.Objects(x.kind, "") {
		values, err := valuesOf(obj)
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			index[value] = append(index[value], obj)
		}
	}
	return index, nil
}

func (x *indexer) GetIndexers() cache.Indexers { return x.functions }

func (x *indexer) AddIndexers(indexers cache.Indexers) error {
	maps.Copy(x.functions, indexers)
	return nil
}
