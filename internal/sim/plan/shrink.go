package plan

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Shrink finds nodes that can be drained and deleted one after the other. It takes each that can go in some order of trying them,
// and in a small cluster keeps the best of several orders.
func (p *Planner) Shrink(ctx context.Context) error {
	var candidates []*v1.Node
	var kept []Step
	for _, node := range p.Nodes {
		if reason := p.keeps(node); reason != "" {
			kept = append(kept, Step{Target: node.Name, Why: []string{reason}})
		} else {
			candidates = append(candidates, node)
		}
	}
	p.Warnings.Put(p.Session.Gaps()...)
	p.warnOfOldCapture()
	// Where it can afford to, it takes a node only if that can go under several of the scheduler's choices.
	seeds, orders := []uint64{0}, p.ordersOf(candidates)
	if p.isSmall() {
		seeds = []uint64{0, otherChoices + 1, otherChoices + 2, otherChoices + 3}
	} else {
		orders = orders[:1]
	}
	done := 0
	for i, order := range orders {
		gone, stay, err := p.removeInTurn(ctx, order, seeds, func(step *Step) error { return p.keep(ctx, step, &done, len(orders)*len(candidates)) })
		if i == 0 || len(gone) > len(p.Steps) && err == nil {
			p.Steps, p.Stays, p.Complete = gone, slices.Concat(kept, stay), err == nil
		}
		if p.Best = p.Complete && len(p.Steps) >= p.mostThatCouldGo(candidates); err != nil {
			return err
		} else if p.Best {
			break
		}
	}
	slices.SortFunc(p.Stays, func(a, b Step) int { return cmp.Compare(a.Target, b.Target) })
	if !p.isSmall() {
		return nil
	}
	return p.replayWithOtherChoices(ctx)
}

// keeps says why a node is not even tried, or returns "".
func (p *Planner) keeps(node *v1.Node) string {
	if convention.RunsControlPlane(node) {
		return "it runs the control plane"
	} else if annotation := convention.DoNotEvict(node); annotation != "" {
		return "it is annotated " + annotation
	} else if local := p.localVolumes()[node.Name]; len(local) > 0 {
		return "it holds the local volume " + local[0].Name
	}
	for _, info := range p.Session.State().Node(node.Name).GetPods() {
		if annotation := convention.DoNotEvict(info.GetPod()); annotation != "" && info.GetPod().DeletionTimestamp == nil {
			return "pod " + store.Name(info.GetPod()) + " is annotated " + annotation
		}
	}
	return ""
}

// warnOfOldCapture goes by an annotation that captures have had for as long as they have kept the autoscalers'.
func (p *Planner) warnOfOldCapture() {
	objects, workloads := p.Session.Supplied(), false
	if p.Session.Coverage().Shows(coverage.Configuration) {
		return
	}
	for _, kind := range workload.ControllersIn(objects) {
		for obj := range objects.Objects(kind, "") {
			if _, has := obj.GetAnnotations()[slim.ArgumentCounts]; has {
				return
			}
			workloads = true
		}
	}
	if workloads {
		p.Warnings.Add(store.NotModelled, "This capture is too old to show the annotations by which pods and nodes ask not to be evicted.")
	}
}

// ordersOf returns some orders in which to try nodes, the likeliest to be best first.
func (p *Planner) ordersOf(nodes []*v1.Node) (orders [][]*v1.Node) {
	for _, measure := range []func(fwk.NodeInfo) float64{
		func(n fwk.NodeInfo) float64 { cpu, memory := Fullness(n); return max(cpu, memory) },
		func(n fwk.NodeInfo) float64 {
			cpu, _ := Fullness(n)
			return float64(n.GetAllocatable().GetMilliCPU()) + cpu
		},
		func(n fwk.NodeInfo) float64 { return float64(n.GetRequested().GetMilliCPU()) },
		func(n fwk.NodeInfo) float64 { return -float64(n.GetRequested().GetMilliCPU()) },
	} {
		order := slices.SortedStableFunc(slices.Values(nodes), func(a, b *v1.Node) int {
			return cmp.Compare(measure(p.Session.State().Node(a.Name)), measure(p.Session.State().Node(b.Name)))
		})
		if !slices.ContainsFunc(orders, func(other []*v1.Node) bool { return slices.Equal(other, order) }) {
			orders = append(orders, order)
		}
	}
	return orders
}

