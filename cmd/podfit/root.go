package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/release"
)

const (
	exitOK       = 0
	exitNotOK    = 1
	exitNoAnswer = 2
)

// errNotOK ends a command whose report, already printed, has a subject that is not ok.
var errNotOK = errors.New("a subject is not ok")

// usageError is a mistake in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run executes a command line, whose first word is the program, and returns the exit status.
func run(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	name, args := "podfit", argv[1:]
	switch strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "kubectl-podfit":
		name = "kubectl podfit"
	case "kubectl_complete-podfit":
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := newRoot(name)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errNotOK):
		return exitNotOK
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	case errors.As(err, new(usageError)):
		printMessage(stderr, "podfit: ", err.Error())
		printMessage(stderr, "", fmt.Sprintf("Run '%s --help' for usage.", cmd.CommandPath()))
		return exitNoAnswer
	}
	printMessage(stderr, "podfit: ", err.Error())
	return exitNoAnswer
}

// printMessage indents a message's later lines, so that none can pose as a message of its own.
func printMessage(w io.Writer, lead, message string) {
	for line := range strings.SplitSeq(strings.TrimSpace(message), "\n") {
		_, _ = fmt.Fprintln(w, lead+prose.Printable(strings.ReplaceAll(line, "\t", "  ")))
		lead = "  "
	}
}

func newRoot(name string) *cobra.Command {
	root := &cobra.Command{
		Use:         "podfit",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: name},
		Long: `podfit explains why a Kubernetes pod is Pending or was never created, and what would fix it.
It runs the real scheduler's code on a copy of the cluster's objects, and changes nothing.

To run it as "kubectl podfit", copy or link it onto your PATH under the name kubectl-podfit.`,
		Example: examples(name, `
  # Explain everything that is stuck
  podfit explain --live

  # The same, from a snapshot
  podfit capture -o cluster.yaml
  podfit explain -s cluster.yaml`),
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("podfit {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.AddCommand(newExplain(name), newPlan(name), newCapture(name), newMCP(name), &cobra.Command{
		Use:               "version",
		Short:             "Print podfit's version, and the Kubernetes version of its scheduler",
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "podfit", root.Version)
			return err
		},
	})
	return root
}

// examples spells the program as it was called.
func examples(name, text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\n"), " podfit ", " "+name+" ")
}

func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes no argument, and got %q", cmd.Name(), args[0])
	}
	return nil
}

func version() string {
	own := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		own = build.Main.Version
	}
	return fmt.Sprintf("%s, with the scheduler of Kubernetes %s", own, release.Latest().Version)
}
