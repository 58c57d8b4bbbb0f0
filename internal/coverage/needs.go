package coverage

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// This file says what it would take to judge a pod about which the input hides too much.

// Need is the input that it takes to check one of the scheduler's reasons. The later ones ask for more.
type Need int

// The needs.
const (
	NeedsNodes Need = iota
	NeedsPod
	NeedsOtherPods
	NeedsStorage
	NeedsAll
)

// beyondDescriptions says what kubectl describe does not show, and gives the command that does.
// A command takes the pod's name and its namespace.
var beyondDescriptions = map[Need]struct{ what, command string }{
	NeedsNodes:     {"all nodes as they were then", "kubectl describe nodes"},
	NeedsPod:       {"a pod's affinity, gates or scheduler", "kubectl get pod/%[1]s --namespace=%[2]s -o yaml"},
	NeedsOtherPods: {"affinity, or the labels and ports of other pods", "kubectl get pods -A -o yaml"},
	NeedsStorage:   {"all of its claims, volumes and classes", "kubectl get pvc,pv,storageclass --namespace=%[2]s -o yaml"},
	NeedsAll:       {"what that rule reads", store.SaveCommand(false)},
}

// WhyHidden returns a clause that says why podfit cannot check a reason that has a need. objects is the simulated cluster.
func (c *Coverage) WhyHidden(objects store.Store, pod *v1.Pod, need Need) string {
	_, hidden := c.Visible(objects, pod)
	switch noNodes := !store.Has[*v1.Node](objects); {
	case c.described && noNodes:
		return "the text shows no node"
	case c.described && c.someNamespaces && need == NeedsNodes:
		return "the text does not show what runs on the nodes"
	case c.described:
		return "the text does not show " + beyondDescriptions[need].what
	case noNodes && c.forbidden:
		return "it may not list the nodes"
	case noNodes:
		return "the snapshot shows no node"
	case c.someNamespaces:
		return "it may not list the other namespaces' pods, which take up the nodes"
	case len(hidden) > 0 && (need >= NeedsStorage || !c.MayHidePods()):
		return "the snapshot does not show what claim " + hidden[0].Name + " needs"
	}
	return "the snapshot lacks some of the pods that take up the nodes"
}

// HowToComplete returns the step that would give podfit what it needs to judge a pod.
func (c *Coverage) HowToComplete(objects store.Store, pod *v1.Pod, need Need) string {
	switch {
	case c.described:
	case c.someNamespaces || c.forbidden && c.Lacks(nodes):
		return "ask again as a user who may list nodes, and pods in all namespaces"
	case c.forbidden:
		return "ask again as a user who may list claims, volumes and storage classes"
	default:
		return "go by the scheduler's message, or ask again with a whole snapshot, which podfit capture saves"
	}
	command, describeNodes := beyondDescriptions[need].command, beyondDescriptions[NeedsNodes].command
	if c.contents.Objects().GetByKey(pod) == nil && need == NeedsPod {
		command = describeNodes
	} else if strings.Contains(command, "%[") {
		command = fmt.Sprintf(command, shellescape.Quote(pod.Name), shellescape.Quote(pod.Namespace))
	}
	if !store.Has[*v1.Node](objects) && need != NeedsAll && command != describeNodes {
		command = describeNodes + ", and in another file that of: " + command
	}
	return "add the output of: " + command
}
