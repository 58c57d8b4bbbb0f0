package engine

import (
	"context"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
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

	// likeness and objects are those of the latest pod. A round ends when the answers of some plugins stop being valid.
	likeness                 PodSignature
	objects                  store.Store
	shapeRound, storageRound int

	spread spreadScope
	repel  affinityTally
}

// nodeView is a node with only the pods in scope, and what plugins have said of it.
type nodeView struct {
	fwk.NodeInfo
	// withAffinity has only those whose terms bear on a score, since nothing else reads it.
	pods, withAffinity, avoiding []fwk.PodInfo

	shapeRound, storageRound int
	// answered has a bit for each filter and then each scorer.
	answered uint32
	statuses [len(localFilters)]*fwk.Status
	scores   [len(localScorers)]int64
	// spreadPods are the pods in the spreadScope, as of spreadGeneration.
	spreadGeneration int
	spreadPods       []fwk.PodInfo
}

func (v *nodeView) GetPods() []fwk.PodInfo                         { return v.pods }
func (v *nodeView) GetPodsWithAffinity() []fwk.PodInfo             { return v.withAffinity }
func (v *nodeView) GetPodsWithRequiredAntiAffinity() []fwk.PodInfo { return v.avoiding }

// The plugins whose answer depends on the pod, the node and some other objects alone. The first storageFilters read the pod's
// volumes and storageInputs. The others read its Likeness.Shape and shapeInputs.
var (
	localFilters = [...]string{
		names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone,
		names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodePorts, names.NodeResourcesFit,
	}
	localScorers  = [...]string{names.TaintToleration, names.NodeAffinity, names.NodeResourcesFit, names.NodeResourcesBalancedAllocation}
	storageInputs = store.KindsNamed("PersistentVolume", "PersistentVolumeClaim", "StorageClass", "CSINode", "CSIDriver", "VolumeAttachment")
	shapeInputs   = store.KindsNamed("DeviceClass", "ResourceClaim", "ResourceSlice", "DeviceTaintRule")
)

const storageFilters = 3

// prepare readies the views for judging a pod.
func (s *shortcuts) prepare(state *cluster.State, pod *v1.Pod, likeness PodSignature) {
	objects := state.Objects()
	if !likeness.Known() || likeness.Spec != s.likeness.Spec || !store.Same(s.objects, objects, shapeInputs...) {
		s.shapeRound++
	}
	// VolumeBinding's Filter leaves notes for its Score about claims that are not bound yet.
	unbound := slices.ContainsFunc(volumes.Claims(objects, pod), func(c *v1.PersistentVolumeClaim) bool { return !volumes.Bound(c) })
	if !likeness.Known() || likeness.WithoutAffinityKey() != s.likeness.WithoutAffinityKey() || unbound || !store.Same(s.objects, objects, storageInputs...) {
		s.storageRound++
	}
	s.likeness, s.objects = likeness, objects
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
	view := &nodeView{NodeInfo: info, pods: info.GetPods()}
	beside := func(p cluster.PodSummary) bool { return s.scope != "" && p.Namespace != scope && !p.ReachesOut }
	if slices.ContainsFunc(summaries, beside) {
		view.pods = nil
		for i, summary := range summaries {
			if !beside(summary) {
				view.pods = append(view.pods, info.GetPods()[i])
			}
		}
	}
	for i, summary := range summaries {
		if summary.Scores && !beside(summary) {
			view.withAffinity = append(view.withAffinity, info.GetPods()[i])
		}
		if summary.Avoids && !beside(summary) {
			view.avoiding = append(view.avoiding, info.GetPods()[i])
		}
	}
	return view
}

// recall returns node i's view and whether it holds the answer in a slot, which it is then taken to.
func (s *shortcuts) recall(i, slot int) (*nodeView, bool) {
	view := s.views[i]
	const storageSlots = 1<<storageFilters - 1
	if view.shapeRound != s.shapeRound {
		view.shapeRound, view.answered = s.shapeRound, view.answered&storageSlots
	}
	if view.storageRound != s.storageRound {
		view.storageRound, view.answered = s.storageRound, view.answered&^storageSlots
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
	limits := f.name == names.NodeVolumeLimits
	if limits && c.noAttachLimit {
		return nil
	}
	view, known := s.recall(i, f.slot)
	if !known {
		view.statuses[f.slot] = f.Filter(ctx, state, c.pod, c.nodes[i])
		// The plugin reads nothing of a node that has no CSINode.
		c.noAttachLimit = c.noAttachLimit || limits && view.statuses[f.slot] == nil && !store.Has[*storagev1.CSINode](s.objects)
	}
	return view.statuses[f.slot]
}

// rawScore is filter for a scorer.
func (c *cycle) rawScore(ctx context.Context, scorer scorer, i int) (int64, *fwk.Status) {
	s := c.engine.world.shortcuts
	switch {
	case s == nil:
		return scorer.Score(ctx, c.state, c.pod, c.nodes[i])
	case scorer.spreads:
		return scorer.Score(ctx, c.state, c.pod, (*spreadView)(s.views[i]))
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

// changes calls visit with each earlier view and the one that has taken its place. It reports false if the nodes are others.
func (s *shortcuts) changes(earlier []*nodeView, visit func(was, is *nodeView)) bool {
	if len(earlier) != len(s.views) {
		return false
	}
	for i, was := range earlier {
		if is := s.views[i]; is != was && is.Node() != was.Node() {
			return false
		} else if is != was {
			visit(was, is)
		}
	}
	return true
}

// nodesFillApart reports whether placing the pod on one node leaves room for its like on all others as it was.
func (c *cycle) nodesFillApart() bool {
	return c.engine.world.shortcuts != nil && !slices.ContainsFunc(c.active, func(f filter) bool {
		return f.slot < storageFilters && f.name != names.NodeName && f.name != names.NodeDeclaredFeatures
	})
}
