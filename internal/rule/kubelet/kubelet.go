// Package kubelet has the rules about pods that have a node and do not start.
package kubelet

import (
	"fmt"
	"slices"
	"time"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/simulate"
)

// WaitingOnKubelet explains the first pod that has a node and has not started.
func WaitingOnKubelet(s *diagnose.PodContext) []diagnose.Diagnosis {
	i := slices.IndexFunc(s.Subject.Pods, func(r simulate.PodResult) bool { return r.Kubelet != nil })
	if i < 0 {
		return nil
	}
	pod := &s.Subject.Pods[i]
	problem := startProblemOf(s, pod)
	d := problem.finding.Cite(problem.record)
	switch {
	case pod != s.Result:
		// The advice and the fixes are for another pod. This one is only reported, and a quoted record makes it a separate cause.
		if problem.record != nil {
			d.Common = ""
			d = d.Keyed("other-pod-not-started", pod.Namespace, pod.Name)
		}
	case problem.advice != "":
		d = d.AdviseOnly("%s", problem.advice)
	case problem.step != nil:
		d = d.WithRemedy(func() fix.Choice { return fix.Choice{problem.step()} })
	}
	return d.AsList()
}

// startProblem is why a pod has not started, and what to do about it. Only finding is always set.
type startProblem struct {
	finding diagnose.Diagnosis
	// record is the Event or status to quote.
	record *simulate.Record
	// advice is for a problem that no change to an object can solve, and step is for one that a change can.
	advice string
	step   func() fix.Step
}

func startProblemOf(s *diagnose.PodContext, pod *simulate.PodResult) (p startProblem) {
	wait, failure := pod.Kubelet, s.RecordOf(simulate.StageStart, "Pod", pod.Name)
	if wait.Claim != "" {
		return volumeAttachedElsewhere(s, pod)
	}
	waiting := fmt.Sprintf("%s is scheduled and waiting on the kubelet of %s", pod.Name, pod.Node)
	state := fmt.Sprintf("container %s is in %s", wait.Container, wait.Reason)
	if wait.Message != "" {
		state += " (" + wait.Message + ")"
	}
	switch notReady := s.RecordOf(simulate.StageStart, "Node", pod.Node); {
	case !wait.Stuck && wait.Container == "":
		p.finding = diagnose.Found("WaitingOnKubelet", diagnose.RankNote,
			"%s is scheduled, and the kubelet of %s has reported nothing about it.", pod.Name, pod.Node)
	case !wait.Stuck:
		p.finding = diagnose.Found("WaitingOnKubelet", diagnose.RankNote, "%s: %s.", waiting, state)
	case observed.Rejected(pod.Pod) != nil:
		p.finding = notStarted("The kubelet of %s rejected %s.", pod.Node, pod.Name).Keyed("kubelet-rejected", pod.Name, pod.Node)
		p.record, p.advice = failure, "repair what the node reports and create the pod again: a kubelet never retries one that it rejected"
	case notReady != nil:
		p.finding = notStarted("%s, which is not ready.", waiting).SharedAs(nodeNotReady, pod.Node).Keyed("kubelet-not-ready", pod.Node)
		p.record, p.advice = notReady, fmt.Sprintf(remedy.DeadNodeAdvice, pod.Node)
	case failure != nil:
		p.finding = notStarted("%s.", waiting).Keyed("waiting-on-kubelet", pod.Name, pod.Node)
		if claim, node := staleAttachment(s, pod); claim != "" {
			p.finding = notStarted("%s: its ReadWriteOnce claim %s is still attached to %s%s.",
				waiting, claim, node, remedy.DescribeNodeHealth(s, node)).Keyed("stale-attachment", pod.Name, pod.Node, claim, node)
		}
		p.record, p.advice = failure, fmt.Sprintf(remedy.KubeletAdvice, pod.Name)
	case wait.WaitedSeconds > 0:
		waited := prose.Age(time.Duration(wait.WaitedSeconds) * time.Second)
		p.finding = notStarted("%s, which has started no container in %s.", waiting, waited).
			Keyed("start-overdue", pod.Name, pod.Node, waited)
		p.advice = fmt.Sprintf("see the events of %s: a volume, the network or an image is the usual cause", pod.Name)
	case wait.Container != "":
		p.finding = notStarted("%s: %s.", waiting, state).
			Keyed("container-waiting", pod.Name, pod.Node, wait.Container, wait.Reason, wait.Message)
		p.advice = fmt.Sprintf("see the pod's events for why container %s is in %s; scheduling is not the problem",
			wait.Container, wait.Reason)
	case wait.Reason == "":
		// This pod has no record of its own, because another pod's has the same message.
		p.finding = notStarted("%s.", waiting).Keyed("waiting-on-kubelet", pod.Name, pod.Node)
		p.advice = fmt.Sprintf(remedy.KubeletAdvice, pod.Name)
	default:
		p.finding = notStarted("Its nodeName bypasses the scheduler, and it cannot start on %s: %s.", pod.Node, wait.Message).
			Keyed("node-name-unusable", pod.Node, wait.Message)
		p.step = func() fix.Step { return remedy.RemoveNodeName(s) }
	}
	return p
}

const nodeNotReady = "Node %s is not ready, so no pod starts there."

func notStarted(format string, args ...any) diagnose.Diagnosis {
	return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, format, args...)
}

// StartRecord explains a recorded failure to start a pod that has a node.
func StartRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageStart {
		return nil
	} else if r.Kind == "Node" {
		return notStarted(nodeNotReady, r.Name).Keyed("kubelet-not-ready", r.Name).Advise(remedy.DeadNodeAdvice, r.Name).AsList()
	}
	return notStarted("%s got a node and did not start.", r.Name).
		Keyed("start-failed", r.Name).Advise(remedy.KubeletAdvice, r.Name).AsList()
}
