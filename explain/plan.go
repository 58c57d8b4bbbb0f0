package explain

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/sim/plan"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// PlanKind is what a Plan answers.
type PlanKind string

// The kinds of plan.
const (
	Outages PlanKind = "outages" // lose each node, then each zone, one at a time
	Upgrade PlanKind = "upgrade" // replace the nodes in turn
	Shrink  PlanKind = "shrink"  // find the nodes that can be drained for good
)

// PlanOptions may be zero.
type PlanOptions struct {
	// Selector picks the nodes by their labels, as in "pool=general". The default is all.
	Selector string
	// Surge is, for Upgrade, how many of the next nodes have their replacements up before each drain.
	Surge int
	// Progress is called after each step. Calls never overlap.
	Progress func(done, total int)
}

// Plan is the answer to many questions about nodes that go. Its fields and JSON are stable, as a [Report]'s are.
type Plan struct {
	APIVersion        string             `json:"apiVersion"`
	Kind              PlanKind           `json:"plan"`
	KubernetesVersion string             `json:"kubernetesVersion"`
	Scope             simulate.Scope     `json:"scope"`
	Warnings          []snapshot.Warning `json:"warnings"`
	// Selector picked the nodes that it is about.
	Selector string `json:"selector,omitempty"`
	// Steps are in order. Shrink lists only the nodes that can go, and has the others in Stays.
	Steps []Step `json:"steps"`
	Stays []Step `json:"stays,omitempty"`
	// CutShort is set if the time ran out before every step was known.
	CutShort bool `json:"cutShort,omitempty"`
	// TiesTried is set if the plan was also made with other random choices of the scheduler, as it is for a small cluster.
	TiesTried bool `json:"tiesTried"`
	// Nodes are all those of the cluster as it stands.
	Nodes []PlanNode `json:"nodes"`

	// Surge is the one that Upgrade was given, and Hazards say what no surge gets round.
	Surge   int      `json:"surge,omitempty"`
	Hazards []string `json:"hazards,omitempty"`
	// Remedy is nil if no step lacks a node, or if none was looked for.
	Remedy *Remedy `json:"remedy,omitempty"`
	// Freed is the capacity of the nodes that Shrink lets go. Least is set if no other choice could let more go.
	Freed v1.ResourceList `json:"freed,omitempty"`
	Least bool            `json:"least,omitempty"`

	inFull bool
}

// Step is the loss of one node or zone, or the drain of one node.
type Step struct {
	// Target is the name of a node or, if Zone is set, of a zone.
	Target string `json:"target"`
	Zone   bool   `json:"zone,omitempty"`
	OK     bool   `json:"ok"`
	// Subjects are those that are not OK.
	Subjects []StepSubject `json:"subjects"`
	// Reason is set for a node that Shrink keeps without trying it.
	Reason string `json:"reason,omitempty"`
	// Down are the workloads, as "Kind namespace/name", that run again but have no ready pod meanwhile.
	Down []string `json:"down,omitempty"`
	// DependsOnTies is set if it ends otherwise under some of the scheduler's random choices.
	DependsOnTies bool `json:"dependsOnTies,omitempty"`
}

// StepSubject is a workload that a step leaves short. Its Pods are only those that are stuck, and have no matrix.
type StepSubject struct {
	simulate.Subject
	// Why is a clause for people.
	Why string `json:"why"`
}

// PlanNode is where a node is, and how much of it is requested.
type PlanNode struct {
	Name          string `json:"name"`
	Zone          string `json:"zone,omitempty"`
	Pool          string `json:"pool,omitempty"`
	CPUPercent    int    `json:"cpuPercent"`
	MemoryPercent int    `json:"memoryPercent"`
}

// Remedy is what would give the pods of a plan's failing steps a node. It was simulated.
type Remedy struct {
	// Surge is, for Upgrade, the least that would do. It is 0 if none of the next three does.
	Surge int `json:"surge,omitempty"`
	// Add has the new nodes, for Outages. Minimal is set if none of them can be left out.
	Add     []NewNodes `json:"add,omitempty"`
	Minimal bool       `json:"minimal,omitempty"`
	// OutOfService is set if a lost node must also be tainted node.kubernetes.io/out-of-service, so that its pods are replaced.
	OutOfService bool `json:"outOfService,omitempty"`
	// Unmended are the outages that fail even so.
	Unmended []Step `json:"unmended,omitempty"`
}

// NewNodes are some nodes like one that exists, though perhaps in another zone.
type NewNodes struct {
	Count int    `json:"count"`
	Like  string `json:"like"`
	Pool  string `json:"pool,omitempty"`
	Zone  string `json:"zone,omitempty"`
}

// OK reports whether every step is. A plan that was cut short is not, unless it is Shrink's and has steps, which hold as far as they go.
func (p *Plan) OK() bool {
	return (!p.CutShort || p.Kind == Shrink && len(p.Steps) > 0) && !slices.ContainsFunc(p.Steps, func(s Step) bool { return !s.OK })
}

