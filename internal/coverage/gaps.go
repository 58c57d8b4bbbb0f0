package coverage

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file warns of what a snapshot lacks.

// Gaps returns the warnings that hold whatever is asked. withoutNode are the active pods that are on none of the snapshot's nodes.
func (c *Coverage) Gaps(withoutNode []*v1.Pod) (warnings store.Warnings) {
	switch {
	case c.described || c.someNamespaces || c.forbidden && c.Lacks(nodes):
		return nil // the reader has warned of it
	case c.Lacks(nodes):
		warnings.AddGap(store.NoNodes, "The snapshot holds no nodes, though the cluster may have some.")
		return warnings
	case c.hasRealNodes() && c.Lacks(pods):
		warnings.AddGap(store.NoPods, "The snapshot holds no pods, so every node looks empty.")
	case c.facts.Partial[pods] && !c.Listed(pods):
		warnings.AddGap(store.PartialNamespaces, "The snapshot holds only some of the cluster's pods, so nodes may look emptier than they are.")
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

// WarnOfUnchecked takes the objects that admission took to exist, and the claims that Visible left out.
func (c *Coverage) WarnOfUnchecked(warnings *store.Warnings, unchecked []predicates.MissingObject) {
	for _, kind := range []*store.Kind{namespaces, accounts, priorityClasses, runtimeClasses, claims, deviceClaims} {
		names := sets.New[string]()
		for _, object := range unchecked {
			if object.Kind == kind.Kind {
				names.Insert(object.Name)
			}
		}
		switch few := prose.Few(sets.List(names)); {
		case names.Len() == 0 || c.readerHasWarnedOf(kind):
		case kind == claims && (c.readerHasWarnedOf(pvs) || c.readerHasWarnedOf(storageClasses)):
		case kind == claims:
			warnings.AddGap(store.Unchecked,
				"The snapshot does not show claim %s or its volume, so whether and where it can be mounted went unchecked.", few)
		case kind == deviceClaims:
			warnings.Put(store.Warning{
				Code: store.Unchecked, Command: store.SaveCommand(true),
				Message: "The snapshot does not show the devices of claim " + few + ", so which nodes have them went unchecked.",
			})
		case c.Lacks(kind):
			warnings.AddGap(store.Unchecked, "The snapshot holds no %s, so the reference to %s went unchecked.", kind.Kind, few)
		default:
			warnings.AddGap(store.Unchecked, "The snapshot holds only some %s, so the reference to %s went unchecked.", kind.Resource, few)
		}
	}
}

// WarnOfAbsentKind is for a kind that a stuck pod refers to. If the snapshot has none, the cluster may or may not.
func (c *Coverage) WarnOfAbsentKind(warnings *store.Warnings, kind *store.Kind) {
	if c.Lacks(kind) && !c.readerHasWarnedOf(kind) {
		warnings.Put(store.Warning{
			Code: store.KindMissing, Command: store.SaveCommand(kind.Group == resourcev1.GroupName),
			Message: "The snapshot holds no " + kind.Kind + ". If the cluster has some, the cause may be wrong.",
		})
	}
}

// hasRealNodes reports whether any node comes from a real cluster.
func (c *Coverage) hasRealNodes() bool {
	for node := range c.contents.Objects().Objects(nodes, "") {
		if apiserver.FromCluster(node) {
			return true
		}
	}
	return false
}

// Namespaces returns those that have pods or workloads if the input covers only some, and otherwise nil.
func (c *Coverage) Namespaces() []string {
	if !c.described && !c.MayHidePods() {
		return nil
	}
	return slices.DeleteFunc(NamespacesWithPods(c.contents.Objects()), func(name string) bool {
		return name == StandInNamespace || c.described && !c.showsNamespace(name)
	})
}

// showsNamespace reports whether some pod or workload is known to be in a namespace, and not only taken to be.
func (c *Coverage) showsNamespace(name string) bool {
	objects := c.contents.Objects()
	for _, kind := range append(workload.ControllersIn(objects), pods) {
		for obj := range objects.Objects(kind, name) {
			if ObjectShows(obj, Namespace) {
				return true
			}
		}
	}
	return false
}

// NamespacesWithPods lists those that have a pod or a workload.
func NamespacesWithPods(objects store.Store) []string {
	names := sets.New[string]()
	for _, kind := range append(workload.ControllersIn(objects), pods) {
		names.Insert(slices.Collect(objects.Namespaces(kind))...)
	}
	return sets.List(names.Delete(""))
}

// looksPartial goes by the collector, or else looks for the two marks of a dump taken without -A: nothing in kube-system, or
// pods in no namespace but the two that "kubectl cluster-info dump" takes by default.
func (c *Coverage) looksPartial() bool {
	objects := c.contents.Objects()
	if c.Listed(pods) || c.Lacks(pods) {
		return false
	} else if c.facts.Partial[pods] || !c.hasRealNodes() {
		return c.facts.Partial[pods]
	}
	inSystem := hasAny(objects, pods, metav1.NamespaceSystem) || hasAny(objects, accounts, metav1.NamespaceSystem)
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
	if !c.hasRealNodes() || c.described || slices.ContainsFunc(workload.Controllers(), func(kind *store.Kind) bool { return !c.Lacks(kind) }) {
		return
	}
	for pod := range store.All[*v1.Pod](c.contents.Objects()) {
		if workload.OwnerOf(pod).BuiltIn() {
			warnings.AddGap(store.KindMissing, NoWorkloads)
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

// NoWorkloads is the warning about a snapshot of pods alone.
const NoWorkloads = "The snapshot has no workloads, so podfit cannot see one whose pods are never created."
