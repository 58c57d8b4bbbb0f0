// Package evict takes nodes out of a run, and has the controllers replace the pods that must leave them or are preempted.
package evict

import (
	"cmp"
	"errors"
	resourcehelper "k8s.io/component-helpers/resource"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// Evacuation is a run in which pods must leave their nodes: because those take no more pods, or by preemption.
type Evacuation struct {
	*sim.Run
	closed sets.Set[string]
	// leaving are the pods that have yet to go from those nodes.
	leaving []*v1.Pod
	// victims are the pods that preemption has removed, and that have no replacement yet.
	victims []victim
	// Doomed, unless it is nil, reports whether a pod's owner is being deleted, so that nothing replaces it.
	Doomed func(*v1.Pod) bool
	owners map[string]*workload.Owners
	// displaced has each workload that loses pods, by the name of the controller that creates them and by the workload.
	displaced  map[sim.Ref]*displacement
	byWorkload map[*sim.Workload]*displacement
	available  map[sim.Ref]*availability
}

// Close keeps new pods off some nodes. takeOut must append a NoSchedule taint to the node that it is given.
func Close(r *sim.Run, names []string, takeOut func(*v1.Node)) (*Evacuation, error) {
	if len(names) == 0 {
		return nil, errors.New("no node is named")
	} else if err := cmp.Or(r.Session.Coverage().RequireWholeNodes(), r.Session.Coverage().RequireOwners()); err != nil {
		return nil, err
	}
	e := FollowVictims(r)
	e.closed.Insert(names...)
	probe := &v1.Node{}
	takeOut(probe)
	var closed []*v1.Node
	tolerated := false
	for _, name := range sets.List(e.closed) {
		info := r.State.Node(name)
		if info == nil {
			return nil, fault.Errorf(fault.ErrNotFound, "the snapshot has no node named %q", name)
		} else if err := r.Ctx.Err(); err != nil {
			return nil, err
		}
		closed = append(closed, info.Node().DeepCopy())
		for _, occupant := range info.GetPods() {
			if pod := occupant.GetPod(); workload.Moves(pod) {
				e.leaving, tolerated = append(e.leaving, pod), tolerated || len(predicates.UntoleratedTaints(pod, probe)) == 0
			}
		}
	}
	sortForEviction(e.leaving, r.Session.Mode().TieSeed)
	var changed []store.Object
	for _, node := range closed {
		// A pod that tolerates the new taint must not count as placed there.
		if takeOut(node); tolerated && node.Status.Allocatable != nil {
			node.Status.Allocatable[v1.ResourcePods] = resource.Quantity{}
		}
		changed = append(changed, node)
	}
	r.State = r.State.With(changed...)
	r.Scheduler().EnqueueOthers()
	return e, nil
}

// sortForEviction stands in for chance, since kubectl evicts all at once. Odd seeds put the smallest first, which packs worst.
func sortForEviction(pods []*v1.Pod, seed uint64) {
	slices.SortFunc(pods, func(a, b *v1.Pod) int {
		if seed == 0 {
			return store.Compare(a, b)
		}
		return cmp.Compare(engine.Shuffled(seed, store.Name(a)), engine.Shuffled(seed, store.Name(b)))
	})
	if seed%2 == 1 {
		cpu := func(pod *v1.Pod) int64 {
			return new(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})).Cpu().MilliValue()
		}
		slices.SortStableFunc(pods, func(a, b *v1.Pod) int { return cmp.Compare(cpu(a), cpu(b)) })
	}
}

// Drain empties the closed nodes in some order, one after the other, as kubectl does once it has cordoned them all.
// Where that would never end, it goes on to the next node all the same.
func (e *Evacuation) Drain(order []string) ([]sim.Subject, error) {
	byNode := map[string][]*v1.Pod{}
	for _, pod := range e.leaving {
		byNode[pod.Spec.NodeName] = append(byNode[pod.Spec.NodeName], pod)
	}
	for _, node := range order {
		if err := e.evictAll(byNode[node]); err != nil {
			return nil, err
		}
		delete(byNode, node)
	}
	return e.Subjects()
}

