package diagnose

import (
	"slices"

	"github.com/podfit/podfit/internal/xslices"
)

// Advice is what only a person can do, and podfit cannot simulate.
type Advice struct {
	Text string
	// Repairs is set if something is broken, so that any change would only work around it.
	Repairs bool
	// TradeOff is set if it gives something up.
	TradeOff bool
	// Steps, if there are any, carry it out.
	Steps []string
}

// Advice returns the advice of all the rules, each once.
func (c *SubjectContext) Advice() []Advice { return c.adviceFor(c.Pods...) }

func (c *SubjectContext) adviceFor(contexts ...*PodContext) []Advice {
	var diagnoses []Diagnosis
	for _, pc := range contexts {
		if pc.isSettled() {
			continue
		}
		diagnoses = slices.Concat(diagnoses, pc.simulated, pc.diagnoses())
		// If the cause is a DaemonSet on which the pod depends, the advice about the nodes is left out.
		if own := pc.cause(); !own.Indirect {
			autoscaled := own.Code == "AwaitingNodes" || own.Code == "PoolRefuses" || own.Code == "PoolLimitReached"
			diagnoses = append(diagnoses, xslices.Filter(advisedOnNodes(pc), func(d Diagnosis) bool { return d.NeedsRepair || !autoscaled })...)
		}
	}
	var all []Advice
	if len(diagnoses) == 0 && slices.ContainsFunc(contexts, (*PodContext).isSettled) {
		return nil
	}
	for _, d := range append(diagnoses, c.uncited(c.subject, diagnoses)...) {
		if i := slices.IndexFunc(all, func(a Advice) bool { return a.Text == d.advice }); i >= 0 {
			all[i].Repairs = all[i].Repairs || d.NeedsRepair
		} else if d.advice != "" && (!d.FallbackAdvice || len(all) == 0) {
			all = append(all, Advice{d.advice, d.NeedsRepair, d.adviceTradesOff, d.adviceSteps})
		}
	}
	return all
}

func (s *PodContext) isSettled() bool {
	return slices.ContainsFunc(s.simulated, func(d Diagnosis) bool { return d.Settles })
}

// advisedOnNodes returns the diagnoses of the candidate nodes, one with advice for each code. A fault of a node counts as
// one to repair first only if the node would then take the pod, or if every candidate has such a fault.
func advisedOnNodes(s *PodContext) (all []Diagnosis) {
	healthy := func(c *NodeSet) bool {
		return !slices.ContainsFunc(s.diagnosesOn(c), func(d Diagnosis) bool { return d.NeedsRepair })
	}
	someHealthy := slices.ContainsFunc(s.Candidates, healthy)
	for _, c := range s.Candidates {
		also := slices.ContainsFunc(s.diagnosesOn(c), func(d Diagnosis) bool { return d.Severity == SeverityCause && !d.NeedsRepair })
		for _, d := range s.diagnosesOn(c) {
			d.NeedsRepair = d.NeedsRepair && (!also || !someHealthy)
			// Nodes that fail for the same kind of reason need the same done.
			if !slices.ContainsFunc(all, func(earlier Diagnosis) bool { return earlier.Code == d.Code && earlier.advice != "" }) {
				all = append(all, d)
			}
		}
	}
	return all
}
