package simulate

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Ref names a pod or workload in the snapshot.
type Ref struct {
	// Kind is spelt in any way that kubectl takes: "Deployment", "deployments.apps" or "deploy".
	Kind string
	// Namespace may be empty if the name is in "default" or in only one namespace.
	Namespace string
	Name      string
}

// found is what a Ref names. object is nil for an owner that the snapshot knows only by what it owns.
type found struct {
	workload.Owner
	namespace string
	object    store.Object
}

// candidates are in any namespace, Kubernetes' own kinds first.
func (r Ref) candidates(objects store.Store) (all []found) {
	for _, kind := range append(workload.ControllersIn(objects), store.KindFor[*v1.Pod]()) {
		if !kind.SpeltAs(r.Kind) {
			continue
		} else if obj := objects.Get(kind, cmp.Or(r.Namespace, metav1.NamespaceDefault), r.Name); obj != nil {
			return []found{{workload.AsOwner(obj), obj.GetNamespace(), obj}}
		}
		for obj := range objects.Objects(kind, "") {
			if obj.GetName() == r.Name {
				all = append(all, found{workload.AsOwner(obj), obj.GetNamespace(), obj})
			}
		}
	}
	if len(all) > 0 {
		return all
	}
	for _, namespace := range namespacesWithPods(objects) {
		if owner, owns := workload.OwnersIn(objects, namespace).Absent(r.Kind, r.Name); owns {
			all = append(all, found{Owner: owner, namespace: namespace})
		}
	}
	return all
}

func (r Ref) find(objects store.Store) (found, error) {
	all := r.candidates(objects)
	var namespaces []string
	for _, f := range all {
		if namespaces = append(namespaces, f.namespace); f.namespace == cmp.Or(r.Namespace, metav1.NamespaceDefault) {
			return f, nil
		}
	}
	switch {
	case len(all) == 0:
		return found{}, r.notFound(objects)
	case r.Namespace != "":
		return found{}, fault.Errorf(fault.ErrNotFound, "the snapshot has no %s named %q in namespace %s, but has one in %s",
			all[0].Kind, r.Name, r.Namespace, prose.Few(namespaces))
	case len(all) == 1:
		return all[0], nil
	}
	return found{}, fmt.Errorf("%s %q is in the namespaces %s: name one", all[0].Kind, r.Name, prose.Few(namespaces))
}

func (r Ref) notFound(objects store.Store) error {
	for _, kind := range slices.Concat(workload.Kinds(), workload.ControllersIn(objects), workload.Custom()) {
		// A plain "service" is hardly meant to be Knative's.
		if kind.SpeltAs(r.Kind) && (kind.Typed() || store.KindNamed(kind.Kind) == nil || !store.KindNamed(kind.Kind).SpeltAs(r.Kind)) {
			return fault.Errorf(fault.ErrNotFound, "the snapshot has no %s named %q", kind.Kind, r.Name)
		}
	}
	var names []string
	for _, kind := range workload.Kinds() {
		names = append(names, kind.Kind)
	}
	return fault.Errorf(fault.ErrNotFound, "%q is not a kind that runs pods; those are %s, and any that owns one of them",
		r.Kind, prose.List(names))
}
