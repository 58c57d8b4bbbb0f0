// Package view shows a store to upstream code that expects informers and a client.
//
// Nothing is started and nothing is copied: the listers read whichever store the view
// was last shown, so plugins are built once and serve every state of a cluster.
package view

import (
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/internal/store"
)

// View is not safe for concurrent use.
type View struct {
	informers informers.SharedInformerFactory
	client    *fake.Clientset
	objects   store.Store
	// While narrowed is set, the volume indexes hold only the volumes in indexed.
	indexed  []*v1.PersistentVolume
	narrowed bool
}

// New returns a view of an empty store.
func New() *View {
	client := &fake.Clientset{}
	client.AddReactor("*", "*", discard)
	v := &View{informers: informers.NewSharedInformerFactory(client, 0), client: client}
	for _, kind := range store.Kinds {
		v.informers.InformerFor(kind.New(), func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
			return &informer{
				SharedIndexInformer: cache.NewSharedIndexInformer(&cache.ListWatch{}, kind.New(), 0, nil),
				indexer:             newIndexer(v, kind),
			}
		})
	}
	return v
}

// Informers has working listers for store.Kinds. Event handlers are never called.
func (v *View) Informers() informers.SharedInformerFactory { return v.informers }

// Client finds nothing and discards writes.
func (v *View) Client() kubernetes.Interface { return v.client }

// Show makes the listers read objects.
func (v *View) Show(objects store.Store) {
	v.objects = objects
	v.client.ClearActions()
}

// IndexOnly limits the volume indexes to the given volumes, until restore is called.
func (v *View) IndexOnly(volumes []*v1.PersistentVolume) (restore func()) {
	v.indexed, v.narrowed = volumes, true
	return func() { v.indexed, v.narrowed = nil, false }
}

func discard(action clienttesting.Action) (bool, runtime.Object, error) {
	switch action := action.(type) {
	case clienttesting.UpdateActionImpl:
		return true, action.Object, nil
	case clienttesting.CreateActionImpl:
		return true, action.Object, nil
	case clienttesting.GetActionImpl:
		return true, nil, apierrors.NewNotFound(action.Resource.GroupResource(), action.Name)
	}
	return false, nil, nil
}

// informer is never started. It serves reads from the view's indexer.
type informer struct {
	cache.SharedIndexInformer
	indexer *indexer
}

func (i *informer) GetIndexer() cache.Indexer { return i.indexer }
func (i *informer) GetStore() cache.Store     { return i.indexer }
func (i *informer) HasSynced() bool           { return true }

func (i *informer) AddIndexers(indexers cache.Indexers) error { return i.indexer.AddIndexers(indexers) }
