package diagnose

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/simulate"
)

// This file quotes what the cluster has recorded. A rule that knows more about a record cites it.
// The others go to Rule.Record, so that every failure is quoted.

// RecordOf returns the subject's first record of a stage that is about an object, or about any if kind is empty.
// It returns nil if there is none.
func (s *PodContext) RecordOf(stage simulate.Stage, kind, name string) *simulate.Record {
	for i, r := range s.Subject.Records {
		if r.Stage == stage && (kind == "" || r.Kind == kind && r.Name == name) {
			return &s.Subject.Records[i]
		}
	}
	return nil
}

// RecordFrom makes a record of a failure that is not the subject's own. It returns nil for nil.
func (s *ClusterContext) RecordFrom(f *observed.Failure) *simulate.Record {
	if f == nil {
		return nil
	}
	r := &simulate.Record{Stage: simulate.Stage(f.Stage), Source: f.Source(), Reason: f.Reason, Message: f.Message, AgeSeconds: s.Observed().AgeOf(f)}
	if r.Kind, r.Name = f.Subject(); f.Event != nil {
		r.Reporter, r.Line = f.Event.Source.Component, coverage.LineOf(f.Event)
	}
	return r
}

// CauseOf returns what a record's message says. The record may be nil.
func CauseOf(r *simulate.Record) message.Cause {
	switch {
	case r == nil:
		return message.Cause{}
	case r.Stage == simulate.StageCreate:
		return message.ParseAs(message.Refusal, r.Message)
	case r.Stage == simulate.StageScaleUp:
		return message.ParseAs(message.Launch, r.Message)
	case r.Kind == "Node":
		return message.ParseAs(message.NodeHealth, r.Message)
	case r.Stage == simulate.StageStart && r.Source == "":
		return message.ParseAs(message.Rejection, r.Message)
	}
	return message.Parse(r.Reason, r.Message)
}

// Cite ends a finding with the words of a record, which may be nil.
func (d Diagnosis) Cite(r *simulate.Record) Diagnosis {
	if r != nil {
		d.Common = cmp.Or(d.Common, d.Summary)
		d.Summary += " " + layout.Citation(r)
		d.Cites = append(slices.Clip(d.Cites), r)
	}
	return d
}

// uncited diagnoses the records that podfit has neither reproduced nor cited, one for each stage, kind and reason.
func (s *ClusterContext) uncited(subject *simulate.Subject, reported []Diagnosis) []Diagnosis {
	type sort struct {
		stage        simulate.Stage
		kind, reason string
	}
	seen := sets.New[sort]()
	for _, d := range reported {
		for _, r := range d.Cites {
			seen.Insert(sort{r.Stage, r.Kind, r.Reason})
		}
	}
	var all []Diagnosis
	// Backwards, since the pod that holds a rollout up is recorded last and says most.
	for i, r := range slices.Backward(subject.Records) {
		if own := (sort{r.Stage, r.Kind, r.Reason}); !r.Reproduced && !seen.Has(own) {
			seen.Insert(own)
			all = append(all, s.diagnoseRecord(&subject.Records[i]).Cite(&subject.Records[i]))
		}
	}
	return all
}

// ReasonOf returns a refusal's message without the name of the object.
func ReasonOf(refusal simulate.Refusal) string {
	if refusal.Cause == nil {
		return refusal.Message
	}
	return refusal.Cause.Error()
}
