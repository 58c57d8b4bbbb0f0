// Package kubelet has the rules about pods that have a node and do not start.
package kubelet

import (
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// WaitingOnKubelet explains the first pod that has a node and has not started.
func WaitingOnKubelet(s *diagnose.PodContext) []diagnose.Diagnosis {
	i := slices.IndexFunc(s.Subject.Pods, func(r simulate.PodResult) bool { return r.Kubelet != nil })
	if i < 0 {
		return nil
	}
	pod := &s.Subject.Pods[i]
	d := startFailure(s, pod)
	if pod != s.Result {
		return diagnose.Diagnosis{Finding: d.Finding, Rank: d.Rank, Cites: d.Cites}.AsList()
	}
	return d.AsList()
}

func startFailure(s *diagnose.PodContext, pod *simulate.PodResult) diagnose.Diagnosis {
	wait, failure := pod.Kubelet, s.RecordOf(simulate.StageStart, "Pod", pod.Name)
	if wait.Claim != "" {
		return volumeHeld(s, pod)
	}
	waiting := fmt.Sprintf("%s is scheduled and waiting on the kubelet of %s", pod.Name, pod.Node)
	state := fmt.Sprintf("container %s is in %s", wait.Container, wait.Reason)
	if wait.Message != "" {
		state += " (" + wait.Message + ")"
	}
	switch dead := s.RecordOf(simulate.StageStart, "Node", pod.Node); {
	case !wait.Stuck && wait.Container == "":
		return diagnose.Found("WaitingOnKubelet", diagnose.RankNote, "%s is scheduled, and the kubelet of %s has reported nothing about it.",
			pod.Name, pod.Node)
	case !wait.Stuck:
		return diagnose.Found("WaitingOnKubelet", diagnose.RankNote, "%s: %s.", waiting, state)
	case observed.Rejected(pod.Pod) != nil:
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "The kubelet of %s rejected %s.", pod.Node, pod.Name).Cite(failure).
			AdviseOnly("repair what the node reports and create the pod again: a kubelet never retries one that it rejected")
	case dead != nil:
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "%s, which is not ready.", waiting).
			SharedAs("Node %s is not ready, so no pod starts there.", pod.Node).Cite(dead).AdviseOnly(remedy.DeadNodeAdvice, pod.Node)
	case failure != nil:
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "%s%s.", waiting, staleAttachment(s, pod)).Cite(failure).
			AdviseOnly(remedy.KubeletAdvice, pod.Name)
	case wait.WaitedSeconds > 0:
		waited := prose.Age(time.Duration(wait.WaitedSeconds) * time.Second)
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "%s, which has started no container in %s.", waiting, waited).
			AdviseOnly("see the events of %s: a volume, the network or an image is the usual cause", pod.Name)
	case wait.Container != "":
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "%s: %s.", waiting, state).
			AdviseOnly("see the pod's events for why container %s is in %s; scheduling is not the problem", wait.Container, wait.Reason)
	case wait.Reason == "":
		// The record is about another pod that fails in the same words.
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "%s.", waiting).AdviseOnly(remedy.KubeletAdvice, pod.Name)
	}
	d := diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "Its nodeName bypasses the scheduler, and it cannot start on %s: %s.", pod.Node, wait.Message)
	return d.WithRemedy(func() fix.Choice { return fix.Choice{remedy.RemoveNodeName(s)} })
}

// staleAttachment is an aside about a volume that another node has although no pod there uses it.
func staleAttachment(s *diagnose.PodContext, pod *simulate.PodResult) string {
	for _, claim := range xslices.Filter(volumes.Claims(s.Objects, pod.Pod), volumes.ReadWriteOnce) {
		for _, node := range volumes.AttachedTo(s.Objects, claim.Spec.VolumeName) {
			if node != pod.Node {
				return fmt.Sprintf(": its ReadWriteOnce claim %s is still attached to %s%s", claim.Name, node, remedy.DescribeNodeHealth(s, node))
			}
		}
	}
	return ""
}

// volumeHeld explains a pod that waits for a volume that a pod on another node has.
func volumeHeld(s *diagnose.PodContext, pod *simulate.PodResult) diagnose.Diagnosis {
	claim := pod.Kubelet.Claim
	holder := store.Get[*v1.Pod](s.Objects, s.Subject.Namespace, pod.Kubelet.Holder)
	if holder == nil {
		return diagnose.Found("VolumeAttached", diagnose.RankHold, "%s waits for the ReadWriteOnce claim %s to be detached.", pod.Name, claim)
	}
	lead := fmt.Sprintf("%s cannot start on %s while %s has the ReadWriteOnce claim %s attached to %s",
		pod.Name, pod.Node, holder.Name, claim, holder.Spec.NodeName)
	top, _ := workload.OwnersIn(s.Objects, holder.Namespace).Top(holder)
	own := top.Kind == s.Subject.Kind && top.Name == s.Subject.Name
	var d diagnose.Diagnosis
	switch {
	case holder.DeletionTimestamp != nil:
		state, advice := remedy.DescribeTerminating(s, holder)
		d = diagnose.Found("VolumeAttached", diagnose.RankHold, "%s. That pod %s.", lead, state).AdviseOnly("%s", advice)
	case own && s.Subject.Outdated > 0 && s.Subject.Desired == 1 && s.Controls().Recreate != nil:
		d = diagnose.Found("VolumeAttached", diagnose.RankHold,
			"The rolling update is deadlocked: %s, and the old pod stays until the new one is ready.", lead)
		return d.At("spec.strategy").WithRemedy(func() fix.Choice { return fix.Choice{remedy.UseRecreateStrategy(s, fix.CostTolerate)} })
	default:
		d = diagnose.Found("VolumeAttached", diagnose.RankHold, "%s.", lead).
			AdviseOnly("give each pod a claim of its own, use a ReadWriteMany one, or keep the pods that share %s on one node", claim)
	}
	return d.At(s.FieldPath("volumes"))
}

// StartRecord quotes why a pod that has a node has not started.
func StartRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageStart {
		return nil
	} else if r.Kind == "Node" {
		return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "Node %s is not ready, so no pod starts there.", r.Name).
			Advise(remedy.DeadNodeAdvice, r.Name).AsList()
	}
	return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, "%s got a node and did not start.", r.Name).Advise(remedy.KubeletAdvice, r.Name).AsList()
}
