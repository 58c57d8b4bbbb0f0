package scheduler

import (
	"cmp"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// Queued explains a workload that Kueue or Volcano has not admitted.
// It offers only advice, since the queue must be the one to resume the workload or remove its gates.
func Queued(s *diagnose.PodContext) []diagnose.Diagnosis {
	wait := s.Subject.Queue
	if wait == nil {
		return nil
	}
	name, resources := wait.Kind+" "+wait.Name, prose.List(prose.Names(wait.Resources))
	advice, outlook := adviceFor(wait, name, resources)
	d := diagnose.Found("Queued", diagnose.RankHold, "It waits in %s: %s.%s", name, wait.Detail, outlook).
		Keyed("queued", wait.Kind, wait.Name, string(wait.Reason), wait.Detail)
	if wait.Reason == simulate.QueueBusy || wait.Reason == simulate.QueueTooLarge {
		d = d.SharedAs("%s has too little %s for them.%s", name, cmp.Or(resources, "room"), outlook).
			Keyed("queue-quota", append([]string{wait.Kind, wait.Name, string(wait.Reason)}, prose.Names(wait.Resources)...)...)
	}
	d.Common = cmp.Or(d.Common, d.Summary)
	if wait.Kind == thirdparty.VolcanoQueues.Kind.Kind && wait.Reason == simulate.QueueOther {
		if leftovers := queue.Leftovers(s.Objects); len(leftovers) > 0 {
			d.Summary += fmt.Sprintf(" Volcano keeps room for %s with no pods.", prose.Count(len(leftovers), "PodGroup"))
			advice = deleteLeftovers(leftovers)
		}
	}
	if wait.Recorded != "" {
		d.Summary += " The queue says: " + prose.Quote("", wait.Recorded)
	}
	d.NeedsRepair = true
	return d.AdviseOnly("%s", advice).AsList()
}

// adviceFor returns the next step, and a sentence on whether waiting helps. name is the queue's, with its kind.
func adviceFor(wait *simulate.QueueWait, name, resources string) (advice, outlook string) {
	const never = " Waiting will not help."
	switch {
	case wait.Kind == thirdparty.CoschedulingGroups.Kind.Kind:
		return fmt.Sprintf("correct the minResources of %s, or add nodes with %s", name, resources), ""
	case wait.Kind == thirdparty.VolcanoQueues.Kind.Kind && wait.Reason == simulate.QueueOther:
		return "compare the PodGroup's minResources with what the cluster has free, and with the capability and guarantee of each queue: " +
			"kubectl get queues.scheduling.volcano.sh -o yaml", ""
	}
	switch wait.Reason {
	case simulate.QueueMissing:
		return "create the queue, or name one that exists", never
	case simulate.QueueStopped:
		return "ask whoever runs " + name + " to make it, or the workload, active again", never
	case simulate.QueueUncovered:
		return fmt.Sprintf("add %s to the coveredResources of %s, with a quota in each flavor", resources, name), never
	case simulate.QueueTooLarge:
		return fmt.Sprintf("raise the quota of %s for %s, or use a larger queue", name, resources), never
	case simulate.QueueMismatch:
		return "use a queue that serves it, or have " + name + " extended", never
	case simulate.QueueInvalid:
		return "change the workload, so that Kueue accepts it", never
	case simulate.QueueBusy:
		return "wait for other workloads in " + name + " to end, or raise its quota", " It can start once others have ended."
	}
	return "look at the status of " + name + " and of the workload's entry in it", ""
}

// deleteLeftovers gives the command for the first fifty, as far as they are in the first one's namespace.
func deleteLeftovers(groups []store.Object) string {
	groups = xslices.Filter(groups[:min(50, len(groups))], func(group store.Object) bool { return group.GetNamespace() == groups[0].GetNamespace() })
	names := xslices.Map(groups, store.Object.GetName)
	command := append([]string{"kubectl", "delete", thirdparty.VolcanoGroups.GroupResource().String(), "-n", groups[0].GetNamespace()}, names...)
	return fmt.Sprintf("if no pods are to come for them, delete the leftover PodGroups %s: %s", prose.Few(names), shellescape.QuoteCommand(command))
}

// PartlyAdmitted notes a Job that Kueue starts with fewer pods than it asks for.
func PartlyAdmitted(s *diagnose.PodContext) []diagnose.Diagnosis {
	obj := diagnose.WorkloadOf(s.Subject)
	if obj == nil || s.Subject.Hold != "" {
		return nil
	}
	route := queue.RouteOf(s.Objects, obj, true)
	if !route.Partial || route.Meta.GetAnnotations()[thirdparty.MinParallelism] == "" {
		return nil
	}
	asked, err := workload.For(obj, workload.OwnersIn(store.Store{}, obj.GetNamespace()))
	if err != nil || asked.Desired <= s.Subject.Desired {
		return nil
	}
	return diagnose.Found("PartlyAdmitted", diagnose.RankNote, "Its queue has room for only %d of its %d pods, so Kueue lowers its parallelism.",
		s.Subject.Desired, asked.Desired).AsList()
}
