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

// snapshotLister shows the current state to the plugins. They keep their listers for life, so its state is swapped for each cycle.
type snapshotLister struct {
	// An empty snapshot provides the pod group listers. Package gang handles groups, so nothing needs real ones.
	fwk.MutableSnapshotSharedLister

	state  *cluster.State
	serves func(schedulerName string) bool
	// shortcuts is nil if they are off.
	shortcuts *shortcuts
}

func newSnapshotLister(serves func(string) bool) *snapshotLister {
	return &snapshotLister{MutableSnapshotSharedLister: cache.NewEmptySnapshot(), state: cluster.Empty(), serves: serves}
}

func (l *snapshotLister) NodeInfos() fwk.NodeInfoLister       { return l }
func (l *snapshotLister) StorageInfos() fwk.StorageInfoLister { return l }

func (l *snapshotLister) List() ([]fwk.NodeInfo, error) { return l.listed(), nil }

func (l *snapshotLister) listed() []fwk.NodeInfo {
	if l.shortcuts != nil {
		return l.shortcuts.all
	}
	return l.state.Nodes()
}

func (l *snapshotLister) StartMutations() error { return errors.New("podfit's snapshot is read-only") }

func (l *snapshotLister) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	if l.shortcuts != nil {
		return l.shortcuts.withAffinity, nil
	}
	return l.state.NodesWithAffinity(), nil
}

func (l *snapshotLister) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	if l.shortcuts != nil {
		return l.shortcuts.withAntiAffinity, nil
	}
	return l.state.NodesWithAntiAffinity(), nil
}

func (l *snapshotLister) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.state.NodesWithNonHostAntiAffinity(), nil
}

func (l *snapshotLister) Get(name string) (fwk.NodeInfo, error) {
	if info := l.state.Node(name); info != nil {
		return info, nil
	}
	return nil, fmt.Errorf("node %q is not in the snapshot", name)
}

func (l *snapshotLister) IsPVCUsedByPods(key string) bool {
	return slices.ContainsFunc(l.state.Nodes(), func(info fwk.NodeInfo) bool { return info.GetPVCRefCounts()[key] > 0 })
}

// NominatedPodsForNode leaves out other schedulers' pods, which never enter this one's queue.
func (l *snapshotLister) NominatedPodsForNode(node string) []fwk.PodInfo {
	var ours []fwk.PodInfo
	for _, nominated := range l.state.NominatedPods(node) {
		if l.serves(nominated.GetPod().Spec.SchedulerName) {
			ours = append(ours, nominated)
		}
	}
	return ours
}

// Plugins cannot change nominations: those come from the state.
func (l *snapshotLister) AddNominatedPod(klog.Logger, fwk.PodInfo, *fwk.NominatingInfo) {}
func (l *snapshotLister) DeleteNominatedPodIfExists(*v1.Pod)                            {}
func (l *snapshotLister) UpdateNominatedPod(klog.Logger, *v1.Pod, fwk.PodInfo)          {}
