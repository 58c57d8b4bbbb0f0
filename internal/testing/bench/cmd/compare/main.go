//go:build unix

// Command compare builds podfit and the baseline, runs one after the other on the
// same generated dump, and prints their time, peak memory and the ratios. Run it
// from inside the module. Arguments after the flags go to "podfit explain".
//
//	go run ./internal/testing/bench/cmd/compare -nodes 1000 -pending 400 -specs 40
//	go run ./internal/testing/bench/cmd/compare -nodes 200 -format yaml -- --no-fixes
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

const module = "github.com/podfit/podfit"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	config := dumpgen.Flags(flag.CommandLine)
	flag.Parse()
	if config.Pending == 0 {
		return errors.New("there is nothing to compare without pending pods")
	}
	home, err := os.MkdirTemp("", "podfit-compare")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()

	if _, err := measure(os.Stderr, 0, "go", "build", "-o", home,
		module+"/cmd/podfit", module+"/internal/testing/bench/cmd/baseline", module+"/internal/testing/bench/cmd/dumpgen"); err != nil {
		return err
	}

	// A child's peak memory starts at its parent's, so the dump is generated in a
	// child too, and this command links no scheduler.
	dump := filepath.Join(home, "dump."+string(config.Format))
	dumpArgs := []string{"-o", dump}
	flag.Visit(func(f *flag.Flag) { dumpArgs = append(dumpArgs, "-"+f.Name, f.Value.String()) })
	if _, err := measure(os.Stderr, 0, filepath.Join(home, "dumpgen"), dumpArgs...); err != nil {
		return err
	}
	info, err := os.Stat(dump)
	if err != nil {
		return err
	}
	fmt.Printf("%d nodes x %d pods, %d pending (%d specs), %.0f MB of %s, %d cores\n\n", config.Nodes, config.PodsPerNode,
		config.Pending, config.Specs, float64(info.Size())/1e6, config.Format, runtime.GOMAXPROCS(0))

	const somePodsDoNotFit = 1
	ours, err := measure(io.Discard, somePodsDoNotFit, filepath.Join(home, "podfit"),
		append([]string{"explain", "-s", dump}, flag.Args()...)...)
	if err != nil {
		return err
	}
	var report bytes.Buffer
	theirs, err := measure(&report, 0, filepath.Join(home, "baseline"), dump)
	if err != nil {
		return err
	}
	var phases struct{ Decode, Start, Schedule time.Duration }
	if err := json.Unmarshal(report.Bytes(), &phases); err != nil {
		return fmt.Errorf("reading the baseline's report: %w", err)
	}

	fmt.Printf("%-18s %9s %9s %10s\n", "", "time", "CPU", "peak RSS")
	theirs.print("baseline")
	ours.print("podfit")
	fmt.Printf("%-18s %8.1fx %8.1fx %9.1fx\n\n", "baseline / podfit",
		theirs.wall.Seconds()/ours.wall.Seconds(), theirs.cpu.Seconds()/ours.cpu.Seconds(), theirs.peakBytes/ours.peakBytes)
	fmt.Printf("baseline: decode %.2f s, start %.2f s, schedule %.2f s (%.2f ms a pod)\n",
		phases.Decode.Seconds(), phases.Start.Seconds(), phases.Schedule.Seconds(), phases.Schedule.Seconds()*1e3/float64(config.Pending))
	return nil
}

type cost struct {
	wall, cpu time.Duration
	peakBytes float64
}

func (c cost) print(name string) {
	fmt.Printf("%-18s %7.2f s %7.2f s %7.0f MB\n", name, c.wall.Seconds(), c.cpu.Seconds(), c.peakBytes/1e6)
}

// measure runs a program to its end, which must have the wanted exit status.
func measure(stdout io.Writer, wantStatus int, program string, args ...string) (cost, error) {
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr = stdout, os.Stderr
	began := time.Now()
	err := command.Run()
	wall, state := time.Since(began), command.ProcessState
	if state == nil {
		return cost{}, err
	}
	if state.ExitCode() != wantStatus {
		return cost{}, fmt.Errorf("%s: %s, want exit status %d", filepath.Base(program), state, wantStatus)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024 // only macOS counts bytes
	}
	return cost{wall, state.UserTime() + state.SystemTime(), peak}, nil
}
