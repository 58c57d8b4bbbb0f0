package plan

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// Outages loses each node and then each of their zones, one at a time, and looks for the nodes that would make up for all of those.
func (p *Planner) Outages(ctx context.Context) error {
	var losses []question.Question
	zones := sets.New[string]()
	for _, node := range p.Nodes {
		losses = append(losses, question.LoseNode{Nodes: []string{node.Name}})
		zones.Insert(pools.Zone(node))
	}
	for _, zone := range sets.List(zones.Delete("")) {
		losses = append(losses, question.LoseZone{Zones: []string{zone}})
	}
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
	return p.addNodes(ctx, losses)
}

// askEach asks questions that do not depend on each other. After an error, the steps that were not reached are zero.
func (p *Planner) askEach(ctx context.Context, s *session.Session, questions []question.Question, keep bool) ([]Step, error) {
	steps, done := make([]Step, len(questions)), 0
	// The last are the zones, which take longest.
	err := fault.Each(ctx, len(questions), func(ctx context.Context, i int) (err error) {
		at := len(questions) - 1 - i
		if steps[at], _, err = p.ask(ctx, s, questions[at]); err == nil && keep {
			p.keep(steps[at], &done, len(questions))
		}
		return err
	})
	if keep {
		slices.SortFunc(p.Warnings, func(a, b store.Warning) int { return cmp.Compare(a.Message, b.Message) })
	}
	return steps, err
}

// addNodes adds nodes for the worst outage first, and goes round until none leaves a pod that a new node would take.
func (p *Planner) addNodes(ctx context.Context, all []question.Question) error {
	const mostRounds = 5
	short := xslices.Filter(p.Steps, func(s Step) bool { return len(s.waiting()) > 0 })
	slices.SortStableFunc(short, func(a, b Step) int { return cmp.Compare(len(b.waiting()), len(a.waiting())) })
	var added []*v1.Node
	s, askedWith := p.start(0), make([]int, len(short))
	for round, grew := 0, true; grew; round++ {
		grew = false
		for i := range short {
			var err error
			if askedWith[i] != len(added) {
				if short[i], _, err = p.ask(ctx, s, short[i].Answer.Question); err != nil {
					return err
				}
			} else if round > 0 {
				continue
			}
			if askedWith[i] = len(added); round == mostRounds {
				continue
			}
			models, err := p.nodesFor(ctx, short[i])
			if err != nil {
				return err
			} else if s, err = withNodes(ctx, s, models); err != nil {
				return err
			}
			added, grew = append(added, models...), grew || len(models) > 0
		}
	}
	final := append(short, xslices.Filter(p.Steps, func(s Step) bool { return len(s.waiting()) == 0 })...)
	if p.isSmall() && len(added) > 0 {
		var err error
		if added, final, err = p.withoutNeedless(ctx, added, all); err != nil {
			return err
		}
	}
	p.Added, p.Sought, p.Best = added, true, p.isSmall()
	for _, step := range p.Steps {
		if slices.ContainsFunc(final, func(s Step) bool { return s.Name() == step.Name() && !s.OK }) {
			p.Unmended = append(p.Unmended, step.Name())
		}
	}
	return nil
}

// withoutNeedless leaves out each added node without which no more pods wait. It returns the rest, and every outage with those.
func (p *Planner) withoutNeedless(ctx context.Context, added []*v1.Node, all []question.Question) ([]*v1.Node, []Step, error) {
	try := func(models []*v1.Node) (steps []Step, waiting int, err error) {
		s, err := withNodes(ctx, p.start(0), models)
		if err == nil {
			steps, err = p.askEach(ctx, s, all, false)
		}
		for i := 0; i < len(steps) && err == nil; i++ {
			waiting += len(steps[i].waiting())
		}
		return steps, waiting, err
	}
	best, least, err := try(added)
	for i := len(added) - 1; i >= 0 && err == nil; i-- {
		fewer := slices.Delete(slices.Clone(added), i, i+1)
		var steps []Step
		var waiting int
		if steps, waiting, err = try(fewer); err == nil && waiting <= least {
			added, best, least = fewer, steps, waiting
		}
	}
	return added, best, err
}

// nodesFor returns the models of the new nodes that would take the pods which an outage leaves waiting.
// It tries the lost nodes' own pools first, and takes their zones in turn.
func (p *Planner) nodesFor(ctx context.Context, step Step) (models []*v1.Node, _ error) {
	scope, lostPools := step.Answer.Question.Scope(), sets.New[pools.ID]()
	var nodes, own, others []*v1.Node
	for _, info := range p.Session.State().Nodes() {
		node := info.Node()
		if nodes = append(nodes, node); slices.Contains(scope.LostNodes, node.Name) || slices.Contains(scope.LostZones, pools.Zone(node)) {
			lostPools.Insert(pools.Of(node))
		}
	}
	for _, pool := range pools.Group(nodes, nil) {
		for _, model := range pool.Models {
			// A pool may grow in a zone where it has no node yet, but podfit cannot know that.
			if slices.Contains(scope.LostZones, pools.Zone(model)) {
				continue
			} else if lostPools.Has(pools.Of(model)) {
				own = append(own, model)
			} else {
				others = append(others, model)
			}
		}
	}
	s := step.Answer.Session.After(step.Answer.State).InMode(session.Mode{Trial: true, NoPreemption: true})
	err := sim.Runner{Session: s}.Do(ctx, func(r *sim.Run) error {
		w, err := r.StartController(sim.Subject{}, workload.Unmanaged(step.waiting()))
		if err != nil {
			return err
		}
		w.HasBound = true
		waiting := func() int { return len(xslices.Filter(w.Pods, func(pod *sim.Pod) bool { return !pod.Final })) }
		for _, turns := range [][]*v1.Node{own, others} {
			for len(turns) > 0 && waiting() > 0 {
				// Many nodes come in batches, which take at most an eighth more than are needed.
				state, before, batch := r.State, waiting(), slices.Repeat(turns[:1], max(1, len(models)/8))
				if err := cmp.Or(addLike(r, batch), r.Scheduler().ScheduleAll()); err != nil {
					return err
				}
				if turns = turns[1:]; waiting() == before {
					r.State = state
				} else {
					models, turns = append(models, batch...), append(slices.Clip(turns), batch[0])
				}
			}
		}
		return nil
	})
	return models, err
}
