// Command baseline runs an unmodified scheduler over a dump, and prints its
// messages and the nanoseconds of each phase as JSON.
//
//	go run ./internal/testing/bench/cmd/baseline dump.json
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/testing/bench/baseline"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "baseline:", err)
		os.Exit(1)
	}
}

func run() error {
	timeout := flag.Duration("timeout", time.Hour, "give up after this long")
	flag.Parse()
	if flag.NArg() != 1 {
		return errors.New("usage: baseline [-timeout DURATION] DUMP")
	}
	klog.SetLogger(logr.Discard())
	// A fake watch panics when its channel is full.
	watch.DefaultChanSize = 10_000

	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	report, err := baseline.Run(ctx, flag.Arg(0))
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(report)
}
