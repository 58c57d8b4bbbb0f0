package store

import (
	"slices"

	"github.com/podfit/podfit/internal/prose"
)

// Contents is what a snapshot.Snapshot is made of. That type is defined as this one,
// so podfit's packages convert to it while callers see no fields.
type Contents struct {
	objects Store
	origin  Store
	facts   *Facts
	// whatIf words the first changes, and changes counts them all.
	whatIf  []string
	changes int
	// early are Events about pods that the snapshot lacks, and may yet be given.
	early []Object
}

// These stand among the Inputs for what was piped in, and for what was listed.
const (
	StandardInput = "standard input"
	LiveCluster   = "the live cluster"
)

// Facts is what a snapshot knows besides its objects.
type Facts struct {
	// Inputs are the paths that it was loaded from.
	Inputs []string
	// ServerVersion is the API server's recorded version, such as "v1.34.3", or "".
	ServerVersion string
	// MayBeRedacted is set for a capture, and for any file that podfit wrote.
	MayBeRedacted bool
	// Warnings were raised while reading or capturing.
	Warnings []Warning
	// Listed holds the kinds of which the source shows a whole list, even an empty one.
	// Having no object of such a kind is a fact about the cluster, not a gap. For Events,
	// of which few are kept, it is enough that the source had any.
	Listed map[*Kind]bool
	// ListedIn is Listed for single namespaces.
	ListedIn map[KindIn]bool
	// Partial holds the kinds of which the source is known to leave objects out, as a collector does that keeps only some.
	// Listed and ListedIn outrank it.
	Partial map[*Kind]bool
}

// KindIn is one kind in one namespace.
type KindIn struct {
	Kind      *Kind
	Namespace string
}

// Warns reports whether one of the warnings has a code.
func (f Facts) Warns(code string) bool {
	return slices.ContainsFunc(f.Warnings, func(w Warning) bool { return w.Code == code })
}

// NewContents holds the objects as the user supplied them, before any defaulting.
func NewContents(objects Store, facts Facts) *Contents {
	return &Contents{objects: objects, origin: objects, facts: &facts}
}

// AsLoaded returns the contents without those changes.
func (c *Contents) AsLoaded() *Contents {
	return &Contents{objects: c.origin, origin: c.origin, facts: c.facts}
}

// SameOrigin reports whether two contents derive from one.
func (c *Contents) SameOrigin(other *Contents) bool { return c.facts == other.facts }

// Objects returns the objects as supplied.
func (c *Contents) Objects() Store { return c.objects }

// Origin returns the objects as first loaded, which is what a dumped quota's usage counts.
func (c *Contents) Origin() Store { return c.origin }

// Facts returns what is known besides the objects.
func (c *Contents) Facts() Facts {
	if c.facts == nil {
		return Facts{}
	}
	return *c.facts
}

// WithFacts returns the same objects and changes, with other facts.
func (c *Contents) WithFacts(facts Facts) *Contents {
	next := *c
	next.facts = &facts
	return &next
}

// Derive returns contents with other objects and the same origin and facts. change words the difference.
func (c *Contents) Derive(objects Store, change string) *Contents {
	const mostWorded = 20
	next := *c
	if next.objects, next.changes = objects, c.changes+1; next.changes <= mostWorded {
		next.whatIf = append(slices.Clip(c.whatIf), change)
	}
	return &next
}

// WhatIf returns the changes since the origin, in words. Its last entry counts those of a long history.
func (c *Contents) WhatIf() []string {
	if more := c.changes - len(c.whatIf); more > 0 {
		return append(slices.Clip(c.whatIf), prose.Count(more, "further change"))
	}
	return c.whatIf
}

// EarlyEvents returns those that WithEarlyEvents has set aside.
func (c *Contents) EarlyEvents() []Object { return c.early }

// WithEarlyEvents sets aside the last few of some Events, for the pods that a caller may add next. No answer reads them.
func (c *Contents) WithEarlyEvents(events []Object) *Contents {
	const most = 1000
	next := *c
	next.early = slices.Clone(events[max(0, len(events)-most):])
	return &next
}
