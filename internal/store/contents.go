package store

// Contents is what a snapshot.Snapshot is made of. That type is defined as this one,
// so podfit's packages convert to it while callers see no fields.
type Contents struct {
	objects Store
	origin  Store
	facts   *Facts
}

// Facts is what a snapshot knows besides its objects.
type Facts struct {
	// ServerVersion is the API server's recorded version, such as "v1.34.3", or "".
	ServerVersion string
	// Warnings were raised while reading or capturing.
	Warnings []Warning
	// Listed holds the kinds of which the source shows a whole list, even an empty one.
	// Having no object of such a kind is a fact about the cluster, not a gap.
	Listed map[*Kind]bool
}

// Warning says what a snapshot lacks.
type Warning struct{ Code, Message string }

// The codes of the warnings from reading and capturing.
const (
	UnknownField     = "UnknownField"
	UnsupportedType  = "UnsupportedType"
	DuplicateObject  = "DuplicateObject"
	PartialList      = "PartialList"
	EmptyInput       = "EmptyInput"
	CaptureForbidden = "CaptureForbidden"
	CaptureNotServed = "CaptureNotServed"
)

// NewContents holds the objects as the user supplied them, before any defaulting.
func NewContents(objects Store, facts Facts) *Contents {
	return &Contents{objects: objects, origin: objects, facts: &facts}
}

// Derive returns contents with other objects and the same origin and facts.
func (c *Contents) Derive(objects Store) *Contents {
	return &Contents{objects: objects, origin: c.origin, facts: c.facts}
}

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
