package scheduler

import (
	"cmp"
	"fmt"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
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
	var advice string
	outlook := " Waiting will not help."
	switch wait.Reason {
	case simulate.QueueMissing:
		advice = "create the queue, or name one that exists"
	case simulate.QueueStopped:
		advice = "ask whoever runs " + name + " to make it, or the workload, active again"
	case simulate.QueueUncovered:
		advice = fmt.Sprintf("add %s to the coveredResources of %s, with a quota in each flavor", resources, name)
	case simulate.QueueTooLarge:
		advice = fmt.Sprintf("raise the quota of %s for %s, or use a larger queue", name, resources)
	case simulate.QueueMismatch:
		advice = "use a queue that serves it, or have " + name + " extended"
	case simulate.QueueBusy:
		outlook, advice = " Waiting can cure that.", "wait for other workloads in "+name+" to end, or raise its quota"
	default:
		outlook, advice = "", "look at the status of "+name+" and of the workload's entry in it"
	}
	d := diagnose.Found("Queued", diagnose.RankHold, "It waits in %s: %s.%s", name, wait.Detail, outlook).
		Keyed("queued", wait.Kind, wait.Name, string(wait.Reason), wait.Detail)
	if wait.Reason == simulate.QueueBusy || wait.Reason == simulate.QueueTooLarge {
		d = d.SharedAs("%s has too little %s for them.%s", name, cmp.Or(resources, "room"), outlook).
			Keyed("queue-quota", append([]string{wait.Kind, wait.Name, string(wait.Reason)}, prose.Names(wait.Resources)...)...)
	}
	d.Common = cmp.Or(d.Common, d.Summary)
	if wait.Recorded != "" {
		d.Summary += " The queue says: " + prose.Quote("", wait.Recorded)
	}
	d.NeedsRepair = true
	return d.AdviseOnly("%s", advice).AsList()
}
