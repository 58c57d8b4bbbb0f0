package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has

	"github.com/podfit/podfit/internal/input/capture"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
)

func newCapture(name string) *cobra.Command {
	var output, namespace string
	var key keyFile
	var timeout time.Duration
	connection := newConnection()
	cmd := &cobra.Command{
		Use:   "capture [-o FILE]",
		Short: "Save a snapshot of a live cluster to a file",
		Long: `Save a snapshot of the cluster that kubectl uses now, for "podfit explain -s" and "podfit plan".

It only reads. It lists objects in all namespaces. If you may not list a kind in all of them, it
tries the namespace of -n, and warns about what it could not list.

The snapshot is a Kubernetes List. It leaves out Secrets, and the commands, arguments and
environment values of containers. It keeps only two sorts of ConfigMap: the status of
cluster-autoscaler, and the parameters of admission policies.`,
		Example: examples(name, `
  podfit capture --context prod -o cluster.yaml
  podfit capture | podfit explain -s -`),
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout < 0 {
				return usagef("--timeout is negative")
			}
			return writeCapture(cmd, connection, capture.Options{Namespace: namespace, Key: key.key, Timeout: timeout}, output)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&output, "output", "o", "-", "write the snapshot to this `FILE`, replacing it; - is standard output")
	flags.StringVarP(&namespace, "namespace", "n", "", "the `NAMESPACE` to read if you may not read all of them")
	flags.Var(&key, "key-file", "hash the left-out values with the secret key in this `FILE`, so that 'explain -f' can tell if they change")
	flags.DurationVar(&timeout, "timeout", 0, "stop waiting for the API server after this `DURATION`, such as 30s")
	flags.AddFlagSet(connection.flags)
	return cmd
}

func writeCapture(cmd *cobra.Command, connection *connection, options capture.Options, output string) error {
	live, err := connection.open()
	if err != nil {
		return err
	}
	status := newStatusLine(cmd.ErrOrStderr())
	options.Progress = status.listing
	snap, err := live.snapshot(cmd.Context(), options)
	if status.clear(); err != nil {
		return err
	}
	lines, _ := store.Digest((*store.Contents)(snap).Facts().Warnings)
	for _, line := range lines {
		printMessage(cmd.ErrOrStderr(), "Warning: ", line)
	}
	if output == "-" {
		return snap.Write(cmd.OutOrStdout())
	}
	if err := snap.WriteFile(output); err != nil {
		return err
	}
	printMessage(cmd.ErrOrStderr(), "",
		fmt.Sprintf("Wrote %s and %s to %s.", prose.Count(len(snap.Nodes()), "node"), prose.Count(len(snap.Pods()), "pod"), output))
	return nil
}
