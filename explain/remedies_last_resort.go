package explain

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
)

// These steps get a pod running without a volume or device that it asked for. They are
// offered only when nothing else works.

func (b *blockage) withoutClaim(claim string) step {
	i := slices.IndexFunc(b.pod.Spec.Volumes, func(v v1.Volume) bool { return volumes.ClaimName(b.pod, &v) == claim })
	return b.withoutVolume(b.pod.Spec.Volumes[i].Name)
}

func (b *blockage) withoutVolume(name string) step {
	s := propose(ChangeWorkload, costLastResort, "replace volume %s with an emptyDir", name).warning("The pod then starts without its data, and loses what it writes there.")
	return b.onWorkload(s, func(obj store.Object) {
		if set, ok := obj.(*appsv1.StatefulSet); ok {
			set.Spec.VolumeClaimTemplates = slices.DeleteFunc(set.Spec.VolumeClaimTemplates, func(t v1.PersistentVolumeClaim) bool { return t.Name == name })
		}
		_, spec := controller.Template(obj)
		scratch := v1.Volume{Name: name, VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}}
		if i := slices.IndexFunc(spec.Volumes, func(v v1.Volume) bool { return v.Name == name }); i >= 0 {
			spec.Volumes[i] = scratch
		} else {
			spec.Volumes = append(spec.Volumes, scratch)
		}
	})
}

func (b *blockage) withoutDevices() []step {
	if len(b.pod.Spec.ResourceClaims) == 0 {
		return nil
	}
	s := propose(ChangeWorkload, costLastResort, "remove the pod's resourceClaims").warning("The pod then starts without its devices.")
	return []step{b.onPod(s, func(spec *v1.PodSpec) {
		spec.ResourceClaims = nil
		for _, c := range containersOf(spec) {
			c.Resources.Claims = nil
		}
	})}
}
