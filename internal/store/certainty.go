package store

// Certainty is what an input shows of a fact about the cluster.
type Certainty int

// The certainties.
const (
	Unknown Certainty = iota
	Yes
	No
)
