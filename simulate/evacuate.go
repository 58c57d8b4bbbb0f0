package simulate

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/control/quota"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Drain answers whether kubectl drain of some nodes would end, and all that runs on them find a place.
//
// Pods are evicted as their disruption budgets allow. Their replacements come from their owners'
// templates, through admission. The subjects are the owners of those pods, and of any that the
// replacements preempt. DaemonSet and static pods stay. A pod that cannot simply move has a [Fate].
func (s *Simulator) Drain(ctx context.Context, nodes ...string) (*Outcome, error) {
	return s.answer(ctx, Outcome{Question: QuestionDrain}, nodes, func(r *run) ([]Subject, error) {
		e, err := r.close(nodes, func(node *v1.Node) {
			node.Spec.Unschedulable = true
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule})
		})
		if err != nil {
			return nil, err
		}
		return e.drain()
	})
}

// LoseZone answers what becomes of the pods of a zone whose nodes turn unreachable.
//
// As in a real outage the nodes stay in the cluster, so the zone still counts for topology spread,
// and their pods stay Terminating. The subjects are those of Drain.
func (s *Simulator) LoseZone(ctx context.Context, zone string) (*Outcome, error) {
	var nodes []string
	for _, node := range s.Snapshot().Nodes() {
		if zone != "" && (node.Labels[v1.LabelTopologyZone] == zone || node.Labels[v1.LabelFailureDomainBetaZone] == zone) {
			nodes = append(nodes, node.Name)
		}
	}
	if len(nodes) == 0 {
		return nil, fault.Errorf(fault.ErrNotFound, "no node is in zone %q", zone)
	}
	return s.answer(ctx, Outcome{Question: QuestionLoseZone}, []string{zone}, func(r *run) ([]Subject, error) {
		r.lostZone = zone
		e, err := r.close(nodes, func(node *v1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoSchedule})
		})
		if err != nil {
			return nil, err
		}
		return e.abandon()
	})
}

// evacuation is a run in which some nodes take no more pods.
type evacuation struct {
	*run
	closed sets.Set[string]
	// leaving are the pods that have yet to go from those nodes.
	leaving []*v1.Pod
	// victims are the pods that preemption has removed, and that have no replacement yet.
	victims []*v1.Pod
	owners  map[string]*workload.Owners
	// byMaker has the rollout of each workload that loses pods.
	byMaker map[Ref]*rollout
}

// close has takeOut append a taint to each node.
func (r *run) close(names []string, takeOut func(*v1.Node)) (*evacuation, error) {
	if len(names) == 0 {
		return nil, errors.New("no node is named")
	} else if err := r.sim.seesWholeNodes(); err != nil {
		return nil, err
	} else if r.sim.sight().described {
		return nil, fault.Errorf(ErrIncomplete, "kubectl describe does not show who would replace a node's pods; use: %s", saveCommand())
	}
	e := &evacuation{run: r, closed: sets.New(names...), owners: map[string]*workload.Owners{}, byMaker: map[Ref]*rollout{}}
	var closed []*v1.Node
	for _, name := range sets.List(e.closed) {
		info := r.state.Node(name)
		if info == nil {
			return nil, fault.Errorf(fault.ErrNotFound, "the snapshot has no node named %q", name)
		}
		closed = append(closed, info.Node().DeepCopy())
		for _, occupant := range info.GetPods() {
			if pod := occupant.GetPod(); workload.Moves(pod) {
				e.leaving = append(e.leaving, pod)
			}
		}
	}
	slices.SortFunc(e.leaving, func(a, b *v1.Pod) int { return store.Compare(a, b) })
	var changed []store.Object
	for _, node := range closed {
		takeOut(node)
		// A pod that tolerates the closure must not count as placed there.
		closure := &v1.Node{Spec: v1.NodeSpec{Taints: node.Spec.Taints[len(node.Spec.Taints)-1:]}}
		tolerates := func(pod *v1.Pod) bool { return len(match.Untolerated(pod.Spec.Tolerations, closure)) == 0 }
		if slices.ContainsFunc(e.leaving, tolerates) && node.Status.Allocatable != nil {
			node.Status.Allocatable[v1.ResourcePods] = resource.Quantity{}
		}
		changed = append(changed, node)
	}
	r.state = r.state.With(changed...)
	r.evicted = func(victim *v1.Pod) {
		if workload.Moves(victim) {
			e.victims = append(e.victims, victim)
		}
	}
	r.admitBystanders()
	return e, nil
}

