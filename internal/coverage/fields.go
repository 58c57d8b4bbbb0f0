package coverage

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
)

// Field is something about an object that an input may not show.
type Field int

// The fields.
const (
	// Timestamps are exact times, as opposed to rounded ages.
	Timestamps Field = iota
	// Specs are all the fields that admission and the scheduler read.
	Specs
	// Owners are the controllers of the pods on the nodes.
	Owners
	// Layout is the order of an object's lists and which of its fields are set. A JSON patch depends on it.
	Layout
	// ClaimSize is the size and the access modes that a PersistentVolumeClaim asks for.
	ClaimSize
	// Configuration is what a capture redacts: environment values, arguments and annotations.
	Configuration
)

// Shows reports whether the input shows a field of all its objects.
func (c *Coverage) Shows(field Field) bool {
	if field == Configuration {
		return !c.facts.MayBeRedacted
	}
	return !c.described
}

// ObjectShows reports whether one object shows a field. It does not answer for Configuration, which leaves no mark on an object.
func ObjectShows(obj store.Object, field Field) bool {
	if obj.GetAnnotations()[DescribedAt] == "" {
		return true
	}
	switch obj := obj.(type) {
	case *v1.Node:
		return field == Layout
	case *v1.PersistentVolumeClaim:
		return field == ClaimSize && obj.Status.Phase == v1.ClaimBound
	}
	return false
}

// exactlyDescribed are the immutable fields that kubectl describe shows as they are, by kind.
var exactlyDescribed = map[string][]string{
	"Deployment": {"spec.selector"}, "DaemonSet": {"spec.selector"}, "ReplicaSet": {"spec.selector"},
	"StorageClass": {"provisioner", "volumeBindingMode"}, "PersistentVolume": {"volumeMode", "spec.volumeMode"},
}

// ShowsPath reports whether an object shows the field that a validation error is about. If not, an update that
// seems to change the field may not.
func ShowsPath(obj store.Object, path string) bool {
	return ObjectShows(obj, Specs) || slices.Contains(exactlyDescribed[store.KindOf(obj).Kind], path)
}

// DescribedAt is the annotation that the reader puts on an object from kubectl describe. Its value is the time that the
// object's ages count back from.
const DescribedAt = "podfit/described-at"

// StandInNamespace is the namespace of the pods that the reader makes up for the part of a node's total requests that no
// listed pod accounts for.
const StandInNamespace = "unlisted"

// ReadAt returns the time that an object's timestamps were worked out from, if the input gave only ages.
// The time is zero if it does not parse.
func ReadAt(obj store.Object) (at time.Time, fromAges bool) {
	text := obj.GetAnnotations()[DescribedAt]
	if text == "" {
		return time.Time{}, false
	}
	at, _ = time.Parse(time.RFC3339, text)
	return at, true
}
