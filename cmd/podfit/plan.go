package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/explain"
)

func newPlan(name string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan (outages | upgrade | shrink)",
		Short: "Check what an outage, a node upgrade or fewer nodes would do to the pods",
		Long: `Check what an outage, a node upgrade or fewer nodes would do to the pods. It changes nothing.

A plan reads the cluster as "podfit explain" does, with --live or -s. With -f, it first
simulates applying those manifests.

Exit status: 0 if every step is ok, 1 if a step fails, 2 if podfit cannot answer.`,
		Example: examples(name, `
  podfit plan outages --live
  podfit plan upgrade -s cluster.yaml -l pool=general --surge 1
  podfit plan shrink -s cluster.yaml -o html >plan.html`),
		// A misspelt plan must not print the help and pass.
		RunE: func(*cobra.Command, []string) error { return usagef("name the plan: outages, upgrade or shrink") },
	}
	cmd.AddCommand(
		newPlanOf(explain.Outages, "Check whether the pods would survive the loss of any one node or zone"),
		newPlanOf(explain.Upgrade, "Check whether the nodes can be drained and replaced, one after another"),
		newPlanOf(explain.Shrink, "List the nodes that the cluster can do without, in the order to remove them"),
	)
	return cmd
}

type planFlags struct {
	explainFlags
	kind    explain.PlanKind
	options explain.PlanOptions
}

func newPlanOf(kind explain.PlanKind, short string) *cobra.Command {
	f := planFlags{explainFlags: explainFlags{output: formatText, source: source{connection: newConnection()}}, kind: kind}
	cmd := &cobra.Command{
		Use: string(kind) + " (--live | -s SNAPSHOT...)", Short: short, Args: noArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd.Flags(), nil); err != nil {
				return err
			} else if !slices.Contains([]format{formatText, formatJSON, formatMarkdown, formatHTML}, f.output) {
				return usagef("a plan is printed as text, json, markdown or html")
			} else if f.options.Surge < 0 {
				return usagef("--surge is negative")
			} else if f.allowScaleUp && kind == explain.Shrink {
				return usagef("shrink looks for nodes that need no replacement, so it does not go with --allow-scale-up")
			}
			return profiled(f.cpuProfile, func() error { return f.run(cmd) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.options.Selector, "selector", "l", "", "plan only for the nodes that match this label `SELECTOR`")
	if kind == explain.Upgrade {
		flags.IntVar(&f.options.Surge, "surge", 0, "start `N` replacement nodes ahead of the drains, as spare room")
	}
	f.addInputFlags(flags)
	flags.VarP(&f.output, "output", "o", "the plan's format: text, json, markdown or html")
	flags.BoolVar(&f.all, "all", false, "print every step and every reason")
	flags.BoolVar(&f.noFixes, "no-fixes", false, "do not work out how many more nodes would make the plan pass")
	flags.DurationVar((*time.Duration)(&f.timeout), "timeout", 0, "stop after this `DURATION`, such as 30s, and print what is known")
	f.addSimulationFlags(flags)
	f.addWhatIfFlags(flags)
	f.addHiddenAndConnectionFlags(flags)
	f.registerCompletions(cmd)
	return cmd
}

func (f *planFlags) run(cmd *cobra.Command) error {
	ctx, status := cmd.Context(), newStatusLine(cmd.ErrOrStderr())
	until, cancel := f.timeout.from(ctx)
	defer cancel()
	in, err := f.prepareInTime(until, cmd.InOrStdin())
	if err != nil {
		return err
	}
	plan, release, err := f.plan(until, in, status)
	if status.clear(); err != nil {
		return err
	} else if release != nil {
		return cmp.Or(f.write(cmd.OutOrStdout(), release), errNotOK)
	} else if f.all {
		plan = plan.InFull()
	}
	if err := f.output.writeDocument(cmd.OutOrStdout(), plan); err != nil {
		return fmt.Errorf("writing the plan: %w", err)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case slices.ContainsFunc(plan.Steps, func(s explain.Step) bool { return !s.OK }):
		return errNotOK
	case !plan.OK():
		return errors.New("the time ran out before every step was known")
	}
	return nil
}

// plan returns the report on the manifests in place of a plan, if those do not run.
func (f *planFlags) plan(until context.Context, in *inquiry, status *statusLine) (*explain.Plan, *explain.Report, error) {
	sim, err := in.simulatorInTime(until, status)
	if err != nil {
		return nil, nil, err
	}
	defer sim.Close()
	sim, applied, err := in.afterRelease(until, sim)
	if err != nil {
		return nil, nil, err
	} else if applied != nil && !applied.OK() {
		report, err := in.explain(until, sim, applied, status)
		return nil, report, err
	}
	hasAnswer.Store(true)
	heapFloor.Store(2 << 30)
	f.options.Progress = status.planning
	plan, err := explain.MakePlan(context.WithoutCancel(until), sim, f.kind, f.options, append(in.explaining, explain.WithSearchUntil(until))...)
	if err != nil {
		return nil, nil, err
	}
	noteRelease(applied, &plan.Scope, &plan.Warnings)
	if plan.Warnings = append(plan.Warnings, in.warnings...); f.strict {
		err = plan.Strict()
	}
	return plan, nil, err
}