// Strict is [simulate.Outcome.Strict] for a plan.
func (p *Plan) Strict() error { return (&simulate.Outcome{Warnings: p.Warnings}).Strict() }

// InFull returns the plan so that its writers leave out no step and no reason.
func (p *Plan) InFull() *Plan {
	full := *p
	full.inFull = true
	return &full
}

// MakePlan plans maintenance on a simulator's cluster. Of the options, [WithoutFixes] leaves out the Remedy, and [WithSearchUntil]
// ends the work with what is known.
func MakePlan(ctx context.Context, cluster *simulate.Simulator, kind PlanKind, planOptions PlanOptions, options ...Option) (_ *Plan, err error) {
	defer fault.Recover(&err)
	e := &explainer{}
	for _, option := range options {
		option(&e.settings)
	}
	if cluster == nil {
		return nil, errors.New("the simulator is nil")
	} else if planOptions.Surge < 0 || planOptions.Surge > 0 && kind != Upgrade {
		return nil, errors.New("a surge is for an upgrade, and is not negative")
	}
	asker := fix.Asker(cluster)
	s := asker.Session()
	if err := cmp.Or(s.Coverage().RequirePods(), s.Coverage().RequireWholeNodes(), s.Coverage().RequireOwners()); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(s.Gaps(), func(w store.Warning) bool { return w.Code == store.NoPods }) {
		return nil, fault.Errorf(fault.ErrIncomplete, "a plan needs the pods of all namespaces, and the snapshot holds none")
	}
	names, err := cluster.Snapshot().NodesMatching(planOptions.Selector)
	if err != nil {
		return nil, err
	}
	planner := &plan.Planner{Session: s, NoRemedy: e.noFixes, Progress: planOptions.Progress}
	planner.Nodes = xslices.Map(names, func(name string) *v1.Node { return s.State().Node(name).Node() })
	var release func()
	e.searching, release = endingWith(ctx, e.until)
	defer release()
	switch kind {
	case Outages:
		err = planner.Outages(e.searching)
	case Upgrade:
		err = planner.Upgrade(e.searching, planOptions.Surge)
	case Shrink:
		err = planner.Shrink(e.searching)
	default:
		err = errors.New("the plans are outages, upgrade and shrink")
	}
	if err != nil && (!e.stopped(err) || ctx.Err() != nil) {
		return nil, err
	}
	return publishPlan(asker, planner, kind, planOptions), nil
}

func publishPlan(asker *question.Asker[simulate.Outcome], planner *plan.Planner, kind PlanKind, options PlanOptions) *Plan {
	whole := asker.Publish(&question.Answer{Question: question.Inspect{}, Session: planner.Session, Warnings: planner.Warnings})
	stepOf := func(step plan.Step) Step {
		public := Step{
			Target: step.Target, Zone: step.IsZone, OK: step.OK, Subjects: []StepSubject{}, DependsOnTies: step.DependsOnTies,
			Down: xslices.Map(step.Down, sim.Ref.String),
		}
		if step.Answer == nil {
			public.Reason = step.Why[0]
		} else if !step.OK {
			for i, subject := range asker.Publish(step.Answer).Subjects {
				public.Subjects = append(public.Subjects, StepSubject{subject, step.Why[i]})
			}
		}
		return public
	}
	p := &Plan{
		APIVersion: APIVersion, Kind: kind, KubernetesVersion: whole.KubernetesVersion, Scope: whole.Scope, Warnings: whole.Warnings,
		Steps: append([]Step{}, xslices.Map(planner.Steps, stepOf)...), Stays: xslices.Map(planner.Stays, stepOf),
		CutShort: !planner.Complete, TiesTried: planner.TiesTried, Selector: options.Selector, Surge: options.Surge, Hazards: planner.Hazards,
	}
	state := planner.Session.State()
	for _, info := range state.Nodes() {
		node := info.Node()
		cpu, memory := plan.Fullness(info)
		p.Nodes = append(p.Nodes, PlanNode{node.Name, pools.Zone(node), pools.NameOf(node), int(math.Round(100 * cpu)), int(math.Round(100 * memory))})
	}
	if planner.Sought {
		p.Remedy = &Remedy{
			Surge: planner.LeastSurge, Add: countNewNodes(planner.Added), Minimal: planner.Best,
			OutOfService: planner.OutOfService, Unmended: xslices.Map(planner.Unmended, stepOf),
		}
	}
	if kind == Shrink {
		for _, step := range p.Steps {
			p.Freed = quota.Add(p.Freed, pools.Capacity(state.Node(step.Target).Node()))
		}
		p.Least = planner.Best
	}
	return p
}

func countNewNodes(models []*v1.Node) (all []NewNodes) {
	for _, model := range models {
		i := slices.IndexFunc(all, func(n NewNodes) bool { return n.Like == model.Name && n.Zone == pools.Zone(model) })
		if i < 0 {
			i, all = len(all), append(all, NewNodes{Like: model.Name, Pool: pools.NameOf(model), Zone: pools.Zone(model)})
		}
		all[i].Count++
	}
	return all
}
