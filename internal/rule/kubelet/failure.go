package kubelet

import (
	"cmp"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file explains a failure that a kubelet has reported, and compares its node with those where the pod's replicas run.

// names returns those that a message about the pod may need.
func (w waitingPod) names() message.Names {
	pod := w.result.Pod
	names := message.Names{Node: coverage.Named(w.result.Node)}
	if coverage.ObjectShows(pod, coverage.Namespace) {
		names.Namespace = pod.Namespace
	}
	if c := workload.ContainerNamed(&pod.Spec, w.result.Kubelet.Container); c != nil && c.Image != coverage.UnknownImage {
		names.Image = c.Image
	}
	return names
}

// failed goes by an Event, which may be nil, or else by the waiting container's own message.
func (w waitingPod) failed(record *simulate.Record) startProblem {
	wait, names, cause := w.result.Kubelet, w.names(), diagnose.CauseOf(record)
	words := ""
	if own := message.Parse(wait.Reason, cmp.Or(wait.Message, wait.Reason)); record == nil || !cause.Explains() && own.Explains() {
		cause, words = own, fmt.Sprintf(" Container %s is in %s", wait.Container, wait.Reason)
		if wait.Container == coverage.Unnamed {
			words = " Its status is " + wait.Reason
		}
		if wait.Message != "" {
			words += ": " + prose.Quote("", wait.Message)
		} else {
			words += "."
		}
	} else {
		names.Image = cmp.Or(message.ImageIn(record.Message), names.Image)
	}
	meaning := cause.Meaning(names)
	remark, advice := remedy.FollowToNetworkPlugin(w.PodContext, cause, names)
	if claim, node := staleAttachment(w.PodContext, w.result); claim != "" {
		meaning = fmt.Sprintf("its ReadWriteOnce claim %s is still attached to %s%s", claim, node, remedy.DescribeNodeHealth(w.PodContext, node))
	}
	if claim := mountedTwice(w.result.Pod); claim != "" && cause.Topic == message.Mounting && !cause.Explains() {
		meaning = "two of its volumes name claim " + claim + ", and the kubelet mounts only one of them"
		advice = "name claim " + claim + " in one volume, and mount that volume twice, with subPath"
	}
	p := startProblem{record: record, advice: cmp.Or(advice, forUnknownMessage(cause)) + w.orHaveItMadeAgain(cause)}
	if record == nil && !cause.Explains() && !coverage.ObjectShows(w.result.Pod, coverage.Events) {
		p.advice = "read the reason in the pod's Events: " + remedy.DescribePod(w.result.Pod)
	}
	var compared string
	compared, p.step = w.compareNodes(cause)
	p.finding = notStarted("%s cannot start on %s%s.%s%s%s", w.name(), w.node(), because(meaning), compared, remark, words)
	if meaning != "" {
		where := ""
		if cause.Is(message.OfNode) {
			where = " on " + w.node()
		}
		p.finding = p.finding.SharedAs("Their pods cannot start%s. For each, %s.", where, meaning).
			Keyed("cannot-start", append(cause.Facts(), where, meaning)...)
	}
	return p
}

// forUnknownMessage returns the step for a message of which podfit knows only the topic.
func forUnknownMessage(cause message.Cause) string {
	switch cause.Topic {
	case message.Mounting:
		return "check the source of that volume, such as the volumeHandle of its PersistentVolume, and read the log of its CSI driver"
	case message.Image:
		return "check the image's name and the pod's imagePullSecrets, then try the pull on the node with crictl"
	case message.Sandbox:
		return "read the logs of the container runtime and the network plugin on that node"
	}
	return "check the container's mounts, command and securityContext, and read the container runtime's log on that node"
}

// orHaveItMadeAgain continues the advice about a missing object, for a pod whose operator may make that object along with it.
func (w waitingPod) orHaveItMadeAgain(cause message.Cause) string {
	owner := workload.OwnerOf(w.result.Pod)
	if cause.Fault != message.NotFound || owner.Name == "" || owner.BuiltIn() {
		return ""
	}
	return fmt.Sprintf(". If %s %s normally creates it, delete the pod instead, so that both are created again", owner.Kind, owner.Name)
}

// compareNodes returns a sentence after a space, or "", on how the pod's node differs from those where the pod would start.
// step is nil unless a selector would keep the pod to those.
func (w waitingPod) compareNodes(cause message.Cause) (remark string, step func() fix.Step) {
	node := w.NodeNamed(w.result.Node)
	good := sets.New(xslices.Map(w.Observed().RunningReplicas(w.result.Pod), func(pod *v1.Pod) string { return pod.Spec.NodeName })...)
	if node == nil || good.Has(node.Name) {
		return "", nil
	}
	others := xslices.Filter(xslices.Map(sets.List(good), w.NodeNamed), func(other *v1.Node) bool { return other != nil })
	keys, whose := []string{v1.LabelOSStable}, "its replicas run on"
	if cause.Fault == message.WrongPlatform {
		if keys = append(keys, v1.LabelArchStable); len(others) == 0 {
			others, whose = xslices.Filter(w.Nodes, func(other *v1.Node) bool { return platformOf(other) != platformOf(node) }), "other nodes have"
		}
	}
	for _, key := range keys {
		values := sets.New(xslices.Map(others, func(other *v1.Node) string { return other.Labels[key] })...)
		if own := node.Labels[key]; own == "" || len(values) != 1 || values.HasAny("", own) {
			continue
		}
		value := sets.List(values)[0]
		return fmt.Sprintf(" That node has %s=%s, and %s %s.", key, node.Labels[key], whose, value), func() fix.Step {
			step := fix.ToWorkload("select-platform", fix.CostSupply, key, value).Saying("select %s=%s", key, value)
			return w.EditPodSpec(step, func(spec *v1.PodSpec) {
				spec.NodeName, spec.NodeSelector = "", labels.Merge(spec.NodeSelector, labels.Set{key: value})
			})
		}
	}
	if cause.Is(message.OfNode) && len(good) > 0 {
		return fmt.Sprintf(" Its replicas have started on %s, so the fault probably lies with that node.", prose.Few(sets.List(good))), nil
	}
	return "", nil
}

func platformOf(node *v1.Node) string {
	return node.Labels[v1.LabelOSStable] + "/" + node.Labels[v1.LabelArchStable]
}
