package rule

import (
	"cmp"
	"slices"
	"strings"
)

// Cause is why some of a subject's pods cannot run, in a form that other subjects may share.
type Cause struct {
	// Key is equal for causes that are one.
	Key  string
	Code Code
	// Own is about this subject, and Common about all that have the cause.
	Own, Common string
	// Indirect is set if it lies with another workload.
	Indirect bool
}

// Causes returns those of a subject that is not OK, each once. There is at least one.
func (c *SubjectContext) Causes() (causes []Cause) {
	for _, scene := range c.pods {
		own := scene.cause()
		if own.Key != "" && !slices.ContainsFunc(causes, func(other Cause) bool { return other.Key == own.Key }) {
			causes = append(causes, own)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	own := causeIn(ranked(uncited(c.subject, nil)))
	own.Key = cmp.Or(own.Key, c.subject.Kind+"/"+c.subject.Namespace+"/"+c.subject.Name)
	return []Cause{own}
}

// cause is the zero Cause if the scene has none.
func (s *PodContext) cause() Cause { return causeIn(s.findings()) }

func causeIn(findings []Diagnosis) Cause {
	findings = where(findings, func(d Diagnosis) bool { return d.Severity == severityCause })
	if len(findings) == 0 {
		return Cause{}
	}
	if i := slices.IndexFunc(findings, func(d Diagnosis) bool { return d.root != nil }); i >= 0 {
		return *findings[i].root
	}
	d := findings[max(0, slices.IndexFunc(findings, func(d Diagnosis) bool { return !d.symptom }))]
	common := cmp.Or(d.common, d.Summary)
	return Cause{Key: common, Code: d.Code, Own: d.Summary, Common: common}
}

// CausesKey is equal for subjects that have all their causes in common, and not only the first.
func (c *SubjectContext) CausesKey() string {
	var keys []string
	for _, scene := range c.pods {
		if first := scene.cause(); first.Indirect {
			keys = append(keys, first.Key)
			continue
		}
		for _, d := range where(scene.findings(), func(d Diagnosis) bool { return d.Severity == severityCause && !d.symptom }) {
			keys = append(keys, cmp.Or(d.common, d.Summary))
		}
	}
	return strings.Join(keys, "\n")
}

// causedBy makes a finding an effect of another workload's cause.
func (d Diagnosis) causedBy(key string) Diagnosis {
	d.root = &Cause{Key: key, Code: d.Code, Own: d.Summary, Common: d.Summary, Indirect: true}
	return d
}
