// Podfit explains, offline, why a Kubernetes pod is Pending or was never created.
//
// Run "podfit help" for its commands. Named kubectl-podfit, it works as "kubectl podfit".
package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// interruptGrace is how long an interrupted command gets to tidy up. A read of a terminal
// or a write to a full pipe does not end by itself.
const interruptGrace = time.Second

// hasAnswer is set once an interrupt leaves causes to print. That gets reportGrace more, or until a second interrupt.
var hasAnswer atomic.Bool

const reportGrace = 30 * time.Second

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		if time.Sleep(interruptGrace); hasAnswer.Load() {
			time.Sleep(reportGrace)
		}
		os.Exit(exitNoAnswer)
	})
	os.Exit(run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}
