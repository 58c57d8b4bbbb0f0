package controller

import (
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/podfit/podfit/internal/store"
)

// DaemonPod returns the pod that a DaemonSet wants on a node, or nil.
func DaemonPod(ds *appsv1.DaemonSet, node *v1.Node) *v1.Pod {
	if wanted, _ := daemon.NodeShouldRunDaemonPod(klog.Logger{}, node, ds); !wanted {
		return nil
	}
	return pin(unpinned(ds), node.Name)
}

func unpinned(ds *appsv1.DaemonSet) *v1.Pod {
	template := util.CreatePodTemplate(ds.Spec.Template, new(max(1, ds.Generation)), controller.ComputeHash(&ds.Spec.Template, ds.Status.CollisionCount))
	return podOf(ds, &template.ObjectMeta, &template.Spec)
}

func pin(pod *v1.Pod, node string) *v1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Affinity = util.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, node)
	return pod
}

// forDaemonSet updates all nodes at once, which finds every node where a rollout would stop.
func forDaemonSet(ds *appsv1.DaemonSet, owners *Owners) *Workload {
	w := &Workload{Unpinned: unpinned(ds), SkippedNodes: map[string]bool{}}
	var eligible []string
	evicting := map[string]bool{}
	for node := range store.All[*v1.Node](owners.objects) {
		wanted, mayStay := daemon.NodeShouldRunDaemonPod(klog.Logger{}, node, ds)
		if wanted {
			eligible = append(eligible, node.Name)
		} else {
			w.SkippedNodes[node.Name], evicting[node.Name] = true, !mayStay
		}
	}
	if w.Desired = len(eligible); w.Desired == 0 {
		w.Hold = NoMatchingNode
	}
	w.splitPods(ds, owners)
	w.Sync = func(current, old []*v1.Pod) Plan {
		var plan Plan
		served := map[string]*v1.Pod{}
		for _, pod := range current {
			node, _ := util.GetTargetNodeName(pod)
			if served[node] = pod; evicting[node] {
				plan.Delete = append(plan.Delete, pod)
			}
		}
		for _, pod := range old {
			node, _ := util.GetTargetNodeName(pod)
			switch onDelete := ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType; {
			case onDelete && unscheduled(pod):
				plan.Stuck = append(plan.Stuck, pod)
			case onDelete && !evicting[node]:
				served[node] = pod
			case !util.AllowsSurge(ds) || evicting[node] || !Ready(pod) || served[node] != nil && Ready(served[node]):
				plan.Delete = append(plan.Delete, pod)
			}
		}
		plan.Create = func(yield func(Creation) bool) {
			for _, node := range eligible {
				if served[node] == nil && !yield(Creation{Pod: pin(w.Unpinned, node)}) {
					return
				}
			}
		}
		return plan
	}
	return w
}
