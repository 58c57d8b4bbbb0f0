package simtest_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// recorder stands in for a test, and keeps what would have failed it.
type recorder struct {
	testing.TB
	failures []string
	// places are where go test would say that the failures are.
	places   []string
	stopped  bool
	subtests []string
	helpers  []string
	cleanups []func()
}

// record runs a test to its end.
func record(test func(*recorder)) *recorder {
	r := &recorder{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return r
}

// callers returns the stack from the caller's caller up.
func callers() *runtime.Frames {
	stack := make([]uintptr, 32)
	return runtime.CallersFrames(stack[:runtime.Callers(3, stack)])
}

func (r *recorder) Helper() {
	frame, _ := callers().Next()
	r.helpers = append(r.helpers, frame.Function)
}

func (r *recorder) fail(frames *runtime.Frames, message string) {
	frame, more := frames.Next()
	for more && slices.Contains(r.helpers, frame.Function) {
		frame, more = frames.Next()
	}
	r.failures, r.places = append(r.failures, message), append(r.places, frame.File)
}

func (r *recorder) Errorf(format string, args ...any) {
	r.fail(callers(), fmt.Sprintf(format, args...))
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.fail(callers(), fmt.Sprintf(format, args...))
	r.stopped = true
	runtime.Goexit()
}

func (r *recorder) Run(name string, subtest func(*recorder)) bool {
	sub := record(subtest)
	r.subtests, r.failures = append(r.subtests, name), append(r.failures, sub.failures...)
	return len(sub.failures) == 0
}

func (r *recorder) Logf(string, ...any)      {}
func (r *recorder) Cleanup(cleanup func())   { r.cleanups = append(r.cleanups, cleanup) }
func (r *recorder) Context() context.Context { return context.Background() }

// runTest runs an example as go test would, and prints the first line of each failure.
func runTest(test func(t testing.TB)) {
	failures := record(func(r *recorder) { test(r) }).failures
	for _, failure := range failures {
		headline, _, _ := strings.Cut(failure, "\n")
		fmt.Println("FAIL:", headline)
	}
	if len(failures) == 0 {
		fmt.Println("PASS")
	}
}
