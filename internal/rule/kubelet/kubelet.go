// Package kubelet has the rules about pods that have a node and do not start.
package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// WaitingOnKubelet explains the stuck pod if it has a node and has not started, or else the first such pod.
func WaitingOnKubelet(s *diagnose.PodContext) []diagnose.Diagnosis {
	pod := s.Result
	if pod == nil || pod.Kubelet == nil {
		i := slices.IndexFunc(s.Subject.Pods, func(r simulate.PodResult) bool { return r.Kubelet != nil })
		if i < 0 {
			return nil
		}
		pod = &s.Subject.Pods[i]
	}
	problem := waitingPod{s, pod}.problem()
	d := problem.finding.Cite(problem.record)
	switch {
	case pod != s.Result:
		// The advice and the fixes are for another pod. This one is only reported, and a quoted record makes it a separate cause.
		if problem.record != nil {
			d.Common = ""
			d = d.Keyed("other-pod-not-started", pod.Namespace, pod.Name)
		}
	case problem.step == nil && problem.advice != "":
		d = d.AdviseOnly("%s", problem.advice)
	case problem.step != nil:
		d = d.Advise("%s", problem.advice).WithRemedy(func() fix.Choice { return fix.Choice{problem.step()} })
	}
	return d.AsList()
}

// startProblem is why a pod has not started, and what to do about it. Only finding is always set.
type startProblem struct {
	finding diagnose.Diagnosis
	// record is the Event or status to quote.
	record *simulate.Record
	// advice is what only a person can do, and step is a change to an object.
	advice string
	step   func() fix.Step
}

// waitingPod is a pod that has a node and has not started.
type waitingPod struct {
	*diagnose.PodContext
	result *simulate.PodResult
}

// name and node return what a sentence calls them.
func (w waitingPod) name() string { return cmp.Or(coverage.Named(w.result.Name), "The pod") }
func (w waitingPod) node() string { return cmp.Or(coverage.Named(w.result.Node), "its node") }

func (w waitingPod) problem() (p startProblem) {
	pod, wait := w.result, w.result.Kubelet
	failure := w.RecordOf(simulate.StageStart, "Pod", pod.Name)
	if failure == nil {
		// The subject has one record for all its pods that say the same.
		failure = w.RecordFrom(w.Observed().StartFailure(pod.Pod))
	}
	notReady, init := w.RecordOf(simulate.StageStart, "Node", pod.Node), observed.RunningInitContainer(pod.Pod)
	_, containerFails := observed.WaitingContainer(pod.Pod)
	switch {
	case wait.Claim != "":
		return volumeAttachedElsewhere(w.PodContext, pod)
	case !wait.Stuck:
		p.finding = diagnose.Found("WaitingOnKubelet", diagnose.RankNote, "%s is scheduled and %s.", w.name(), w.state())
	case observed.Rejected(pod.Pod) != nil:
		return w.rejected(w.RecordFrom(observed.Rejected(pod.Pod)))
	// The network plugin's own pod starts on a node that is not ready, and its failure is the reason for that.
	case notReady != nil && (!remedy.LacksNetwork(w.NodeNamed(pod.Node)) || !containerFails && init == nil && !pod.Pod.Spec.HostNetwork):
		return w.onUnreadyNode(notReady)
	case init != nil && (!containerFails || wait.Reason == observed.CrashLoop):
		return w.inInitContainer(init)
	case failure != nil || containerFails:
		return w.failed(failure)
	case wait.Container == "" && wait.Reason != "":
		p.finding = notStarted("Its nodeName bypasses the scheduler, and it cannot start on %s: %s.", pod.Node, wait.Message).
			Keyed("node-name-unusable", pod.Node, wait.Message)
		p.step = func() fix.Step { return remedy.RemoveNodeName(w.PodContext) }
	default:
		return w.silent()
	}
	return p
}

// state follows the pod's name and "is scheduled and".
func (w waitingPod) state() string {
	wait := w.result.Kubelet
	if wait.Container == "" {
		return "the kubelet of " + w.node() + " has reported nothing about it"
	}
	return fmt.Sprintf("waiting on the kubelet of %s: container %s is in %s", w.node(), wait.Container, wait.Reason)
}

