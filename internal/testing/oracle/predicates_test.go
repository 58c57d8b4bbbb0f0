package oracle_test

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/testing/oracle"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func plainCluster(snap *snapshot.Snapshot) predicates.Cluster {
	return predicates.Cluster{
		Nodes: snap.Nodes(), Pods: snap.Pods(),
		Claims: snapshot.List[*corev1.PersistentVolumeClaim](snap), Volumes: snapshot.List[*corev1.PersistentVolume](snap),
	}
}

// assertSamePredicates holds package predicates' own five rules against the plugins, wherever nothing that it leaves out plays a part.
func assertSamePredicates(t reporter, snap *snapshot.Snapshot, cells []oracle.Cell, got simulate.PodResult, seen *stats) {
	t.Helper()
	cluster := plainCluster(snap)
	matrix, failed := predicates.Check(got.Pod, cluster), failures(cells)
	for _, row := range matrix.Rows {
		reasons := func(rule predicates.Name) (all []string) {
			for _, cell := range cells {
				if cell.Node == row.Node && cell.Filter == string(rule) {
					all = append(all, cell.Reason)
				}
			}
			return all
		}
		same := func(rule predicates.Name, want bool) {
			if !failed.Has(place{row.Node, string(rule)}) {
				assert.Equal(t, want, len(matrix.Rejections(row.Node, rule)) > 0, "predicates.Check: %s, %s on %s", got.Name, rule, row.Node)
				seen.addPlain(rule, want)
			}
		}
		for _, rule := range []predicates.Name{predicates.NodeUnschedulable, predicates.TaintToleration, predicates.NodeAffinity} {
			same(rule, len(reasons(rule)) > 0)
		}

		// Any other fault of a claim ends the plugin's work before it looks at the bound ones.
		volumes := reasons(predicates.VolumeBinding)
		if elsewhere := slices.ContainsFunc(volumes, func(r string) bool { return strings.Contains(r, "node affinity") }); len(volumes) == 0 {
			same(predicates.VolumeBinding, false)
		} else if elsewhere && !slices.ContainsFunc(cluster.Volumes, isZonedByLabel) {
			same(predicates.VolumeBinding, true)
		}

		if !slices.ContainsFunc(cluster.Pods, func(pod *corev1.Pod) bool { return pod.Status.NominatedNodeName == row.Node }) {
			var short []string
			for _, r := range matrix.Rejections(row.Node, predicates.NodeResourcesFit) {
				reason := "Insufficient " + string(r.Evidence.Shortage.Resource)
				if r.Evidence.Shortage.Resource == corev1.ResourcePods {
					reason = "Too many pods"
				}
				// Where a node lacks a resource that a DeviceClass serves, DynamicResources decides.
				serves := func(c *resourcev1.DeviceClass) bool {
					return ptr.Deref(c.Spec.ExtendedResourceName, "") == string(r.Evidence.Shortage.Resource)
				}
				if !r.Evidence.Shortage.Allocatable.IsZero() || !slices.ContainsFunc(snapshot.List[*resourcev1.DeviceClass](snap), serves) {
					short = append(short, reason)
				}
			}
			assert.ElementsMatch(t, reasons(predicates.NodeResourcesFit), short, "predicates.Check: %s on %s", got.Name, row.Node)
			seen.addPlain(predicates.NodeResourcesFit, len(short) > 0)
		}
	}
}

// isZonedByLabel reports whether CSI migration makes node affinity of a volume's zone labels.
func isZonedByLabel(pv *corev1.PersistentVolume) bool {
	return pv.Spec.CSI == nil && pv.Labels[corev1.LabelTopologyZone]+pv.Labels[corev1.LabelFailureDomainBetaZone] != ""
}
