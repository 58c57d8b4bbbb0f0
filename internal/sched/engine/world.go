package engine

import (
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"

	"github.com/podfit/podfit/internal/sched/cluster"
)

// world shows the state under judgement to the plugins, which keep their listers for life.
type world struct {
	// The pod group listers of an empty snapshot stand in, since package gang judges groups.
	fwk.MutableSnapshotSharedLister

	state  *cluster.State
	serves func(schedulerName string) bool
	// shortcuts is nil if they are off.
	shortcuts *shortcuts
}

func newWorld(serves func(string) bool) *world {
	return &world{MutableSnapshotSharedLister: cache.NewEmptySnapshot(), state: cluster.Empty(), serves: serves}
}

func (w *world) NodeInfos() fwk.NodeInfoLister       { return w }
func (w *world) StorageInfos() fwk.StorageInfoLister { return w }

func (w *world) List() ([]fwk.NodeInfo, error) { return w.listed(), nil }

func (w *world) listed() []fwk.NodeInfo {
	if w.shortcuts != nil {
		return w.shortcuts.all
	}
	return w.state.Nodes()
}

func (w *world) StartMutations() error { return errors.New("podfit's snapshot is read-only") }

func (w *world) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	if w.shortcuts != nil {
		return w.shortcuts.affinity, nil
	}
	return w.state.NodesWithAffinity(), nil
}

func (w *world) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	if w.shortcuts != nil {
		return w.shortcuts.avoiding, nil
	}
	return w.state.NodesWithAntiAffinity(), nil
}

func (w *world) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return w.state.NodesWithWideAntiAffinity(), nil
}

func (w *world) Get(name string) (fwk.NodeInfo, error) {
	if info := w.state.Node(name); info != nil {
		return info, nil
	}
	return nil, fmt.Errorf("node %q is not in the snapshot", name)
}

func (w *world) IsPVCUsedByPods(key string) bool {
	return slices.ContainsFunc(w.state.Nodes(), func(info fwk.NodeInfo) bool { return info.GetPVCRefCounts()[key] > 0 })
}

// NominatedPodsForNode leaves out other schedulers' pods, which never enter this one's queue.
func (w *world) NominatedPodsForNode(node string) []fwk.PodInfo {
	var ours []fwk.PodInfo
	for _, nominee := range w.state.Nominees(node) {
		if w.serves(nominee.GetPod().Spec.SchedulerName) {
			ours = append(ours, nominee)
		}
	}
	return ours
}

// Nominations change only with the state.
func (w *world) AddNominatedPod(klog.Logger, fwk.PodInfo, *fwk.NominatingInfo) {}
func (w *world) DeleteNominatedPodIfExists(*v1.Pod)                            {}
func (w *world) UpdateNominatedPod(klog.Logger, *v1.Pod, fwk.PodInfo)          {}
