// Package conformance holds podfit against what a real control plane did with the
// cases in testdata/cases, and checks that the form of an input changes no answer.
// It consists of tests, which use only the public API.
package conformance
