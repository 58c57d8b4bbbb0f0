package simulate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/sched/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Headroom answers how many more replicas of a workload fit, and what stops the next.
//
// The manifests are applied first, and must hold exactly one pod or workload; it may be one
// from the snapshot. Replicas are then added, without preemption, until one fails. The
// subject's Headroom is their number, and its Pods and Refusals are those of the one that
// failed. It is OK if at least one more fits.
func (s *Simulator) Headroom(ctx context.Context, manifests ...runtime.Object) (*Outcome, error) {
	return s.answer(ctx, Outcome{Question: QuestionHeadroom, Manifests: manifests}, nil, func(r *run) ([]Subject, error) {
		if err := r.apply(manifests); err != nil {
			return nil, err
		}
		if len(r.rollouts) != 1 {
			return nil, fmt.Errorf("headroom is measured for one workload, and there are %d", len(r.rollouts))
		} else if r.rollouts[0].controller.Extra == nil {
			return nil, fmt.Errorf("a %s has one pod per node, so it has no headroom to measure", r.rollouts[0].subject.Kind)
		}
		subjects, err := r.concludeAll()
		if err != nil {
			return nil, err
		}
		if subjects[0].Headroom = new(0); subjects[0].OK {
			err = r.fill(r.rollouts[0], &subjects[0])
		}
		return subjects, err
	})
}

func (r *run) fill(ro *rollout, subject *Subject) error {
	ro.mayPreempt, ro.hasPlaced = false, true
	for creation := range ro.controller.Extra {
		if *subject.Headroom == MaxReplicas {
			return fmt.Errorf("more than %d replicas fit, which is the limit", MaxReplicas)
		}
		_, refusals, err := r.create(ro, creation)
		if err != nil {
			return err
		}
		if len(refusals) > 0 {
			ro.subject.Refusals, ro.plan = refusals, workload.Plan{Create: slices.Values([]workload.Creation{creation})}
			subject.Refusals = refusals
			subject.Pods, _, err = r.uncreated(ro)
			subject.OK, subject.After = *subject.Headroom > 0, r.after()
			return err
		}
		m := ro.members[len(ro.members)-1]
		if !m.final {
			if err := r.attempt(m); err != nil {
				return err
			}
		}
		if result := r.resultOf(m); !m.final || !result.Placed() {
			subject.Pods, subject.ClaimRefusals = []PodResult{result}, ro.subject.ClaimRefusals
			subject.OK, subject.After = *subject.Headroom > 0, r.after()
			return nil
		}
		*subject.Headroom++
	}
	return nil
}

// Drain answers whether all that runs on some nodes finds a place once they are cordoned
// and emptied together. The subjects are the owners of the displaced pods, and of any that
// those preempt. DaemonSet and static pods stay. A disruption budget that would hold the
// drain up gives a warning.
func (s *Simulator) Drain(ctx context.Context, nodes ...string) (*Outcome, error) {
	return s.answer(ctx, Outcome{Question: QuestionDrain}, nodes, func(r *run) ([]Subject, error) {
		r.warnOfBudgets(nodes)
		return r.evacuate(nodes, func(node *v1.Node) {
			node.Spec.Unschedulable = true
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule})
		})
	})
}

func (r *run) warnOfBudgets(nodes []string) {
	for _, name := range nodes {
		if info := r.state.Node(name); info != nil {
			for _, occupant := range info.GetPods() {
				if pod := occupant.GetPod(); moves(pod) {
					if budget := settle.ExhaustedBudget(r.objects(), pod); budget != nil {
						r.warnings.add(WarningDrainBlocked,
							"PodDisruptionBudget %s allows no disruption now, so a real drain would wait for it.", store.Name(budget))
					}
				}
			}
		}
	}
}

