package main

import (
	"cmp"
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
	timeout            time.Duration
	cpuProfile         string
}

func newExplain(name string) *cobra.Command {
	f := explainFlags{output: formatText, source: source{connection: newConnection()}}
	cmd := &cobra.Command{
		Use:   "explain [KIND/NAME...] (--live | -s SNAPSHOT...) [-f MANIFEST...]",
		Short: "Explain why pods are Pending or missing, or whether manifests would fit",
		Long: `Explain why pods are Pending or missing, or whether manifests would fit.

--live reads the cluster that kubectl would. In its place, -s is a dump, or any pasted text
with messages, tables or descriptions. -f is what is about to be applied. Both repeat, and take
a file, a folder, an archive or "-".

With -f the subjects are its workloads. Otherwise they are the named objects, or else
every pod that cannot start and every workload that lacks pods or whose rollout has stopped.

Exit status: 0 when every subject is ok, 1 when one is not, 2 when there is no answer.`,
		Example: examples(name, `
  # Everything that is stuck, then one workload
  podfit explain --live
  podfit explain deploy/web -n shop --live

  # The same from a dump, or from a pasted message or ticket
  podfit explain -s cluster.yaml
  podfit explain -s ticket.md

  # Would this release fit? As a pull-request comment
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
	flags.BoolVar(&f.watch, "watch", false, "with --live, print again when the answer changes, until all is well")
	flags.VarP(&f.output, "output", "o", "text, json, markdown, html, sarif, github or junit")
	flags.StringArrayVar(&f.values, "values", nil, "name the line of this `FILE` of the chart's values that a fix should change")
	flags.BoolVar(&f.all, "all", false, "print every workload in full, and not only each cause once")
	flags.BoolVar(&f.noFixes, "no-fixes", false, "do not search for fixes")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop listing, and the search for fixes, after this `DURATION`, such as 30s, and print what is known")
	flags.BoolVar(&f.noMatrix, "no-matrix", false, "leave the matrix out")
	f.addSimulationFlags(flags)
	flags.BoolVar(&f.headroom, "headroom", false, "count how many more replicas of one workload fit")
	flags.StringArrayVar(&f.drain, "drain", nil, "ask whether all that runs on these `NODES` finds another place: names, or a label selector")
	flags.StringArrayVar(&f.loseNodes, "lose-node", nil, "ask the same of `NODES` that become unreachable")
	flags.StringSliceVar(&f.loseZones, "lose-zone", nil, "ask the same of all nodes in a `ZONE`")
	f.addWhatIfFlags(flags)
	flags.BoolVar(&f.dryRun, "server-dry-run", false,
		"with --live -f, send each kind of pod to the API server as a dry run, to see its webhooks")
	f.addHiddenAndConnectionFlags(flags)
	f.registerCompletions(cmd)
	return cmd
}

// addInputFlags adds those that say what is read, and how strictly.
func (f *explainFlags) addInputFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&f.live, "live", false, "read the cluster of the current context, in place of -s")
	flags.StringArrayVarP(&f.snapshots, "snapshot", "s", nil, "the cluster as it stands, from this `PATH`")
	flags.StringArrayVarP(&f.manifests, "filename", "f", nil, "manifests that are about to be applied, from this `PATH`")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "look only at this `NAMESPACE`, or put manifests that give none in it")
	flags.StringVar(&f.helmRelease, "helm-release", "", "the manifests are the whole Helm release of this `NAME`, so its other objects are deleted")
	flags.BoolVar(&f.newOnly, "new-only", false, "fail only on what the manifests cause or make worse")
	flags.BoolVar(&f.strict, "strict", false, "exit 2 if the answer rests on something that went unchecked")
	flags.BoolVar(&f.whole, "whole", false, "the snapshot holds every object of the cluster, so what it lacks is missing")
}

func (f *explainFlags) addHiddenAndConnectionFlags(flags *pflag.FlagSet) {
	flags.AddFlagSet(f.connection.flags)
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to this `FILE`")
	flags.Lookup("cpuprofile").Hidden = true
}

// addSimulationFlags adds those that say how the cluster's control plane is set up.
func (f *explainFlags) addSimulationFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubernetesVersion, "kubernetes-version", "", "word messages as this `VERSION` does (default: the snapshot's)")
	flags.Var(&f.captureKey, "key-file", "the `FILE` that the snapshot was captured with, which shows whether arguments and environment change")
	flags.StringVar(&f.schedulerConfig, "scheduler-config", "", "use the KubeSchedulerConfiguration in this `FILE`")
	flags.StringSliceVar(&f.admissionPlugins, "admission-plugins", nil,
		"the API server's optional `PLUGINS`, in place of those that podfit infers")
	flags.StringVar(&f.instanceTypes, "instance-types", "", "what Karpenter may launch, from this JSON `FILE`")
	flags.BoolVar(&f.allowScaleUp, "allow-scale-up", false, "pass a workload if the cluster's autoscaler would add the nodes for it")
	flags.StringArrayVar(&f.nodeTemplates, "node-template", nil, "take each Node in this `FILE` for a pool that is scaled to zero")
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
	} else if f.watch && f.output != formatText && f.output != formatJSON {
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
	in, err := f.prepare(ctx, cmd.InOrStdin())
	if err != nil {
		return err
	}
	answer := func() (*explain.Report, error) {
		status := newStatusLine(cmd.ErrOrStderr())
		defer status.clear()
		return in.report(ctx, status)
	}
	write := func(report *explain.Report) error { return f.write(cmd.OutOrStdout(), report) }
	if f.watch {
		return watch(ctx, answer, write, cmd.ErrOrStderr(), watchInterval)
	}
	report, err := answer()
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
