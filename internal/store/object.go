package store

import (
	"cmp"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Stored reports whether obj went through an API server, and so already has its
// defaults and whatever admission adds. Other objects are hand-written.
func Stored(obj Object) bool {
	created := obj.GetCreationTimestamp()
	return obj.GetUID() != "" && !created.IsZero()
}

// Name returns "namespace/name", or the bare name of an object with no namespace.
func Name(obj Object) string {
	if obj.GetNamespace() == "" {
		return obj.GetName()
	}
	return obj.GetNamespace() + "/" + obj.GetName()
}

// KindAndName returns "Kind namespace/name" for an object that a Store can hold.
func KindAndName(obj Object) string { return KindOf(obj).Kind + " " + Name(obj) }

// Copy returns a deep copy of obj.
func Copy[T runtime.Object](obj T) T { return obj.DeepCopyObject().(T) }

// SplitName undoes Name.
func SplitName(key string) (namespace, name string) {
	if namespace, name, found := strings.Cut(key, "/"); found {
		return namespace, name
	}
	return "", key
}

// Compare orders objects by namespace and name, as a Store does.
func Compare(a, b Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// Finished reports whether a pod has ended, and so takes no room.
func Finished(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}
