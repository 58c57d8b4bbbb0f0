package rule

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file is about what happens to a pod before and after the filters.

func schedulingGates(s *PodContext) []Diagnosis {
	var gates []string
	for _, gate := range s.pod.Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	queues := slices.ContainsFunc(s.pod.Spec.SchedulingGates, queue.IsGate)
	if s.result == nil || len(gates) == 0 || queues && s.subject.Queue != nil {
		return nil
	}
	d := found("SchedulingGated", rankQueue, "The scheduler will not look at it until the scheduling %s %s %s removed.",
		prose.Pick(len(gates), "gate", "gates"), prose.List(gates), prose.Pick(len(gates), "is", "are"))
	if queues {
		return d.adviseOnly("find out from Kueue's Workload why it has not admitted the pod").asList()
	}
	return d.at(s.fieldPath("schedulingGates")).withRemedy(func() fix.Choice {
		step := fix.ToWorkload("ungate", fix.CostAdjust).Saying("remove the scheduling gates").
			Warning("A gate is normally lifted by the controller that it belongs to. Check why that has not happened.")
		return fix.Choice{s.editPodSpec(step, func(spec *v1.PodSpec) { spec.SchedulingGates = nil })}
	}).asList()
}

// noVerdict explains a pod for which no scheduler reaches a verdict.
func noVerdict(s *PodContext) []Diagnosis {
	if s.hasVerdict(simulate.Error) {
		return found("SchedulerError", rankQueue, "A scheduler plugin fails on it: %s.", strings.TrimSuffix(s.result.Message, ".")).asList()
	} else if !s.hasVerdict(simulate.NoScheduler) {
		return nil
	}
	name := s.pod.Spec.SchedulerName
	d := found("UnknownScheduler", rankQueue,
		"The default scheduler ignores it: %s. If that scheduler does run, pass its configuration.", s.result.Detail)
	return d.at(s.fieldPath("schedulerName")).advise("install or start the scheduler %s", name).withRemedy(func() fix.Choice {
		step := fix.ToWorkload("default-scheduler", fix.CostTolerate, name).
			Saying("remove schedulerName %s, so that the default scheduler takes the pods", name)
		return fix.Choice{s.editPodSpec(step, func(spec *v1.PodSpec) { spec.SchedulerName = "" })}
	}).asList()
}

// noNodes has a finding only for a pod that gets as far as the scheduler.
func noNodes(s *PodContext) []Diagnosis {
	if s.result == nil || !s.seesNoNodes() || s.autoscaled() || s.warns(store.Described) ||
		s.warns(store.CaptureForbidden) && !s.hasVerdict(simulate.Unschedulable) {
		return nil
	}
	var d Diagnosis
	if s.hasVerdict(simulate.Unschedulable) {
		d = found("NoNodes", rankQueue, "There is no Node object: no worker has joined the cluster, or the snapshot leaves them out.")
	}
	return d.adviseOnly("create worker nodes, or repair whatever stops them from joining").asList()
}

// messageDiffers holds the real scheduler's current word against podfit's. Where podfit would
// place the pod, that word is the cause.
func messageDiffers(s *PodContext) []Diagnosis {
	for i := 0; i < len(s.subject.Pods) && !s.isUndecided(); i++ {
		result := &s.subject.Pods[i]
		said := s.recordOf(simulate.StageSchedule, "Pod", result.Name)
		if said == nil || said.Reproduced {
			continue
		}
		why := whyMessagesDiffer(s, result, said.Message)
		if !result.Placed() {
			return found("MessageDiffers", rankNote, "The real scheduler said otherwise (%s).", why).cite(said).asList()
		}
		return found("MessageDiffers", rankQueue, "The real scheduler finds no node for %s, although podfit does (%s).", result.Name, why).
			cite(said).advise("go by the scheduler's message; a fresh snapshot of all namespaces and the scheduler's " +
			"configuration would let podfit explain it").asList()
	}
	return nil
}

func whyMessagesDiffer(s *PodContext, result *simulate.PodResult, recorded string) string {
	var recordedNodes int
	_, err := fmt.Sscanf(recorded, "0/%d nodes are available", &recordedNodes)
	filters := func(message string) string {
		before, _, _ := strings.Cut(message, ". ")
		return strings.TrimSuffix(before, ".")
	}
	switch {
	case result.Verdict == simulate.NoScheduler || err != nil && result.Message != "":
		return "a custom scheduler or plugin probably wrote it"
	case err == nil && recordedNodes != len(s.nodes):
		return fmt.Sprintf("it counts %s and the snapshot has %d, so it is stale or the snapshot is incomplete",
			prose.Count(recordedNodes, "node"), len(s.nodes))
	case filters(recorded) == filters(result.Message):
		return "only the preemption part differs, which suggests another Kubernetes release than " + s.outcome.KubernetesVersion
	case result.Placed():
		return "the message may be stale, the snapshot may lack pods, or the scheduler may have rules of its own"
	}
	return "the message may be stale, or the snapshot may lack pods or volumes"
}
