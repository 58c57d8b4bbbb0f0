package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/podfit/podfit/explain"
)

type explainFlags struct {
	question
	whatIf
	source
	nodeTemplates, values []string
	output                format
	kubernetesVersion     string
	captureKey            keyFile
	schedulerConfig       string
	// admissionPlugins is nil unless the flag is given.
	admissionPlugins   []string
	noFixes, noMatrix  bool
	strict, all, watch bool
	instanceTypes      string
	allowScaleUp       bool
	timeout            timeLimit
	cpuProfile         string
}

func newExplain(name string) *cobra.Command {
	f := explainFlags{output: formatText, source: source{connection: newConnection()}}
	cmd := &cobra.Command{
		Use:   "explain [POD... | KIND NAME... | KIND/NAME... | -l SELECTOR] (--live | -s SNAPSHOT...) [-f MANIFEST...]",
		Short: "Explain why pods are Pending or missing, or whether manifests would fit",
		Long: `Explain why pods are Pending or missing, or whether manifests would fit. It changes nothing.

Say where the cluster comes from:
  --live       the cluster that kubectl uses now
  -s PATH      a snapshot: a file from "podfit capture" or "kubectl get -o yaml", or any
               pasted text with Events, kubectl's tables or the output of "kubectl describe"

Then say what to explain:
  nothing      every pod that cannot start, and every workload that lacks pods or whose
               rollout has stopped
  names, -l    only those pods and workloads, named or selected as for kubectl
  -f PATH      manifests that you are about to apply: would their pods run?

You can repeat -s and -f. A PATH is a file, a folder, an archive, or "-" for standard input.

Exit status: 0 if all is well, 1 if a workload has a problem, 2 if podfit cannot answer.`,
		Example: examples(name, `
  # Everything that is stuck
  podfit explain --live

  # One pod, one workload, or all that have a label
  podfit explain web-5d8f7c-x2k9p -n shop --live
  podfit explain deploy/web -n shop --live
  podfit explain -l app=web -A --live

  # From a snapshot, or from a pasted message or ticket
  podfit explain -s cluster.yaml
  podfit explain -s ticket.md

  # Would this release fit? Write the answer as a comment for a pull request
  helm template ./chart | podfit explain -s cluster.yaml -f - -n shop -o markdown

  # Would it run if a node had a label?
  podfit explain -s cluster.yaml --label worker-1=disk=ssd

  # How many more replicas fit? Does everything survive a drain?
  podfit explain deploy/web -n shop -s cluster.yaml --headroom
  podfit explain -s cluster.yaml --drain worker-1`),
		ValidArgsFunction: f.completeSubjects,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd.Flags(), args); err != nil {
				return err
			}
			return profiled(f.cpuProfile, func() error { return f.run(cmd) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.addInputFlags(flags)
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in every namespace, whichever one your kubeconfig names")
	flags.StringVarP(&f.selector, "selector", "l", "", "explain the workloads and pods that match this label `SELECTOR`, such as app=web")
	flags.BoolVar(&f.watch, "watch", false, "with --live, keep checking until all is well, and print the report whenever it changes")
	flags.VarP(&f.output, "output", "o", "the report's format: text, json, compact-json, markdown, html, sarif, github or junit")
	flags.StringArrayVar(&f.values, "values", nil, "with -f, your Helm values `FILE`, so that a fix can name the line to change in it")
	flags.BoolVar(&f.all, "all", false, "print the long report, with every workload, finding and command (for all namespaces, use -A)")
	flags.BoolVar(&f.noFixes, "no-fixes", false, "print only the causes, which is faster")
	flags.DurationVar((*time.Duration)(&f.timeout), "timeout", 0,
		"stop after this `DURATION`, such as 30s, and print what is known; exit 2 if there is no verdict by then")
	flags.BoolVar(&f.noMatrix, "no-matrix", false, "leave out the table that shows which rule rejects which node")
	f.addSimulationFlags(flags)
	flags.BoolVar(&f.headroom, "headroom", false, "count how many more replicas of one workload fit")
	flags.StringArrayVar(&f.drain, "drain", nil, "check whether the pods would run elsewhere if these `NODES` were drained (names, or a label selector)")
	flags.StringArrayVar(&f.loseNodes, "lose-node", nil, "check whether the pods would run elsewhere if these `NODES` failed (names, or a label selector)")
	flags.StringSliceVar(&f.loseZones, "lose-zone", nil, "check whether the pods would run elsewhere if every node in this `ZONE` failed")
	f.addWhatIfFlags(flags)
	flags.BoolVar(&f.dryRun, "server-dry-run", false,
		"with --live and -f, send the pods to the API server as a dry run, to see what admission webhooks do to them")
	f.addHiddenAndConnectionFlags(flags)
	f.registerCompletions(cmd)
	return cmd
}

// addInputFlags adds those that say what is read, and how strictly.
func (f *explainFlags) addInputFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&f.live, "live", false, "read the cluster that kubectl uses now, instead of a snapshot")
	flags.StringArrayVarP(&f.snapshots, "snapshot", "s", nil, "read the cluster from the snapshot or the pasted text at this `PATH`")
	flags.StringArrayVarP(&f.manifests, "filename", "f", nil, "simulate applying the manifests at this `PATH`")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "look only in this `NAMESPACE`; with -f, the namespace for manifests that have none")
	flags.StringVar(&f.helmRelease, "helm-release", "",
		"with -f, simulate upgrading the Helm release with this `NAME`, which deletes what the manifests no longer have")
	flags.BoolVar(&f.newOnly, "new-only", false, "with -f, fail only on problems that the manifests cause or make worse")
	flags.BoolVar(&f.strict, "strict", false, "exit 2 if podfit could not check something that the answer depends on")
	flags.BoolVar(&f.whole, "whole", false, "trust that the snapshot is complete: an object that is not in it does not exist")
}

