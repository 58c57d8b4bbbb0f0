package engine

import (
	"context"
	"math"
	"slices"
	"unique"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/store"
)

// shortcuts saves the in-tree plugins work whose result is already known. Any out-of-tree plugin turns it off, since that plugin
// may read anything.
//
// Plugins that scan every pod in the cluster are shown only the pods that can match. The answers of node-local plugins are cached
// for each node.
type shortcuts struct {
	// scope is the namespace whose pods can matter, or "" for all.
	scope  string
	viewOf map[fwk.NodeInfo]*nodeView
	// views and the three lists below describe the nodes of state.
	state                               *cluster.State
	views                               []*nodeView
	all, withAffinity, withAntiAffinity []fwk.NodeInfo

	// signature and objects are those of the latest pod.
	signature   PodSignature
	objects     store.Store
	generations generations

	spread   spreadScope
	domains  spreadDomains
	affinity affinityCache
}

// generations each go up when the cached answers that depend on one part of the pod stop being valid.
type generations struct{ spec, selection, storage int }

// nodeView is a node that shows only the pods in scope. It also holds the cached answers for that node.
type nodeView struct {
	fwk.NodeInfo
	scope unique.Handle[string]
	// withAffinity leaves out pods that have only required anti-affinity, since only scoring reads it.
	pods, withAffinity, withAntiAffinity []fwk.PodInfo
	// labels has those of each of the pods.
	labels []cluster.LabelBits

	generations generations
	// rejected is the node's first rejection, if only node-local filters came before it.
	rejected nodeResult
	// answered has a bit for each cached answer: first those of localFilters, then those of localScorers.
	answered uint32
	statuses [len(localFilters)]*fwk.Status
	scores   [len(localScorers)]int64
	// spreadPods has a representative for each pod in the spreadScope, as of spreadGeneration. spreadAlike is set if that is the same for all.
	spreadGeneration int
	spreadPods       []fwk.PodInfo
	spreadAlike      bool
}

func (v *nodeView) GetPods() []fwk.PodInfo                         { return v.pods }
func (v *nodeView) GetPodsWithAffinity() []fwk.PodInfo             { return v.withAffinity }
func (v *nodeView) GetPodsWithRequiredAntiAffinity() []fwk.PodInfo { return v.withAntiAffinity }

// These are the node-local plugins whose answers are cached. Each reads one node, the pod and the objects of a few kinds. The
// first storageFilters filters read the pod's volumes and storageInputs. Those in selectionSlots read PodSignature.Selection, and the
// others PodSignature.Spec and specInputs.
var (
	localFilters = [...]string{
		names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone,
		names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodePorts, names.NodeResourcesFit,
	}
	localScorers  = [...]string{names.TaintToleration, names.NodeAffinity, names.NodeResourcesFit, names.NodeResourcesBalancedAllocation}
	storageInputs = store.KindsNamed("PersistentVolume", "PersistentVolumeClaim", "StorageClass", "CSINode", "CSIDriver", "VolumeAttachment")
	specInputs    = store.KindsNamed("DeviceClass", "ResourceClaim", "ResourceSlice", "DeviceTaintRule")
)

const storageFilters = 3

// These have the bits of nodeView.answered for the answers that depend on one part of the pod.
var (
	storageSlots   = slotsOf(localFilters[:storageFilters]...)
	specSlots      = ^(storageSlots | selectionSlots)
	selectionSlots = slotsOf(names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity)
)

func slotsOf(plugins ...string) (bits uint32) {
	for slot, name := range slices.Concat(localFilters[:], localScorers[:]) {
		if slices.Contains(plugins, name) {
			bits |= 1 << slot
		}
	}
	return bits
}

// uncachedLocalFilters are node-local too. They read only the pod's spec and the Node, and their answers are not cached.
var uncachedLocalFilters = []string{names.NodeName, names.NodeDeclaredFeatures}

