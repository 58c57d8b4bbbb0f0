package simulate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file finds what a snapshot lacks, whatever is asked.

// lacks reports whether having no object of a kind may be a gap in the snapshot. One that a
// what-if has made is not.
func (s *Simulator) lacks(kind *store.Kind) bool {
	return s.supplied().Len(kind) == 0 && s.contents().Origin().Len(kind) == 0 && !s.contents().Facts().Listed[kind]
}

// answerable returns an error if the snapshot itself shows that pods could not be listed.
func (s *Simulator) answerable() error {
	if s.lacks(store.KindFor[*v1.Pod]()) && s.contents().Facts().Warns(store.CaptureForbidden) {
		return fault.Errorf(ErrIncomplete, "the capture was not allowed to list pods, so there is no telling what waits or what takes up "+
			"the nodes; capture again as a user who may list pods, or name with -n a namespace in which you may")
	}
	return nil
}

// dumped reports whether any node comes from a cluster.
func (s *Simulator) dumped() bool {
	for node := range store.All[*v1.Node](s.supplied()) {
		if store.Stored(node) && !apiserver.Simulated(node) {
			return true
		}
	}
	return false
}

func (s *Simulator) gaps() warningList {
	warnings := warningList(slices.Concat(s.contents().Facts().Warnings, s.shared().Warnings))
	nodes, pods := store.KindFor[*v1.Node](), store.KindFor[*v1.Pod]()
	switch own := s.sight(); {
	case own.described || own.noNodes || own.fewPods:
		return warnings // they say what is lacking
	case s.lacks(nodes):
		warnings.addGap(WarningNoNodes, "The snapshot holds no nodes, though the cluster may have some.")
	case s.dumped() && s.lacks(pods):
		warnings.addGap(WarningNoPods, "The snapshot holds no pods, so every node looks empty.")
	case s.dumped() && !s.contents().Facts().Listed[pods] && s.seemsPartial():
		warnings.addGap(WarningPartialNamespaces,
			"The snapshot seems to cover only some namespaces, so nodes may look emptier than they are.")
	}

	absent, stranded := sets.New[string](), 0
	for _, pod := range s.state().PodsWithoutNode() {
		if pod.Spec.NodeName != "" {
			absent.Insert(pod.Spec.NodeName)
			stranded++
		}
	}
	if stranded > 0 {
		warnings.addGap(WarningPodsOnMissingNodes, "%s %s on nodes that the snapshot lacks (%s), and %s for no rule.",
			prose.Count(stranded, "pod"), prose.Pick(stranded, "is", "are"),
			prose.Few(sets.List(absent)), prose.Pick(stranded, "counts", "count"))
	}
	return warnings
}

// seemsPartial looks for the two marks of a dump taken without -A: nothing in kube-system, or
// pods in no namespace but the two that "kubectl cluster-info dump" takes by default.
func (s *Simulator) seemsPartial() bool {
	objects := s.supplied()
	inSystem := slices.ContainsFunc([]string{"Pod", "ServiceAccount"}, func(kind string) bool {
		for range objects.Objects(store.KindNamed(kind), metav1.NamespaceSystem) {
			return true
		}
		return false
	})
	if !inSystem || store.Has[*v1.Namespace](objects) {
		return !inSystem
	}
	for namespace := range objects.Namespaces(store.KindFor[*v1.Pod]()) {
		if namespace != metav1.NamespaceSystem && namespace != metav1.NamespaceDefault {
			return false
		}
	}
	return true
}

// warnOfUnseenWorkloads is for a dump of pods without their owners.
func (s *Simulator) warnOfUnseenWorkloads(warnings *warningList) {
	if !s.dumped() || s.sight().described || slices.ContainsFunc(workload.Controllers(), func(kind *store.Kind) bool { return !s.lacks(kind) }) {
		return
	}
	for pod := range store.All[*v1.Pod](s.supplied()) {
		if workload.OwnerOf(pod).Known() {
			warnings.addGap(WarningKindMissing, "The snapshot holds no workloads, so one whose pods are never created goes unseen.")
			return
		}
	}
}
