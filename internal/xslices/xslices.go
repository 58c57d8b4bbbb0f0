// Package xslices has what the standard package slices lacks.
package xslices

// Filter returns the items that pass a test, in a new slice. It returns nil if none does.
func Filter[T any](items []T, passes func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if passes(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
