package scheduler

import (
	"cmp"
	"fmt"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// Queued explains a workload that Kueue or Volcano has not admitted. Its suspension and its gates are the queue's to lift.
func Queued(s *diagnose.PodContext) []diagnose.Diagnosis {
	w := s.Subject.Queue
	if w == nil {
		return nil
	}
	name, resources := w.Kind+" "+w.Name, prose.List(prose.Names(w.Resources))
	var advice string
	outlook := " Waiting will not help."
	switch w.Reason {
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
	d := diagnose.Found("Queued", diagnose.RankHold, "It waits in %s: %s.%s", name, w.Detail, outlook).
		Keyed("queued", w.Kind, w.Name, string(w.Reason), w.Detail)
	if w.Reason == simulate.QueueBusy || w.Reason == simulate.QueueTooLarge {
		d = d.SharedAs("%s has too little %s for them.%s", name, cmp.Or(resources, "room"), outlook).
			Keyed("queue-quota", append([]string{w.Kind, w.Name, string(w.Reason)}, prose.Names(w.Resources)...)...)
	}
	if d.Common = cmp.Or(d.Common, d.Summary); w.Recorded != "" {
		d.Summary += " The queue says: " + prose.Quote("", w.Recorded)
	}
	d.NeedsRepair = true
	return d.AdviseOnly("%s", advice).AsList()
}
