package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

func newCapture(name string) *cobra.Command {
	var output string
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	// Migration would move the user's files.
	rules.MigrationRules = nil
	cmd := &cobra.Command{
		Use:   "capture [-o FILE]",
		Short: "Take a snapshot of a live cluster",
		Long: `Take a snapshot of a live cluster, found as kubectl finds it.

It only lists, in all namespaces; a kind that may not be listed becomes a warning. The snapshot
is a Kubernetes List with no Secrets, environment values, commands or arguments, and no
ConfigMaps but cluster-autoscaler's status and the parameters of admission policies.`,
		Example: examples(name, `
  podfit capture --context prod -o cluster.yaml
  podfit capture | podfit explain -s -`),
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return capture(cmd, clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), output)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&output, "output", "o", "-", "`FILE` to replace with the snapshot, or - for standard output")
	flags.StringVar(&rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	kubectlFlags := clientcmd.RecommendedConfigOverrideFlags("")
	// A snapshot of one namespace would miss the pods that fill its nodes.
	kubectlFlags.ContextOverrideFlags.Namespace = clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(overrides, flags, kubectlFlags)
	return cmd
}

func capture(cmd *cobra.Command, kubeconfig clientcmd.ClientConfig, output string) error {
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster is configured: set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return err
	}
	// The default of five requests a second would spend a minute on the pages of a large cluster.
	config.QPS, config.Burst = 50, 100
	config.UserAgent, config.WarningHandler = "podfit", rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	snap, err := snapshot.Capture(cmd.Context(), client)
	if err != nil {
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