// Fullness returns the shares of a node's cpu and memory that its pods request.
func Fullness(node fwk.NodeInfo) (cpu, memory float64) {
	requested, allocatable := node.GetRequested(), node.GetAllocatable()
	return float64(requested.GetMilliCPU()) / float64(max(1, allocatable.GetMilliCPU())), float64(requested.GetMemory()) / float64(max(1, allocatable.GetMemory()))
}

// startShrinking lets no pod preempt and no autoscaler add a node, since either would only move the shortage.
func (p *Planner) startShrinking(seed uint64) *session.Session {
	return p.Session.InMode(session.Mode{Trial: true, NoMatrix: true, NoPreemption: true, TieSeed: seed})
}

// removeInTurn follows one cluster for each seed, and takes a node only if it can go in all of them.
func (p *Planner) removeInTurn(ctx context.Context, order []*v1.Node, seeds []uint64, keep func(*Step) error) (gone, stay []Step, _ error) {
	clusters := make([]*session.Session, len(seeds))
	for i, seed := range seeds {
		clusters[i] = p.startShrinking(seed)
	}
	for _, node := range order {
		var verdict Step
		next := slices.Clone(clusters)
		for i := 0; i < len(next) && (i == 0 || verdict.OK); i++ {
			step, after, err := p.replace(ctx, clusters[i], node, nil, false)
			if err != nil {
				return gone, stay, err
			} else if next[i] = after; i == 0 || !step.OK {
				verdict, verdict.DependsOnTies = step, i > 0
			}
		}
		if err := keep(&verdict); err != nil {
			return gone, stay, err
		} else if verdict.OK {
			gone, clusters = append(gone, verdict), next
		} else {
			stay = append(stay, verdict)
		}
	}
	return gone, stay, nil
}

func (p *Planner) replayWithOtherChoices(ctx context.Context) error {
	for seed := uint64(1); seed <= otherChoices; seed++ {
		s := p.startShrinking(seed)
		for i := range p.Steps {
			other, after, err := p.replace(ctx, s, p.Session.State().Node(p.Steps[i].Target).Node(), nil, false)
			if err != nil {
				return err
			}
			s, p.Steps[i].DependsOnTies = after, p.Steps[i].DependsOnTies || !other.OK
		}
	}
	p.warnOfTies()
	return nil
}

// mostThatCouldGo bounds any plan. A node with a pod that nothing would create again stays, and the cpu and memory of the nodes
// that stay must hold all that is requested.
func (p *Planner) mostThatCouldGo(candidates []*v1.Node) int {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(node *v1.Node) bool {
		i := slices.IndexFunc(p.Stays, func(s Step) bool { return s.Target == node.Name })
		return i >= 0 && slices.ContainsFunc(p.Stays[i].Answer.Subjects, func(s sim.Subject) bool {
			return slices.ContainsFunc(s.Pods, func(r sim.PodResult) bool { return r.Fate == sim.Lost })
		})
	})
	most := len(candidates)
	for _, amount := range []func(fwk.Resource) int64{fwk.Resource.GetMilliCPU, fwk.Resource.GetMemory} {
		var free int64
		var losses []int64
		for _, info := range p.Session.State().Nodes() {
			free += max(0, amount(info.GetAllocatable())-amount(info.GetRequested()))
		}
		for _, node := range candidates {
			info := p.Session.State().Node(node.Name)
			loss := amount(info.GetAllocatable())
			for _, pod := range info.GetPods() {
				if !workload.Moves(pod.GetPod()) {
					loss -= amount(pod.CalculateResource().Resource)
				}
			}
			losses = append(losses, loss)
		}
		slices.Sort(losses)
		count := 0
		for ; count < len(losses) && losses[count] <= free; count++ {
			free -= losses[count]
		}
		most = min(most, count)
	}
	return most
}
