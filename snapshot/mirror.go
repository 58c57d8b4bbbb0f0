package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
)

// Mirror follows a cluster by what informers report. Add it as the event handler of an informer for each kind.
// It keeps no history, so its size is that of the cluster for as long as it runs.
//
// The zero value is an empty cluster. A Mirror is safe for concurrent use, and must not be copied.
type Mirror struct {
	mu      sync.Mutex
	objects store.Store
	// unsettled has what was found in each object that is invalid, has warnings, or is kept only if another object calls for it.
	unsettled map[mirrorKey]adoption
	hasEvents bool
	// latest is nil once something has changed.
	latest *Snapshot
}

var _ cache.ResourceEventHandler = (*Mirror)(nil)

// mirrorKey names an object of any Go type. kind is set only for an unstructured one.
type mirrorKey struct {
	goType                reflect.Type
	kind, namespace, name string
}

type adoption struct {
	decode.Found
	err error
}

// OnAdd takes in a copy of an object, which may be any that [New] takes.
func (m *Mirror) OnAdd(obj any, _ bool) { m.record(obj, false) }

// OnUpdate takes in a copy of the newer object.
func (m *Mirror) OnUpdate(_, obj any) { m.record(obj, false) }

// OnDelete drops an object, also one that comes as a [cache.DeletedFinalStateUnknown].
func (m *Mirror) OnDelete(obj any) {
	if tombstone, missed := obj.(cache.DeletedFinalStateUnknown); missed {
		obj = tombstone.Obj
	}
	if obj != nil {
		m.record(obj, true)
	}
}

func (m *Mirror) record(reported any, deleted bool) {
	key, adopted := adoptReported(reported)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest, m.hasEvents = nil, m.hasEvents || adopted.Events
	delete(m.unsettled, key)
	if deleted {
		m.objects = m.objects.Without(adopted.Objects...)
	}
	// An invalid state, which may be the last, must not leave an earlier one behind.
	if obj, isObject := reported.(Object); isObject && adopted.err != nil && key.name != "" {
		kind := cmp.Or(store.KindOf(obj), m.objects.KindNamed(obj.GetObjectKind().GroupVersionKind().GroupKind()))
		if earlier := m.objects.Get(kind, key.namespace, key.name); earlier != nil {
			m.objects = m.objects.Without(earlier)
		}
	}
	if deleted {
		return
	}
	m.objects = m.objects.With(adopted.Objects...)
	if adopted.err != nil || len(adopted.Others)+len(adopted.Warnings) > 0 {
		if m.unsettled == nil {
			m.unsettled = map[mirrorKey]adoption{}
		}
		m.unsettled[key] = adopted
	}
}

func adoptReported(reported any) (key mirrorKey, adopted adoption) {
	defer fault.Recover(&adopted.err)
	key.goType = reflect.TypeOf(reported)
	obj, isObject := reported.(Object)
	if !isObject {
		return key, adoption{err: fmt.Errorf("an informer reported a %T, which is no Kubernetes object", reported)}
	}
	if adopted.Found, adopted.err = decode.Adopt(obj); reflect.ValueOf(obj).IsZero() {
		return key, adopted
	}
	key.namespace, key.name = obj.GetNamespace(), obj.GetName()
	if _, untyped := obj.(runtime.Unstructured); untyped {
		key.kind = obj.GetObjectKind().GroupVersionKind().GroupKind().String()
	}
	return key, adopted
}

// Snapshot returns the cluster as it stands, which answers as [New] would for the objects that the informers now hold. It is an
// error for as long as New would refuse one of those. It copies no object, and returns the same snapshot until something changes.
// Simulator.On takes it in at a cost in proportion to the changes.
func (m *Mirror) Snapshot() (_ *Snapshot, err error) {
	defer fault.Recover(&err)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest != nil {
		return m.latest, nil
	}
	facts := store.Facts{Listed: map[*store.Kind]bool{store.KindFor[*v1.Event](): m.hasEvents}}
	var others []*decode.Other
	for _, key := range slices.SortedFunc(maps.Keys(m.unsettled), mirrorKey.compare) {
		adopted := m.unsettled[key]
		if adopted.err != nil {
			return nil, fault.OfInput(adopted.err)
		}
		others, facts.Warnings = append(others, adopted.Others...), append(facts.Warnings, adopted.Warnings...)
	}
	wanted, err := decode.Wanted(m.objects, others)
	if err != nil {
		return nil, fault.OfInput(err)
	}
	m.latest = assemble(observed.Prune(m.objects.With(wanted.Objects...)), facts)
	return m.latest, nil
}

func (k mirrorKey) compare(other mirrorKey) int {
	if order := cmp.Or(cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name), cmp.Compare(k.kind, other.kind)); order != 0 {
		return order
	}
	return cmp.Compare(fmt.Sprint(k.goType), fmt.Sprint(other.goType))
}
