package rule

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file quotes what the cluster has recorded. A rule that knows more about a record cites
// it; those that none cites are told here, so that no failure goes unquoted.

// recordOf returns the subject's first at a stage that is about an object, or about any if kind is
// empty. It is nil if there is none.
func (s *PodContext) recordOf(stage simulate.Stage, kind, name string) *simulate.Record {
	for i, r := range s.subject.Records {
		if r.Stage == stage && (kind == "" || r.Kind == kind && r.Name == name) {
			return &s.subject.Records[i]
		}
	}
	return nil
}

// cite ends a finding with the words of a record, which may be nil.
func (d Diagnosis) cite(r *simulate.Record) Diagnosis {
	if r != nil {
		d.common = cmp.Or(d.common, d.Summary)
		d.Summary += fmt.Sprintf(" %s says: %s", prose.Sentence(layout.Source(r)), prose.Quote(r.Reason, r.Message))
		d.cites = append(slices.Clip(d.cites), r)
	}
	return d
}

// uncited tells of the records that podfit neither reproduces nor has cited, one of each sort.
func uncited(subject *simulate.Subject, told []Diagnosis) []Diagnosis {
	type sort struct {
		stage        simulate.Stage
		kind, reason string
	}
	seen := sets.New[sort]()
	for _, d := range told {
		for _, r := range d.cites {
			seen.Insert(sort{r.Stage, r.Kind, r.Reason})
		}
	}
	var all []Diagnosis
	// Backwards, since the pod that holds a rollout up is recorded last and says most.
	for i, r := range slices.Backward(subject.Records) {
		if own := (sort{r.Stage, r.Kind, r.Reason}); !r.Reproduced && !seen.Has(own) {
			seen.Insert(own)
			all = append(all, quoteRecord(&subject.Records[i]).cite(&subject.Records[i]))
		}
	}
	return all
}

func quoteRecord(r *simulate.Record) Diagnosis {
	switch {
	case r.Stage == simulate.StageCreate:
		return found("RefusalRecorded", rankRefusal, "The cluster refuses its new pods, so one that goes may not come back.")
	case r.Stage == simulate.StageScaleUp:
		return found("ScaleUpRefused", rankSymptom, "The autoscaler adds no node for it.")
	case r.Stage == simulate.StageProvision:
		return found("WaitingOnProvisioner", rankHold, "Claim %s gets no volume.", r.Name).advise(provisionerErrorAdvice, r.Name)
	case r.Stage == simulate.StageRollout && r.Kind == "Pod":
		return found("RolloutStopped", rankHold, "The rollout goes no further until %s is ready.", r.Name).
			advise("find out why %s is not ready, or roll back", r.Name)
	case r.Stage == simulate.StageRollout:
		d := found("RolloutStopped", rankSymptom, "Its controller has given up on the rollout.").
			advise("find out why its new pods do not become ready, or roll back")
		d.fallbackAdvice = true
		return d
	case r.Stage == simulate.StageStart && r.Kind == "Node":
		return found("WaitingOnKubelet", rankHold, "Node %s is not ready, so no pod starts there.", r.Name).
			advise(deadNodeAdvice, r.Name)
	case r.Stage == simulate.StageStart:
		return found("WaitingOnKubelet", rankHold, "%s got a node and did not start.", r.Name).advise(kubeletAdvice, r.Name)
	}
	return found("MessageDiffers", rankNote, "The cluster records another failure than podfit finds.")
}

// injected says what new pods are given besides their template.
func injected(s *PodContext) []Diagnosis {
	added := s.subject.Injected
	if added == nil {
		return nil
	}
	return found("Injected", rankNote, "Something gives its pods %s: %s has what the template lacks. New pods are simulated alike.",
		prose.List(describeAdditions(added.Containers, added.NodeSelector, added.Tolerations)), added.Pod).asList()
}

// describeAdditions words what pods are given.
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

// isInjected reports whether a container is one that the workload's owner cannot edit.
func (s *PodContext) isInjected(container string) bool {
	return s.subject.Injected != nil && slices.Contains(s.subject.Injected.Containers, container) ||
		slices.ContainsFunc(s.subject.Mutations, func(m predicates.Mutation) bool { return slices.Contains(m.Containers, container) })
}
