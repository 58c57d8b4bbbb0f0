package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	extensionsv1beta1 "k8s.io/api/extensions/v1beta1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/podfit/podfit/internal/store"
)

type daemonSet struct{ plain }

func (daemonSet) API() *store.Kind { return store.KindFor[*appsv1.DaemonSet]() }

func (daemonSet) Traits() Traits { return Traits{PerNode: true, Adoption: AdoptsAlways} }

func (daemonSet) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*appsv1.DaemonSet).Spec
	return []PodSet{templateSet(&spec.Template, spec.Selector, nil)}
}

func (daemonSet) Immutable(old, next store.Object) string { return changedSelector(old, next) }

func (daemonSet) Status(obj store.Object) Status {
	ds := obj.(*appsv1.DaemonSet)
	status := Status{
		Pods: int(ds.Status.CurrentNumberScheduled), Enough: AskController,
		Unobserved: ds.Status.ObservedGeneration < ds.Generation,
	}
	wanted := int(ds.Status.DesiredNumberScheduled)
	mixed := ds.Status.UpdatedNumberScheduled < ds.Status.CurrentNumberScheduled
	status.current = func(pod *v1.Pod) bool {
		generation, known := ds.Annotations[appsv1.DeprecatedTemplateGeneration]
		return !mixed || known && pod.Labels[extensionsv1beta1.DaemonSetTemplateGenerationKey] == generation
	}
	if status.Updating = mixed && ds.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType; status.Updating {
		// A value that does not parse counts as zero.
		surge, _ := util.SurgeCount(defaulted(ds), wanted)
		unavailable, _ := util.UnavailableCount(defaulted(ds), wanted)
		status.Slack = max(1, surge, unavailable) - 1
	}
	return status
}

// Daemons returns the pods that would start on a new node: those of the DaemonSets or, where
// the snapshot lacks the DaemonSet, copies of its pods among those of a node like it.
func Daemons(objects store.Store, neighbours []*v1.Pod, node *v1.Node) []*v1.Pod {
	var pods []*v1.Pod
	for ds := range store.All[*appsv1.DaemonSet](objects) {
		if wanted, _ := daemon.NodeShouldRunDaemonPod(klog.Logger{}, node, ds); wanted {
			pods = append(pods, pin(unpinned(ds), node.Name))
		}
	}
	for _, pod := range neighbours {
		if owner := OwnerOf(pod); owner.Traits().PerNode && objects.Get(owner.kind().API(), pod.Namespace, owner.Name) == nil {
			pods = append(pods, pod.DeepCopy())
		}
	}
	return pods
}

// PinnedNode returns the node that a pod has or that its affinity names, as a DaemonSet's does, or "".
func PinnedNode(pod *v1.Pod) string {
	node, _ := util.GetTargetNodeName(pod) // the error says that there is none
	return node
}

func unpinned(ds *appsv1.DaemonSet) *v1.Pod {
	hash := controller.ComputeHash(&ds.Spec.Template, ds.Status.CollisionCount)
	template := util.CreatePodTemplate(ds.Spec.Template, new(max(1, ds.Generation)), hash)
	return podOf(ds, &template.ObjectMeta, &template.Spec)
}

func pin(pod *v1.Pod, node string) *v1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Affinity = util.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, node)
	return pod
}

// Controller updates all nodes at once, which finds every node where a rollout would stop.
func (daemonSet) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	ds := obj.(*appsv1.DaemonSet)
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
	w.splitPods(owners.Pods(ds), unchanged(ds, owners))
	// Unless it surges, a node gets no pod while its last one is on its way out.
	leaving := map[string]string{}
	for _, pod := range owners.Terminating(ds) {
		if !util.AllowsSurge(ds) {
			leaving[PinnedNode(pod)] = pod.Name
		}
	}
	w.Sync = func(current, old []*v1.Pod) Plan {
		var plan Plan
		served := map[string]*v1.Pod{}
		for _, pod := range current {
			node := PinnedNode(pod)
			if served[node] = pod; evicting[node] {
				plan.Delete = append(plan.Delete, pod)
			}
		}
		for _, pod := range old {
			node := PinnedNode(pod)
			switch onDelete := ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType; {
			case onDelete && unscheduled(pod):
				plan.Stuck = append(plan.Stuck, pod)
			case onDelete && !evicting[node]:
				served[node] = pod
			case !util.AllowsSurge(ds) || evicting[node] || !Ready(pod) || served[node] != nil && Ready(served[node]):
				plan.Delete = append(plan.Delete, pod)
			}
		}
		var now, later []string
		for _, node := range eligible {
			if served[node] == nil && leaving[node] != "" {
				later, plan.WaitingOn = append(later, node), cmp.Or(plan.WaitingOn, leaving[node])
			} else if served[node] == nil {
				now = append(now, node)
			}
		}
		onNode := func(node string) Creation { return Creation{Pod: pin(w.Unpinned, node)} }
		plan.Create, plan.Later = each(now, onNode), each(later, onNode)
		return plan
	}
	return w, nil
}
