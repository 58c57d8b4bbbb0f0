package rule

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

const (
	kubeletAdvice  = "repair what the node reports about %s; scheduling is not the problem"
	deadNodeAdvice = "bring %s back or, once you are sure that it is off, delete that Node so that its pods are replaced"
)

// waitingOnKubelet explains the first pod that has a node and has not started.
func waitingOnKubelet(s *PodContext) []Diagnosis {
	i := slices.IndexFunc(s.subject.Pods, func(r simulate.PodResult) bool { return r.Kubelet != nil })
	if i < 0 {
		return nil
	}
	pod := &s.subject.Pods[i]
	d := startFailure(s, pod)
	if pod != s.result {
		return Diagnosis{Finding: d.Finding, rank: d.rank, cites: d.cites}.asList()
	}
	return d.asList()
}

func startFailure(s *PodContext, pod *simulate.PodResult) Diagnosis {
	wait, failure := pod.Kubelet, s.recordOf(simulate.StageStart, "Pod", pod.Name)
	if wait.Claim != "" {
		return volumeHeld(s, pod)
	}
	waiting := fmt.Sprintf("%s is scheduled and waiting on the kubelet of %s", pod.Name, pod.Node)
	state := fmt.Sprintf("container %s is in %s", wait.Container, wait.Reason)
	if wait.Message != "" {
		state += " (" + wait.Message + ")"
	}
	switch dead := s.recordOf(simulate.StageStart, "Node", pod.Node); {
	case !wait.Stuck && wait.Container == "":
		return found("WaitingOnKubelet", rankNote, "%s is scheduled, and the kubelet of %s has reported nothing about it.",
			pod.Name, pod.Node)
	case !wait.Stuck:
		return found("WaitingOnKubelet", rankNote, "%s: %s.", waiting, state)
	case observed.Rejected(pod.Pod) != nil:
		return found("WaitingOnKubelet", rankHold, "The kubelet of %s rejected %s.", pod.Node, pod.Name).cite(failure).
			adviseOnly("repair what the node reports and create the pod again: a kubelet never retries one that it rejected")
	case dead != nil:
		return found("WaitingOnKubelet", rankHold, "%s, which is not ready.", waiting).
			sharedAs("Node %s is not ready, so no pod starts there.", pod.Node).cite(dead).adviseOnly(deadNodeAdvice, pod.Node)
	case failure != nil:
		return found("WaitingOnKubelet", rankHold, "%s%s.", waiting, staleAttachment(s, pod)).cite(failure).
			adviseOnly(kubeletAdvice, pod.Name)
	case wait.WaitedSeconds > 0:
		waited := prose.Age(seconds(wait.WaitedSeconds))
		return found("WaitingOnKubelet", rankHold, "%s, which has started no container in %s.", waiting, waited).
			adviseOnly("see the events of %s: a volume, the network or an image is the usual cause", pod.Name)
	case wait.Container != "":
		return found("WaitingOnKubelet", rankHold, "%s: %s.", waiting, state).
			adviseOnly("see the pod's events for why container %s is in %s; scheduling is not the problem", wait.Container, wait.Reason)
	case wait.Reason == "":
		// The record is about another pod that fails in the same words.
		return found("WaitingOnKubelet", rankHold, "%s.", waiting).adviseOnly(kubeletAdvice, pod.Name)
	}
	d := found("WaitingOnKubelet", rankHold, "Its nodeName bypasses the scheduler, and it cannot start on %s: %s.", pod.Node, wait.Message)
	return d.withRemedy(func() fix.Choice { return fix.Choice{removeNodeName(s)} })
}

func removeNodeName(s *PodContext) fix.Step {
	step := fix.ToWorkload("unpin", fix.CostAdjust).Saying("remove nodeName, so that the scheduler chooses")
	return s.editPodSpec(step, func(spec *v1.PodSpec) { spec.NodeName = "" })
}

// staleAttachment is an aside about a volume that another node has although no pod there uses it.
func staleAttachment(s *PodContext, pod *simulate.PodResult) string {
	for _, claim := range where(volumes.Claims(s.objects, pod.Pod), volumes.ReadWriteOnce) {
		for _, node := range volumes.AttachedTo(s.objects, claim.Spec.VolumeName) {
			if node != pod.Node {
				return fmt.Sprintf(": its ReadWriteOnce claim %s is still attached to %s%s", claim.Name, node, describeNodeHealth(s, node))
			}
		}
	}
	return ""
}

// volumeHeld explains a pod that waits for a volume that a pod on another node has.
func volumeHeld(s *PodContext, pod *simulate.PodResult) Diagnosis {
	claim := pod.Kubelet.Claim
	holder := store.Get[*v1.Pod](s.objects, s.subject.Namespace, pod.Kubelet.Holder)
	if holder == nil {
		return found("VolumeAttached", rankHold, "%s waits for the ReadWriteOnce claim %s to be detached.", pod.Name, claim)
	}
	lead := fmt.Sprintf("%s cannot start on %s while %s has the ReadWriteOnce claim %s attached to %s",
		pod.Name, pod.Node, holder.Name, claim, holder.Spec.NodeName)
	top, _ := workload.OwnersIn(s.objects, holder.Namespace).Top(holder)
	own := top.Kind == s.subject.Kind && top.Name == s.subject.Name
	var d Diagnosis
	switch {
	case holder.DeletionTimestamp != nil:
		state, advice := describeTerminating(s, holder)
		d = found("VolumeAttached", rankHold, "%s. That pod %s.", lead, state).adviseOnly("%s", advice)
	case own && s.subject.Outdated > 0 && s.subject.Desired == 1 && s.controls().Recreate != nil:
		d = found("VolumeAttached", rankHold,
			"The rolling update is deadlocked: %s, and the old pod stays until the new one is ready.", lead)
		return d.at("spec.strategy").withRemedy(func() fix.Choice { return fix.Choice{useRecreateStrategy(s, fix.CostTolerate)} })
	default:
		d = found("VolumeAttached", rankHold, "%s.", lead).
			adviseOnly("give each pod a claim of its own, use a ReadWriteMany one, or keep the pods that share %s on one node", claim)
	}
	return d.at(s.fieldPath("volumes"))
}