// LoseZone is Drain for all nodes of a zone, which become unreachable. As in a real outage
// they stay in the cluster, so the zone still counts for topology spread.
func (s *Simulator) LoseZone(ctx context.Context, zone string) (*Outcome, error) {
	var nodes []string
	for _, node := range s.Snapshot().Nodes() {
		if zone != "" && (node.Labels[v1.LabelTopologyZone] == zone || node.Labels[v1.LabelFailureDomainBetaZone] == zone) {
			nodes = append(nodes, node.Name)
		}
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("no node is in zone %q", zone)
	}
	return s.answer(ctx, Outcome{Question: QuestionLoseZone}, []string{zone}, func(r *run) ([]Subject, error) {
		return r.evacuate(nodes, func(node *v1.Node) {
			node.Spec.Taints = append(node.Spec.Taints, v1.Taint{Key: v1.TaintNodeUnreachable, Effect: v1.TaintEffectNoSchedule})
		})
	})
}

func (r *run) evacuate(names []string, takeOut func(*v1.Node)) ([]Subject, error) {
	if len(names) == 0 {
		return nil, errors.New("no node is named")
	}
	var displaced []*v1.Pod
	var closed []store.Object
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		info := r.state.Node(name)
		if info == nil {
			return nil, fmt.Errorf("the snapshot has no node named %q", name)
		}
		node := info.Node().DeepCopy()
		takeOut(node)
		closed = append(closed, node)
		for _, occupant := range info.GetPods() {
			if pod := occupant.GetPod(); moves(pod) {
				displaced = append(displaced, pod)
			}
		}
	}
	// A pod that tolerates the closure must not count as placed there.
	for _, obj := range closed {
		node := obj.(*v1.Node)
		closure := &v1.Node{Spec: v1.NodeSpec{Taints: node.Spec.Taints[len(node.Spec.Taints)-1:]}}
		tolerates := func(pod *v1.Pod) bool { return len(match.Untolerated(pod.Spec.Tolerations, closure)) == 0 }
		if slices.ContainsFunc(displaced, tolerates) && node.Status.Allocatable != nil {
			node.Status.Allocatable[v1.ResourcePods] = resource.Quantity{}
		}
	}
	r.state = r.state.With(closed...)

	move := r.mover()
	for _, pod := range displaced {
		r.remove(pod)
	}
	r.evicted = func(victim *v1.Pod) {
		if moves(victim) {
			displaced = append(displaced, victim)
		}
	}
	for len(displaced) > 0 {
		wave := displaced
		displaced = nil
		slices.SortFunc(wave, func(a, b *v1.Pod) int { return store.Compare(a, b) })
		for _, pod := range wave {
			if err := move(pod); err != nil {
				return nil, err
			}
		}
		if err := r.settle(); err != nil {
			return nil, err
		}
	}
	return r.concludeAll()
}

func moves(pod *v1.Pod) bool {
	_, static := pod.Annotations[v1.MirrorPodAnnotationKey]
	owner := workload.OwnerOf(pod)
	return !static && !owner.Traits().PerNode && owner.Kind != "Node" && pod.DeletionTimestamp == nil
}

// mover returns a function that queues a deleted pod again, under its top owner.
func (r *run) mover() func(*v1.Pod) error {
	before := r.objects()
	owners := map[string]*workload.Owners{}
	rollouts := map[Ref]*rollout{}
	return func(pod *v1.Pod) (err error) {
		if owners[pod.Namespace] == nil {
			owners[pod.Namespace] = workload.OwnersIn(before, pod.Namespace)
		}
		top, obj := owners[pod.Namespace].Top(pod)
		key := Ref{top.Kind, pod.Namespace, top.Name}
		if rollouts[key] == nil {
			subject := Subject{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name, Displaced: true}
			if obj != nil {
				subject.Object = r.sim.asSupplied(obj)
			}
			if rollouts[key], err = r.start(subject, workload.Unmanaged(nil), nil); err != nil {
				return err
			}
			if err := r.recallRefusal(rollouts[key], obj); err != nil {
				return err
			}
		}
		ro := rollouts[key]
		again := *pod
		again.Spec.NodeName, again.Status = "", v1.PodStatus{Phase: v1.PodPending}
		r.add(&again)
		_, err = r.enrol(ro, &again)
		current, _ := ro.pods()
		ro.controller.Desired = len(current)
		return err
	}
}
