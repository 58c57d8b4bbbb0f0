package rule

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/simulate"
)

// waitingOnKubelet explains the first pod that has a node and has not started.
func waitingOnKubelet(s *Scene) []Diagnosis {
	i := slices.IndexFunc(s.subject.Pods, func(r simulate.PodResult) bool { return r.Kubelet != nil })
	if i < 0 {
		return nil
	}
	pod := &s.subject.Pods[i]
	wait := pod.Kubelet
	var text string
	switch {
	case wait.Container != "":
		text = fmt.Sprintf("%s is scheduled and waiting on the kubelet of %s: container %s is in %s",
			pod.Name, pod.Node, wait.Container, wait.Reason)
		if wait.Message != "" {
			text += " (" + wait.Message + ")"
		}
	case wait.Stuck:
		text = fmt.Sprintf("Its nodeName bypasses the scheduler, and it cannot start on %s: %s", pod.Node, wait.Message)
	default:
		text = fmt.Sprintf("%s is scheduled, and the kubelet of %s has reported nothing about it", pod.Name, pod.Node)
	}
	if !wait.Stuck {
		return found("WaitingOnKubelet", rankNote, "%s.", text).alone()
	}
	d := found("WaitingOnKubelet", rankHold, "%s.", text)
	switch {
	case pod != s.result:
	case wait.Container != "":
		d = d.onlyAdvising("see the pod's events for why container %s is in %s; scheduling is not the problem",
			wait.Container, wait.Reason)
	default:
		d = d.curedBy(func() fix.Choice {
			step := fix.ToWorkload("unpin", fix.CostAdjust).Saying("remove nodeName, so that the scheduler chooses")
			return fix.Choice{s.onPod(step, func(spec *v1.PodSpec) { spec.NodeName = "" })}
		})
	}
	return d.alone()
}
