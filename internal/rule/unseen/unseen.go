// Package unseen has the rules about a pod that cannot be simulated, because the input hides too much of it or of the nodes.
// They go by the scheduler's message, and by what stands beside that.
package unseen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// UndecidedPod gives the causes that the input shows, and the step that would show more.
func UndecidedPod(s *diagnose.PodContext) []diagnose.Diagnosis {
	if !s.IsUndecided() {
		return nil
	}
	p := pod{PodContext: s, record: s.SchedulerRecord()}
	if p.record != nil {
		p.Unschedulable = message.ParseScheduling(p.record.Message)
	} else if len(s.Nodes) == 0 && s.Coverage().Listed(store.KindFor[*v1.Node]()) {
		p.Reasons = []message.Reason{{Obstacle: message.NoNodes}}
	} else {
		p.Unschedulable = fromNodes(s.Nodes)
	}
	p.Reasons = p.inOrder()
	claims := p.claims()
	all, need := p.reasons(len(claims) > 0)
	if all = slices.Concat(claims, all, p.scaleUp()); len(claims) > 0 {
		need = coverage.NeedsStorage
	} else if len(all) == 0 && p.RecordOf(simulate.StageOther, "", "") != nil {
		return nil // the rule about other Warnings has the cause
	} else if len(all) == 0 {
		return p.withoutMessage().AsList()
	}
	shown := s.Coverage()
	note := diagnose.Found("Unseen", diagnose.RankNote, "No fix is simulated, since %s.", shown.WhyHidden(s.Objects, s.Pod, need)).
		AdviseOnly("to get a simulated fix, %s", shown.HowToComplete(s.Objects, s.Pod, need))
	switch {
	case p.record == nil && p.has(message.NoNodes):
		return all // the text has the list of nodes, and no more of it would help
	case p.record == nil:
	case s.Result.Recorded == p.record.Message && s.HasVerdict(simulate.Unknown):
		note.Cites = []*simulate.Record{p.record} // the report shows it above the matrix
	default:
		note = note.Cite(p.record)
	}
	return slices.Concat(all, p.howToRead(), note.AsList())
}

// FailureOver says first of all that a text also shows the pod past the failure which the other findings explain.
func FailureOver(s *diagnose.PodContext) []diagnose.Diagnosis {
	later, known := coverage.LaterOf(s.Pod)
	if !known {
		return nil
	}
	d := diagnose.Found("FailureOver", diagnose.RankNote, "The failure below is probably over: line %d shows it running, or on its way.", later.Line)
	if later.Crashes {
		d.Summary = fmt.Sprintf("The failure below is over: it has started since, and crashes (line %d). podfit does not explain that.", later.Line)
		d = d.AdviseRepair("%s", remedy.WithCommand("read in its log why it crashes", remedy.Kubectl("logs", s.Pod, "--previous")))
	}
	d.Rank = diagnose.RankOutage
	return d.AsList()
}

// pod is the stuck pod, with the scheduler's reasons.
type pod struct {
	*diagnose.PodContext
	// record is nil if the input has no message. The reasons are then those that the nodes show.
	record *simulate.Record
	// Unschedulable makes Nodes the number of nodes that were tried, and hides the context's list.
	message.Unschedulable
}

func (p pod) shows(field coverage.Field) bool { return coverage.ObjectShows(p.Pod, field) }

// fromNodes returns the reasons that the nodes' status alone gives, if they leave no node.
func fromNodes(nodes []*v1.Node) (u message.Unschedulable) {
	reasons := []message.Reason{
		{Rule: predicates.TaintToleration, Obstacle: message.Taint, Name: v1.TaintNodeNotReady},
		{Rule: predicates.NodeUnschedulable, Obstacle: message.Cordon},
		{Rule: predicates.TaintToleration, Obstacle: message.Taint, Name: nearmiss.ControlPlane},
	}
	for _, node := range nodes {
		i := slices.IndexFunc(reasons, func(r message.Reason) bool { return showsReason(node, r) })
		if i < 0 {
			return u
		}
		reasons[i].Nodes++
	}
	// A control plane that is alone may well have had its taint removed.
	if reasons[2].Nodes == len(nodes) && slices.ContainsFunc(nodes, func(node *v1.Node) bool { return len(node.Spec.Taints) == 0 }) {
		return u
	}
	return message.Unschedulable{Nodes: len(nodes), Reasons: xslices.Filter(reasons, func(r message.Reason) bool { return r.Nodes > 0 })}
}

// scaleUp explains an autoscaler's refusal to add a node.
func (p pod) scaleUp() []diagnose.Diagnosis {
	record := p.RecordOf(simulate.StageScaleUp, "", "")
	cause := diagnose.CauseOf(record)
	if !cause.Explains() {
		return nil
	}
	d := diagnose.Found("ScaleUpRefused", diagnose.RankSecondary, "The autoscaler adds no node for it: %s.", cause.Meaning(message.Names{}))
	return d.Keyed("scale-up-recorded", string(cause.Fault)).Cite(record).Advise("%s", cause.Step(message.Names{})).AsList()
}

