package store_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podfit/podfit/internal/store"
)

func pod(namespace, name string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

var pods = store.KindFor[*v1.Pod]()

func TestKindsAgreeWithClientGo(t *testing.T) {
	for _, kind := range store.Kinds {
		types, _, err := scheme.Scheme.ObjectKinds(kind.New())
		require.NoError(t, err)
		assert.Contains(t, types, kind.GroupVersionKind)
		assert.Same(t, kind, store.KindNamed(kind.Kind))
		assert.Same(t, kind, store.KindOf(kind.New()))
	}
}

func TestANamespaceHoldsOnlyItsOwnObjects(t *testing.T) {
	first, second := pod("a", "x"), pod("a", "y")
	s := store.Store{}.With(pod("ab", "x"), second, first, &v1.Secret{})
	assert.Equal(t, []*v1.Pod{first, second}, store.List[*v1.Pod](s, "a"))
	assert.Nil(t, store.Get[*v1.Pod](s, "b", "x"))
	assert.False(t, store.Has[*v1.Secret](s))
	assert.True(t, store.Same(s, s.With(&v1.Node{}), pods))
}

func TestNamespacesAndPrefixes(t *testing.T) {
	first, second := pod("a", "web-0"), pod("a", "web-1")
	s := store.Store{}.With(pod("b", "web-0"), pod("a", "wf"), second, first, pod("a", "web"), pod("ab", "web-2"))
	assert.Equal(t, []string{"a", "ab", "b"}, slices.Collect(s.Namespaces(pods)))
	assert.Equal(t, []store.Object{first, second}, slices.Collect(s.Prefixed(pods, "a", "web-")))
	assert.Empty(t, slices.Collect(s.Prefixed(pods, "ab", "x")))
	assert.Empty(t, slices.Collect(store.Store{}.Namespaces(pods)))
}

// Each step changes a random earlier store, so that stores branch as simulations do.
func TestEveryStoreStaysEqualToItsModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	stores, models := []store.Store{{}}, []map[string]store.Object{{}}
	for range 200 {
		from := max(0, len(stores)-1-random.IntN(4))
		next, model := stores[from], maps.Clone(models[from])
		for range random.IntN(30) {
			p := pod(fmt.Sprint("ns", random.IntN(3)), fmt.Sprint(random.IntN(200)))
			if random.IntN(3) == 0 {
				next = next.Without(p)
				delete(model, store.Name(p))
			} else {
				next, model[store.Name(p)] = next.With(p), p
			}
		}
		// The latest store may be on another branch.
		replayed := maps.Clone(models[len(models)-1])
		for was, is := range store.Changes(stores[len(stores)-1], next, pods) {
			require.True(t, was != is)
			if is == nil {
				delete(replayed, store.Name(was))
			} else {
				replayed[store.Name(is)] = is
			}
		}
		require.True(t, maps.Equal(model, replayed))
		stores, models = append(stores, next), append(models, model)
	}
	for i, s := range stores {
		var want []store.Object
		for _, name := range slices.Sorted(maps.Keys(models[i])) {
			want = append(want, models[i][name])
		}
		require.True(t, slices.Equal(want, slices.Collect(s.Objects(pods, ""))), "store %d", i)
		require.Equal(t, len(want), s.Len(pods))
	}
}

func TestOneStoreIsReadAndChangedConcurrently(t *testing.T) {
	var base store.Store
	for i := range 500 {
		base = base.With(pod("a", fmt.Sprint(i)))
	}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			assert.Len(t, store.List[*v1.Pod](base.Without(pod("a", fmt.Sprint(i))), "a"), 499)
			assert.Len(t, store.List[*v1.Pod](base, "a"), 500)
		})
	}
	group.Wait()
}
