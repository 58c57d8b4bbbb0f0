package gang

import (
	"context"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/gangscheduling"
)

// This file calls upstream's plugin directly. The framework would run it only behind a feature gate that is process-wide.

// Plugin is upstream's GangScheduling plugin, set up for one group.
type Plugin struct {
	plugin *gangscheduling.GangScheduling
	group  *schedulingv1beta1.PodGroup
}

// Plugin sets up the plugin for the group.
func (g *Group) Plugin(ctx context.Context) (*Plugin, error) {
	j := &Plugin{group: &schedulingv1beta1.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name}}}
	j.group.Spec.SchedulingPolicy.Gang = &schedulingv1beta1.GangSchedulingPolicy{MinCount: int32(g.Minimum)} //nolint:gosec // it was an int32
	shown := manager{group: groupLister{j.group}, state: stateLister{size: g.Size()}}
	if g.Missing {
		shown.group.group = nil
	}
	plugin, err := gangscheduling.New(ctx, nil, handle{manager: shown}, feature.Features{})
	j.plugin, _ = plugin.(*gangscheduling.GangScheduling)
	return j, err
}

// Held says why the group's pods do not enter the scheduler's queue, or returns "".
func (j *Plugin) Held(ctx context.Context) string {
	member := &v1.Pod{Spec: v1.PodSpec{SchedulingGroup: &v1.PodSchedulingGroup{PodGroupName: &j.group.Name}}}
	return j.plugin.PreEnqueue(ctx, member).Message()
}

// Infeasible says why the group cannot reach its minimum, given how many pods are placed and how many are still to try. It returns
// "" if the group still can.
func (j *Plugin) Infeasible(ctx context.Context, placed, remaining int) string {
	info := &framework.PodGroupInfo{Type: fwk.PodGroupKeyType, PodGroup: j.group}
	status := j.plugin.PlacementFeasible(ctx, nil, info, framework.PlacementProgress{Scheduled: placed, Remaining: remaining})
	if status.Code() != fwk.Unschedulable {
		return ""
	}
	return status.Message()
}

// These types implement only the methods that Held and Hopeless need.
type (
	handle struct {
		fwk.Handle
		manager manager
	}
	manager struct {
		fwk.PodGroupManager
		group groupLister
		state stateLister
	}
	groupLister struct{ group *schedulingv1beta1.PodGroup }
	stateLister struct {
		fwk.PodGroupState
		size int
	}
)

func (h handle) PodGroupManager() fwk.PodGroupManager { return h.manager }
func (handle) SnapshotSharedLister() fwk.SharedLister { return nil }

func (m manager) PodGroups() fwk.PodGroupLister           { return m.group }
func (m manager) PodGroupStates() fwk.PodGroupStateLister { return m.state }

func (l groupLister) Get(_, name string) (*schedulingv1beta1.PodGroup, error) {
	if l.group == nil {
		return nil, apierrors.NewNotFound(schedulingv1beta1.Resource("podgroups"), name)
	}
	return l.group, nil
}

func (l stateLister) Get(_, _ string) (fwk.PodGroupState, error) { return l, nil }
func (l stateLister) AllPodsCount() int                          { return l.size }
