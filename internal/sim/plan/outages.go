package plan

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// Outages loses each node and then each of their zones, one at a time, and looks for the nodes that would make up for all of those.
func (p *Planner) Outages(ctx context.Context) error {
	losses := p.losses(false)
	steps, err := p.askEach(ctx, p.start(0), losses, true)
	if p.Steps, p.Complete = xslices.Filter(steps, func(s Step) bool { return s.Answer != nil }), err == nil; err != nil {
		return err
	}
	for seed := uint64(1); p.isSmall() && seed <= otherChoices; seed++ {
		others, err := p.askEach(ctx, p.start(seed), losses, false)
		if err != nil {
			return err
		}
		for i := range p.Steps {
			p.Steps[i].DependsOnTies = p.Steps[i].DependsOnTies || others[i].OK != p.Steps[i].OK
		}
		if seed == otherChoices {
			p.warnOfTies()
		}
	}
	if p.NoRemedy || !slices.ContainsFunc(p.Steps, func(s Step) bool { return !s.OK }) {
		return nil
	}
	return p.survive(ctx)
}

func (p *Planner) losses(outOfService bool) (losses []question.Question) {
	zones := sets.New[string]()
	for _, node := range p.Nodes {
		losses = append(losses, question.LoseNode{Nodes: []string{node.Name}, OutOfService: outOfService})
		zones.Insert(pools.Zone(node))
	}
	for _, zone := range sets.List(zones.Delete("")) {
		losses = append(losses, question.LoseZone{Zones: []string{zone}, OutOfService: outOfService})
	}
	return losses
}

// askEach asks questions that do not depend on each other. After an error, the steps that were not reached are zero.
func (p *Planner) askEach(ctx context.Context, s *session.Session, questions []question.Question, keep bool) ([]Step, error) {
	steps, done := make([]Step, len(questions)), 0
	// The last are the zones, which take longest.
	err := fault.Each(ctx, len(questions), func(ctx context.Context, i int) error {
		at := len(questions) - 1 - i
		step, _, err := p.ask(ctx, s, questions[at])
		if err == nil && keep {
			err = p.keep(ctx, &step, &done, len(questions))
		}
		if err == nil {
			steps[at] = step
		}
		return err
	})
	if keep {
		slices.SortFunc(p.Warnings, func(a, b store.Warning) int { return cmp.Compare(a.Message, b.Message) })
	}
	return steps, err
}
