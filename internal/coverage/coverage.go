// Package coverage says what an input does and does not show. A snapshot may come from a dump, a capture with few
// rights, kubectl describe or a fixture. Only this package and the readers know which; all others ask what it shows.
package coverage

import (
	"sync"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
)

// Coverage is that of one snapshot.
type Coverage struct {
	contents *store.Contents
	facts    store.Facts
	// described is set if some objects come from kubectl describe, and forbidden if a capture could not list some kinds.
	described, forbidden bool
	// someNamespaces is set if the input says that it covers only some. seemsPartial guesses that from its objects.
	someNamespaces bool
	seemsPartial   func() bool
}

// Of returns the coverage of a snapshot.
func Of(contents *store.Contents) *Coverage {
	facts := contents.Facts()
	c := &Coverage{
		contents: contents, facts: facts, described: facts.Warns(store.Described), forbidden: facts.Warns(store.CaptureForbidden),
		someNamespaces: facts.Warns(store.PartialNamespaces),
	}
	c.seemsPartial = sync.OnceValue(c.looksPartial)
	return c
}

// Lists reports whether the input has the cluster's whole list of a kind, even an empty one.
func (c *Coverage) Lists(kind *store.Kind) bool { return c.facts.Listed[kind] }

// Lacks reports whether the input has no object of a kind, and does not show that the cluster has none.
// It is false for a kind that only a what-if has emptied.
func (c *Coverage) Lacks(kind *store.Kind) bool {
	return c.contents.Objects().Len(kind) == 0 && c.contents.Origin().Len(kind) == 0 && !c.Lists(kind)
}

// Hides reports whether the input is known to leave out objects of a kind. That one is absent then says nothing.
func (c *Coverage) Hides(kind *store.Kind) bool { return c.described || c.forbidden && c.Lacks(kind) }

// HidesNodes reports whether the input has no node, and is known to leave the cluster's out.
func (c *Coverage) HidesNodes() bool {
	nodes := store.KindFor[*v1.Node]()
	return c.Hides(nodes) && c.Lacks(nodes)
}

// HidesSomePods reports whether the nodes are known to run pods that the input leaves out.
func (c *Coverage) HidesSomePods() bool { return c.someNamespaces }

// HidesAllPods reports whether the input says that no pod could be listed.
func (c *Coverage) HidesAllPods() bool { return c.forbidden && !c.Lists(store.KindFor[*v1.Pod]()) }

// MeansHiddenKinds reports whether a warning's code means that whole kinds may be left out. It is for a stored report,
// which keeps the warnings but not the input.
func MeansHiddenKinds(code string) bool {
	return code == store.Described || code == store.CaptureForbidden
}

// RequirePods returns an error if the input says that no pod could be listed. No question has an answer then.
func (c *Coverage) RequirePods() error {
	if c.HidesAllPods() && c.Lacks(store.KindFor[*v1.Pod]()) {
		return fault.Errorf(fault.ErrIncomplete, "the capture was not allowed to list pods, so there is no telling what waits or what takes up "+
			"the nodes; capture again as a user who may list pods, or name with -n a namespace in which you may")
	}
	return nil
}

// RequireWholeNodes returns an error if the input hides the nodes, or some of the pods that run on them.
func (c *Coverage) RequireWholeNodes() error {
	if c.HidesNodes() || c.HidesSomePods() {
		return fault.Errorf(fault.ErrIncomplete,
			"this question needs the nodes and the pods of all namespaces, and the input does not show those")
	}
	return nil
}

// RequireOwners returns an error if the input hides which controllers the nodes' pods have.
func (c *Coverage) RequireOwners() error {
	if !c.Shows(Owners) {
		return fault.Errorf(fault.ErrIncomplete, "kubectl describe does not show who would replace a node's pods; use: %s",
			store.SaveCommand(false))
	}
	return nil
}

// HidesVolume reports whether the input hides so much of a claim's volume or class that the scheduler cannot be asked about it.
func (c *Coverage) HidesVolume(objects store.Store, claim *v1.PersistentVolumeClaim) bool {
	classes, pvs := store.KindFor[*storagev1.StorageClass](), store.KindFor[*v1.PersistentVolume]()
	if claim.Spec.VolumeName != "" {
		return c.Hides(pvs) && objects.Get(pvs, "", claim.Spec.VolumeName) == nil
	}
	class := volumes.Class(objects, claim)
	return class == nil && c.Hides(classes) && (claim.Spec.StorageClassName != nil || objects.Len(classes) == 0) ||
		volumes.Provisioner(class) == "" && c.Hides(pvs) && objects.Len(pvs) == 0
}

// HidesAnyKind is a quick test of whether Hides can be true.
func (c *Coverage) HidesAnyKind() bool { return c.described || c.forbidden }
