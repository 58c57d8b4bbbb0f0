package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// Cause is why some of a subject's pods cannot run, in a form that other subjects may share.
type Cause struct {
	// Key is equal for the subjects that share the cause.
	Key  Key
	Code Code
	// Own is the sentence about this subject, and Common the one about all that share the cause.
	Own, Common string
	// Heading names its kind, if its code does not say enough, and Event what it follows from. Either may be empty.
	Heading, Event string
	// Indirect is set if it lies with another workload.
	Indirect bool
}

// Causes returns those of a subject that is not OK, each once. There is at least one.
func (c *SubjectContext) Causes() (causes []Cause) {
	for _, pc := range c.Pods {
		own := pc.cause()
		own.Event = pc.event()
		if own.Key != "" && !slices.ContainsFunc(causes, func(other Cause) bool { return other.Key == own.Key }) {
			causes = append(causes, own)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	own := causeIn(c.subject, ranked(c.uncited(c.subject, nil)))
	own.Key, own.Event = cmp.Or(own.Key, ownKey(c.subject, "")), c.Pods[0].event()
	return []Cause{own}
}

// cause returns the main one, or the zero Cause.
func (s *PodContext) cause() Cause { return causeIn(s.Subject, s.Findings()) }

func causeIn(subject *simulate.Subject, findings []Diagnosis) Cause {
	findings = xslices.Filter(findings, func(d Diagnosis) bool { return d.Severity == SeverityCause })
	if len(findings) == 0 {
		return Cause{}
	}
	if i := slices.IndexFunc(findings, func(d Diagnosis) bool { return d.Root != nil }); i >= 0 {
		return *findings[i].Root
	}
	d := findings[max(0, slices.IndexFunc(findings, func(d Diagnosis) bool { return !d.Symptom }))]
	return Cause{Key: d.keyFor(subject), Code: d.Code, Own: d.Summary, Common: cmp.Or(d.Common, d.Summary), Heading: d.Heading}
}

// CausesKey is equal for subjects that have all their causes in common, and not only the first.
func (c *SubjectContext) CausesKey() string {
	var keys []string
	for _, pc := range c.Pods {
		if first := pc.cause(); first.Indirect {
			keys = append(keys, string(first.Key))
			continue
		}
		for _, d := range xslices.Filter(pc.Findings(), func(d Diagnosis) bool { return d.Severity == SeverityCause && !d.Symptom }) {
			keys = append(keys, string(d.keyFor(c.subject)))
		}
	}
	return strings.Join(keys, "\n")
}

// CausedBy makes a finding an effect of another workload's cause.
func (d Diagnosis) CausedBy(key Key) Diagnosis {
	d.Root = &Cause{Key: key, Code: d.Code, Own: d.Summary, Common: d.Summary, Indirect: true}
	return d
}

// Key identifies a cause by the names and numbers that it is about, so that its wording can change freely.
type Key string

// NewKey takes a name for the kind of cause, such as "untolerated-taint", and the facts that tell one from another.
func NewKey(kind string, facts ...string) Key {
	return Key(kind + "\x00" + strings.Join(facts, "\x00"))
}

// Keyed lets other subjects share a cause: those whose diagnoses have the same kind and facts. The report gives one
// sentence for them all, so the facts must include every name and number in that sentence.
// A cause with no key is its subject's alone.
func (d Diagnosis) Keyed(kind string, facts ...string) Diagnosis {
	d.key = NewKey(kind, facts...)
	return d
}

// AlsoKeyed adds facts to the key, for a rule that adds to the shared sentence.
func (d Diagnosis) AlsoKeyed(facts ...string) Diagnosis {
	if d.key != "" {
		d.key = NewKey(string(d.key), facts...)
	}
	return d
}

func (d Diagnosis) keyFor(subject *simulate.Subject) Key {
	return cmp.Or(d.key, ownKey(subject, d.Code))
}

func ownKey(subject *simulate.Subject, code Code) Key {
	return NewKey("subject", subject.Kind, subject.Namespace, subject.Name, string(code))
}

// EndsCause tries a plan. ends is set if the subject then runs, or has another cause.
func (s *PodContext) EndsCause(ctx context.Context, plan fix.Plan) (ends, runs bool, err error) {
	verifier := s.Verifier(s.PodTemplate)
	if len(verifier.Manifests) == 0 {
		return false, false, nil
	}
	outcome, err := verifier.Try(ctx, plan)
	if err != nil || outcome == nil {
		return false, false, fix.Fatal(ctx, err)
	}
	for i := range outcome.Subjects {
		if tried := &outcome.Subjects[i]; !tried.OK && (RefOf(tried) == s.Owner || s.Scope.ReadOnly) {
			c, err := s.ContextOf(tried)
			return err == nil && c.Pods[0].cause().Code != s.cause().Code, false, err
		}
	}
	return true, true, nil
}
