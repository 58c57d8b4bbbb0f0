package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	extensionsv1beta1 "k8s.io/api/extensions/v1beta1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/podfit/podfit/internal/control/apiserver"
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
		Pods: int(ds.Status.CurrentNumberScheduled), Ready: int(ds.Status.NumberReady), Enough: AskController,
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

// Daemons returns the DaemonSet pods that would start on a new node. peerPods are the pods of a similar node: if one belongs to a
// DaemonSet that the snapshot lacks, it is copied.
func Daemons(objects store.Store, peerPods []*v1.Pod, node *v1.Node) []*v1.Pod {
	var pods []*v1.Pod
	for ds := range store.All[*appsv1.DaemonSet](objects) {
		if wanted, _ := daemon.NodeShouldRunDaemonPod(klog.Logger{}, node, ds); wanted {
			pods = append(pods, pin(unpinned(ds), node.Name))
		}
	}
	for _, pod := range peerPods {
		if owner := OwnerOf(pod); owner.Traits().PerNode && objects.Get(owner.kind().API(), pod.Namespace, owner.Name) == nil {
			pods = append(pods, pod.DeepCopy())
		}
	}
	return pods
}

// DaemonTemplates returns a pod for each DaemonSet, named after it and tied to no node.
func DaemonTemplates(objects store.Store) (pods []*v1.Pod) {
	for ds := range store.All[*appsv1.DaemonSet](objects) {
		pod := unpinned(ds)
		pod.Name, pods = ds.Name, append(pods, pod)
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

func (daemonSet) Controls(obj store.Object) Controls {
	strategy := &obj.(*appsv1.DaemonSet).Spec.UpdateStrategy
	if strategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return Controls{RollAll: func() { strategy.Type = appsv1.RollingUpdateDaemonSetStrategyType }}
	} else if !util.AllowsSurge(defaulted(obj.(*appsv1.DaemonSet))) {
		return Controls{} // it makes way already
	}
	return Controls{MakeWayField: "spec.updateStrategy.rollingUpdate", MakeWay: func() {
		strategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
			MaxUnavailable: new(intstr.FromInt32(1)), MaxSurge: new(intstr.FromInt32(0)),
		}
	}}
}

// daemons is the controller of one DaemonSet.
type daemons struct {
	*appsv1.DaemonSet
	model    *v1.Pod
	eligible []string
	// evicting has the nodes that get no new pod. It is true if an existing pod there must go too.
	evicting map[string]bool
	// leaving has, by node, the pod that must be gone before the next is created.
	leaving map[string]string
}

func (k daemonSet) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	ds := obj.(*appsv1.DaemonSet)
	d := &daemons{DaemonSet: ds, model: unpinned(ds), evicting: map[string]bool{}, leaving: map[string]string{}}
	w := &Workload{Unpinned: d.model, SkippedNodes: map[string]bool{}, Sync: d.sync}
	for node := range store.All[*v1.Node](owners.objects) {
		if wanted, mayStay := daemon.NodeShouldRunDaemonPod(klog.Logger{}, node, ds); wanted {
			d.eligible = append(d.eligible, node.Name)
		} else {
			w.SkippedNodes[node.Name], d.evicting[node.Name] = true, !mayStay
		}
	}
	if w.Desired = len(d.eligible); w.Desired == 0 {
		w.Hold = NoMatchingNode
	}
	w.splitPods(owners.Pods(ds), unchanged(ds, owners), func(pod *v1.Pod) bool {
		// Only podfit's own hashes compare: a cluster's depend on its release.
		if hash := pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]; hash != "" && apiserver.Simulated(pod) {
			return hash != d.model.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
		}
		live := owners.objects.GetByKey(ds)
		present := live.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
		own := pod.Labels[extensionsv1beta1.DaemonSetTemplateGenerationKey]
		return !apiserver.Simulated(live) && present != "" && own != "" && own != present && !k.Status(live).IsCurrent(pod)
	})
	for _, pod := range owners.Terminating(ds) {
		if !util.AllowsSurge(ds) {
			d.leaving[PinnedNode(pod)] = pod.Name
		}
	}
	return w, nil
}

func byNode(pods []*v1.Pod) map[string]*v1.Pod {
	placed := make(map[string]*v1.Pod, len(pods))
	for _, pod := range pods {
		placed[PinnedNode(pod)] = pod
	}
	return placed
}

// batch is how many nodes may be updating at once. It is at least 1% of the nodes, which bounds a simulation to a few hundred rounds.
func (d *daemons) batch() int {
	// A value that does not parse counts as zero.
	surge, _ := util.SurgeCount(d.DaemonSet, len(d.eligible))
	unavailable, _ := util.UnavailableCount(d.DaemonSet, len(d.eligible))
	return max(1, cmp.Or(surge, unavailable), len(d.eligible)/100)
}

func (d *daemons) sync(current, old []*v1.Pod) Plan {
	var plan Plan
	for i, pod := range slices.Concat(current, old) {
		// On a node that keeps its pod but gets no new one, an update deletes the pod and does not replace it.
		if mustGo, skipped := d.evicting[PinnedNode(pod)]; mustGo || skipped && i >= len(current) && d.rolls() {
			plan.Delete = append(plan.Delete, pod)
		}
	}
	var now, later []string
	var replaceable []*v1.Pod
	updated, outdated, surges, spare := byNode(current), byNode(old), util.AllowsSurge(d.DaemonSet), d.batch()
	for _, node := range d.eligible {
		pod, earlier := updated[node], outdated[node]
		busy := pod != nil && !Ready(pod)
		if surges && busy && earlier != nil || !surges && (busy || pod == nil && (earlier == nil || !Ready(earlier))) {
			spare--
		}
		switch {
		case earlier == nil && pod == nil && d.leaving[node] != "":
			later, plan.WaitingOn = append(later, node), cmp.Or(plan.WaitingOn, d.leaving[node])
		case earlier == nil && pod == nil:
			now = append(now, node)
		case earlier == nil:
		case !surges && pod != nil && !unscheduled(earlier):
			plan.Delete = append(plan.Delete, pod) // of two pods on a node, the older stays
		case !d.rolls() && unscheduled(earlier):
			plan.Stuck = append(plan.Stuck, earlier)
		case !d.rolls():
		case !Ready(earlier) || pod != nil && Ready(pod):
			plan.Delete = append(plan.Delete, earlier)
		case pod == nil:
			replaceable = append(replaceable, earlier)
		}
	}
	for _, pod := range replaceable[:max(0, min(spare, len(replaceable)))] {
		if surges {
			now = append(now, PinnedNode(pod))
		} else {
			plan.Delete = append(plan.Delete, pod)
		}
	}
	onNode := func(node string) Creation { return Creation{Pod: pin(d.model, node)} }
	plan.Create, plan.Later = each(now, onNode), each(later, onNode)
	return plan
}

func (d *daemons) rolls() bool {
	return d.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
}
