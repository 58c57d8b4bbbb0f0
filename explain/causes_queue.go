package explain

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// queueCauses explains what happens to a pod before and after the filters.
func (b *blockage) queueCauses() []cause {
	causes := slices.Concat(b.preemptionNote(), b.messageComparison())
	if b.result == nil {
		return causes
	}
	if gates := b.pod.Spec.SchedulingGates; len(gates) > 0 {
		var gateNames []string
		for _, gate := range gates {
			gateNames = append(gateNames, gate.Name)
		}
		causes = append(causes, found(SchedulingGated, rankQueue, "The scheduler will not look at it until the scheduling %s %s %s removed.",
			prose.Pick(len(gates), "gate", "gates"), prose.List(gateNames), prose.Pick(len(gates), "is", "are")).at(b.field("schedulingGates")))
	}
	switch {
	case b.result.Verdict == simulate.NoScheduler:
		causes = append(causes, found(UnknownScheduler, rankQueue, "The default scheduler ignores it: %s. If that scheduler does run, pass its configuration.", b.result.Detail).at(b.field("schedulerName")))
	case b.result.Verdict == simulate.Error:
		causes = append(causes, found(SchedulerError, rankQueue, "A scheduler plugin fails on it: %s.", strings.TrimSuffix(b.result.Message, ".")))
	case b.result.Verdict == simulate.Unschedulable && len(b.result.Matrix) == 0:
		causes = append(causes, found(NoNodes, rankQueue, "There is no Node object: no worker has joined the cluster, or the snapshot leaves them out."))
	case b.couldHavePreempted():
		causes = append(causes, found(Preemption, rankNote, "Pods of lower priority are in the way, but its preemptionPolicy is Never, so it evicts none.").at(b.field("priorityClassName")))
	case b.awaitsVictims():
		causes = append(causes, found(AwaitingVictims, rankQueue, "It has preempted pods on %s and is waiting for them to terminate.", b.pod.Status.NominatedNodeName))
	}
	return causes
}

func (b *blockage) couldHavePreempted() bool {
	return strings.HasSuffix(b.result.Message, "preemptionPolicy=Never.") && slices.ContainsFunc(b.focus, func(c *class) bool {
		return c.blockers[0].Preemptible && slices.ContainsFunc(b.podsOn()[c.node.Name], func(other *v1.Pod) bool {
			live, _ := b.objects.Twin(other).(*v1.Pod)
			return live != nil && corehelpers.PodPriority(live) < corehelpers.PodPriority(b.pod)
		})
	})
}

func (b *blockage) awaitsVictims() bool {
	return b.result != nil && strings.HasSuffix(b.result.Message, "a terminating pod on the nominated node.")
}

func (b *blockage) preemptionNote() []cause {
	var victims, nodes []string
	for _, result := range b.subject.Pods {
		if victims = append(victims, result.Victims...); len(result.Victims) > 0 && !slices.Contains(nodes, result.Node) {
			nodes = append(nodes, result.Node)
		}
	}
	if victims = slices.Compact(slices.Sorted(slices.Values(victims))); len(victims) == 0 {
		return nil
	}
	text := fmt.Sprintf("It runs only by evicting %s from %s", prose.Few(victims), prose.Few(nodes))
	if budget := b.brokenBudget(victims); budget != "" {
		text += ", although PodDisruptionBudget " + budget + " allows no disruption: preemption only prefers to respect budgets"
	}
	return []cause{found(Preemption, rankTrap, "%s.", text).at(b.field("priorityClassName"))}
}

// messageComparison holds the real scheduler's message, where a dump has it, against podfit's.
func (b *blockage) messageComparison() []cause {
	i := slices.IndexFunc(b.subject.Pods, func(r simulate.PodResult) bool {
		return r.Recorded != "" && r.Recorded != r.Message && r.Verdict != simulate.Bound
	})
	if i < 0 {
		return nil
	}
	result := b.subject.Pods[i]
	var recordedNodes int
	_, err := fmt.Sscanf(result.Recorded, "0/%d nodes are available", &recordedNodes)
	filters := func(message string) string {
		before, _, _ := strings.Cut(message, ". ")
		return strings.TrimSuffix(before, ".")
	}
	hint := "the message may be stale, or the snapshot may lack pods or volumes"
	switch {
	case result.Verdict == simulate.NoScheduler || err != nil && result.Message != "":
		hint = "a custom scheduler or plugin probably wrote it"
	case err == nil && recordedNodes != len(b.nodes):
		hint = fmt.Sprintf("it counts %s and the snapshot has %d, so it is stale or the snapshot is incomplete", prose.Count(recordedNodes, "node"), len(b.nodes))
	case filters(result.Recorded) == filters(result.Message):
		hint = "only the preemption part differs, which suggests another Kubernetes release than " + b.outcome.KubernetesVersion
	case result.Placed():
		hint = "the message may be stale, the snapshot may lack pods, or the scheduler may have rules of its own"
	}
	return []cause{found(MessageDiffers, rankNote, "The real scheduler said otherwise of %s (%s): %q", result.Name, hint, result.Recorded)}
}
