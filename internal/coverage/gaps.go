package coverage

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file warns of what a snapshot lacks.

// Gaps returns the warnings that hold whatever is asked. withoutNode are the active pods that are on none of the snapshot's nodes.
func (c *Coverage) Gaps(withoutNode []*v1.Pod) (warnings store.Warnings) {
	switch {
	case c.described || c.HidesNodes() || c.someNamespaces:
		return nil // the reader has warned of it
	case c.Lacks(store.KindFor[*v1.Node]()):
		warnings.AddGap(store.NoNodes, "The snapshot holds no nodes, though the cluster may have some.")
	case c.fromCluster() && c.Lacks(store.KindFor[*v1.Pod]()):
		warnings.AddGap(store.NoPods, "The snapshot holds no pods, so every node looks empty.")
	case c.seemsPartial():
		warnings.AddGap(store.PartialNamespaces, "The snapshot seems to cover only some namespaces, so nodes may look emptier than they are.")
	}

	absent, stranded := sets.New[string](), 0
	for _, pod := range withoutNode {
		if pod.Spec.NodeName != "" {
			absent.Insert(pod.Spec.NodeName)
			stranded++
		}
	}
	if stranded > 0 {
		warnings.AddGap(store.PodsOnMissingNodes, "%s %s on nodes that the snapshot lacks (%s), and %s for no rule.",
			prose.Count(stranded, "pod"), prose.Pick(stranded, "is", "are"), prose.Few(sets.List(absent)), prose.Pick(stranded, "counts", "count"))
	}
	return warnings
}

// Namespaces returns those that have pods or workloads if the input covers only some, and otherwise nil.
func (c *Coverage) Namespaces() []string {
	if !c.described && !c.someNamespaces && !c.seemsPartial() {
		return nil
	}
	return slices.DeleteFunc(NamespacesWithPods(c.contents.Objects()), func(name string) bool { return name == StandInNamespace })
}

// NamespacesWithPods lists those that have a pod or a workload.
func NamespacesWithPods(objects store.Store) []string {
	namespaces := sets.New[string]()
	for _, kind := range append(workload.ControllersIn(objects), store.KindFor[*v1.Pod]()) {
		namespaces.Insert(slices.Collect(objects.Namespaces(kind))...)
	}
	return sets.List(namespaces.Delete(""))
}

// fromCluster reports whether any node comes from a real cluster.
func (c *Coverage) fromCluster() bool {
	for node := range store.All[*v1.Node](c.contents.Objects()) {
		if store.Stored(node) && !apiserver.Simulated(node) {
			return true
		}
	}
	return false
}

// looksPartial looks for the two marks of a dump taken without -A: nothing in kube-system, or
// pods in no namespace but the two that "kubectl cluster-info dump" takes by default.
func (c *Coverage) looksPartial() bool {
	objects, pods := c.contents.Objects(), store.KindFor[*v1.Pod]()
	if c.Lists(pods) || c.Lacks(pods) || !c.fromCluster() {
		return false
	}
	inSystem := slices.ContainsFunc(store.KindsNamed("Pod", "ServiceAccount"), func(kind *store.Kind) bool {
		for range objects.Objects(kind, metav1.NamespaceSystem) {
			return true
		}
		return false
	})
	if !inSystem || store.Has[*v1.Namespace](objects) {
		return !inSystem
	}
	for namespace := range objects.Namespaces(pods) {
		if namespace != metav1.NamespaceSystem && namespace != metav1.NamespaceDefault {
			return false
		}
	}
	return true
}

// WarnOfMissingWorkloads is for a question about the whole cluster, where the dump has pods but none of their owners.
func (c *Coverage) WarnOfMissingWorkloads(warnings *store.Warnings) {
	if !c.fromCluster() || c.described || slices.ContainsFunc(workload.Controllers(), func(kind *store.Kind) bool { return !c.Lacks(kind) }) {
		return
	}
	for pod := range store.All[*v1.Pod](c.contents.Objects()) {
		if workload.OwnerOf(pod).BuiltIn() {
			warnings.AddGap(store.KindMissing, "The snapshot holds no workloads, so one whose pods are never created goes unseen.")
			return
		}
	}
}

// WarnOfMissingPods takes the workloads whose status counts more pods than the snapshot has. There may be none.
func (c *Coverage) WarnOfMissingPods(warnings *store.Warnings, workloads []string) {
	switch {
	case len(workloads) == 0:
	case c.described:
		warnings.Add(store.PodsMissing, "%s has pods that are not described. Add the output of: kubectl describe pods", prose.Few(workloads))
	default:
		warnings.AddGap(store.PodsMissing, "The status of %s counts pods that the snapshot lacks, so nodes may look emptier than they are.",
			prose.Few(workloads))
	}
}
