package rule

import (
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/simulate"
)

// Options are those of explain.Explain that bear on the rules.
type Options struct {
	// NoPools leaves out what new nodes would do.
	NoPools bool
	// Templates stand for pools that have no node.
	Templates []*v1.Node
}

// ClusterContext is what all the subjects of a report share: the nodes, looked over once. It is safe
// for concurrent use.
type ClusterContext struct {
	Options
	sim      *simulate.Simulator
	outcome  *simulate.Outcome
	supplied store.Store
	nodes    []*v1.Node

	// nodeLabels has the sorted values of each label on the nodes.
	nodeLabels func() map[string][]string
	// nodeResources has the resources of which some node has any.
	nodeResources func() map[v1.ResourceName]bool
	// nodeGroups numbers the nodes so that those of one pool, zone and set of taints share a number.
	nodeGroups  func() map[string]int
	pools       func() []*pools.Pool
	blankProbes func() []trialNode
	// recent is for remembered.
	recent *lru.Cache
	// subjectsByName has the outcome's subjects, of whatever kind.
	subjectsByName func() map[types.NamespacedName][]*simulate.Subject
	// podsOn has the supplied pods of each node.
	podsOn func() map[string][]*v1.Pod
	// searches holds the results of firstPod.
	searches sync.Map
	// scaledUp holds the result of askScaledUp.
	scaledUp struct {
		once    sync.Once
		outcome *simulate.Outcome
		err     error
	}
	// inspected holds the results of inspect.
	inspected sync.Map
}

// NewClusterContext prepares to look at the subjects of an outcome that sim gave.
func NewClusterContext(sim *simulate.Simulator, outcome *simulate.Outcome, options Options) *ClusterContext {
	s := &ClusterContext{Options: options, sim: sim, outcome: outcome}
	s.supplied, s.nodes = (*store.Contents)(sim.Snapshot()).Objects(), sim.Snapshot().Nodes()
	s.nodeLabels = sync.OnceValue(s.collectLabels)
	s.nodeResources = sync.OnceValue(s.collectResources)
	s.nodeGroups = sync.OnceValue(s.numberNodeGroups)
	s.pools = sync.OnceValue(s.findPools)
	s.blankProbes = sync.OnceValue(func() []trialNode { return newTrialNodes(s) })
	s.recent, s.subjectsByName = lru.New(64), sync.OnceValue(s.groupSubjects)
	s.podsOn = sync.OnceValue(s.groupPods)
	return s
}

// cached works a value out once for the subjects that share a matrix or a cluster. Each use has its own type of key.
func cached[K comparable, V any](s *ClusterContext, key K, workOut func() V) V {
	known, ok := s.recent.Get(key)
	if !ok {
		known = sync.OnceValue(workOut)
		s.recent.Add(key, known)
	}
	return known.(func() V)()
}

// findPools leaves out the NodePools for which Karpenter answers, and adds the groups that only a template shows.
func (s *ClusterContext) findPools() []*pools.Pool {
	nodes, templates := s.nodes, slices.Clip(s.Templates)
	for _, g := range autoscale.Read((*store.Contents)(s.outcome.Subjects[0].After).Objects(), s.session().Past().Index) {
		if g.NodePool != nil && s.session().Shared().Launcher != nil {
			nodes = where(nodes, func(node *v1.Node) bool { return node.Labels[thirdparty.NodePoolLabel] != g.Name })
		} else if len(g.Pools) > 0 && g.Pools[0].Size == 0 {
			templates = append(templates, g.Pools[0].Models...)
		}
	}
	return pools.Group(nodes, templates)
}

func (s *ClusterContext) collectLabels() map[string][]string {
	labels := map[string][]string{}
	for _, node := range s.nodes {
		for key, value := range node.Labels {
			if values := labels[key]; len(values) == 0 || values[len(values)-1] != value {
				labels[key] = append(values, value)
			}
		}
	}
	for key, values := range labels {
		slices.Sort(values)
		labels[key] = slices.Compact(values)
	}
	return labels
}

func (s *ClusterContext) groupSubjects() map[types.NamespacedName][]*simulate.Subject {
	byName := map[types.NamespacedName][]*simulate.Subject{}
	for i := range s.outcome.Subjects {
		subject := &s.outcome.Subjects[i]
		name := types.NamespacedName{Namespace: subject.Namespace, Name: subject.Name}
		byName[name] = append(byName[name], subject)
	}
	return byName
}

// subjectNamed returns one of the outcome's, or nil.
func (s *ClusterContext) subjectNamed(ref simulate.Ref) *simulate.Subject {
	for _, subject := range s.subjectsByName()[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}] {
		if subject.Kind == ref.Kind {
			return subject
		}
	}
	return nil
}

func (s *ClusterContext) collectResources() map[v1.ResourceName]bool {
	offered := map[v1.ResourceName]bool{}
	for _, node := range s.nodes {
		for _, list := range []v1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
			for name, amount := range list {
				if !amount.IsZero() {
					offered[name] = true
				}
			}
		}
	}
	return offered
}

func (s *ClusterContext) numberNodeGroups() map[string]int {
	type traits struct {
		pool         pools.ID
		zone, taints string
	}
	numbers, families := map[traits]int{}, make(map[string]int, len(s.nodes))
	for i, node := range s.nodes {
		families[node.Name] = i + 1
		drained := s.outcome.Question == simulate.QuestionDrain && s.isRemoved(node)
		if len(s.nodes) > fix.SmallCluster && !drained {
			key := traits{pool: pools.Of(node), zone: pools.Zone(node)}
			for _, taint := range node.Spec.Taints {
				key.taints += taint.ToString() + " "
			}
			if numbers[key] == 0 {
				numbers[key] = i + 1
			}
			families[node.Name] = numbers[key]
		}
	}
	return families
}

func (s *ClusterContext) groupPods() map[string][]*v1.Pod {
	pods := make(map[string][]*v1.Pod, len(s.nodes))
	for pod := range store.All[*v1.Pod](s.supplied) {
		if !store.Finished(pod) {
			pods[pod.Spec.NodeName] = append(pods[pod.Spec.NodeName], pod)
		}
	}
	return pods
}

// isRemoved reports whether the question drains a node, or loses its zone.
func (s *ClusterContext) isRemoved(node *v1.Node) bool {
	targets := s.outcome.Scope.Targets
	return s.outcome.Question == simulate.QuestionDrain && slices.Contains(targets, node.Name) || s.inLostZone(node)
}

func (s *ClusterContext) inLostZone(node *v1.Node) bool {
	return s.outcome.Question == simulate.QuestionLoseZone && slices.Contains(s.outcome.Scope.Targets, pools.Zone(node))
}

// firstPod returns the first supplied pod that passes a test, or nil. Each named test is run once.
func (s *ClusterContext) firstPod(name string, passes func(*v1.Pod) bool) *v1.Pod {
	search, _ := s.searches.LoadOrStore(name, sync.OnceValue(func() *v1.Pod {
		for pod := range store.All[*v1.Pod](s.supplied) {
			if passes(pod) {
				return pod
			}
		}
		return nil
	}))
	return search.(func() *v1.Pod)()
}