// prepare builds the views of a state for a pod, and invalidates the cached answers that do not hold for that pod.
func (s *shortcuts) prepare(state *cluster.State, pod *v1.Pod, signature PodSignature) {
	objects := state.Objects()
	if !signature.Known() || signature.Spec != s.signature.Spec || !store.Same(s.objects, objects, specInputs...) {
		s.generations.spec++
	}
	if !signature.Known() || signature.Selection != s.signature.Selection {
		s.generations.selection++
	}
	// For an unbound claim, VolumeBinding's Filter writes state that its Score reads, so the Filter has to run.
	unbound := slices.ContainsFunc(volumes.Claims(objects, pod), func(c *v1.PersistentVolumeClaim) bool { return !volumes.Bound(c) })
	if !signature.Known() || signature.Spec != s.signature.Spec || signature.Storage != s.signature.Storage || unbound ||
		!store.Same(s.objects, objects, storageInputs...) {
		s.generations.storage++
	}
	s.signature, s.objects = signature, objects
	scope := pod.Namespace
	if cluster.HasCrossNamespaceAffinity(pod) {
		scope = ""
	}
	if state == s.state && scope == s.scope {
		return
	} else if scope != s.scope {
		s.scope, s.affinity = scope, affinityCache{}
	}
	if s.viewOf == nil || len(s.viewOf) > 2*len(state.Nodes())+1000 {
		s.viewOf = make(map[fwk.NodeInfo]*nodeView, len(state.Nodes()))
		for _, view := range s.views {
			s.viewOf[view.NodeInfo] = view
		}
	}
	earlier, interned := s.views, unique.Make(scope)
	s.state, s.views = state, s.views[:0]
	s.all, s.withAffinity, s.withAntiAffinity = s.all[:0], s.withAffinity[:0], s.withAntiAffinity[:0]
	for i, info := range state.Nodes() {
		var view *nodeView
		if i < len(earlier) && earlier[i].NodeInfo == info {
			view = earlier[i]
		} else if view = s.viewOf[info]; view == nil {
			view = &nodeView{NodeInfo: info}
			s.viewOf[info] = view
		}
		if view.scope != interned {
			view.show(interned, state.Summaries(i))
		}
		s.views, s.all = append(s.views, view), append(s.all, view)
		if len(view.withAffinity) > 0 {
			s.withAffinity = append(s.withAffinity, view)
		}
		if len(view.withAntiAffinity) > 0 {
			s.withAntiAffinity = append(s.withAntiAffinity, view)
		}
	}
}

// show gives the view the pods of another scope.
func (v *nodeView) show(scope unique.Handle[string], summaries []cluster.PodSummary) {
	v.scope, v.spreadGeneration = scope, -1
	v.pods, v.labels, v.withAffinity, v.withAntiAffinity = v.pods[:0], v.labels[:0], v.withAffinity[:0], v.withAntiAffinity[:0]
	everywhere := scope.Value() == ""
	for i, summary := range summaries {
		if !everywhere && summary.Namespace != scope && !summary.CrossNamespace {
			continue
		}
		pod := v.NodeInfo.GetPods()[i]
		if v.pods, v.labels = append(v.pods, pod), append(v.labels, summary.Labels); summary.AffectsScores {
			v.withAffinity = append(v.withAffinity, pod)
		}
		if summary.RequiresAntiAffinity {
			v.withAntiAffinity = append(v.withAntiAffinity, pod)
		}
	}
}

// current returns node i's view, without the cached answers that no longer hold.
func (s *shortcuts) current(i int) *nodeView {
	view := s.views[i]
	if was := view.generations; was != s.generations {
		if view.generations, view.rejected = s.generations, (nodeResult{}); was.spec != s.generations.spec {
			view.answered &^= specSlots
		}
		if was.selection != s.generations.selection {
			view.answered &^= selectionSlots
		}
		if was.storage != s.generations.storage {
			view.answered &^= storageSlots
		}
	}
	return view
}

// claimSlot returns node i's view, and reports whether the answer in a slot is cached. If not, the caller must store it.
func (s *shortcuts) claimSlot(i, slot int) (*nodeView, bool) {
	view := s.current(i)
	known := view.answered&(1<<slot) != 0
	view.answered |= 1 << slot
	return view, known
}

