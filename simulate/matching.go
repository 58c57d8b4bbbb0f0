package simulate

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Matching returns the workloads and pods that a label selector, such as "app=web", picks, as names for [Simulator.Inspect].
// An empty namespace means all. It is an error if nothing matches.
//
// A workload is picked by its own labels, by those of its pod template, or by those of one of its pods.
// What has an owner is named by its top owner, as in a report. The order is by namespace, name and kind.
func (s *Simulator) Matching(namespace, selector string) (_ []Ref, err error) {
	defer fault.Recover(&err)
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, fault.Errorf(fault.ErrInvalid, "%q is not a label selector: %w", selector, err)
	}
	objects := s.session().State().Objects()
	namespaces, where := []string{namespace}, " in namespace "+namespace
	if namespace == "" {
		namespaces, where = coverage.NamespacesWithPods(objects), ""
	}
	picked := sets.New[Ref]()
	for _, namespace := range namespaces {
		owners := workload.OwnersIn(objects, namespace)
		for _, kind := range append(workload.ControllersIn(objects), store.KindFor[*v1.Pod]()) {
			for obj := range objects.Objects(kind, namespace) {
				if picks(parsed, obj) {
					top := subjectOf(obj, owners)
					picked.Insert(Ref{schema.GroupKind{Group: top.Group, Kind: top.Kind}.String(), namespace, top.Name})
				}
			}
		}
	}
	if len(picked) == 0 {
		return nil, fault.Errorf(fault.ErrNotFound, "the snapshot has no pod or workload%s that matches %q", where, selector)
	}
	return slices.SortedFunc(maps.Keys(picked), func(a, b Ref) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	}), nil
}

// subjectOf returns the top owner. An owner that the snapshot lacks is known only by its active pods, so a pod that has ended stands for itself.
// So does a static pod, whose owner is its node.
func subjectOf(obj store.Object, owners *workload.Owners) workload.Owner {
	top, present := owners.Top(obj)
	if pod, isPod := obj.(*v1.Pod); isPod && present == nil && (store.Finished(pod) || pod.DeletionTimestamp != nil || top.Kind == "Node") {
		return workload.AsOwner(pod)
	}
	return top
}

// picks passes over a workload that is being deleted, and a pod that has ended before it got a node.
func picks(selector labels.Selector, obj store.Object) bool {
	own := labels.Set(obj.GetLabels())
	if pod, isPod := obj.(*v1.Pod); isPod {
		return selector.Matches(own) && (pod.Spec.NodeName != "" || session.AwaitsScheduler(pod))
	}
	return obj.GetDeletionTimestamp() == nil && slices.ContainsFunc(workload.PodSets(obj), func(set workload.PodSet) bool {
		// app!=web must not pick a workload that leaves app=web to its template.
		return selector.Matches(labels.Set(set.Meta.Labels)) || selector.Matches(own) && selector.Matches(labels.Merge(set.Meta.Labels, own))
	})
}
