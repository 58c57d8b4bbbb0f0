package discover

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// Named returns a target for each name, in order.
func Named(s *session.Session, names []sim.Ref) (targets []*Target, _ error) {
	objects := s.State().Objects()
	for _, name := range names {
		found, err := find(name, objects)
		if err != nil {
			return nil, err
		}
		obj, owners := found.object, workload.OwnersIn(objects, found.namespace)
		t := newTarget(s, owners, found.namespace, found.Owner, obj)
		if obj == nil {
			t.Workloads, t.Pods = owners.Under(found.Owner)
		} else if pod, ok := obj.(*v1.Pod); ok {
			if pod.Spec.NodeName == "" && !session.AwaitsScheduler(pod) {
				return nil, fmt.Errorf("%s has ended or is being deleted, so it will never be scheduled", store.KindAndName(pod))
			}
			t.Pods = []*v1.Pod{pod}
		} else if !workload.Is(obj) {
			return nil, fmt.Errorf("%s has no pod template", store.KindAndName(obj))
		} else if t.Workloads = owners.Runs(obj); len(t.Workloads) == 0 {
			t.Workloads = []store.Object{obj}
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// found is what a Ref names. object is nil for an owner that the snapshot knows only by what it owns.
type found struct {
	workload.Owner
	namespace string
	object    store.Object
}

// candidates returns what has the name in any namespace, Kubernetes' own kinds first.
func candidates(r sim.Ref, objects store.Store) (all []found) {
	kinds := xslices.Filter(append(workload.ControllersIn(objects), store.KindFor[*v1.Pod]()), func(kind *store.Kind) bool { return kind.SpeltAs(r.Kind) })
	for _, kind := range kinds {
		if obj := objects.Get(kind, cmp.Or(r.Namespace, metav1.NamespaceDefault), r.Name); obj != nil {
			return []found{{workload.AsOwner(obj), obj.GetNamespace(), obj}}
		}
	}
	if r.Namespace != "" {
		if owner, owns := workload.OwnersIn(objects, r.Namespace).Absent(r.Kind, r.Name); owns {
			return []found{{Owner: owner, namespace: r.Namespace}}
		}
	}
	for _, kind := range kinds {
		for obj := range objects.Objects(kind, "") {
			if obj.GetName() == r.Name {
				all = append(all, found{workload.AsOwner(obj), obj.GetNamespace(), obj})
			}
		}
	}
	if len(all) > 0 {
		return all
	}
	for _, namespace := range coverage.NamespacesWithPods(objects) {
		if owner, owns := workload.OwnersIn(objects, namespace).Absent(r.Kind, r.Name); owns {
			all = append(all, found{Owner: owner, namespace: namespace})
		}
	}
	return all
}

func find(r sim.Ref, objects store.Store) (found, error) {
	all := candidates(r, objects)
	var namespaces []string
	for _, f := range all {
		if namespaces = append(namespaces, f.namespace); f.namespace == cmp.Or(r.Namespace, metav1.NamespaceDefault) {
			return f, nil
		}
	}
	switch {
	case len(all) == 0:
		return found{}, notFound(r, objects)
	case r.Namespace != "":
		return found{}, fault.Errorf(fault.ErrNotFound, "the snapshot has no %s named %q in namespace %s, but has one in %s",
			all[0].Kind, r.Name, r.Namespace, prose.Few(namespaces))
	case len(all) == 1:
		return all[0], nil
	}
	return found{}, fmt.Errorf("%s %q is in the namespaces %s: name one", all[0].Kind, r.Name, prose.Few(namespaces))
}

func notFound(r sim.Ref, objects store.Store) error {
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
