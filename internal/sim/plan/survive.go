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
	"github.com/podfit/podfit/internal/xslices"
)

// This file looks for the least that would have a cluster survive every outage.

// survive taints the lost nodes out-of-service if a pod lingers on one, and adds nodes for the pods that then wait.
func (p *Planner) survive(ctx context.Context) error {
	outOfService := slices.ContainsFunc(p.Steps, Step.lingers)
	all, steps := p.losses(outOfService), slices.Clone(p.Steps)
	if err := fault.Each(ctx, len(steps), func(ctx context.Context, i int) (err error) {
		if at := len(steps) - 1 - i; steps[at].lingers() {
			steps[at], _, err = p.ask(ctx, p.start(0), all[at])
		}
		return err
	}); err != nil {
		return err
	}
	added, err := p.addNodes(ctx, steps)
	if err == nil && p.isSmall() && len(added) > 0 {
		added, steps, err = p.withoutNeedless(ctx, added, all)
	}
	if err != nil {
		return err
	}
	if err := fault.Each(ctx, len(steps), func(ctx context.Context, i int) error { return steps[i].explain(ctx) }); err != nil {
		return err
	}
	p.Added, p.Sought, p.Best = added, true, p.isSmall()
	p.Unmended = xslices.Filter(steps, func(s Step) bool { return !s.OK })
	for i, step := range steps {
		p.OutOfService = p.OutOfService || p.Steps[i].lingers() && len(step.Why) < len(p.Steps[i].Why)
	}
	return nil
}

// lingers reports whether a pod or its volume stays on a lost node.
func (s Step) lingers() bool {
	return slices.ContainsFunc(s.Answer.Subjects, func(subject sim.Subject) bool {
		return slices.ContainsFunc(subject.Pods, func(r sim.PodResult) bool { return r.Fate == sim.Lingers || r.Fate == sim.Stranded || awaitsVolume(r) })
	})
}

// addNodes adds nodes for the worst outage first, and goes round until none leaves a pod that a new node would take.
// It brings the steps that had such a pod up to date.
func (p *Planner) addNodes(ctx context.Context, steps []Step) (added []*v1.Node, _ error) {
	const mostRounds = 5
	var short []*Step
	for i := range steps {
		if len(steps[i].waiting()) > 0 {
			short = append(short, &steps[i])
		}
	}
	slices.SortStableFunc(short, func(a, b *Step) int { return cmp.Compare(len(b.waiting()), len(a.waiting())) })
	s, askedWith := p.start(0), make([]int, len(short))
	for round, grew := 0, true; grew; round++ {
		grew = false
		for i := range short {
			var err error
			if askedWith[i] != len(added) {
				if *short[i], _, err = p.ask(ctx, s, short[i].Answer.Question); err != nil {
					return nil, err
				}
			} else if round > 0 {
				continue
			}
			if askedWith[i] = len(added); round == mostRounds {
				continue
			}
			models, err := p.nodesFor(ctx, *short[i])
			if err != nil {
				return nil, err
			} else if s, err = withNodes(ctx, s, models); err != nil {
				return nil, err
			}
			added, grew = append(added, models...), grew || len(models) > 0
		}
	}
	return added, nil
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
func (p *Planner) nodesFor(ctx context.Context, step Step) (models []*v1.Node, _ error) {
	s := step.Answer.Session.After(step.Answer.State).InMode(session.Mode{Trial: true, NoMatrix: true, NoPreemption: true})
	err := sim.Runner{Session: s}.Do(ctx, func(r *sim.Run) error {
		waiting, err := schedule(r, step.waiting())
		if err != nil {
			return err
		}
		for _, turns := range p.modelsFor(step.Answer.Question.Scope()) {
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

// modelsFor returns the nodes to copy, in groups whose members take turns: of the lost nodes' own pools, of other pools,
// and of the pools that have no node outside the lost zone.
func (p *Planner) modelsFor(scope question.Scope) [][]*v1.Node {
	var nodes, own, moved, others []*v1.Node
	lostPools, zonesLeft := sets.New[pools.ID](), sets.New[string]()
	for _, info := range p.Session.State().Nodes() {
		if nodes = append(nodes, info.Node()); takes(scope, info.Node()) {
			lostPools.Insert(pools.Of(info.Node()))
		} else {
			zonesLeft.Insert(pools.Zone(info.Node()))
		}
	}
	for _, pool := range pools.Group(nodes, nil) {
		left := xslices.Filter(pool.Models, func(model *v1.Node) bool { return !slices.Contains(scope.LostZones, pools.Zone(model)) })
		switch {
		case len(left) == 0 && len(pool.Models) > 0:
			for _, zone := range sets.List(zonesLeft.Delete("")) {
				moved = append(moved, inZone(pool.Models[0], zone))
			}
		case len(left) > 0 && lostPools.Has(pools.Of(left[0])):
			own = append(own, left...)
		default:
			others = append(others, left...)
		}
	}
	return [][]*v1.Node{own, others, moved}
}

// inZone returns a node as it would be in another zone. Storage drivers repeat the zone in labels of their own.
func inZone(model *v1.Node, zone string) *v1.Node {
	node := model.DeepCopy()
	for key, value := range model.Labels {
		if value == pools.Zone(model) {
			node.Labels[key] = zone
		}
	}
	return node
}
