package simtest

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file finds what an outcome does not list: the pods that just keep running, and the workloads that a drain leaves alone.

// podsOf returns a subject's pods: those that run, and then those that cannot.
func podsOf(s *simulate.Subject) []*v1.Pod {
	objects := (*store.Contents)(s.After).Objects()
	var pods []*v1.Pod
	for _, pod := range ownedPods(objects, s) {
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && !store.Finished(pod) {
			pods = append(pods, pod)
		}
	}
	running := sets.New(xslices.Map(pods, func(pod *v1.Pod) string { return pod.Name })...)
	for i := range s.Pods {
		if !running.Has(s.Pods[i].Name) {
			pods = append(pods, s.Pods[i].Pod)
		}
	}
	return pods
}

func ownedPods(objects store.Store, s *simulate.Subject) []*v1.Pod {
	owners := workload.OwnersIn(objects, s.Namespace)
	obj := workload.Get(objects, s.Kind, s.Namespace, s.Name)
	if pod := store.Get[*v1.Pod](objects, s.Namespace, s.Name); s.Kind == "Pod" && pod != nil {
		return []*v1.Pod{pod}
	} else if obj != nil {
		return owners.Pods(obj)
	} else if owner, owns := owners.Absent(s.Kind, s.Name); owns {
		return owners.AllPods(owner)
	}
	return nil
}

// nodesOf returns the nodes of a subject's pods, those that ran there already included.
func nodesOf(s *simulate.Subject) sets.Set[string] {
	nodes, stuck := sets.New[string](), sets.New[string]()
	for i := range s.Pods {
		if s.Pods[i].Placed() {
			nodes.Insert(s.Pods[i].Node)
		} else if s.Kind == "Pod" {
			stuck.Insert(s.Pods[i].Name)
		}
	}
	for _, pod := range podsOf(s) {
		if !stuck.Has(pod.Name) && (*store.Contents)(s.After).Objects().GetByKey(pod) == pod {
			nodes.Insert(pod.Spec.NodeName)
		}
	}
	return nodes.Delete("")
}

func labelsOf(s *simulate.Subject, name string) labels.Set {
	if node := snapshot.Get[*v1.Node](s.After, "", name); node != nil {
		return node.Labels
	}
	return nil
}

// undisturbedNamed returns the cluster's workloads of a name, as subjects that have no pod to move.
func (r *Result) undisturbedNamed(name string) (subjects []*simulate.Subject) {
	session := (*question.Asker[simulate.Outcome])(r.sim).Session()
	objects := session.State().Objects()
	after := (*snapshot.Snapshot)(store.NewContents(objects, session.Contents().Facts()))
	owners := map[string]*workload.Owners{}
	for _, kind := range append(workload.ControllersIn(objects), store.KindFor[*v1.Pod]()) {
		for obj := range objects.Objects(kind, "") {
			namespace := obj.GetNamespace()
			if owners[namespace] == nil {
				owners[namespace] = workload.OwnersIn(objects, namespace)
			}
			top, _ := owners[namespace].Top(obj)
			s := &simulate.Subject{Kind: top.Kind, Namespace: namespace, Name: top.Name, OK: true, Displaced: true, After: after}
			if isNamed(s, name) && !slices.ContainsFunc(subjects, func(other *simulate.Subject) bool { return title(other) == title(s) }) {
				s.StaysUp = new(len(xslices.Filter(ownedPods(objects, s), workload.Serves)))
				subjects = append(subjects, s)
			}
		}
	}
	return subjects
}

func isNamed(s *simulate.Subject, name string) bool {
	return name == s.Name || name == s.Namespace+"/"+s.Name || name == title(s)
}
