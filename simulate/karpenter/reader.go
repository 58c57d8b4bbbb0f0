package karpenter

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/store"
)

// reader serves, from a store, the two calls that Karpenter's scheduler makes of its client.
type reader struct {
	client.Client
	objects store.Store
}

func (r reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	kind := store.KindOf(into)
	if kind == nil {
		return fmt.Errorf("a snapshot holds no %T", into)
	} else if !kind.Namespaced {
		key.Namespace = ""
	}
	obj := r.objects.Get(kind, key.Namespace, key.Name)
	if obj == nil {
		return apierrors.NewNotFound(kind.GroupResource(), key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(store.Copy(obj)).Elem())
	return nil
}

// List finds nothing by field. That is how a node's pods are asked for, which play no part here.
func (r reader) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	asked := (&client.ListOptions{}).ApplyOptions(options)
	kind := store.KindNamed(strings.TrimSuffix(reflect.TypeOf(into).Elem().Name(), "List"))
	var items []runtime.Object
	for obj := range r.objects.Objects(kind, asked.Namespace) {
		if asked.FieldSelector != nil {
			break
		} else if asked.LabelSelector == nil || asked.LabelSelector.Matches(labels.Set(obj.GetLabels())) {
			items = append(items, obj)
		}
	}
	return meta.SetList(into, items)
}