func (w waitingPod) rejected(record *simulate.Record) startProblem {
	cause, names := diagnose.CauseOf(record), w.names()
	d := notStarted("The kubelet of %s rejected %s%s.", w.node(), cmp.Or(coverage.Named(w.result.Name), "the pod"), because(cause.Meaning(names)))
	advice := "create the pod again, since a kubelet never retries one that it has rejected"
	if step := cause.Step(names); step != "" {
		advice = step + "; then " + advice
	}
	return startProblem{finding: d.Keyed("kubelet-rejected", w.result.Name, w.result.Node), record: record, advice: advice}
}

// because puts a colon before a clause, which may be "".
func because(clause string) string {
	if clause == "" {
		return ""
	}
	return ": " + clause
}

func (w waitingPod) onUnreadyNode(record *simulate.Record) startProblem {
	cause, names, node := diagnose.CauseOf(record), w.names(), w.result.Node
	remark, advice := remedy.FollowToNetworkPlugin(w.PodContext, cause, names)
	if !cause.Explains() || cause.Fault == message.KubeletSilent {
		advice = fmt.Sprintf(remedy.DeadNodeAdvice, node)
	}
	if record.Message == "" {
		record = nil // a row of kubectl get nodes has nothing to quote
	}
	d := notStarted("%s is scheduled and waiting on the kubelet of %s, which is not ready.%s", w.name(), node, remark)
	return startProblem{finding: d.SharedAs(nodeNotReady, node).Keyed("kubelet-not-ready", node), record: record, advice: advice}
}

const nodeNotReady = "Node %s is not ready, so no pod starts there."

// inInitContainer compares the container with the same one in a replica that runs.
func (w waitingPod) inInitContainer(init *v1.ContainerStatus) (p startProblem) {
	pod, container := w.result.Pod, "its init container "+init.Name
	if init.Name == coverage.Unnamed {
		container = "an init container"
	}
	logs := remedy.Logs(pod, init.Name)
	if ended := cmp.Or(init.State.Terminated, init.LastTerminationState.Terminated); ended != nil || init.State.Waiting != nil {
		how := ""
		if ended != nil && init.Name != coverage.Unnamed {
			how = fmt.Sprintf(" (%s, exit code %d)", cmp.Or(ended.Reason, "Error"), ended.ExitCode)
		}
		p.finding = notStarted("%s stays Pending on %s because %s fails%s.", w.name(), w.node(), container, how)
		p.advice = remedy.WithCommand("read in its log why it fails", logs)
		if ended != nil && ended.Reason == "OOMKilled" {
			p.advice = "raise the memory limit of " + container
		}
	} else {
		p.finding = notStarted("%s stays Pending on %s because %s has not finished.", w.name(), w.node(), container)
		p.advice = remedy.WithCommand("read in its log what it waits for", logs)
	}
	if replicas := w.Observed().RunningReplicas(pod); len(replicas) > 0 && init.State.Waiting == nil && init.State.Terminated == nil {
		p.finding.Summary += fmt.Sprintf(" That container has finished in its replica %s, on %s.", replicas[0].Name, replicas[0].Spec.NodeName)
		p.advice = remedy.WithCommand("read its log; if that shows that it has done its work, read the container runtime's on "+w.node(), logs)
	}
	return p
}

