package engine

import (
	"context"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/store"
)

// shortcuts spares the in-tree plugins work whose result is known. Out-of-tree plugins turn
// it off, since nothing is known about what they read.
//
// The plugins that scan every pod in the cluster are shown only those that can matter, and a
// plugin that reads nothing but the pod and one node is not asked twice about the same pair.
type shortcuts struct {
	// scope is the namespace whose pods can matter, or "" for all.
	scope string
	known map[fwk.NodeInfo]*nodeView

	// views and the lists after it are for state.
	state                   *cluster.State
	views                   []*nodeView
	all, affinity, avoiding []fwk.NodeInfo

	// round changes whenever remembered answers stop being valid.
	round    int
	likeness string
	objects  store.Store
}

// nodeView is a node with only the pods in scope, and what plugins have said of it.
type nodeView struct {
	fwk.NodeInfo
	pods, withAffinity, avoiding []fwk.PodInfo

	round    int
	answered uint32
	statuses [len(localFilters)]*fwk.Status
	scores   [len(localScorers)]int64
}

func (v *nodeView) GetPods() []fwk.PodInfo                         { return v.pods }
func (v *nodeView) GetPodsWithAffinity() []fwk.PodInfo             { return v.withAffinity }
func (v *nodeView) GetPodsWithRequiredAntiAffinity() []fwk.PodInfo { return v.avoiding }

// The plugins whose answer depends on the pod, the node and localInputs alone.
var (
	localFilters = [...]string{
		names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodePorts, names.NodeResourcesFit,
		names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone,
	}
	localScorers = [...]string{names.TaintToleration, names.NodeAffinity, names.NodeResourcesFit, names.NodeResourcesBalancedAllocation}
	localInputs  = store.KindsNamed("PersistentVolume", "PersistentVolumeClaim", "StorageClass", "CSINode", "CSIDriver", "VolumeAttachment",
		"DeviceClass", "ResourceClaim", "ResourceSlice", "DeviceTaintRule")
)

// prepare readies the views for judging a pod. Pods with the same non-empty likeness share answers.
func (s *shortcuts) prepare(state *cluster.State, pod *v1.Pod, likeness string) {
	// VolumeBinding's Filter leaves notes for its Score about claims that are not bound yet.
	unbound := slices.ContainsFunc(volumes.Claims(state.Objects(), pod), func(c *v1.PersistentVolumeClaim) bool {
		return !volumes.Bound(c)
	})
	if likeness == "" || likeness != s.likeness || unbound || !store.Same(s.objects, state.Objects(), localInputs...) {
		s.round, s.likeness, s.objects = s.round+1, likeness, state.Objects()
	}
	scope := pod.Namespace
	if cluster.ReachesOut(pod) {
		scope = ""
	}
	if scope != s.scope || s.known == nil || len(s.known) > 2*len(state.Nodes())+1000 {
		s.scope, s.known, s.state, s.views = scope, make(map[fwk.NodeInfo]*nodeView, len(state.Nodes())), nil, nil
	}
	if state == s.state {
		return
	}
	earlier, interned := s.views, unique.Make(scope)
	s.state, s.views, s.all, s.affinity, s.avoiding = state, s.views[:0], s.all[:0], s.affinity[:0], s.avoiding[:0]
	for i, info := range state.Nodes() {
		var view *nodeView
		if i < len(earlier) && earlier[i].NodeInfo == info {
			view = earlier[i]
		} else if view = s.known[info]; view == nil {
			view = s.newView(info, state.Summaries(i), interned)
			s.known[info] = view
		}
		s.views, s.all = append(s.views, view), append(s.all, view)
		if len(view.withAffinity) > 0 {
			s.affinity = append(s.affinity, view)
		}
		if len(view.avoiding) > 0 {
			s.avoiding = append(s.avoiding, view)
		}
	}
}

func (s *shortcuts) newView(info fwk.NodeInfo, summaries []cluster.PodSummary, scope unique.Handle[string]) *nodeView {
	if s.scope == "" {
		return &nodeView{
			NodeInfo: info, pods: info.GetPods(), withAffinity: info.GetPodsWithAffinity(),
			avoiding: info.GetPodsWithRequiredAntiAffinity(),
		}
	}
	view := &nodeView{NodeInfo: info}
	for i, summary := range summaries {
		if summary.Namespace != scope && !summary.ReachesOut {
			continue
		}
		p := info.GetPods()[i]
		view.pods = append(view.pods, p)
		if slices.Contains(info.GetPodsWithAffinity(), p) {
			view.withAffinity = append(view.withAffinity, p)
		}
		if slices.Contains(info.GetPodsWithRequiredAntiAffinity(), p) {
			view.avoiding = append(view.avoiding, p)
		}
	}
	return view
}

// recall returns node i's view and whether it holds the answer in a slot, which it is then taken to.
func (s *shortcuts) recall(i, slot int) (*nodeView, bool) {
	view := s.views[i]
	if view.round != s.round {
		view.round, view.answered = s.round, 0
	}
	known := view.answered&(1<<slot) != 0
	view.answered |= 1 << slot
	return view, known
}

// filter asks a plugin about node i, with no nominees, unless its answer is known.
func (c *cycle) filter(ctx context.Context, f filter, state fwk.CycleState, i int) *fwk.Status {
	s := c.engine.world.shortcuts
	if s == nil || f.slot < 0 {
		return f.Filter(ctx, state, c.pod, c.nodes[i])
	}
	view, known := s.recall(i, f.slot)
	if !known {
		view.statuses[f.slot] = f.Filter(ctx, state, c.pod, c.nodes[i])
	}
	return view.statuses[f.slot]
}

// rawScore is filter for a scorer.
func (c *cycle) rawScore(ctx context.Context, scorer scorer, i int) (int64, *fwk.Status) {
	s := c.engine.world.shortcuts
	switch {
	case s == nil:
		return scorer.Score(ctx, c.state, c.pod, c.nodes[i])
	case scorer.slot < 0:
		return scorer.Score(ctx, c.state, c.pod, s.views[i])
	}
	view, known := s.recall(i, len(localFilters)+scorer.slot)
	if !known {
		score, status := scorer.Score(ctx, c.state, c.pod, c.nodes[i])
		if view.scores[scorer.slot] = score; !status.IsSuccess() {
			view.answered = 0
			return 0, status
		}
	}
	return view.scores[scorer.slot], nil
}
