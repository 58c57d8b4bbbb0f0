package coverage

import (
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

// beyondDescriptions says what kubectl describe does not show.
var beyondDescriptions = map[Need]string{
	NeedsNodes:     "all nodes as they were then",
	NeedsPod:       "a pod's affinity, gates or scheduler",
	NeedsOtherPods: "affinity, or the labels and ports of other pods",
	NeedsStorage:   "all of its claims, volumes and classes",
	NeedsAll:       "what that rule reads",
}

// WhyHidden returns a clause that says why podfit cannot check a reason that has a need. objects is the simulated cluster.
func (c *Coverage) WhyHidden(objects store.Store, pod *v1.Pod, need Need) string {
	_, hidden := c.Visible(objects, pod)
	switch noNodes := !store.Has[*v1.Node](objects); {
	case c.described && noNodes:
		return "the text shows no node"
	case c.described && c.HidesNodes():
		return "the text shows too little of the nodes"
	case c.described && IsSketch(pod):
		return "the text shows too little of the pod"
	case c.described && c.someNamespaces && need == NeedsNodes:
		return "the text does not show what runs on the nodes"
	case c.described && need == NeedsPod && ObjectShows(pod, Affinity):
		return "the text does not show " + beyondDescriptions[NeedsNodes]
	case c.described:
		return "the text does not show " + beyondDescriptions[need]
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

// HowToComplete returns the step that would give podfit what it needs to judge a pod. It asks for nothing that the input has.
func (c *Coverage) HowToComplete(objects store.Store, pod *v1.Pod, need Need) string {
	switch {
	case c.described:
	case c.someNamespaces || c.forbidden && c.Lacks(nodes):
		return "ask again as a user who may list nodes, and pods in all namespaces"
	case c.forbidden:
		return "ask again as a user who may list claims, volumes and storage classes"
	default:
		need = NeedsAll
	}
	var commands []string
	if c.HidesNodes() || c.someNamespaces || need == NeedsNodes {
		commands = []string{"kubectl describe nodes"}
	}
	namespace := ""
	if ObjectShows(pod, Namespace) {
		namespace = " --namespace=" + shellescape.Quote(pod.Namespace)
	}
	switch exists := c.contents.Objects().GetByKey(pod) != nil; {
	case Named(pod.Name) == "":
		need = NeedsAll
	case need == NeedsOtherPods:
		commands = append(commands, "kubectl get pods -A -o yaml")
	case exists && (IsSketch(pod) || need == NeedsPod && !ObjectShows(pod, Affinity)):
		commands = append(commands, "kubectl get "+shellescape.Quote("pod/"+pod.Name)+namespace+" -o yaml")
	}
	if need == NeedsStorage {
		commands = append(commands, "kubectl get pvc,pv,storageclass"+namespace+" -o yaml")
	}
	if need == NeedsAll || len(commands) == 0 || len(commands) > 2 {
		return "run podfit again on a whole snapshot, which you can save with: " + store.CaptureCommand
	}
	return "run podfit again, and add to its input the output of: " + strings.Join(commands, "; ")
}
