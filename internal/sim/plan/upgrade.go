package plan

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/xslices"
)

// Upgrade replaces the nodes in turn. The replacements of the next surge nodes are up before each drain.
func (p *Planner) Upgrade(ctx context.Context, surge int) error {
	var err error
	if p.Hazards, err = p.hazards(ctx); err != nil {
		return err
	}
	done := 0
	err = p.replaceAll(ctx, surge, 0, func(step Step) bool {
		p.Steps = append(p.Steps, step)
		p.keep(step, &done, len(p.Nodes))
		return true
	})
	if p.Complete = err == nil; err != nil {
		return err
	}
	for seed := uint64(1); p.isSmall() && seed <= otherChoices; seed++ {
		i := 0
		err := p.replaceAll(ctx, surge, seed, func(other Step) bool {
			p.Steps[i].DependsOnTies = p.Steps[i].DependsOnTies || other.OK != p.Steps[i].OK
			i++
			return true
		})
		if err != nil {
			return err
		} else if seed == otherChoices {
			p.warnOfTies()
		}
	}
	if p.NoRemedy || !slices.ContainsFunc(p.Steps, p.lacksRoom) {
		return nil
	}
	// A node's own replacement holds what it held, so only rules between pods can need more than one.
	const mostMore = 3
	for more := surge + 1; more <= min(len(p.Nodes), surge+mostMore) && p.LeastSurge == 0; more++ {
		enough := true
		if err := p.replaceAll(ctx, more, 0, func(step Step) bool { enough = !p.lacksRoom(step); return enough }); err != nil {
			return err
		} else if enough {
			p.LeastSurge = more
		}
	}
	p.Sought = true
	return nil
}

// replaceAll yields each step until told to stop. One that fails is left undone.
func (p *Planner) replaceAll(ctx context.Context, surge int, seed uint64, yield func(Step) bool) error {
	s, replaced := p.start(seed), sets.New[*v1.Node]()
	for i, node := range p.Nodes {
		ahead := xslices.Filter(p.Nodes[i:min(len(p.Nodes), i+surge)], func(n *v1.Node) bool { return !replaced.Has(n) })
		surged, err := withNodes(ctx, s, ahead)
		if err != nil {
			return err
		}
		step, drained, err := p.ask(ctx, surged, drainOf(node))
		if err != nil || !yield(step) {
			return err
		} else if !step.OK {
			continue
		}
		var afterwards []*v1.Node
		if replaced.Insert(ahead...); !replaced.Has(node) {
			afterwards = []*v1.Node{node}
		}
		if s, err = withNodes(ctx, drained, afterwards, node); err != nil {
			return err
		}
	}
	return nil
}

// lacksRoom reports whether a drain leaves a pod waiting that a spare node might take. None takes a pod whose volume is local.
func (p *Planner) lacksRoom(step Step) bool {
	objects := p.Session.State().Objects()
	return slices.ContainsFunc(step.waiting(), func(pod *v1.Pod) bool {
		return !slices.ContainsFunc(volumes.Claims(objects, pod), func(claim *v1.PersistentVolumeClaim) bool {
			return slices.ContainsFunc(p.localVolumes()[step.Target], func(pv *v1.PersistentVolume) bool { return pv.Name == claim.Spec.VolumeName })
		})
	})
}