// withoutMessage is for a pod of which nothing says why it waits.
func (p pod) withoutMessage() diagnose.Diagnosis {
	shown, stage := p.Coverage(), simulate.PendingStage("")
	if p.Subject.Pending != nil {
		stage = p.Subject.Pending.Stage
	}
	unseen := func(key, format string, args ...any) diagnose.Diagnosis {
		return found("Unseen", format, args...).Keyed(key)
	}
	crashing := p.FirstPod("crashing scheduler", func(pod *v1.Pod) bool {
		_, stuck := observed.WaitingContainer(pod)
		return stuck && strings.HasPrefix(pod.Name, observed.Scheduler)
	})
	unavailable := p.unavailableDeployment()
	switch exists := p.Supplied.GetByKey(p.Pod) != nil; {
	case !shown.Shows(coverage.Specs) && !exists && p.Scope.ReadOnly:
		return unseen("pods-absent", "It lacks pods, and the text does not show why. Usually a quota, a policy or a missing ServiceAccount refuses them.").
			AdviseOnly("add the FailedCreate Events, which say why: kubectl get events -A --field-selector=reason=FailedCreate")
	case crashing != nil && stage != simulate.PendingUnschedulable:
		state, advice := remedy.DescribeUnready(crashing)
		return found("SchedulerDown", "The scheduler is down: %s %s.", crashing.Name, state).
			Keyed("component-down", observed.Scheduler).AdviseOnly("%s", advice)
	case exists && unavailable != nil:
		selector := shellescape.Quote("--selector=" + metav1.FormatLabelSelector(workload.PodSets(unavailable)[0].Selector))
		return unseen("pods-unavailable", "Deployment %s has unavailable pods, and the text does not show why. They may be Pending, or run and not be ready.",
			unavailable.GetName()).AdviseOnly("run podfit again, and add to its input the output of: kubectl describe pods -n %s %s", shellescape.Quote(unavailable.GetNamespace()), selector)
	case exists && !p.shows(coverage.Events):
		return p.withoutEvents()
	case stage == simulate.PendingNotAttempted && (p.Subject.Pending.Overdue || !p.shows(coverage.Timestamps) || shown.HidesNodes()):
		scheduler := "kube-scheduler runs, and that the pod's schedulerName names a running scheduler"
		if name := p.Pod.Spec.SchedulerName; name != "" && name != v1.DefaultSchedulerName {
			scheduler = "its scheduler, " + name + ", runs"
		}
		return found("SchedulerDown", "No scheduler has looked at it: it has no PodScheduled condition and no Event.").
			SharedAs("No scheduler has looked at them.").Keyed("not-attempted", scheduler).
			AdviseOnly("check that %s: kubectl get pods,leases --namespace=kube-system", scheduler)
	case stage == simulate.PendingUnschedulable && !p.shows(coverage.Specs):
		return unseen("events-expired", "The scheduler has found no node for it. Its Events have expired, but its PodScheduled condition keeps the reason.").
			AdviseOnly("run podfit again, and add to its input the output of: %s", cmp.Or(remedy.Kubectl("get pod", p.Pod, "-o", "yaml"), "kubectl get pod NAME -o yaml"))
	}
	return unseen("undecided", "podfit cannot tell whether it fits: %s.", shown.WhyHidden(p.Objects, p.Pod, coverage.NeedsPod)).
		AdviseOnly("%s", shown.HowToComplete(p.Objects, p.Pod, coverage.NeedsPod))
}

// unavailableDeployment returns the Deployment that an unnamed pod stands for, or nil.
func (p pod) unavailableDeployment() store.Object {
	if coverage.Named(p.Pod.Name) != "" || p.shows(coverage.Events) || len(p.claimNames()) > 0 {
		return nil
	}
	for deployment := range p.Supplied.Objects(store.KindNamed("Deployment"), "") {
		if workload.StatusOf(deployment).Unavailable > 0 && workload.PodSets(deployment)[0].Selector != nil {
			return deployment
		}
	}
	return nil
}

// howToRead notes what people often mistake in the scheduler's message.
func (p pod) howToRead() (notes []diagnose.Diagnosis) {
	if p.record == nil {
		return nil
	}
	add := func(text string) {
		notes = append(notes, diagnose.Found("MessageExplained", diagnose.RankNote, "%s", text))
	}
	if slices.ContainsFunc(p.Reasons, func(r message.Reason) bool { return r.Nodes > 0 }) {
		add("The message shows only each node's first failure, so another may follow.")
	}
	switch preemption := p.Preemption; {
	case preemption.UnderWay:
		add("Pods of lower priority are being evicted for it, and it gets their node once they are gone.")
	case preemption.Never:
		add("Its preemptionPolicy is Never, so no pod is evicted for it.")
	case preemption.NoVictims > 0:
		add("You can ignore the message's part about preemption: it only says that no pod has a lower priority.")
	case preemption.NotHelpful > 0:
		add("You can ignore the message's part about preemption: it only says that evicting pods would not help.")
	}
	return notes
}
