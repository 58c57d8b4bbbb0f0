package workload

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
)

// Immutable names a field that an update of any object changes and may not, or returns "".
// Upstream's update validation would also object to all that a capture strips, so this looks
// only at the fields that bear on scheduling.
func Immutable(old, next store.Object) string {
	if kind := Of(old); kind != nil {
		return kind.Immutable(defaulted(old), defaulted(next))
	}
	switch was := defaulted(old).(type) {
	case *v1.PersistentVolumeClaim:
		return immutableInClaim(was, defaulted(next).(*v1.PersistentVolumeClaim))
	case *v1.PersistentVolume:
		return changed(was.Spec.NodeAffinity, next.(*v1.PersistentVolume).Spec.NodeAffinity, "spec.nodeAffinity")
	case *resourcev1.ResourceClaim:
		return changed(redacted(was).Spec, redacted(next.(*resourcev1.ResourceClaim)).Spec, "spec")
	case *resourcev1.ResourceClaimTemplate:
		return changed(redacted(was).Spec.Spec, redacted(next.(*resourcev1.ResourceClaimTemplate)).Spec.Spec, "spec")
	}
	return ""
}

// changed returns the field if its value differs.
func changed[T any](was, is T, field string) string {
	if equality.Semantic.DeepEqual(was, is) {
		return ""
	}
	return field
}

func immutableInClaim(old, next *v1.PersistentVolumeClaim) string {
	was, is := old.Spec, next.Spec
	if volumes.Bound(old) && is.Resources.Requests.Storage().Cmp(*was.Resources.Requests.Storage()) > 0 {
		is.Resources = was.Resources // it may grow
	}
	return cmp.Or(
		changed(was.StorageClassName, is.StorageClassName, "spec.storageClassName"),
		changed(cmp.Or(was.VolumeName, is.VolumeName), is.VolumeName, "spec.volumeName"),
		changed(was.AccessModes, is.AccessModes, "spec.accessModes"),
		changed(was.VolumeMode, is.VolumeMode, "spec.volumeMode"),
		changed(was.Selector, is.Selector, "spec.selector"),
		changed(was.Resources, is.Resources, "spec.resources"),
	)
}

// redacted returns a copy of obj with its defaults, and without the fields that a capture blanks.
func redacted[T store.Object](obj T) T {
	obj = defaulted(obj)
	slim.Redact(obj)
	return obj
}
