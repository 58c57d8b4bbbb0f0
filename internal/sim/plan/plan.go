// Package plan asks many questions in turn: whether a cluster survives any one outage, a rolling upgrade, and which nodes can go.
package plan

import (
	"context"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// Planner makes one plan. Its fields from Steps on are filled as it goes, so they hold what is known when a context ends.
type Planner struct {
	Session *session.Session
	// Nodes are those that the plan is about, as the session's state has them.
	Nodes []*v1.Node
	// NoRemedy leaves out what would make the plan hold.
	NoRemedy bool
	// Progress is told of each step. It may be nil.
	Progress func(done, total int)

	Steps []Step
	// Stays has a step for each node that Shrink keeps.
	Stays []Step
	// Complete is set once every step is known.
	Complete bool
	// Hazards are what Upgrade finds before it starts.
	Hazards []string
	// Added has the model of each node that Outages would add, and Unmended the steps that fail even so.
	Added    []*v1.Node
	Unmended []Step
	// OutOfService is set if it also takes that taint on the lost nodes.
	OutOfService bool
	// LeastSurge is the least at which no step of Upgrade fails but for a hazard. It is 0 if none was found.
	LeastSurge int
	// Sought is set once the search for Added or LeastSurge has ended. Best is set if fewer nodes would not do, or no more can go.
	Sought, Best bool
	// TiesTried is set if the plan was also made with other choices of the scheduler.
	TiesTried bool
	Warnings  store.Warnings

	mu sync.Mutex
	// local is for localVolumes.
	local map[string][]*v1.PersistentVolume
}

// Step is one outage or one drain.
type Step struct {
	Target string
	IsZone bool
	OK     bool
	// Answer has only the subjects that are not OK, and those only their stuck pods, without a matrix. It is nil if nothing was asked.
	Answer *question.Answer
	// Why has a clause for each of those subjects, once the step is explained. If nothing was asked, it has one for the step.
	Why []string
	// Down are the workloads that run again, and have no ready pod meanwhile.
	Down []sim.Ref
	// DependsOnTies is set if it ends otherwise under some of the scheduler's choices.
	DependsOnTies bool
}

// otherChoices is how many other ways of breaking ties a small cluster's plan is made with.
const otherChoices = 6

// isSmall reports whether a plan can be made several times over within seconds.
func (p *Planner) isSmall() bool {
	state := p.Session.State()
	return len(state.Nodes())*state.Objects().Len(store.KindFor[*v1.Pod]()) <= 30_000
}

// start returns the session on which the first step is asked, with one way of breaking ties.
func (p *Planner) start(seed uint64) *session.Session {
	mode := p.Session.Mode()
	mode.Trial, mode.NoMatrix, mode.TieSeed = true, true, seed
	return p.Session.InMode(mode)
}

// ask returns a step, and the session that it leaves.
func (p *Planner) ask(ctx context.Context, s *session.Session, q question.Question) (Step, *session.Session, error) {
	answer, err := question.Ask(ctx, s, q)
	if err != nil {
		return Step{}, nil, err
	}
	step := Step{Target: q.Scope().Targets[0], IsZone: len(q.Scope().LostZones) > 0, Answer: answer}
	for _, subject := range answer.Subjects {
		obj, known := subject.Object.(store.Object)
		// A Job serves nobody, and neither does a workload whose status says that none of its pods is ready.
		idle := known && workload.Is(obj) && (workload.Of(obj).Traits().Ends || workload.StatusOf(obj).Pods > 0 && workload.StatusOf(obj).Ready == 0)
		if subject.OK && *subject.StaysUp == 0 && !idle {
			step.Down = append(step.Down, subject.Ref)
		}
	}
	answer.Subjects = slices.DeleteFunc(answer.Subjects, func(subject sim.Subject) bool { return subject.OK })
	for i, subject := range answer.Subjects {
		answer.Subjects[i].StaysUp = nil // a trial does not count them all
		answer.Subjects[i].Pods = xslices.Filter(subject.Pods, func(r sim.PodResult) bool { return !r.Placed() })
	}
	step.OK = len(answer.Subjects) == 0
	return step, s.After(answer.State), nil
}

// keep explains a step that is part of the plan, notes its warnings, and tells of the progress.
func (p *Planner) keep(ctx context.Context, step *Step, done *int, total int) error {
	if err := step.explain(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Warnings.Put(xslices.Filter(step.Answer.Warnings, func(w store.Warning) bool { return w.Code != store.DrainBlocked })...)
	if *done++; p.Progress != nil {
		p.Progress(*done, total)
	}
	return nil
}

// warnOfTies is called once each step has its DependsOnTies.
func (p *Planner) warnOfTies() {
	var targets []string
	for _, step := range p.Steps {
		if step.DependsOnTies {
			targets = append(targets, step.Name())
		}
	}
	if p.TiesTried = true; len(targets) > 0 {
		p.Warnings.Add(store.DependsOnTies, "The real scheduler breaks ties at random, and under some of its choices the %s for %s %s otherwise.",
			prose.Pick(len(targets), "step", "steps"), prose.Few(targets), prose.Pick(len(targets), "ends", "end"))
	}
}

// Name is the target, with "zone" ahead of a zone's.
func (s Step) Name() string {
	if s.IsZone {
		return "zone " + s.Target
	}
	return s.Target
}

// waiting returns the pods that the step leaves without a node.
func (s Step) waiting() (pods []*v1.Pod) {
	for _, subject := range s.Answer.Subjects {
		for _, result := range subject.Pods {
			if result.Verdict == sim.Unschedulable {
				pods = append(pods, result.Pod)
			}
		}
	}
	return pods
}

// withNodes returns a session that also has a new node like each of some models.
func withNodes(ctx context.Context, s *session.Session, models []*v1.Node) (next *session.Session, _ error) {
	if len(models) == 0 {
		return s, nil
	}
	err := sim.Runner{Session: s}.Do(ctx, func(r *sim.Run) error {
		if err := addLike(r, models); err != nil {
			return err
		}
		next = s.After(r.State)
		return nil
	})
	return next, err
}

func addLike(r *sim.Run, models []*v1.Node) error {
	for _, model := range models {
		if err := r.AddNodeLike(model, r.PodsOn(model.Name), pools.FreshNames(r.Objects(), model.Name, 1)[0]); err != nil {
			return err
		}
	}
	return r.Ctx.Err()
}
