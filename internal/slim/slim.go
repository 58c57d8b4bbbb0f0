// Package slim is the one place that says which fields of an object podfit keeps.
//
// Start with table.go, which has a row for each kind. The longer rules that it names are in pods.go, templates.go
// and annotations.go. A field that no rule names is kept. All functions change their argument in place.
//
// Which objects are kept at all is another matter: see docs/snapshots.md.
package slim

import "github.com/podfit/podfit/internal/store"

// row holds the rules for objects of type T. Each may be nil.
type row[T store.Object] struct {
	// load drops what no answer depends on. It applies to every snapshot, so also to captures. The decoder shares
	// maps and other values between objects, so it may replace those, but must not write to them.
	load func(T)
	// capture drops what a stored capture does without besides.
	capture func(T)
	// redact blanks what may be secret. It applies to a stored capture, and to a manifest that is compared with one.
	redact func(T)
}

// rules is a row of any type. Its methods do nothing to an object of another type.
type rules interface {
	applyLoad(store.Object)
	applyCapture(store.Object)
	applyRedact(store.Object)
}

func (r row[T]) applyLoad(obj store.Object)    { apply(r.load, obj) }
func (r row[T]) applyCapture(obj store.Object) { apply(r.capture, obj) }
func (r row[T]) applyRedact(obj store.Object)  { apply(r.redact, obj) }

func apply[T store.Object](rule func(T), obj store.Object) {
	if rule == nil {
		return
	}
	if typed, ok := obj.(T); ok {
		rule(typed)
	}
}

// Load applies the table's load rules to an object.
func Load(obj store.Object) {
	for _, r := range table {
		r.applyLoad(obj)
	}
}

// Capture applies the table's capture rules to an object that has been loaded.
func Capture(obj store.Object) {
	for _, r := range table {
		r.applyCapture(obj)
	}
}

// Redact applies the table's redact rules to an object. It does not reach pod templates or the fields of
// a custom workload, which only package workload can find. capture.RedactFields does both.
func Redact(obj store.Object) {
	for _, r := range table {
		r.applyRedact(obj)
	}
}
