package explain

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/simulate"
)

// causeGroup is the subjects that one cause stops, by position.
type causeGroup struct {
	diagnose.Cause
	members []int
	// shared is set once all members have fixes that were verified together.
	shared bool
}

// groupByCause returns the widest first.
func (e *explainer) groupByCause() []*causeGroup {
	var groups []*causeGroup
	type key struct {
		cause diagnose.Key
		event string
	}
	byKey := map[key]*causeGroup{}
	for position, c := range e.cases {
		if e.subjects[position].OK {
			continue
		}
		for _, cause := range c.Causes() {
			g := byKey[key{cause.Key, cause.Event}]
			if g == nil {
				g = &causeGroup{Cause: cause}
				byKey[key{cause.Key, cause.Event}], groups = g, append(groups, g)
			} else if cause.Indirect && (!g.Indirect || len(cause.Own) > len(g.Own)) {
				g.Cause = cause // its words tell the whole chain
			}
			g.members = append(g.members, position)
		}
	}
	for _, g := range groups {
		// The first member is the example, so it must not be one that only its gang holds up.
		if i := slices.IndexFunc(g.members, func(position int) bool { return !e.subjects[position].heldByGang() }); i > 0 {
			g.members[0], g.members[i] = g.members[i], g.members[0]
		}
	}
	slices.SortStableFunc(groups, func(a, b *causeGroup) int { return cmp.Compare(len(b.members), len(a.members)) })
	return groups
}

func (e *explainer) rootCauses(groups []*causeGroup) (causes []RootCause) {
	for _, g := range groups {
		cause := RootCause{Code: Code(g.Code), Summary: g.Common, SharedFixes: g.shared && len(g.members) > 1}
		cause.Heading = cmp.Or(g.Event, g.Heading, headingOf(cause.Code))
		if len(g.members) == 1 {
			cause.Summary = g.Own
		}
		for _, position := range g.members {
			cause.Subjects = append(cause.Subjects, e.subjects[position].ref())
		}
		causes = append(causes, cause)
	}
	return causes
}

func (s *Subject) ref() SubjectRef { return SubjectRef{s.Kind, s.Namespace, s.Name} }

func (s *Subject) heldByGang() bool {
	return s.Gang != nil && !slices.ContainsFunc(s.Pods, func(r simulate.PodResult) bool { return !r.Placed() && !r.WaitsForGang })
}
