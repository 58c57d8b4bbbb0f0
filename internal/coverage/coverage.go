// Package coverage says what an input does and does not show. A snapshot may come from a dump, a collector, a capture with
// few rights, kubectl describe or a fixture. Only this package and the readers know which; all others ask what it shows.
//
// A fact is true, false or unknown. An object that the input lacks is missing only if its list is taken to be whole.
package coverage

import (
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
)

// Coverage is that of one snapshot. It is safe for concurrent use.
type Coverage struct {
	contents *store.Contents
	facts    store.Facts
	// described is set if some objects come from kubectl describe, and forbidden if a capture could not list some kinds.
	described, forbidden bool
	// someNamespaces is set if the input says that it lacks some of the nodes' pods. seemsPartial guesses that from its objects.
	someNamespaces bool
	seemsPartial   func() bool
	sketchesNodes  func() bool
	// proof is about the snapshot as it was loaded.
	proof func() *proof
}

// Of returns the coverage of a snapshot.
func Of(contents *store.Contents) *Coverage {
	facts := contents.Facts()
	c := &Coverage{
		contents: contents, facts: facts, described: facts.Warns(store.Described),
		forbidden:      facts.Warns(store.CaptureForbidden) || facts.Warns(store.CaptureFailed),
		someNamespaces: facts.Warns(store.PartialNamespaces), proof: sync.OnceValue(func() *proof { return proofIn(contents.Origin()) }),
	}
	c.seemsPartial, c.sketchesNodes = sync.OnceValue(c.looksPartial), sync.OnceValue(c.hasNodeSketch)
	return c
}

// After returns the coverage of the same snapshot after some what-ifs.
func (c *Coverage) After(contents *store.Contents) *Coverage {
	next := Of(contents)
	next.proof = c.proof
	return next
}

// Listed reports whether the input itself says that it has the cluster's whole list of a kind, even an empty one.
func (c *Coverage) Listed(kind *store.Kind) bool { return c.facts.Listed[kind] }

// Lists says whether the input has all the objects of a kind in a namespace, or in all if that is empty.
// What the input says of itself comes first, and then what its objects prove.
func (c *Coverage) Lists(kind *store.Kind, namespace string) store.Certainty {
	switch {
	case c.Listed(kind) || c.facts.ListedIn[store.KindIn{Kind: kind, Namespace: namespace}]:
		return store.Yes
	case c.readerHasWarnedOf(kind) || c.facts.Partial[kind]:
		return store.No
	}
	return c.proof().lists(kind, namespace)
}

// readerHasWarnedOf reports whether one of the snapshot's own warnings says that objects of a kind are left out.
func (c *Coverage) readerHasWarnedOf(kind *store.Kind) bool {
	return c.described || c.forbidden && c.Lacks(kind)
}

// Lacks reports whether the input has no object of a kind, and does not show that the cluster has none.
// It is false for a kind that only a what-if has emptied.
func (c *Coverage) Lacks(kind *store.Kind) bool {
	return !c.Listed(kind) && !hasAny(c.contents.Objects(), kind, "") && !hasAny(c.contents.Origin(), kind, "")
}

// hasAny leaves out the objects that podfit has supplied because every cluster has them.
func hasAny(objects store.Store, kind *store.Kind, namespace string) bool {
	for obj := range objects.Objects(kind, namespace) {
		if _, implied := obj.GetAnnotations()[admit.Implied]; !implied {
			return true
		}
	}
	return false
}

// inEveryCluster are the kinds of which a real cluster always has some.
var inEveryCluster = []*store.Kind{namespaces, accounts, priorityClasses}

// Exists says whether the cluster has an object that a simulation lacks.
//
// Where nothing shows whether its list is whole, the list is taken to be. A fixture, or a dump of a kind that the cluster has
// none of, could otherwise never show that something is missing.
func (c *Coverage) Exists(kind *store.Kind, namespace, name string) store.Certainty {
	if c.contents.Origin().Get(kind, namespace, name) != nil {
		return store.No // it was removed
	}
	switch whole := c.Lists(kind, namespace); {
	case whole == store.Yes:
		return store.No
	case c.proof().needed.has(reference{kind, namespace, name}):
		return store.Yes
	case c.proof().notFound.has(reference{kind, namespace, name}):
		return store.No
	case namespace != "" && c.contents.Origin().Get(namespaces, "", namespace) == nil && c.Exists(namespaces, "", namespace) == store.No:
		return store.No
	case whole == store.No || slices.Contains(inEveryCluster, kind) && c.Lacks(kind):
		return store.Unknown
	}
	return store.No
}

// HidesNodes reports whether the input has no node although the cluster may well have some, or shows too little of one to try a pod on it.
func (c *Coverage) HidesNodes() bool {
	return c.Lacks(nodes) && c.Lists(nodes, "") == store.No || c.described && c.sketchesNodes()
}

// hasNodeSketch looks for a node whose resources are hidden, or whose labels are while a waiting pod goes by labels.
func (c *Coverage) hasNodeSketch() bool {
	objects, hidesLabels := c.contents.Objects(), false
	for node := range objects.Objects(nodes, "") {
		if !ObjectShows(node, Allocatable) {
			return true
		}
		hidesLabels = hidesLabels || !ObjectShows(node, Labels)
	}
	for pod := range store.All[*v1.Pod](objects) {
		spec := &pod.Spec
		if hidesLabels && spec.NodeName == "" && (len(spec.NodeSelector) > 0 || spec.Affinity != nil || len(spec.TopologySpreadConstraints) > 0) {
			return true
		}
	}
	return false
}

// IsSketch reports whether the input hides a part of a pod or a workload that a whole description would show.
func IsSketch(obj store.Object) bool {
	return !ObjectShows(obj, Requests) || !ObjectShows(obj, Selector) || !ObjectShows(obj, Tolerations)
}

// HidesSomePods reports whether the input says that the nodes run pods which it leaves out. No pod can then be said to fit.
func (c *Coverage) HidesSomePods() bool { return c.someNamespaces }

// MayHidePods reports whether the nodes are known, or seem, to run pods that the input leaves out.
func (c *Coverage) MayHidePods() bool { return c.someNamespaces || c.seemsPartial() }

// HidesAllPods reports whether the input says that no pod could be listed.
func (c *Coverage) HidesAllPods() bool { return c.forbidden && !c.Listed(pods) }

// MeansHiddenNodes reports whether a warning's code means that a snapshot with no node may have left them out.
// It is for a stored report, which keeps the warnings but not the input.
func MeansHiddenNodes(code string) bool {
	return code == store.Described || code == store.CaptureForbidden || code == store.NoNodes
}

// MeansText reports whether a warning's code means that objects come from a text, which may hide their namespace and version.
func MeansText(code string) bool { return code == store.Described }

// RequirePods returns an error if the input says that no pod could be listed. No question has an answer then.
func (c *Coverage) RequirePods() error {
	if c.HidesAllPods() && c.Lacks(pods) {
		return fault.Errorf(fault.ErrIncomplete, "the capture was not allowed to list pods, so there is no telling what waits or what takes up "+
			"the nodes; capture again as a user who may list pods, or name with -n a namespace in which you may")
	}
	return nil
}

// RequireWholeNodes returns an error if the input hides the nodes, or says that it hides some of their pods.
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
			store.CaptureCommand)
	}
	return nil
}
