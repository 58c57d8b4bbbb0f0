package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
)

// prefer returns the node with the best weighted score. Ties go to the first name.
func (c *cycle) prefer(ctx context.Context, feasible []fwk.NodeInfo) (fwk.NodeInfo, *fwk.Status) {
	if len(feasible) == 1 {
		return feasible[0], nil
	}
	skipped := sets.New[string]()
	for _, plugin := range c.preScorers {
		if status := plugin.PreScore(ctx, c.state, c.pod, feasible); status.IsSkip() {
			skipped.Insert(plugin.Name())
		} else if !status.IsSuccess() {
			return nil, status
		}
	}
	totals := make([]int64, len(feasible))
	scores := make(fwk.NodeScoreList, len(feasible))
	for _, s := range c.scorers {
		if skipped.Has(s.Name()) {
			continue
		}
		if status := c.score(ctx, s, feasible, scores); !status.IsSuccess() {
			return nil, status
		}
		for i := range scores {
			totals[i] += s.weight * scores[i].Score
		}
	}
	best := 0
	for i, total := range totals {
		if total > totals[best] || total == totals[best] && feasible[i].Node().Name < feasible[best].Node().Name {
			best = i
		}
	}
	return feasible[best], nil
}

func (c *cycle) score(ctx context.Context, s scorer, nodes []fwk.NodeInfo, into fwk.NodeScoreList) *fwk.Status {
	for i, info := range nodes {
		score, status := s.Score(ctx, c.state, c.pod, info)
		if !status.IsSuccess() {
			return status
		}
		into[i] = fwk.NodeScore{Name: info.Node().Name, Score: score}
	}
	if normalizer := s.ScoreExtensions(); normalizer != nil {
		return normalizer.NormalizeScore(ctx, c.state, c.pod, into)
	}
	return nil
}
