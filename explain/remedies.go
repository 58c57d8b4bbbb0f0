package explain

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// choice is the ways round one obstacle. An empty one means that there is none.
type choice []step

// bundles proposes ways past the first stage at which the subject is stuck.
func (b *blockage) bundles(ctx context.Context, t taste) []plan {
	if choices := b.earlyChoices(); len(choices) > 0 {
		bundles := combine(choices, t)
		if len(b.refusals()) > 0 {
			bundles = append(bundles, b.rolloutAndScale()...)
		}
		return bundles
	}
	// Trying more nodes than these spends the budget on ever less likely plans.
	const mostNodes, mostConsidered = 4, 24
	var perNode [][]plan
	others := slices.DeleteFunc(slices.Clone(b.classes), func(c *class) bool { return slices.Contains(b.focus, c) })
	considered := slices.Concat(b.focus, others)
	for _, c := range considered[:min(mostConsidered, len(considered))] {
		if bundles := combine(b.nodeChoices(c), t); len(bundles) > 0 && !slices.ContainsFunc(perNode, func(other []plan) bool { return other[0].key() == bundles[0].key() }) {
			perNode = append(perNode, bundles)
		}
	}
	slices.SortStableFunc(perNode, func(x, y []plan) int { return cmp.Compare(t.total(x[0]), t.total(y[0])) })
	bundles := slices.Concat(slices.Concat(perNode[:min(mostNodes, len(perNode))]...), b.rolloutAndScale())
	if t == "" || t == taste(AddCapacity) {
		bundles = append(bundles, b.capacityBundles(ctx)...)
	}
	return bundles
}

// combine returns the plan with the best step of every choice, then those that differ from it in one.
func combine(choices []choice, t taste) []plan {
	var best plan
	for _, options := range choices {
		if len(options) == 0 {
			return nil
		}
		slices.SortStableFunc(options, func(x, y step) int { return cmp.Compare(t.of(x), t.of(y)) })
		best = append(best, options[0])
	}
	if len(best) == 0 {
		return nil
	}
	bundles := []plan{plan{}.then(best)}
	for i, options := range choices {
		for _, other := range options[1:] {
			variant := slices.Clone(best)
			variant[i] = other
			bundles = append(bundles, plan{}.then(variant))
		}
	}
	return bundles
}

// earlyChoices covers what stops a pod before any node is looked at.
func (b *blockage) earlyChoices() []choice {
	var choices []choice
	if s := b.subject; s.Hold == simulate.Paused && !s.OK || s.Hold == simulate.Suspended {
		verb := "resume it by turning suspend off"
		if s.Hold == simulate.Paused {
			verb = "resume the rollout by turning paused off"
		}
		choices = append(choices, choice{b.onWorkload(propose(ChangeWorkload, costTypo, "%s", verb), resume)})
	}
	for _, slip := range b.unitSlips() {
		if slip.tooMuch() {
			return append(choices, choice{b.correctUnit(slip)})
		}
	}
	for _, refusal := range b.refusals() {
		choices = append(choices, b.refusalChoices(refusal)...)
	}
	if b.result == nil {
		return choices
	}
	if len(b.pod.Spec.SchedulingGates) > 0 {
		choices = append(choices, choice{b.onPod(propose(ChangeWorkload, costAdjust, "remove the scheduling gates"), func(spec *v1.PodSpec) { spec.SchedulingGates = nil }).
			warning("A gate is normally lifted by the controller that it belongs to. Check why that has not happened.")})
	}
	if b.result.Verdict == simulate.NoScheduler {
		choices = append(choices, choice{b.onPod(propose(ChangeWorkload, costTolerate, "remove schedulerName %s, so that the default scheduler takes the pods", b.pod.Spec.SchedulerName),
			func(spec *v1.PodSpec) { spec.SchedulerName = "" })})
	}
	if wait := b.result.Kubelet; wait != nil && wait.Container == "" {
		choices = append(choices, choice{b.onPod(propose(ChangeWorkload, costAdjust, "remove nodeName, so that the scheduler chooses"), func(spec *v1.PodSpec) { spec.NodeName = "" })})
	}
	return choices
}

