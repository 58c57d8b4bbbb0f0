package engine

import (
	"context"
	"hash/fnv"
	"math/rand/v2"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
)

// selectNode returns the index of the node with the best weighted score. A tie goes to the first node by name, unless there is a TieSeed.
func (c *cycle) selectNode(ctx context.Context, feasible []int) (int, *fwk.Status) {
	if len(feasible) == 1 {
		return feasible[0], nil
	}
	nodes := make([]fwk.NodeInfo, len(feasible))
	for at, i := range feasible {
		nodes[at] = c.nodes[i]
	}
	skipped := sets.New[string]()
	for _, plugin := range c.preScorers {
		if status := c.preScore(ctx, plugin, nodes); status.IsSkip() {
			skipped.Insert(plugin.Name())
		} else if !status.IsSuccess() {
			return 0, status
		}
	}
	totals := make([]int64, len(feasible))
	scores := make(fwk.NodeScoreList, len(feasible))
	for at, info := range nodes {
		scores[at].Name = info.Node().Name
	}
	for _, s := range c.scorers {
		if skipped.Has(s.Name()) {
			continue
		}
		if status := c.score(ctx, s, feasible, scores); !status.IsSuccess() {
			return 0, status
		}
		for i := range scores {
			totals[i] += s.weight * scores[i].Score
		}
	}
	rank := func(i int) uint64 {
		if c.tieSeed != 0 {
			return Shuffled(c.tieSeed, c.pod.Name+"/"+nodes[i].Node().Name)
		}
		return uint64(feasible[i])
	}
	best := 0
	for i, total := range totals {
		if total > totals[best] || total == totals[best] && rank(i) < rank(best) {
			best = i
		}
	}
	return feasible[best], nil
}

// Shuffled gives a name its place in the order that a seed stands for.
func Shuffled(seed uint64, name string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // it cannot fail
	return rand.NewPCG(seed, hash.Sum64()).Uint64()
}

func (c *cycle) preScore(ctx context.Context, plugin fwk.PreScorePlugin, nodes []fwk.NodeInfo) *fwk.Status {
	if c.engine.lister.shortcuts != nil && isSpread(plugin) {
		return c.prepareSpread(ctx, plugin, nodes)
	}
	return plugin.PreScore(ctx, c.state, c.pod, nodes)
}

func (c *cycle) score(ctx context.Context, s scorer, feasible []int, into fwk.NodeScoreList) *fwk.Status {
	for at, i := range feasible {
		score, status := c.rawScore(ctx, s, i)
		if !status.IsSuccess() {
			return status
		}
		into[at].Score = score
	}
	if normalizer := s.ScoreExtensions(); normalizer != nil {
		return normalizer.NormalizeScore(ctx, c.state, c.pod, into)
	}
	return nil
}
