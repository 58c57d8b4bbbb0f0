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

// cachingBinder wraps VolumeBinding's binder. For each node it shows the binder only the volumes that the node may reach. Replicas
// whose claims differ only in name share the answer for a node until that node's volumes change.
type cachingBinder struct {
	volumebinding.SchedulerVolumeBinder
	engine *Engine

	// claims and objects are those of the latest pod. shareable is set if the answers do not depend on the claims' names: no claim
	// has a volume, and no volume is reserved for one of them.
	claims    []*v1.PersistentVolumeClaim
	objects   store.Store
	shareable bool
	known     map[*v1.Node]binding
}

// binding is the binder's answer for one node, with the volumes that it was shown.
type binding struct {
	reachable []*v1.PersistentVolume
	found     *volumebinding.PodVolumes
	reasons   volumebinding.ConflictReasons
}

var provisioningInputs = store.KindsNamed("StorageClass", "CSIDriver", "CSIStorageCapacity")

func hasVolume(claim *v1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName != "" }

func (b *cachingBinder) GetPodVolumeClaims(logger klog.Logger, pod *v1.Pod) (*volumebinding.PodVolumeClaims, error) {
	objects := b.engine.lister.state.Objects()
	var claims []*v1.PersistentVolumeClaim
	for i := range pod.Spec.Volumes {
		if claim := store.Get[*v1.PersistentVolumeClaim](objects, pod.Namespace, volumes.ClaimName(pod, &pod.Spec.Volumes[i])); claim != nil {
			claims = append(claims, claim)
		}
	}
	b.forgetOutdated(objects, claims)
	b.claims, b.objects = claims, objects
	b.shareable = !slices.ContainsFunc(claims, hasVolume) && len(objects.VolumesFor(nil, claims...)) == 0
	return b.claimsAmong(logger, pod, nil)
}

// forgetOutdated drops the cached answers that no longer hold. An answer holds if the claims are equal but for their names, and
// none of the node's volumes has been taken.
func (b *cachingBinder) forgetOutdated(objects store.Store, claims []*v1.PersistentVolumeClaim) {
	sameClaim := func(x, y *v1.PersistentVolumeClaim) bool {
		return maps.Equal(x.Annotations, y.Annotations) && equality.Semantic.DeepEqual(x.Spec, y.Spec)
	}
	if len(b.known) == 0 || len(b.known) > 2*len(b.engine.lister.state.Nodes()) ||
		!slices.EqualFunc(claims, b.claims, sameClaim) || !store.Same(b.objects, objects, provisioningInputs...) {
		clear(b.known)
		return
	}
	for was, is := range store.Changes(b.objects, objects, store.KindFor[*v1.PersistentVolume]()) {
		if pv, exists := is.(*v1.PersistentVolume); exists && pv.Spec.ClaimRef == nil {
			clear(b.known) // it is free, and any node may reach it
			return
		}
		taken, _ := was.(*v1.PersistentVolume)
		maps.DeleteFunc(b.known, func(_ *v1.Node, answer binding) bool { return slices.Contains(answer.reachable, taken) })
	}
}

func (b *cachingBinder) claimsAmong(
	logger klog.Logger, pod *v1.Pod, reachable []*v1.PersistentVolume,
) (*volumebinding.PodVolumeClaims, error) {
	defer b.engine.view.IndexOnly(reachable)()
	return b.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod)
}

func (b *cachingBinder) FindPodVolumes(
	logger klog.Logger, pod *v1.Pod, claims *volumebinding.PodVolumeClaims, node *v1.Node,
) (_ *volumebinding.PodVolumes, _ volumebinding.ConflictReasons, err error) {
	if known, ok := b.known[node]; ok && b.shareable {
		return known.found, known.reasons, nil
	}
	var answer binding
	if slices.ContainsFunc(b.claims, func(claim *v1.PersistentVolumeClaim) bool { return !hasVolume(claim) }) {
		answer.reachable = b.objects.VolumesFor(node, b.claims...)
	}
	if len(answer.reachable) > 0 {
		if claims, err = b.claimsAmong(logger, pod, answer.reachable); err != nil {
			return nil, nil, err
		}
	}
	if answer.found, answer.reasons, err = b.SchedulerVolumeBinder.FindPodVolumes(logger, pod, claims, node); err == nil && b.shareable {
		b.known[node] = answer
	}
	return answer.found, answer.reasons, err
}
