// Package fault turns a panic into an error with its stack, so that a bug in podfit never ends
// the program that embeds it.
package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Panic is a recovered panic.
type Panic struct {
	value string
	// stack is that of the goroutine that panicked.
	stack []byte
	// doing says who panicked at what, if that is known.
	doing string
}

func (p *Panic) Error() string {
	return fmt.Sprintf("%s: %s\n%s", cmp.Or(p.doing, "internal error, please report it"), p.value, p.stack)
}

// Of takes what recover returned, and must be called by the deferred function that recovered.
// doing may be empty. A Panic that was raised again keeps its first stack.
func Of(recovered any, doing string) *Panic {
	if earlier, ok := recovered.(*Panic); ok {
		return earlier
	}
	return &Panic{value: fmt.Sprint(recovered), stack: debug.Stack(), doing: doing}
}

// Recover is deferred by every exported function that returns an error, and on every goroutine.
func Recover(err *error) {
	if recovered := recover(); recovered != nil {
		*err = Of(recovered, "")
	}
}

// Is reports whether an error stands for a panic.
func Is(err error) bool { return errors.As(err, new(*Panic)) }

// Each calls do for 0 to n-1, on all cores, until one call fails or panics, or the context ends.
func Each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(goruntime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() (err error) {
			defer Recover(&err)
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, i)
		})
	}
	return group.Wait()
}
