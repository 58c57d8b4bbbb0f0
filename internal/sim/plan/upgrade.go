package plan

import (
	"context"
	"iter"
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
	for step, err := range p.replaceAll(ctx, surge, 0) {
		if err == nil {
			err = p.keep(ctx, &step, &done, len(p.Nodes))
		}
		if err != nil {
			return err
		}
		p.Steps = append(p.Steps, step)
	}
	p.Complete = true
	for seed := uint64(1); p.isSmall() && seed <= otherChoices; seed++ {
		i := 0
		for other, err := range p.replaceAll(ctx, surge, seed) {
			if err != nil {
				return err
			}
			p.Steps[i].DependsOnTies = p.Steps[i].DependsOnTies || other.OK != p.Steps[i].OK
			i++
		}
		if seed == otherChoices {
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
		for step, err := range p.replaceAll(ctx, more, 0) {
			if err != nil {
				return err
			} else if enough = !p.lacksRoom(step); !enough {
				break
			}
		}
		if enough {
			p.LeastSurge = more
		}
	}
	p.Sought = true
	return nil
}

// replaceAll yields each step. One that fails is left undone.
func (p *Planner) replaceAll(ctx context.Context, surge int, seed uint64) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		s, replaced := p.start(seed), sets.New[*v1.Node]()
		for i, node := range p.Nodes {
			ahead := xslices.Filter(p.Nodes[i:min(len(p.Nodes), i+surge)], func(n *v1.Node) bool { return !replaced.Has(n) })
			step, next, err := p.replace(ctx, s, node, ahead, surge == 0)
			if !yield(step, err) || err != nil {
				return
			} else if step.OK {
				s = next
				replaced.Insert(ahead...)
			}
		}
	}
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