func (f *explainFlags) addHiddenAndConnectionFlags(flags *pflag.FlagSet) {
	flags.AddFlagSet(f.connection.flags)
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to this `FILE`")
	flags.Lookup("cpuprofile").Hidden = true
}

// addSimulationFlags adds those that say how the cluster's control plane is set up.
func (f *explainFlags) addSimulationFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubernetesVersion, "kubernetes-version", "", "print the scheduler's messages as this Kubernetes `VERSION` does (default: the cluster's)")
	flags.Var(&f.captureKey, "key-file", "the key `FILE` given to 'podfit capture', to tell whether manifests change a container's args or env")
	flags.StringVar(&f.schedulerConfig, "scheduler-config", "", "use the KubeSchedulerConfiguration in this `FILE`")
	flags.StringSliceVar(&f.admissionPlugins, "admission-plugins", nil,
		"the optional admission `PLUGINS` that your API server runs (default: guessed from the cluster)")
	flags.StringVar(&f.instanceTypes, "instance-types", "", "a JSON `FILE` of the instance types that Karpenter can launch")
	flags.BoolVar(&f.allowScaleUp, "allow-scale-up", false, "count a workload as ok if the cluster's autoscaler would add nodes for it")
	flags.StringArrayVar(&f.nodeTemplates, "node-template", nil, "a `FILE` with one example Node for each node pool that is scaled to zero")
}

// check finds mistakes in the command line before anything is read.
func (f *explainFlags) check(flags *pflag.FlagSet, args []string) error {
	// An unset shell variable must not turn one question into another, which might pass.
	for _, name := range []string{"drain", "lose-node", "lose-zone", "helm-release", "selector"} {
		if !flags.Changed(name) {
			continue
		}
		values := []string{flags.Lookup(name).Value.String()}
		if list, repeats := flags.Lookup(name).Value.(pflag.SliceValue); repeats {
			values = list.GetSlice()
		}
		if len(values) == 0 || slices.Contains(values, "") {
			return usagef("--%s is empty", name)
		}
	}
	for _, name := range []string{"helm-release", "new-only", "values"} {
		if flags.Changed(name) && len(f.manifests) == 0 {
			return usagef("--%s needs -f", name)
		} else if flags.Changed(name) && f.headroom && name != "values" {
			return usagef("--%s does not go with --headroom", name)
		}
	}
	if f.watch && !f.live {
		return usagef("--watch needs --live")
	} else if f.watch && !slices.Contains([]format{formatText, formatJSON, formatCompact}, f.output) {
		return usagef("--watch prints text or json")
	}
	if f.timeout < 0 {
		return usagef("--timeout is negative")
	}
	if f.headroom && f.allowScaleUp {
		return usagef("--headroom counts the room on the nodes that there are, so it does not go with --allow-scale-up")
	}
	if err := f.checkSource(len(f.manifests) > 0); err != nil {
		return err
	}
	paths := slices.Concat(f.snapshots, f.manifests, f.nodeTemplates)
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return usagef(`"-" is given twice, and standard input can be read only once`)
	}
	if err := f.parseQuestion(args); err != nil {
		return err
	}
	return f.parseWhatIf(f.namespace)
}

func (f *explainFlags) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	until, cancel := f.timeout.from(ctx)
	defer cancel()
	in, err := f.prepareInTime(until, cmd.InOrStdin())
	if err != nil {
		return err
	}
	answer := func(until context.Context) (*explain.Report, error) {
		status := newStatusLine(cmd.ErrOrStderr())
		defer status.clear()
		return in.report(until, status)
	}
	write := func(report *explain.Report) error { return f.write(cmd.OutOrStdout(), report) }
	if f.watch {
		round := func() (*explain.Report, error) {
			until, cancel := f.timeout.from(ctx)
			defer cancel()
			return answer(until)
		}
		return watch(ctx, round, write, cmd.ErrOrStderr(), watchInterval)
	}
	report, err := answer(until)
	if err != nil {
		return err
	} else if err := cmp.Or(write(report), ctx.Err()); err != nil {
		return err
	} else if !report.OK() {
		return errNotOK
	}
	return nil
}

func (f *explainFlags) write(w io.Writer, report *explain.Report) error {
	if f.noMatrix {
		report = report.WithoutMatrix()
	}
	if f.all {
		report = report.InFull()
	}
	if err := f.output.write(w, report); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// profiled runs work under the CPU profiler, unless path is empty.
func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return errors.Join(err, file.Close())
	}
	err = work()
	pprof.StopCPUProfile()
	if closeErr := file.Close(); closeErr != nil {
		return closeErr
	}
	return err
}
