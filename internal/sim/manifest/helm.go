package manifest

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/observed/manager"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file deletes what a Helm release had, and its new manifests lack.

// findLeftovers takes the release to be in one of the manifests' namespaces, unless the options name one.
func (r *Release) findLeftovers(manifests []manifest, others []*decode.Other) error {
	namespace, name := store.SplitName(r.options.HelmRelease)
	given, used := sets.New[sim.Ref](), sets.New[string]()
	for _, m := range manifests {
		given.Insert(sim.RefOf(m.object))
		used.Insert(m.object.GetNamespace())
	}
	for _, other := range others {
		given.Insert(sim.Ref{Kind: other.Kind, Namespace: cmp.Or(other.Namespace, metav1.NamespaceDefault), Name: other.Name})
	}
	homes, elsewhere := sets.New[string](), sets.New[string]()
	var foreign []string
	for _, kind := range store.KindsIn(r.Supplied) {
		for obj := range r.Supplied.Objects(kind, "") {
			home, owner := manager.HelmRelease(obj)
			// A hand-written object may not give the release's namespace.
			home = cmp.Or(home, obj.GetNamespace(), namespace)
			isOurs := owner == name && (home == namespace || namespace == "" && used.Has(home))
			switch ref := sim.RefOf(obj); {
			case metav1.GetControllerOfNoCopy(obj) != nil: // a ReplicaSet copies its Deployment's annotations
			case isOurs:
				if homes.Insert(home); !given.Has(ref) && obj.GetAnnotations()[slim.HelmResourcePolicy] != "keep" {
					r.leftovers = append(r.leftovers, obj)
				}
			case owner == name:
				elsewhere.Insert(home)
			case given.Has(ref) && store.Stored(obj) && !isHook(manifests, ref):
				foreign = append(foreign, ref.String())
			}
		}
	}
	if r.installed = homes.Len() > 0; homes.Len() > 1 {
		return fmt.Errorf("the namespaces %s each have a Helm release %s: name one", prose.Few(sets.List(homes)), name)
	} else if !r.installed && elsewhere.Len() > 0 {
		r.Warnings.Add(store.UnknownChange, "The cluster has a Helm release %s only in namespace %s, so this was taken for a first install.",
			name, prose.Few(sets.List(elsewhere)))
	}
	if len(foreign) > 0 {
		r.Warnings.Add(store.NotModelled, "The cluster has %s, but not as part of Helm release %s. Helm refuses to take over such an object, unless it is told to.",
			prose.Few(foreign), name)
	}
	return nil
}

func isHook(manifests []manifest, ref sim.Ref) bool {
	return slices.ContainsFunc(manifests, func(m manifest) bool {
		return sim.RefOf(m.object) == ref && m.object.GetAnnotations()["helm.sh/hook"] != ""
	})
}

// deleteLeftovers deletes them with all that they own but their pods, which it returns. Helm deletes nothing if an object was refused.
func (r *Release) deleteLeftovers() (pods []*v1.Pod) {
	if len(r.Refused) > 0 || slices.ContainsFunc(r.Workloads, (*sim.Workload).Refused) {
		return nil
	}
	before := r.Objects()
	for _, leftover := range r.leftovers {
		obj := before.GetByKey(leftover)
		r.Removed, r.Supplied = append(r.Removed, sim.RefOf(obj)), r.Supplied.Without(obj)
		if pod, isPod := obj.(*v1.Pod); isPod {
			pods = append(pods, pod)
			continue
		}
		if r.Delete(obj); !workload.Is(obj) {
			continue
		}
		owners := workload.OwnersIn(before, obj.GetNamespace())
		pods = append(pods, owners.AllPods(workload.AsOwner(obj))...)
		for _, child := range owners.Children(obj) {
			r.Delete(child)
		}
		if _, counted := obj.GetAnnotations()[slim.ArgumentCounts]; !counted && !r.showsConfiguration() && store.KindOf(obj).Typed() {
			r.Warnings.Add(store.UnknownChange, "%s was taken to be deleted. This capture is too old to show whether it has %s: keep.",
				store.KindAndName(obj), slim.HelmResourcePolicy)
		}
	}
	return pods
}
