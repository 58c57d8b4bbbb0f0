package volumes

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// OutOfReach returns the volumes of a pod that none of some nodes can mount, by their node affinity or their zone label.
func OutOfReach(objects store.Store, pod *v1.Pod, nodes []*v1.Node) (unreachable []*v1.PersistentVolume) {
	for _, claim := range Claims(objects, pod) {
		pv := store.Get[*v1.PersistentVolume](objects, "", claim.Spec.VolumeName)
		if pv != nil && !slices.ContainsFunc(nodes, func(node *v1.Node) bool { return reaches(node, pv) }) {
			unreachable = append(unreachable, pv)
		}
	}
	return unreachable
}

func reaches(node *v1.Node, pv *v1.PersistentVolume) bool {
	zoneOf := func(labels map[string]string) string {
		return cmp.Or(labels[v1.LabelTopologyZone], labels[v1.LabelFailureDomainBetaZone])
	}
	zones := zoneOf(pv.Labels)
	return (zones == "" || slices.Contains(Zones(zones), zoneOf(node.Labels))) && len(predicates.UnmetVolumeAffinity(pv, node)) == 0
}