// silent is for a pod of which the input shows no failure of the kubelet's.
func (w waitingPod) silent() (p startProblem) {
	pod, wait, waited := w.result.Pod, w.result.Kubelet, ""
	if wait.WaitedSeconds > 0 {
		waited = " in " + prose.Age(time.Duration(wait.WaitedSeconds)*time.Second)
	}
	p.finding = notStarted("%s is scheduled and waiting on the kubelet of %s, which has started no container%s.", w.name(), w.node(), waited).
		SharedAs("The kubelet of %s does not start them.", w.node()).Keyed("start-overdue", w.result.Node)
	p.advice = "read the pod's Events, which say whether it waits for a volume, the network or an image: " + remedy.DescribePod(pod)
	switch pending := w.Observed().PendingOf(pod); {
	case slices.ContainsFunc(w.Subject.Records, func(r simulate.Record) bool { return r.Stage == simulate.StageOther }):
		p.finding.Rank, p.finding.Symptom, p.advice = diagnose.RankSymptom, true, ""
	case len(w.Nodes) > 0 && coverage.Named(w.result.Node) != "" && w.NodeNamed(w.result.Node) == nil && wait.Container == "" &&
		len(pod.Status.InitContainerStatuses) == 0:
		p.finding = notStarted("%s is assigned to %s, which is none of the nodes shown, and no kubelet has reported on it.", w.name(), w.node()).
			SharedAs("They are assigned to %s, which is none of the nodes shown.", w.node()).Keyed("node-not-shown", w.result.Node)
		p.advice = "if there is no such node, correct or remove the pod's nodeName; otherwise check its kubelet: kubectl get nodes"
	case convention.IsClusterDNS(pod.Name) && wait.Container != "" && !coverage.ObjectShows(pod, coverage.Events):
		const likely = "The cluster's DNS is the first pod to need the CNI network plugin, so the likeliest cause is that this is missing or fails."
		p.finding.Summary += " " + likely
		p.finding = p.finding.SharedAs(likely).Keyed("dns-not-started")
		p.advice = "install a CNI network plugin, or check that its pods run; the pod's Events say whether that is the cause: " + remedy.DescribePod(pod)
	case pending != nil && pending.Stage == observed.ForImage:
		p.finding = notStarted("%s is scheduled, and %s has not finished pulling its image%s.", w.name(), w.node(), waited).
			SharedAs("%s has not finished pulling their images.", w.node()).Keyed("pull-overdue", w.result.Node)
		p.advice = "check the size of the image, and the speed from " + w.node() + " to its registry; a kubelet pulls one image at a time " +
			"unless serializeImagePulls is off"
	case pending != nil && pending.Stage == observed.ForKubelet:
		p.advice = "check that the kubelet of " + w.node() + " runs and reaches the API server, and search its log for the pod's name"
	case coverage.ObjectShows(pod, coverage.Events) && !w.Coverage().Lacks(store.KindFor[*v1.Event]()):
		p.advice = "search the logs of the kubelet and the container runtime on " + w.node() + " for the pod's name, since no Event gives a reason"
	}
	return p
}

func notStarted(format string, args ...any) diagnose.Diagnosis {
	return diagnose.Found("WaitingOnKubelet", diagnose.RankHold, format, args...)
}

// StartRecord explains a recorded failure to start a pod that has a node.
func StartRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageStart {
		return nil
	}
	cause := diagnose.CauseOf(r)
	if r.Kind != "Node" {
		return notStarted("%s got a node and did not start%s.", r.Name, because(cause.Meaning(message.Names{}))).
			Keyed("start-failed", r.Name).Advise("%s", cmp.Or(cause.Step(message.Names{}), forUnknownMessage(cause))).AsList()
	}
	d := notStarted(nodeNotReady, r.Name).Keyed("kubelet-not-ready", r.Name)
	if cause.Fault == message.NoNetwork {
		d.Rank = diagnose.RankSymptom
		return d.AsList()
	}
	return d.Advise(remedy.DeadNodeAdvice, r.Name).AsList()
}

// Crashing notes that a pod which has started and keeps failing is outside podfit's job.
func Crashing(s *diagnose.PodContext) []diagnose.Diagnosis {
	obj := diagnose.WorkloadOf(s.Subject)
	if obj == nil || !s.Subject.OK || !s.Scope.ReadOnly {
		return nil
	}
	pod, container := s.Observed().Crashing(obj)
	if pod == nil {
		return nil
	}
	return diagnose.Found("Crashing", diagnose.RankNote, "%s is not Pending: it has started, and keeps crashing. %s", pod.Name,
		remedy.WithCommand("podfit does not explain that, and its log does", remedy.Logs(pod, container.Name))).AsList()
}
