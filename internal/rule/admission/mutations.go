package admission

import (
	"fmt"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
)

// Mutated notes what mutating policies, optional admission plugins or a dry run add to the pods.
func Mutated(s *diagnose.PodContext) (all []diagnose.Diagnosis) {
	for _, m := range s.Subject.Mutations {
		who := string(m.Step) + " " + m.Policy
		if m.Step == predicates.DryRun {
			who = "In a dry run, the API server"
		} else if m.Policy == "" {
			who = "The admission plugin " + string(m.Step)
		}
		if m.Inferred != "" {
			who += " (inferred: " + m.Inferred + ")"
		}
		parts := describeAdditions(m.Containers, m.NodeSelector, m.Tolerations)
		if len(m.Fields) > 0 {
			parts = append(parts, "its own "+prose.List(m.Fields))
		}
		all = append(all, diagnose.Found("Injected", diagnose.RankNote, "%s gives its pods %s.", who, prose.List(parts)))
	}
	return all
}

// Injected notes what existing pods have that their template lacks, such as a sidecar from a webhook.
func Injected(s *diagnose.PodContext) []diagnose.Diagnosis {
	added := s.Subject.Injected
	if added == nil {
		return nil
	}
	parts := describeAdditions(added.Containers, added.NodeSelector, added.Tolerations)
	for _, r := range added.Requests {
		// An autoscaler's request is expected. A finding about a node's resources tells of it where it matters.
		if r.Autoscaler == "" && !s.Subject.OK || len(s.Refusals()) > 0 {
			parts = append(parts, fmt.Sprintf("a request for %s %s", prose.Amount(r.Value), r.Resource))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return diagnose.Found("Injected", diagnose.RankNote,
		"Something such as a webhook adds %s to its pods, as pod %s shows. podfit adds the same to new pods.", prose.List(parts), added.Pod).AsList()
}

// describeAdditions returns a phrase for each list that is not empty, such as "the container istio-proxy".
func describeAdditions(containers, selector, tolerations []string) (parts []string) {
	for _, part := range []struct {
		noun  string
		items []string
	}{{"container", containers}, {"node selector", selector}, {"toleration", tolerations}} {
		if len(part.items) > 0 {
			parts = append(parts, "the "+prose.Pick(len(part.items), part.noun, part.noun+"s")+" "+prose.Few(part.items))
		}
	}
	return parts
}
