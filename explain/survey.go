package explain

import (
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// smallCluster is the number of nodes up to which each is looked at on its own, and more fixes are sought.
const smallCluster = 40

// survey is what all the subjects of a report share: the nodes, looked over once.
type survey struct {
	settings
	sim      *simulate.Simulator
	outcome  *simulate.Outcome
	supplied store.Store
	nodes    []*v1.Node

	// labels has the sorted values of each label on the nodes.
	labels func() map[string][]string
	// offered has the resources of which some node has any.
	offered func() map[v1.ResourceName]bool
	// families numbers the nodes so that those of one pool, zone and set of taints share a number.
	families    func() map[string]int
	pools       func() []*pools.Pool
	blankProbes func() []probe
	// podsOn has the supplied pods of each node.
	podsOn func() map[string][]*v1.Pod
	// searches holds the results of firstPod.
	searches sync.Map
}

func newSurvey(sim *simulate.Simulator, outcome *simulate.Outcome, chosen settings) *survey {
	s := &survey{settings: chosen, sim: sim, outcome: outcome, supplied: (*store.Contents)(sim.Snapshot()).Objects(), nodes: sim.Snapshot().Nodes()}
	s.labels = sync.OnceValue(s.collectLabels)
	s.offered = sync.OnceValue(s.collectResources)
	s.families = sync.OnceValue(s.numberFamilies)
	s.pools = sync.OnceValue(func() []*pools.Pool { return pools.Group(s.nodes, s.templates) })
	s.blankProbes = sync.OnceValue(s.newProbes)
	s.podsOn = sync.OnceValue(s.groupPods)
	return s
}

func (s *survey) collectLabels() map[string][]string {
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

func (s *survey) collectResources() map[v1.ResourceName]bool {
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

func (s *survey) labelKeys() []string { return slices.Sorted(maps.Keys(s.labels())) }

func (s *survey) numberFamilies() map[string]int {
	type traits struct {
		pool         pools.ID
		zone, taints string
	}
	numbers, families := map[traits]int{}, make(map[string]int, len(s.nodes))
	for i, node := range s.nodes {
		families[node.Name] = i + 1
		if len(s.nodes) > smallCluster {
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

func (s *survey) groupPods() map[string][]*v1.Pod {
	pods := make(map[string][]*v1.Pod, len(s.nodes))
	for pod := range store.All[*v1.Pod](s.supplied) {
		if !cluster.Finished(pod) {
			pods[pod.Spec.NodeName] = append(pods[pod.Spec.NodeName], pod)
		}
	}
	return pods
}

// firstPod returns the first supplied pod that passes a test, or nil. Each named test is run once.
func (s *survey) firstPod(name string, passes func(*v1.Pod) bool) *v1.Pod {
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
