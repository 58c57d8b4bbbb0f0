package engine

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
)

// This file spares PodTopologySpread most of its counting for a workload of very many replicas.

// manyReplicas is the number from which the shortcuts for a large workload save more than they cost.
const manyReplicas = 100

// spreadDomains has the result of PreScore for each domain, such as a zone. A node's score depends on its own pods, on those of its
// domain, and on how many nodes and which domains are feasible. So the next replica needs only the domain that has changed counted again.
type spreadDomains struct {
	// states is nil unless they are in use. The other fields say what they hold for.
	states     map[string]fwk.CycleState
	signature  PodSignature
	generation int
	counted    []*nodeView
	nodes      int
	// scores are those of the present cycle.
	scores map[spreadLoad]int64
}

// spreadLoad is equal for feasible nodes that get the same score.
type spreadLoad struct {
	domain         string
	representative fwk.PodInfo
	pods           int
}

// domainKey returns the one topology key, other than the hostname, by which a pod prefers to spread. It is "" if there are none or several.
func (c *cycle) domainKey() string {
	constraints := c.pod.Spec.TopologySpreadConstraints
	if len(constraints) == 0 && slices.ContainsFunc(c.args, func(plugin config.PluginConfig) bool {
		args, isSpread := plugin.Args.(*config.PodTopologySpreadArgs)
		return isSpread && args.DefaultingType == config.SystemDefaulting
	}) {
		return v1.LabelTopologyZone
	}
	keys := sets.New[string]()
	for _, constraint := range constraints {
		if constraint.WhenUnsatisfiable == v1.ScheduleAnyway && constraint.TopologyKey != v1.LabelHostname {
			keys.Insert(constraint.TopologyKey)
		}
	}
	if key, _ := keys.PopAny(); len(keys) == 0 {
		return key
	}
	return ""
}

// prepareSpread stands in for the plugin's PreScore.
func (c *cycle) prepareSpread(ctx context.Context, plugin fwk.PreScorePlugin, feasible []fwk.NodeInfo) *fwk.Status {
	s := c.engine.lister.shortcuts
	s.spread.set(c.pod.Namespace, softSpreadSelectors(c.pod, c.engine.view.Informers()), c.domainKey())
	inScope := 0
	for _, view := range s.views {
		s.spread.narrow(view)
		inScope += len(view.spreadPods)
	}
	var domains sets.Set[string]
	if inScope >= manyReplicas && s.signature.Known() {
		domains = domainsOf(feasible, s.spread.key)
	}
	if domains == nil {
		s.domains.states = nil
		return c.preScoreSpread(ctx, plugin, c.state, feasible, func(*nodeView) bool { return true })
	}
	stale := s.staleDomains(domains, len(feasible))
	// The cycle's own state is needed even if no domain is stale, since NormalizeScore reads it.
	status := c.preScoreSpread(ctx, plugin, c.state, feasible, func(view *nodeView) bool { return stale.Has(view.Node().Labels[s.spread.key]) })
	if !status.IsSuccess() {
		s.domains.states = nil
		return status
	}
	for domain := range stale.Intersection(domains) {
		s.domains.states[domain] = c.state
	}
	return nil
}

// domainsOf returns nil if a node lacks the key or its hostname, since the plugin then treats it in ways of its own.
func domainsOf(nodes []fwk.NodeInfo, key string) sets.Set[string] {
	domains := sets.New[string]()
	for _, info := range nodes {
		labels := info.Node().Labels
		if labels[key] == "" || labels[v1.LabelHostname] == "" {
			return nil
		}
		domains.Insert(labels[key])
	}
	return domains
}

// staleDomains returns those that must be counted again, and notes that they will be.
func (s *shortcuts) staleDomains(domains sets.Set[string], nodes int) sets.Set[string] {
	was, stale := s.domains, sets.New[string]()
	s.domains = spreadDomains{was.states, s.signature, s.spread.generation, nil, nodes, map[spreadLoad]int64{}}
	if was.signature != s.signature || was.generation != s.spread.generation || was.nodes != nodes ||
		!domains.Equal(sets.KeySet(was.states)) ||
		!s.changes(was.counted, func(_, is *nodeView) { stale.Insert(is.Node().Labels[s.spread.key]) }) {
		s.domains.states, stale = map[string]fwk.CycleState{}, domains
	}
	s.domains.counted = append(was.counted[:0], s.views...)
	return stale
}

// spreadScore stands in for the plugin's Score.
func (c *cycle) spreadScore(ctx context.Context, plugin fwk.ScorePlugin, view *nodeView) (int64, *fwk.Status) {
	s := c.engine.lister.shortcuts
	if s.domains.states == nil {
		return plugin.Score(ctx, c.state, c.pod, (*spreadView)(view))
	}
	load := spreadLoad{domain: view.Node().Labels[s.spread.key], pods: len(view.spreadPods)}
	if load.pods > 0 {
		load.representative = view.spreadPods[0]
	}
	if score, known := s.domains.scores[load]; known && view.spreadAlike {
		return score, nil
	}
	score, status := plugin.Score(ctx, s.domains.states[load.domain], c.pod, (*spreadView)(view))
	if view.spreadAlike {
		s.domains.scores[load] = score
	}
	return score, status
}