// evictAll evicts what the budgets allow, lets the replacements start, and tries again.
func (e *Evacuation) evictAll(pods []*v1.Pod) error {
	for evicted := true; evicted; {
		evicted = false
		var staying []*v1.Pod
		for _, pod := range pods {
			d, err := e.displacementOf(pod)
			if err != nil {
				return err
			} else if e.Objects().GetByKey(pod) != nil && len(e.evictionRefusal(pod).budgets) > 0 {
				staying = append(staying, pod)
				continue
			}
			evicted = true
			e.DeletePod(pod)
			if err := e.replace(d, pod); err != nil {
				return err
			}
		}
		if pods = staying; evicted {
			if err := e.SettleAll(); err != nil {
				return err
			}
		}
	}
	for _, pod := range pods {
		d, err := e.displacementOf(pod)
		if err != nil {
			return err
		}
		refusal := e.evictionRefusal(pod)
		d.addFate(pod, sim.Unevictable, refusal.why).Budgets = refusal.budgets
		e.Warnings.Add(store.DrainBlocked, "PodDisruptionBudget %s/%s holds up the drain.", pod.Namespace, refusal.budgets[0])
	}
	return nil
}

// Abandon does what the taint eviction controller does once the nodes are unreachable. No kubelet confirms that a pod has gone.
// If the nodes are then tainted out-of-service, the pod garbage collector does so in its place.
func (e *Evacuation) Abandon(outOfService bool) ([]sim.Subject, error) {
	forced := func(pod *v1.Pod) bool {
		return outOfService && !workload.ToleratesForever(pod, v1.Taint{Key: v1.TaintNodeOutOfService, Effect: v1.TaintEffectNoExecute})
	}
	unreachable := v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoExecute}
	for _, pod := range e.leaving {
		if err := e.Ctx.Err(); err != nil {
			return nil, err
		} else if forced(pod) {
			continue
		}
		left := sim.WithReadiness(pod, v1.ConditionFalse)
		if !workload.ToleratesForever(pod, unreachable) {
			// A quota stops counting it once its grace period is over.
			left.DeletionTimestamp = &left.CreationTimestamp
			e.State = e.State.With(quota.Release(e.Objects(), pod)...)
		}
		e.State = e.State.With(left)
	}
	for _, pod := range e.leaving {
		d, err := e.displacementOf(pod)
		if err != nil {
			return nil, err
		}
		if forced(pod) {
			e.DeletePod(pod)
		} else if workload.ToleratesForever(pod, unreachable) {
			d.addFate(pod, sim.Stranded, "it tolerates "+v1.TaintNodeUnreachable+" with no time limit")
			continue
		}
		if err := e.replace(d, pod); err != nil {
			return nil, err
		}
	}
	if err := e.SettleAll(); err != nil {
		return nil, err
	}
	return e.Subjects()
}

// Subjects concludes the run. It joins the displaced workloads under their top owners, after those that the caller has started.
func (e *Evacuation) Subjects() ([]sim.Subject, error) {
	e.noteAvailability()
	parts, err := e.Conclude()
	if err != nil {
		return nil, err
	}
	for _, d := range e.displaced {
		if d.creator != nil && workload.ControlsOf(d.creator).AfterEvictions != nil {
			e.State = e.State.With(workload.ControlsOf(d.creator).AfterEvictions(len(d.gone)))
		}
	}
	subjects, position := []sim.Subject{}, map[sim.Ref]int{}
	for i, part := range parts {
		d := e.byWorkload[e.Workloads[i]]
		if d == nil {
			subjects = append(subjects, part)
			continue
		}
		part = d.complete(part, e.closed)
		part.StaysUp = e.available[part.Ref].lowest
		if at, seen := position[part.Ref]; seen {
			subjects[at] = sim.Merge(subjects[at], part)
		} else {
			position[part.Ref], subjects = len(subjects), append(subjects, part)
		}
	}
	return subjects, nil
}
