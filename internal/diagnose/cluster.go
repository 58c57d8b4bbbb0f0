package diagnose

import (
	"cmp"
	"context"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// Options are those of explain.Explain that bear on the rules.
type Options struct {
	// Rules are the ones to run, in order.
	Rules []Rule
	// NoPools leaves out what new nodes would do.
	NoPools bool
	// NodeTemplates stand for pools that have no node.
	NodeTemplates []*v1.Node
}

// ClusterContext is what the rules know of the cluster and the question. All the subjects of a report share one.
// It is safe for concurrent use.
type ClusterContext struct {
	Options
	Sim     *simulate.Simulator
	Outcome *simulate.Outcome
	// Supplied and Nodes are those of the snapshot, before the simulation.
	Supplied store.Store
	Nodes    []*v1.Node
	// Scope says what the question is about.
	Scope    question.Scope
	question question.Question

	// Checker finds the mistakes in selectors.
	*labelcheck.Checker
	// NodeResources has the resources of which some node has any.
	NodeResources func() map[v1.ResourceName]bool
	// nodeGroups numbers the nodes so that those of one pool, zone and set of taints share a number.
	nodeGroups func() map[string]int
	// recent is for Cached.
	recent *lru.Cache
	// SubjectsByName has the outcome's subjects, of whatever kind.
	SubjectsByName func() map[types.NamespacedName][]*simulate.Subject
	// PodsOn has the supplied pods of each node. Those that have no node are under "".
	PodsOn func() map[string][]*v1.Pod
	// computed is for Once.
	computed sync.Map
}

// NewClusterContext prepares to look at the subjects of an outcome that sim gave.
func NewClusterContext(sim *simulate.Simulator, outcome *simulate.Outcome, options Options) (*ClusterContext, error) {
	// An outcome that a caller has put together may name no question.
	asked, err := question.Restore(string(cmp.Or(outcome.Question, simulate.QuestionApply)), question.Asked{
		Targets: outcome.Scope.Targets, Release: question.Release{HelmRelease: outcome.Scope.HelmRelease, NewOnly: outcome.Scope.NewOnly},
	})
	if err != nil {
		return nil, err
	}
	s := &ClusterContext{Options: options, Scope: asked.Scope(), question: asked, Sim: sim, Outcome: outcome}
	s.Supplied, s.Nodes = (*store.Contents)(sim.Snapshot()).Objects(), sim.Snapshot().Nodes()
	s.Checker = labelcheck.New(s.Nodes)
	s.NodeResources = sync.OnceValue(s.collectResources)
	s.nodeGroups = sync.OnceValue(s.numberNodeGroups)
	s.recent, s.SubjectsByName = lru.New(64), sync.OnceValue(s.groupSubjects)
	s.PodsOn = sync.OnceValue(s.groupPods)
	return s, nil
}

func (s *ClusterContext) groupSubjects() map[types.NamespacedName][]*simulate.Subject {
	byName := map[types.NamespacedName][]*simulate.Subject{}
	for i := range s.Outcome.Subjects {
		subject := &s.Outcome.Subjects[i]
		name := types.NamespacedName{Namespace: subject.Namespace, Name: subject.Name}
		byName[name] = append(byName[name], subject)
	}
	return byName
}

// subjectNamed returns one of the outcome's subjects, or nil.
func (s *ClusterContext) subjectNamed(ref simulate.Ref) *simulate.Subject {
	for _, subject := range s.SubjectsByName()[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}] {
		if subject.Kind == ref.Kind {
			return subject
		}
	}
	return nil
}

func (s *ClusterContext) collectResources() map[v1.ResourceName]bool {
	offered := map[v1.ResourceName]bool{}
	for _, node := range s.Nodes {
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
	numbers, groups := map[traits]int{}, make(map[string]int, len(s.Nodes))
	for i, node := range s.Nodes {
		groups[node.Name] = i + 1
		removed := slices.Contains(s.Scope.Drained, node.Name) || slices.Contains(s.Scope.LostNodes, node.Name)
		if len(s.Nodes) > fix.SmallCluster && !removed {
			key := traits{pool: pools.Of(node), zone: pools.Zone(node)}
			for _, taint := range node.Spec.Taints {
				key.taints += taint.ToString() + " "
			}
			if numbers[key] == 0 {
				numbers[key] = i + 1
			}
			groups[node.Name] = numbers[key]
		}
	}
	return groups
}

func (s *ClusterContext) groupPods() map[string][]*v1.Pod {
	pods := make(map[string][]*v1.Pod, len(s.Nodes))
	for pod := range store.All[*v1.Pod](s.Supplied) {
		if !store.Finished(pod) {
			pods[pod.Spec.NodeName] = append(pods[pod.Spec.NodeName], pod)
		}
	}
	return pods
}

// FirstPod returns the first supplied pod that passes a test, or nil. The test of each name is run once.
func (s *ClusterContext) FirstPod(name string, passes func(*v1.Pod) bool) *v1.Pod {
	type key string
	return Once(s, key(name), func() *v1.Pod {
		for pod := range store.All[*v1.Pod](s.Supplied) {
			if passes(pod) {
				return pod
			}
		}
		return nil
	})
}

// Inspect answers for a workload of the snapshot, once for all subjects.
func (s *ClusterContext) Inspect(ctx context.Context, obj store.Object) (*simulate.Subject, error) {
	outcome, err := askOnce(s, obj, func() (*simulate.Outcome, error) {
		return s.Sim.Inspect(ctx, simulate.Ref{Kind: store.KindOf(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()})
	})
	if err != nil {
		return nil, err
	}
	return &outcome.Subjects[0], nil
}

// Session returns the simulator's.
func (s *ClusterContext) Session() *session.Session { return fix.Asker(s.Sim).Session() }

// Observed has what the cluster recorded, in the snapshot as it was loaded.
func (s *ClusterContext) Observed() *observed.Index { return s.Session().Baseline().Index }

// Coverage says what the input shows.
func (s *ClusterContext) Coverage() *coverage.Coverage { return s.Session().Coverage() }

// IsSparedControlPlane reports whether a node runs the control plane of a cluster that has workers.
func (s *ClusterContext) IsSparedControlPlane(node *v1.Node) bool {
	type key struct{}
	return convention.RunsControlPlane(node) && Once(s, key{}, func() bool { return convention.HasWorkers(s.Nodes) })
}

// IsRemoved reports whether the question drains a node, or loses it.
func (s *ClusterContext) IsRemoved(node *v1.Node) bool {
	return slices.Contains(s.Scope.Drained, node.Name) || s.IsLost(node)
}

// IsLost reports whether the question makes a node unreachable, alone or with its zone.
func (s *ClusterContext) IsLost(node *v1.Node) bool {
	return slices.Contains(s.Scope.LostNodes, node.Name) || s.InLostZone(node)
}

// InLostZone reports whether the question takes a node's zone away.
func (s *ClusterContext) InLostZone(node *v1.Node) bool {
	return slices.Contains(s.Scope.LostZones, pools.Zone(node))
}
