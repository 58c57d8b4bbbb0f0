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

	// claims and objects are those of the latest pod. fresh is set if none of the claims has a volume yet.
	claims  []*v1.PersistentVolumeClaim
	objects store.Store
	fresh   bool
	known   map[*v1.Node]binding
}

// binding is the binder's answer for a node that reaches some volumes.
type binding struct {
	nearby  []*v1.PersistentVolume
	found   *volumebinding.PodVolumes
	reasons volumebinding.ConflictReasons
}

var provisioningInputs = store.KindsNamed("StorageClass", "CSIDriver", "CSIStorageCapacity")

func (b *nearbyVolumes) GetPodVolumeClaims(logger klog.Logger, pod *v1.Pod) (*volumebinding.PodVolumeClaims, error) {
	objects := b.engine.world.state.Objects()
	var claims []*v1.PersistentVolumeClaim
	for i := range pod.Spec.Volumes {
		if claim := store.Get[*v1.PersistentVolumeClaim](objects, pod.Namespace, volumes.ClaimName(pod, &pod.Spec.Volumes[i])); claim != nil {
			claims = append(claims, claim)
		}
	}
	alike := func(x, y *v1.PersistentVolumeClaim) bool {
		return maps.Equal(x.Annotations, y.Annotations) && equality.Semantic.DeepEqual(x.Spec, y.Spec)
	}
	if !slices.EqualFunc(claims, b.claims, alike) || !store.Same(b.objects, objects, provisioningInputs...) ||
		len(b.known) > 2*len(b.engine.world.state.Nodes()) {
		b.known = map[*v1.Node]binding{}
	}
	b.claims, b.objects = claims, objects
	b.fresh = !slices.ContainsFunc(claims, func(claim *v1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName != "" })
	return b.claimsAmong(logger, pod, nil)
}

func (b *nearbyVolumes) claimsAmong(logger klog.Logger, pod *v1.Pod, nearby []*v1.PersistentVolume) (*volumebinding.PodVolumeClaims, error) {
	defer b.engine.view.IndexOnly(nearby)()
	return b.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod)
}

func (b *nearbyVolumes) FindPodVolumes(
	logger klog.Logger, pod *v1.Pod, claims *volumebinding.PodVolumeClaims, node *v1.Node,
) (_ *volumebinding.PodVolumes, _ volumebinding.ConflictReasons, err error) {
	var answer binding
	if slices.ContainsFunc(b.claims, func(claim *v1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName == "" }) {
		answer.nearby = b.objects.VolumesFor(node, b.claims...)
	}
	// A volume that is kept for a claim goes by its name.
	shared := b.fresh && !slices.ContainsFunc(answer.nearby, func(pv *v1.PersistentVolume) bool { return pv.Spec.ClaimRef != nil })
	if known, ok := b.known[node]; ok && shared && slices.Equal(known.nearby, answer.nearby) {
		return known.found, known.reasons, nil
	}
	if len(answer.nearby) > 0 {
		if claims, err = b.claimsAmong(logger, pod, answer.nearby); err != nil {
			return nil, nil, err
		}
	}
	if answer.found, answer.reasons, err = b.SchedulerVolumeBinder.FindPodVolumes(logger, pod, claims, node); err == nil && shared {
		b.known[node] = answer
	}
	return answer.found, answer.reasons, err
}
