package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// timeLimit is the value of --timeout. Zero is none.
type timeLimit time.Duration

// from returns a context that ends when the time is up.
func (l timeLimit) from(ctx context.Context) (context.Context, context.CancelFunc) {
	if l > 0 {
		return context.WithTimeout(ctx, time.Duration(l))
	}
	return context.WithCancel(ctx)
}

// forServer returns how much longer to wait for the API server, or 0 for ever. It keeps a fifth of the time back, so that a request
// which stalls still leaves an answer.
func (l timeLimit) forServer(until context.Context) time.Duration {
	if deadline, bounded := until.Deadline(); bounded && l > 0 {
		return max(1, time.Until(deadline)-time.Duration(l/5))
	}
	return time.Duration(l)
}

// inTime does work without which there is no answer. until is from l.from, and doing names the work for the error.
func inTime[T any](until context.Context, l timeLimit, doing string, work func() (T, error)) (none T, _ error) {
	if l == 0 {
		return work()
	}
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := work()
		done <- result{value, err}
	}()
	// The work ends with its context, unless it waits on a pipe or a terminal.
	const grace = 200 * time.Millisecond
	var got result
	select {
	case got = <-done:
	case <-until.Done():
		select {
		case got = <-done:
		case <-time.After(grace):
			got.err = until.Err()
		}
	}
	if errors.Is(got.err, context.DeadlineExceeded) && until.Err() != nil {
		return none, fmt.Errorf("the --timeout of %s ran out while %s, so there is no answer; give a longer one", time.Duration(l), doing)
	}
	return got.value, got.err
}
