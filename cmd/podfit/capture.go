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
		Short: "Take a snapshot of a live cluster",
		Long: `Take a snapshot of a live cluster, found as kubectl finds it.

It only reads, in all namespaces or else in that of -n; a kind that may not be listed becomes a
warning. The snapshot is a Kubernetes List with no Secrets, environment values, commands or
arguments, and no ConfigMaps but cluster-autoscaler's status and the parameters of admission policies.`,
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
	flags.StringVarP(&output, "output", "o", "-", "`FILE` to replace with the snapshot, or - for standard output")
	flags.StringVarP(&namespace, "namespace", "n", "", "list in this `NAMESPACE` what may not be listed in all")
	flags.Var(&key, "key-file", "keep a digest of the values that are taken out of each template, keyed with the secret in this `FILE`")
	flags.DurationVar(&timeout, "timeout", 0, "give up the lists that have not ended after this `DURATION`, such as 30s")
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
