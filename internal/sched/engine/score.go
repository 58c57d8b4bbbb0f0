package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
)

// selectNode returns the index of the node with the best weighted score. A tie goes to the first node by name.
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
	best := 0
	for i, total := range totals {
		if total > totals[best] || total == totals[best] && feasible[i] < feasible[best] {
			best = i
		}
	}
	return feasible[best], nil
}

func (c *cycle) preScore(ctx context.Context, plugin fwk.PreScorePlugin, nodes []fwk.NodeInfo) *fwk.Status {
	if c.engine.lister.shortcuts != nil && isSpread(plugin) {
		return c.preScoreSpread(ctx, plugin, nodes)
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
