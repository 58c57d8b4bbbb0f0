package explain

import (
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/settle"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/simulate"
)

// controllerCauses explains what keeps pods from being created or started, refusals aside.
func (b *blockage) controllerCauses() []cause {
	s := b.subject
	var causes []cause
	add := func(c cause) { causes = append(causes, c) }
	if s.Outage != nil {
		add(b.outageCause(s.Outage))
	}
	switch s.Hold {
	case simulate.Paused:
		if s.OK {
			add(found(Paused, rankTrap, "It is paused, so changes to its template are not rolled out.").at("spec.paused"))
		} else {
			add(found(Paused, rankHold, "It is paused, so it gets no ReplicaSet for its template and reports no error.").at("spec.paused"))
		}
	case simulate.Suspended:
		add(found(Suspended, rankHold, "It is suspended, so its controller creates no pods.").at("spec.suspend"))
	case simulate.ZeroReplicas:
		add(found(ZeroReplicas, rankNote, "It is scaled to zero, so it has no pods and reports no error.").at("spec.replicas"))
	case simulate.NoMatchingNode:
		add(found(NoMatchingNode, rankSymptom, "No node passes its selector and tolerations, so it wants no pods and reports no error."))
	}
	if s.WaitingOn != "" {
		r := rankSymptom
		if b.result != nil && b.result.Verdict == simulate.NotCreated && len(s.Refusals) == 0 {
			r = rankHold
		}
		add(found(WaitingOnPod, r, "The StatefulSet creates no further pod until %s is running and ready.", s.WaitingOn).at("spec.podManagementPolicy"))
	}
	if s.Outdated > 0 && s.Kind == "Deployment" {
		lacking := "no room"
		if len(s.Refusals) > 0 {
			lacking = "been refused"
		}
		add(found(RolloutStuck, rankHold, "The rolling update is stuck: a new pod has %s, and maxUnavailable lets none of the %s go first.",
			lacking, prose.Count(s.Outdated, "old pod")).at("spec.strategy.rollingUpdate.maxUnavailable"))
	}
	if len(s.MustDelete) > 0 {
		add(found(PodsNotReplaced, rankTrap, "Its controller will not replace the outdated %s: delete %s after applying.", prose.Few(s.MustDelete), prose.Pick(len(s.MustDelete), "it", "them")))
	}
	if s.Displaced && s.Kind == "Pod" {
		add(found(NotRecreated, rankTrap, "It has no controller, so nothing will create it again on another node."))
	}
	if i := slices.IndexFunc(s.Pods, func(r simulate.PodResult) bool { return len(r.Provisioning) > 0 }); i >= 0 {
		claim, r := s.Pods[i].Provisioning[0], rankBystander
		if b.result == &s.Pods[i] {
			r = rankHold
		}
		add(found(WaitingOnProvisioner, r, "The scheduler has chosen %s and is waiting for %s to provision claim %s.", s.Pods[i].Node, b.provisionerOf(claim), claim).at(b.field("volumes")))
	}
	for _, result := range s.Pods {
		if result.Kubelet != nil {
			add(kubeletCause(result))
			break
		}
	}
	return causes
}

func (b *blockage) provisionerOf(claim string) string {
	return volumes.Provisioner(volumes.Class(b.objects, store.Get[*v1.PersistentVolumeClaim](b.objects, b.subject.Namespace, claim)))
}

func (b *blockage) outageCause(o *simulate.Outage) cause {
	code, sign := SchedulerDown, "no attempt to schedule the pod is recorded"
	if o.Component == "kube-controller-manager" {
		code, sign = ControllerManagerDown, "it has not acted on the "+b.subject.Kind
	}
	age := func(seconds int64) time.Duration { return time.Duration(seconds) * time.Second }
	switch {
	case o.Confidence == simulate.Certain:
		return found(code, rankOutage, "%s is down: its lease went %s without renewal while another was renewed, and %s.", o.Component, age(*o.LeaseAgeSeconds), sign)
	case o.LeaseAgeSeconds != nil:
		return found(code, rankOutage, "%s is probably down: its lease is %s older than the snapshot's newest timestamp, and %s.", o.Component, age(*o.LeaseAgeSeconds), sign)
	case o.Confidence == simulate.Likely:
		return found(code, rankOutage, "%s is probably down: %s after %s. Its lease, which would tell, is not in the snapshot.", o.Component, sign, age(o.IgnoredSeconds))
	}
	return found(code, rankNote, "%s may be down, or the snapshot was taken too soon: %s. Its lease, which would tell, is not in the snapshot.", o.Component, sign)
}

func kubeletCause(result simulate.PodResult) cause {
	wait, r := result.Kubelet, rankNote
	if wait.Stuck {
		r = rankHold
	}
	switch {
	case wait.Container != "":
		text := fmt.Sprintf("%s is scheduled and waiting on the kubelet of %s: container %s is in %s", result.Name, result.Node, wait.Container, wait.Reason)
		if wait.Message != "" {
			text += " (" + wait.Message + ")"
		}
		return found(WaitingOnKubelet, r, "%s.", text)
	case wait.Stuck:
		return found(WaitingOnKubelet, r, "Its nodeName bypasses the scheduler, and it cannot start on %s: %s.", result.Node, wait.Message)
	}
	return found(WaitingOnKubelet, r, "%s is scheduled, and the kubelet of %s has reported nothing about it.", result.Name, result.Node)
}

// brokenBudget names a disruption budget with nothing to spare that covers a victim.
func (b *blockage) brokenBudget(victims []string) string {
	for _, victim := range victims {
		namespace, name := store.SplitName(victim)
		if pod := store.Get[*v1.Pod](b.supplied, namespace, name); pod != nil {
			if budget := settle.ExhaustedBudget(b.objects, pod); budget != nil {
				return budget.Name
			}
		}
	}
	return ""
}
