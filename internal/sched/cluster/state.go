// Package cluster is a cluster at one moment, indexed as the scheduler needs it.
package cluster

import (
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/podfit/podfit/internal/store"
)

// State is immutable and safe for concurrent use. A change returns a new State and
// rebuilds only the nodes that it touches.
type State struct {
	objects   store.Store
	nodes     []fwk.NodeInfo // by name
	position  map[string]int
	summaries [][]PodSummary // beside nodes
	// waiting holds the unfinished pods that are on no node of the state.
	waiting       store.Store
	nominatedPods map[string][]fwk.PodInfo

	lists func() affinityLists
}

// Empty returns a state with no objects.
func Empty() *State { return (&State{}).next(store.Store{}) }

// Objects returns all that the state holds.
func (s *State) Objects() store.Store { return s.objects }

// Nodes returns the nodes by name. The caller must not modify them.
func (s *State) Nodes() []fwk.NodeInfo { return s.nodes }

// Node returns the named node, or nil.
func (s *State) Node(name string) fwk.NodeInfo {
	if i, found := s.position[name]; found {
		return s.nodes[i]
	}
	return nil
}

// NominatedPods returns the unscheduled pods that are nominated to a node.
func (s *State) NominatedPods(node string) []fwk.PodInfo { return s.nominatedPods[node] }

// HasNominatedPods reports whether any pod is nominated to a node.
func (s *State) HasNominatedPods() bool { return len(s.nominatedPods) > 0 }

// PodsWithoutNode returns the unfinished pods that have no node, or one that the state lacks.
func (s *State) PodsWithoutNode() []*v1.Pod { return store.List[*v1.Pod](s.waiting, "") }

type change struct{ was, is store.Object }

// With returns the state with the objects added or replaced, or s itself if there are none.
func (s *State) With(objects ...store.Object) *State {
	if len(objects) == 0 {
		return s
	}
	changes := make([]change, len(objects))
	for i, obj := range objects {
		changes[i] = change{s.objects.GetByKey(obj), obj}
	}
	return s.apply(s.objects.With(objects...), changes)
}

// Without returns the state without the objects.
func (s *State) Without(objects ...store.Object) *State {
	changes := make([]change, len(objects))
	for i, obj := range objects {
		changes[i].was = s.objects.GetByKey(obj)
	}
	return s.apply(s.objects.Without(objects...), changes)
}

// Become returns the state that holds objects, reusing all it can of s.
func (s *State) Become(objects store.Store) *State {
	var changes []change
	for _, kind := range []*store.Kind{store.KindFor[*v1.Node](), store.KindFor[*v1.Pod]()} {
		for was, is := range store.Changes(s.objects, objects, kind) {
			changes = append(changes, change{was, is})
		}
	}
	return s.apply(objects, changes)
}

func (s *State) next(objects store.Store) *State {
	next := &State{
		objects: objects, nodes: s.nodes, position: s.position, summaries: s.summaries, waiting: s.waiting, nominatedPods: s.nominatedPods,
	}
	next.lists = sync.OnceValue(next.listAffinity)
	return next
}

func (s *State) apply(objects store.Store, changes []change) *State {
	next := s.next(objects)
	var leaving, arriving []*v1.Pod
	nodesChanged, imagesChanged := false, false
	for _, c := range changes {
		if pod, ok := c.was.(*v1.Pod); ok && !store.Finished(pod) {
			leaving = append(leaving, pod)
		}
		if pod, ok := c.is.(*v1.Pod); ok && !store.Finished(pod) {
			arriving = append(arriving, pod)
		}
		was, _ := c.was.(*v1.Node)
		is, _ := c.is.(*v1.Node)
		if was != nil || is != nil {
			nodesChanged = true
			imagesChanged = imagesChanged || !equality.Semantic.DeepEqual(images(was), images(is))
		}
	}
	if nodesChanged {
		next.relistNodes(s)
	}
	if len(leaving)+len(arriving) > 0 {
		next.move(leaving, arriving)
	}
	if imagesChanged {
		next.countImages()
	}
	return next
}