func resume(obj store.Object) {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		obj.Spec.Paused = false
	case *batchv1.Job:
		obj.Spec.Suspend = nil
	case *batchv1.CronJob:
		obj.Spec.Suspend, obj.Spec.JobTemplate.Spec.Suspend = nil, nil
	}
}

// nodeChoices has one choice for each thing that keeps the pod off a node.
func (b *blockage) nodeChoices(c *class) []choice {
	choices := slices.Concat(b.labelChoices(c), b.taintChoices(c), b.volumeChoices(c))
	for _, blocker := range c.blockers {
		switch {
		case blocker.Shortage != nil:
			choices = append(choices, b.resourceChoice(c, blocker.Shortage))
		case len(blocker.Ports) > 0:
			choices = append(choices, b.portChoice(blocker.Ports))
		case len(blocker.Features) > 0 || len(blocker.Facts()) == 0:
			choices = append(choices, nil)
		}
		for _, skew := range blocker.Spread {
			choices = append(choices, b.spreadChoice(c, skew))
		}
		for _, conflict := range blocker.Affinity {
			// A sibling's rule is the pod's own, and goes with it.
			if conflict.Rule != predicates.ExistingAntiAffinity || !b.isSibling(conflict.Pods[0]) {
				choices = append(choices, b.affinityChoice(c, conflict))
			}
		}
		// One at a time, since some are alternatives to each other.
		for _, shortage := range blocker.Devices[:min(1, len(blocker.Devices))] {
			choices = append(choices, append(b.deviceChoice(shortage), b.withoutDevices()...))
		}
	}
	return choices
}

// rolloutAndScale proposes to need less room at once.
func (b *blockage) rolloutAndScale() []plan {
	var bundles []plan
	if _, rolls := b.subject.Object.(*appsv1.Deployment); rolls && b.subject.Outdated > 0 {
		s := propose(ChangeWorkload, costTolerate, "set maxUnavailable to 1, so that an old pod makes way for each new one")
		bundles = append(bundles, plan{b.onWorkload(s, func(obj store.Object) {
			strategy := &obj.(*appsv1.Deployment).Spec.Strategy
			strategy.RollingUpdate = cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
			strategy.RollingUpdate.MaxUnavailable = new(intstr.FromInt32(1))
		}).warning("The Deployment then runs one pod short while it rolls out.")})
	}
	if fit := b.subject.Desired - b.unplaced(); fit > 0 && len(b.carriers) == 1 && controller.Replicas(b.carriers[0]) != nil {
		s := propose(ChangeWorkload, costShrink, "run %s at a time instead of %d", prose.Count(fit, "pod"), b.subject.Desired).in("replicas")
		bundles = append(bundles, plan{b.onWorkload(s, func(obj store.Object) { *controller.Replicas(obj) = new(int32(fit)) })})
	}
	return bundles
}

func dropHostPorts(spec *v1.PodSpec) {
	spec.HostNetwork = false
	for _, c := range containersOf(spec) {
		for i := range c.Ports {
			c.Ports[i].HostPort = 0
		}
	}
}

func (b *blockage) portChoice(conflicts []predicates.PortConflict) choice {
	s := propose(ChangeWorkload, costLoosen, "drop the host ports and reach the pods through a Service")
	if b.pod.Spec.HostNetwork {
		s = propose(ChangeWorkload, costLoosen+costTypo, "drop hostNetwork and reach the pods through a Service")
	}
	options := choice{b.onPod(s, dropHostPorts)}
	var holders []string
	for _, conflict := range conflicts {
		holders = append(holders, conflict.Holder)
	}
	return append(options, b.evicting("to free the host port", slices.Compact(slices.Sorted(slices.Values(holders)))...)...)
}
