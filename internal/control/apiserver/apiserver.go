// Package apiserver does to one object what the API server does without consulting the
// cluster: defaulting, conversion, identity, PrepareForCreate and validation.
package apiserver

import (
	"context"
	"fmt"
	"hash/fnv"
	"reflect"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// The create strategies validate against legacyscheme, so the groups go there.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"

	"github.com/podfit/podfit/internal/store"
)

// epoch is the creation time of every simulated object, so that equal inputs give equal bytes.
var epoch = metav1.NewTime(time.Unix(1, 0).UTC())

// Default applies the API's defaults to obj, in place.
func Default(obj runtime.Object) { legacyscheme.Scheme.Default(obj) }

// Identify gives obj, in place, the name, UID and creation time that it lacks. They
// depend on its kind, namespace and name alone.
func Identify(obj store.Object) {
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		obj.SetName(GenerateName(obj.GetGenerateName(), 0))
	}
	if obj.GetUID() == "" {
		obj.SetUID(types.UID(uuid.NewSHA1(uuid.NameSpaceURL, []byte(store.KindAndName(obj))).String()))
	}
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(epoch)
	}
}

// FromCluster reports whether a real API server has stored an object, which may be nil.
func FromCluster(obj store.Object) bool { return obj != nil && store.Stored(obj) && !Simulated(obj) }

// Simulated reports whether obj got its identity from Identify and not from a cluster.
func Simulated(obj store.Object) bool { return obj.GetCreationTimestamp().Time.Equal(epoch.Time) }

// GenerateName returns the nth name with a prefix. It has the shape of the API server's
// random names, and is the same every time.
func GenerateName(prefix string, n int) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, n, prefix)
	suffix := make([]byte, 5)
	for i, sum := 0, hash.Sum64(); i < len(suffix); i, sum = i+1, sum/27 {
		suffix[i] = byte(sum % 27)
	}
	return prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + rand.SafeEncodeString(string(suffix))
}

// ToInternal converts obj to the type that admission plugins and strategies take. The
// two may share memory. An untyped object has only the one form.
func ToInternal(obj store.Object) (runtime.Object, error) {
	if !store.KindOf(obj).Typed() {
		return obj, nil
	}
	version := store.KindOf(obj).GroupKind().WithVersion(runtime.APIVersionInternal)
	internal, err := legacyscheme.Scheme.New(version)
	if err != nil {
		return nil, err
	}
	return internal, legacyscheme.Scheme.Convert(obj, internal, nil)
}

// FromInternal overwrites obj with an object that ToInternal returned.
func FromInternal(internal runtime.Object, obj store.Object) error {
	reflect.ValueOf(obj).Elem().SetZero()
	return legacyscheme.Scheme.Convert(internal, obj, nil)
}

func requestContext(obj store.Object) context.Context {
	kind := store.KindOf(obj)
	ctx := request.WithNamespace(klog.NewContext(context.Background(), klog.Logger{}), obj.GetNamespace())
	return request.WithRequestInfo(ctx, &request.RequestInfo{
		IsResourceRequest: true, Verb: "create",
		APIGroup: kind.Group, APIVersion: kind.Version, Resource: kind.Resource,
	})
}
