package engine

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
)

// nearbyVolumes is VolumeBinding's binder, shown for each node only the volumes that the node may reach. Replicas
// whose claims differ only in name share its answers for the nodes whose volumes are the same.
type nearbyVolumes struct {
	volumebinding.SchedulerVolumeBinder
	engine *Engine

	// claims and objects are those of the latest pod. anonymous is set if no claim has a volume, or one kept for it by name.
	claims    []*v1.PersistentVolumeClaim
	objects   store.Store
	anonymous bool
	known     map[*v1.Node]binding
}

// binding is the binder's answer for a node that reaches some volumes.
type binding struct {
	nearby  []*v1.PersistentVolume
	found   *volumebinding.PodVolumes
	reasons volumebinding.ConflictReasons
}

var provisioningInputs = store.KindsNamed("StorageClass", "CSIDriver", "CSIStorageCapacity")

func hasVolume(claim *v1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName != "" }

func (b *nearbyVolumes) GetPodVolumeClaims(logger klog.Logger, pod *v1.Pod) (*volumebinding.PodVolumeClaims, error) {
	objects := b.engine.world.state.Objects()
	var claims []*v1.PersistentVolumeClaim
	for i := range pod.Spec.Volumes {
		if claim := store.Get[*v1.PersistentVolumeClaim](objects, pod.Namespace, volumes.ClaimName(pod, &pod.Spec.Volumes[i])); claim != nil {
			claims = append(claims, claim)
		}
	}
	b.forgetOutdated(objects, claims)
	b.claims, b.objects = claims, objects
	b.anonymous = !slices.ContainsFunc(claims, hasVolume) && len(objects.VolumesFor(nil, claims...)) == 0
	return b.claimsAmong(logger, pod, nil)
}

// forgetOutdated keeps the answers that still hold: those for like claims, on the nodes none of whose volumes has been taken.
func (b *nearbyVolumes) forgetOutdated(objects store.Store, claims []*v1.PersistentVolumeClaim) {
	alike := func(x, y *v1.PersistentVolumeClaim) bool {
		return maps.Equal(x.Annotations, y.Annotations) && equality.Semantic.DeepEqual(x.Spec, y.Spec)
	}
	if len(b.known) == 0 || len(b.known) > 2*len(b.engine.world.state.Nodes()) ||
		!slices.EqualFunc(claims, b.claims, alike) || !store.Same(b.objects, objects, provisioningInputs...) {
		clear(b.known)
		return
	}
	for was, is := range store.Changes(b.objects, objects, store.KindFor[*v1.PersistentVolume]()) {
		if pv, exists := is.(*v1.PersistentVolume); exists && pv.Spec.ClaimRef == nil {
			clear(b.known) // it is free, and any node may reach it
			return
		}
		taken, _ := was.(*v1.PersistentVolume)
		maps.DeleteFunc(b.known, func(_ *v1.Node, answer binding) bool { return slices.Contains(answer.nearby, taken) })
	}
}

func (b *nearbyVolumes) claimsAmong(logger klog.Logger, pod *v1.Pod, nearby []*v1.PersistentVolume) (*volumebinding.PodVolumeClaims, error) {
	defer b.engine.view.IndexOnly(nearby)()
	return b.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod)
}

func (b *nearbyVolumes) FindPodVolumes(
	logger klog.Logger, pod *v1.Pod, claims *volumebinding.PodVolumeClaims, node *v1.Node,
) (_ *volumebinding.PodVolumes, _ volumebinding.ConflictReasons, err error) {
	if known, ok := b.known[node]; ok && b.anonymous {
		return known.found, known.reasons, nil
	}
	var answer binding
	if slices.ContainsFunc(b.claims, func(claim *v1.PersistentVolumeClaim) bool { return !hasVolume(claim) }) {
		answer.nearby = b.objects.VolumesFor(node, b.claims...)
	}
	if len(answer.nearby) > 0 {
		if claims, err = b.claimsAmong(logger, pod, answer.nearby); err != nil {
			return nil, nil, err
		}
	}
	if answer.found, answer.reasons, err = b.SchedulerVolumeBinder.FindPodVolumes(logger, pod, claims, node); err == nil && b.anonymous {
		b.known[node] = answer
	}
	return answer.found, answer.reasons, err
}
