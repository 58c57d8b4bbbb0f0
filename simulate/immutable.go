package simulate

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podfit/podfit/internal/store"
)

// immutableChange names a field that an update changes and may not, or returns "". Upstream's
// update validation would also object to all that a capture strips, so this looks only at
// the fields that bear on scheduling.
func immutableChange(earlier, next store.Object) string {
	same := equality.Semantic.DeepEqual
	field, unchanged := "spec.selector", true
	switch was := earlier.(type) {
	case *appsv1.Deployment:
		unchanged = same(was.Spec.Selector, next.(*appsv1.Deployment).Spec.Selector)
	case *appsv1.DaemonSet:
		unchanged = same(was.Spec.Selector, next.(*appsv1.DaemonSet).Spec.Selector)
	case *appsv1.StatefulSet:
		is := next.(*appsv1.StatefulSet)
		if unchanged = same(was.Spec.Selector, is.Spec.Selector); unchanged {
			field, unchanged = "spec.volumeClaimTemplates", slices.EqualFunc(was.Spec.VolumeClaimTemplates, is.Spec.VolumeClaimTemplates,
				func(a, b v1.PersistentVolumeClaim) bool { return a.Name == b.Name && same(a.Spec, b.Spec) })
		}
	case *batchv1.Job:
		field, unchanged = "spec.template", slices.EqualFunc(was.Spec.Template.Spec.Containers, next.(*batchv1.Job).Spec.Template.Spec.Containers,
			func(a, b v1.Container) bool { return a.Image == b.Image && same(a.Resources, b.Resources) })
	case *v1.PersistentVolumeClaim:
		class := next.(*v1.PersistentVolumeClaim).Spec.StorageClassName
		field, unchanged = "spec.storageClassName", class == nil || same(was.Spec.StorageClassName, class)
	}
	if unchanged {
		return ""
	}
	return field
}