// examineOnce is examine, but goes past a node that has rejected an equal pod for a reason of its own.
func (c *cycle) examineOnce(ctx context.Context, i int) *fwk.Status {
	s := c.engine.lister.shortcuts
	if s == nil || c.hasNominatedPods(c.nodes[i]) {
		return c.examine(ctx, i)
	}
	view := s.current(i)
	if view.rejected.examined && view.rejected.failedAt < c.localLead {
		c.results[i], c.examined = view.rejected, c.examined+1
	} else if c.examine(ctx, i).IsRejected() && c.results[i].failedAt < c.localLead {
		view.rejected = c.results[i]
	}
	return c.results[i].status
}

// isLocal reports whether a filter reads only the node, the pod and the inputs of the generations.
func (f filter) isLocal() bool { return f.slot >= 0 || slices.Contains(uncachedLocalFilters, f.name) }

// filter returns a filter's answer for node i, from the cache if it is there. It ignores nominated pods.
func (c *cycle) filter(ctx context.Context, f filter, state fwk.CycleState, i int) *fwk.Status {
	s := c.engine.lister.shortcuts
	if s == nil || f.slot < 0 {
		return f.Filter(ctx, state, c.pod, c.nodes[i])
	}
	limits := f.name == names.NodeVolumeLimits
	if limits && c.noAttachLimit {
		return nil
	}
	view, known := s.claimSlot(i, f.slot)
	if !known {
		view.statuses[f.slot] = f.Filter(ctx, state, c.pod, c.nodes[i])
		// Without CSINodes the plugin reads nothing of a node, so if it passes one node it passes all.
		c.noAttachLimit = c.noAttachLimit || limits && view.statuses[f.slot] == nil && !store.Has[*storagev1.CSINode](s.objects)
	}
	return view.statuses[f.slot]
}

// rawScore returns a scorer's score for node i before normalization, from the cache if it is there.
func (c *cycle) rawScore(ctx context.Context, scorer scorer, i int) (int64, *fwk.Status) {
	s := c.engine.lister.shortcuts
	switch {
	case s == nil:
		return scorer.Score(ctx, c.state, c.pod, c.nodes[i])
	case scorer.isSpread:
		return c.spreadScore(ctx, scorer, s.views[i])
	case scorer.slot < 0:
		return scorer.Score(ctx, c.state, c.pod, s.views[i])
	}
	view, known := s.claimSlot(i, len(localFilters)+scorer.slot)
	if !known {
		score, status := scorer.Score(ctx, c.state, c.pod, c.nodes[i])
		if view.scores[scorer.slot] = score; !status.IsSuccess() {
			view.answered = 0
			return 0, status
		}
	}
	return view.scores[scorer.slot], nil
}

// changes calls visit with each earlier view that has been replaced, and its replacement. It reports false if the Node objects
// themselves have changed.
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

// fillsEveryNode reports whether some equal pods leave no room for another, whichever node each takes.
func (c *cycle) fillsEveryNode(copies int) bool {
	if copies < manyReplicas || !c.nodesAreIndependent() {
		return false
	} else if copies == math.MaxInt {
		return true
	}
	requests := resourcehelpers.PodRequests(c.pod, resourcehelpers.PodResourcesOptions{})
	cpu, memory, most := requests.Cpu().MilliValue(), requests.Memory().Value(), int64(0)
	for _, info := range c.nodes {
		has, used := info.GetAllocatable(), info.GetRequested()
		room := int64(has.GetAllowedPodNumber() - len(info.GetPods()))
		if cpu > 0 {
			room = min(room, (has.GetMilliCPU()-used.GetMilliCPU())/cpu)
		}
		if memory > 0 {
			room = min(room, (has.GetMemory()-used.GetMemory())/memory)
		}
		if most += max(0, room); most > int64(copies) {
			return false
		}
	}
	return slices.ContainsFunc(c.active, func(f filter) bool { return f.name == names.NodeResourcesFit })
}

// nodesAreIndependent reports whether placing the pod on one node cannot change whether an equal pod fits on another.
func (c *cycle) nodesAreIndependent() bool {
	return c.engine.lister.shortcuts != nil && !slices.ContainsFunc(c.active, func(f filter) bool {
		return f.slot < storageFilters && !slices.Contains(uncachedLocalFilters, f.name)
	})
}