// relistNodes updates the node list from the objects. The pods of a removed node become waiting, and a new node gets the waiting
// pods that name it.
func (s *State) relistNodes(previous *State) {
	count := s.objects.Len(store.KindFor[*v1.Node]())
	s.nodes, s.position = make([]fwk.NodeInfo, 0, count), make(map[string]int, count)
	s.summaries = make([][]PodSummary, count)
	for node := range store.All[*v1.Node](s.objects) {
		var info fwk.NodeInfo
		if at, existed := previous.position[node.Name]; existed {
			info, s.summaries[len(s.nodes)] = previous.nodes[at], previous.summaries[at]
		}
		if info == nil {
			info = framework.NewNodeInfo()
			info.SetNode(node)
		} else if info.Node() != node {
			info = info.Snapshot()
			info.SetNode(node)
		}
		s.position[node.Name] = len(s.nodes)
		s.nodes = append(s.nodes, info)
	}
	for _, info := range previous.nodes {
		if s.Node(info.Node().Name) == nil {
			for _, pod := range info.GetPods() {
				s.waiting = s.waiting.With(pod.GetPod())
			}
		}
	}
	var onNodes []*v1.Pod
	for pod := range store.All[*v1.Pod](previous.waiting) {
		if s.Node(pod.Spec.NodeName) != nil {
			s.waiting = s.waiting.Without(pod)
			onNodes = append(onNodes, pod)
		}
	}
	if len(onNodes) > 0 {
		s.move(nil, onNodes)
	}
}

func (s *State) move(leaving, arriving []*v1.Pod) {
	type podChanges struct {
		leaving  []*v1.Pod
		arriving []*framework.PodInfo
	}
	byNode := map[int]*podChanges{}
	on := func(pod *v1.Pod) *podChanges {
		i := s.position[pod.Spec.NodeName]
		if byNode[i] == nil {
			byNode[i] = &podChanges{}
		}
		return byNode[i]
	}
	nominationsChanged := false
	split := func(pods []*v1.Pod) (onNodes []*v1.Pod, withoutNode []store.Object) {
		for _, pod := range pods {
			if s.Node(pod.Spec.NodeName) != nil {
				onNodes = append(onNodes, pod)
			} else {
				withoutNode = append(withoutNode, pod)
				nominationsChanged = nominationsChanged || pod.Status.NominatedNodeName != ""
			}
		}
		return onNodes, withoutNode
	}
	leaving, gone := split(leaving)
	arriving, withoutNode := split(arriving)
	for _, pod := range leaving {
		on(pod).leaving = append(on(pod).leaving, pod)
	}
	for _, info := range podInfos(arriving) {
		t := on(info.Pod)
		t.arriving = append(t.arriving, info)
	}
	s.waiting = s.waiting.Without(gone...).With(withoutNode...)
	if nominationsChanged {
		s.listNominatedPods()
	}
	if len(byNode) == 0 {
		return
	}
	s.nodes, s.summaries = slices.Clone(s.nodes), slices.Clone(s.summaries)
	inParallel(slices.Collect(maps.Keys(byNode)), func(i int) {
		info := s.nodes[i].Snapshot().(*framework.NodeInfo)
		for _, pod := range byNode[i].leaving {
			// The only error is for a pod that is not there, and the state put it there.
			_ = info.RemovePod(klog.Logger{}, pod)
		}
		if len(byNode[i].leaving) > 0 {
			// RemovePod frees a port even if another pod holds it too.
			for _, staying := range info.Pods {
				for _, port := range schedulerutil.GetHostPorts(staying.GetPod()) {
					info.UsedPorts.Add(port.HostIP, string(port.Protocol), port.HostPort)
				}
			}
		}
		for _, pod := range byNode[i].arriving {
			info.AddPodInfo(pod)
		}
		if len(byNode[i].leaving) > 0 {
			s.summaries[i] = nil
		}
		s.nodes[i], s.summaries[i] = info, summarize(info, s.summaries[i])
	})
}

func (s *State) listNominatedPods() {
	s.nominatedPods = map[string][]fwk.PodInfo{}
	for pod := range store.All[*v1.Pod](s.waiting) {
		if node := pod.Status.NominatedNodeName; node != "" && pod.Spec.NodeName == "" {
			s.nominatedPods[node] = append(s.nominatedPods[node], podInfos([]*v1.Pod{pod})[0])
		}
	}
}
