// Package settle turns objects as a user supplied them into the cluster that the API server
// and its controllers would have made of them. Dumped objects pass through as they are.
package settle

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/kubernetes/pkg/apis/scheduling/v1"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
)

// Cluster holds a set of objects before and after settling. It is immutable and safe for concurrent use. The zero value is empty.
type Cluster struct {
	Supplied store.Store
	// Settled is what the control plane makes of Supplied.
	Settled store.Store

	// defaulted is Supplied after the API server's defaulting, before any controller has run.
	defaulted       store.Store
	handWrittenPods bool
}

var storage = store.KindsNamed("PersistentVolume", "PersistentVolumeClaim", "StorageClass")

// Become settles supplied, redoing only what differs from c. The usage in a quota's status is taken to count the objects of
// origin, and is corrected for those that have changed since.
func (c *Cluster) Become(ctx context.Context, chain *admit.Chain, supplied, origin store.Store) (*Cluster, error) {
	next := &Cluster{Supplied: supplied, handWrittenPods: c.handWrittenPods}
	defaulted, err := c.applyDefaults(ctx, chain, next)
	if err != nil {
		return nil, err
	}
	var live store.Store
	if store.Same(c.defaulted, defaulted, storage...) {
		live = defaulted.Graft(c.Settled, storage...)
	} else {
		live = volumes.Sync(defaulted)
	}
	live = recount(live, origin, supplied)
	live = live.With(quota.Sync(live)...)
	live = live.With(syncBudgets(live)...)
	next.defaulted, next.Settled = defaulted, live
	return next, nil
}

func (c *Cluster) applyDefaults(ctx context.Context, chain *admit.Chain, next *Cluster) (store.Store, error) {
	pods := store.KindFor[*v1.Pod]()
	supplied, defaulted := next.Supplied, c.defaulted
	namespaces := map[string]bool{}
	// Pods come last, since admission reads the classes.
	others := slices.DeleteFunc(store.KindsIn(supplied, c.Supplied), func(k *store.Kind) bool { return k == pods })
	for _, kind := range append(others, pods) {
		if kind == pods {
			defaulted = defaulted.With(systemClasses(defaulted)...)
		}
		// On the first pass, share the supplied tree, so that dumped objects need not be inserted one by one.
		shared := defaulted.Len(kind) == 0 && c.Supplied.Len(kind) == 0
		if shared {
			defaulted = defaulted.Graft(supplied, kind)
		}
		var put, drop []store.Object
		for _, change := range c.changes(supplied, kind) {
			if change.is == nil {
				drop = append(drop, change.was)
				continue
			}
			obj, err := complete(ctx, chain, defaulted, change.is)
			if err != nil {
				return store.Store{}, fmt.Errorf("%s: %w", store.KindAndName(change.is), err)
			}
			if !shared || obj != change.is {
				put = append(put, obj)
			}
			// A pod proves that its namespace exists. Other objects may be about to be refused.
			if kind == pods {
				namespaces[obj.GetNamespace()] = true
				next.handWrittenPods = next.handWrittenPods || obj != change.is
			}
		}
		defaulted = defaulted.Without(drop...).With(put...)
	}
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, v1.NamespaceNodeLease} {
		namespaces[name] = true
	}
	for name := range namespaces {
		if store.Get[*v1.Namespace](defaulted, "", name) == nil {
			defaulted = defaulted.With(implied(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		}
	}
	return defaulted, nil
}

type change struct{ was, is store.Object }

// changes returns the objects of a kind that differ from c's. If a PriorityClass or RuntimeClass has changed, it also returns
// every hand-written pod.
func (c *Cluster) changes(supplied store.Store, kind *store.Kind) []change {
	var changes []change
	for was, is := range store.Changes(c.Supplied, supplied, kind) {
		changes = append(changes, change{was, is})
	}
	sameClasses := store.Same(c.Supplied, supplied, store.KindFor[*schedulingv1.PriorityClass](), store.KindFor[*nodev1.RuntimeClass]())
	if kind == store.KindFor[*v1.Pod]() && !sameClasses && c.handWrittenPods {
		for pod := range supplied.Objects(kind, "") {
			if !store.Stored(pod) && c.Supplied.GetByKey(pod) == pod {
				changes = append(changes, change{pod, pod})
			}
		}
	}
	return changes
}

func systemClasses(objects store.Store) []store.Object {
	var missing []store.Object
	for _, class := range schedulinghelpers.SystemPriorityClasses() {
		if objects.GetByKey(class) == nil {
			missing = append(missing, implied(class))
		}
	}
	return missing
}

func implied(obj store.Object) store.Object {
	obj.SetAnnotations(map[string]string{admit.Implied: ""})
	return identified(obj)
}

func identified(obj store.Object) store.Object {
	apiserver.Default(obj)
	apiserver.Identify(obj)
	return obj
}

// complete returns a hand-written object as it would be stored, with the status it was given.
func complete(ctx context.Context, chain *admit.Chain, objects store.Store, written store.Object) (store.Object, error) {
	if store.Stored(written) {
		return written, nil
	}
	obj := identified(store.Copy(written))
	status := reflect.ValueOf(obj).Elem().FieldByName("Status")
	var kept reflect.Value
	if status.IsValid() {
		kept = reflect.ValueOf(status.Interface())
	}
	if pod, ok := obj.(*v1.Pod); ok {
		if err := chain.Complete(ctx, objects, pod); err != nil {
			return nil, err
		}
	}
	if err := apiserver.Prepare(obj); err != nil {
		return nil, err
	}
	if status.IsValid() {
		status.Set(kept)
	}
	return obj, nil
}

// recount adjusts the quotas' recorded usage for the objects that were added or removed since origin.
func recount(live, origin, supplied store.Store) store.Store {
	if !store.Has[*v1.ResourceQuota](live) {
		return live
	}
	apply := func(adjusted []store.Object) {
		for _, obj := range adjusted {
			q := obj.(*v1.ResourceQuota)
			was, _ := origin.GetByKey(q).(*v1.ResourceQuota)
			// A quota whose usage was itself replaced already counts the changes.
			is := supplied.GetByKey(q).(*v1.ResourceQuota)
			if was != nil && equality.Semantic.DeepEqual(was.Status.Used, is.Status.Used) {
				live = live.With(q)
			}
		}
	}
	for _, kind := range store.KindsIn(origin, supplied) {
		for was, is := range store.Changes(origin, supplied, kind) {
			if was != nil {
				apply(quota.Release(live, was))
			}
			if is != nil {
				apply(quota.Charge(live, live.GetByKey(is)))
			}
		}
	}
	return live
}