// drain evicts what the budgets allow, lets the replacements start, and tries again, as kubectl does.
func (e *evacuation) drain() ([]Subject, error) {
	for evicted := true; evicted; {
		evicted = false
		var staying []*v1.Pod
		for _, pod := range e.leaving {
			ro, err := e.rolloutOf(pod)
			if err != nil {
				return nil, err
			} else if e.objects().GetByKey(pod) != nil && len(e.forbidding(pod).budgets) > 0 {
				staying = append(staying, pod)
				continue
			}
			evicted = true
			e.remove(pod)
			if err := e.replace(ro, pod); err != nil {
				return nil, err
			}
		}
		if e.leaving = staying; evicted {
			if err := e.settleAll(); err != nil {
				return nil, err
			}
		}
	}
	for _, pod := range e.leaving {
		ro, err := e.rolloutOf(pod)
		if err != nil {
			return nil, err
		}
		veto := e.forbidding(pod)
		ro.displaced.befall(pod, Unevictable, veto.why).Budgets = veto.budgets
		e.warnings.add(WarningDrainBlocked, "PodDisruptionBudget %s/%s holds up the drain.", pod.Namespace, veto.budgets[0])
	}
	return e.subjects()
}

// abandon does what the taint eviction controller does. No kubelet confirms that a pod has gone.
func (e *evacuation) abandon() ([]Subject, error) {
	unreachable := v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoExecute}
	for _, pod := range e.leaving {
		left := withReadiness(pod, v1.ConditionFalse)
		if !workload.Outlasts(pod, unreachable) {
			// A quota stops counting it once its grace period is over.
			left.DeletionTimestamp = &left.CreationTimestamp
			e.state = e.state.With(quota.Release(e.objects(), pod)...)
		}
		e.state = e.state.With(left)
	}
	for _, pod := range e.leaving {
		ro, err := e.rolloutOf(pod)
		if err != nil {
			return nil, err
		}
		if workload.Outlasts(pod, unreachable) {
			ro.displaced.befall(pod, Stranded, "it tolerates "+v1.TaintNodeUnreachable+" for good")
		} else if err := e.replace(ro, pod); err != nil {
			return nil, err
		}
	}
	if err := e.settleAll(); err != nil {
		return nil, err
	}
	return e.subjects()
}

// settleAll also replaces the pods that the replacements preempt.
func (e *evacuation) settleAll() error {
	for {
		if err := e.settle(); err != nil || len(e.victims) == 0 {
			return err
		}
		victims := e.victims
		e.victims = nil
		for _, pod := range victims {
			ro, err := e.rolloutOf(pod)
			if err == nil {
				err = e.replace(ro, pod)
			}
			if err != nil {
				return err
			}
		}
	}
}

// subjects joins the rollouts under their top owners.
func (e *evacuation) subjects() ([]Subject, error) {
	parts, err := e.concludeAll()
	if err != nil {
		return nil, err
	}
	subjects, position := []Subject{}, map[Ref]int{}
	for i := range parts {
		part := e.rollouts[i].displaced.complete(parts[i], e.closed)
		key := Ref{part.Kind, part.Namespace, part.Name}
		if at, seen := position[key]; seen {
			subjects[at] = merge([]Subject{subjects[at], part})
		} else {
			position[key], subjects = len(subjects), append(subjects, part)
		}
	}
	return subjects, nil
}
