package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/karpenter"
	"github.com/podfit/podfit/snapshot"
)

// inquiry is a command line whose small files have been read. It can be put to a live cluster again and again.
type inquiry struct {
	*explainFlags
	// cluster is nil without --live.
	cluster *cluster
	loader  snapshot.Loader
	// objects are the manifests, and warnings are about reading them.
	objects    []runtime.Object
	warnings   []snapshot.Warning
	simulating []simulate.Option
	explaining []explain.Option
}

// prepare reads all but the snapshot, so that a mistake in a small file does not wait for a long load.
func (f *explainFlags) prepare(ctx context.Context, stdin io.Reader) (_ *inquiry, err error) {
	in := &inquiry{explainFlags: f}
	in.loader = snapshot.Loader{Stdin: stdin, AllKinds: true, Sources: &snapshot.Sources{}}
	in.loader.Warn = func(w snapshot.Warning) { in.warnings = append(in.warnings, w) }
	if in.cluster, err = f.connect(); err != nil {
		return nil, err
	}
	if in.objects, err = f.readManifests(ctx, in.loader); err != nil {
		return nil, err
	}
	if in.explaining, err = f.explainOptions(ctx, in.loader); err != nil {
		return nil, err
	}
	if in.simulating, err = f.simulateOptions(); err != nil {
		return nil, err
	}
	if f.dryRun {
		in.simulating = append(in.simulating, simulate.WithDryRun(in.cluster.dryRunWithin(f.timeout)))
	}
	return in, nil
}

// simulator reads the cluster and applies the what-ifs. The caller closes it.
func (in *inquiry) simulator(ctx context.Context, status *statusLine) (*simulate.Simulator, error) {
	snap, err := in.load(ctx, in.cluster, in.loader, status)
	if err != nil {
		return nil, err
	}
	if snap, err = in.derive(snap); err != nil {
		return nil, err
	}
	status.show("Simulating")
	return simulate.New(snap, in.simulating...)
}

// prepareInTime and simulatorInTime take the context that ends with --timeout.
func (f *explainFlags) prepareInTime(until context.Context, stdin io.Reader) (*inquiry, error) {
	return inTime(until, f.timeout, "reading the manifests", func() (*inquiry, error) { return f.prepare(until, stdin) })
}

func (in *inquiry) simulatorInTime(until context.Context, status *statusLine) (*simulate.Simulator, error) {
	return inTime(until, in.timeout, "reading the cluster", func() (*simulate.Simulator, error) { return in.simulator(until, status) })
}

func (in *inquiry) report(until context.Context, status *statusLine) (*explain.Report, error) {
	sim, err := in.simulatorInTime(until, status)
	if err != nil {
		return nil, err
	}
	defer sim.Close()
	var applied *simulate.Outcome
	if in.takesNodes() {
		if sim, applied, err = in.afterRelease(until, sim); err != nil {
			return nil, err
		}
	}
	outcome := applied
	if applied == nil || applied.OK() {
		if outcome, err = inTime(until, in.timeout, "simulating", func() (*simulate.Outcome, error) { return in.ask(until, sim, in.objects) }); err != nil {
			return nil, err
		}
		noteRelease(applied, &outcome.Scope, &outcome.Warnings)
	}
	return in.explain(until, sim, outcome, status)
}

// afterRelease applies the manifests, if there are any. If they run, it returns a simulator for the cluster after them.
func (in *inquiry) afterRelease(until context.Context, sim *simulate.Simulator) (*simulate.Simulator, *simulate.Outcome, error) {
	if len(in.manifests) == 0 {
		return sim, nil, nil
	}
	applied, err := inTime(until, in.timeout, "simulating", func() (*simulate.Outcome, error) { return in.apply(until, sim, in.objects) })
	if err == nil && applied.OK() {
		sim, err = sim.On(applied.After)
	}
	return sim, applied, err
}

// noteRelease has an answer about the cluster after a release say so, and keep the release's warnings. applied may be nil.
func noteRelease(applied *simulate.Outcome, scope *simulate.Scope, warnings *[]snapshot.Warning) {
	if applied != nil {
		scope.WhatIf = append(slices.Clip(applied.Scope.WhatIf), cmp.Or(prose.Few(applied.Scope.Targets), "the manifests")+" applied")
		*warnings = xslices.AppendNew(*warnings, applied.Warnings...)
	}
}

func (in *inquiry) explain(until context.Context, sim *simulate.Simulator, outcome *simulate.Outcome, status *statusLine) (*explain.Report, error) {
	if outcome.Warnings = append(outcome.Warnings, in.warnings...); in.strict {
		if err := outcome.Strict(); err != nil {
			return nil, err
		}
	}
	status.show("Looking for causes and fixes")
	hasAnswer.Store(true)
	return explain.Explain(context.WithoutCancel(until), sim, outcome, append(slices.Clip(in.explaining), explain.WithSearchUntil(until))...)
}

func (f *explainFlags) simulateOptions() ([]simulate.Option, error) {
	var instanceTypes []byte
	var err error
	if f.instanceTypes != "" {
		if instanceTypes, err = os.ReadFile(f.instanceTypes); err != nil {
			return nil, fmt.Errorf("--instance-types: %w", err)
		}
	}
	nodePools, err := karpenter.Option(instanceTypes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.instanceTypes, err)
	}
	options := []simulate.Option{nodePools, simulate.WithCaptureKey(f.captureKey.key)}
	if f.allowScaleUp {
		options = append(options, simulate.WithScaleUp())
	}
	if f.kubernetesVersion != "" {
		options = append(options, simulate.WithKubernetesVersion(f.kubernetesVersion))
	}
	if f.admissionPlugins != nil {
		var names []predicates.Name
		for _, name := range f.admissionPlugins {
			// OpenShift spells its own with a group in front.
			names = append(names, predicates.Name(path.Base(strings.TrimSpace(name))))
		}
		options = append(options, simulate.WithAdmissionPlugins(names...))
	}
	if f.schedulerConfig != "" {
		config, err := os.ReadFile(f.schedulerConfig)
		if err != nil {
			return nil, fmt.Errorf("--scheduler-config: %w", err)
		}
		// Trying it on an empty cluster finds a mistake at once, and lets the error name the file.
		trial, err := simulate.New(&snapshot.Snapshot{}, simulate.WithSchedulerConfig(config))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.schedulerConfig, err)
		}
		trial.Close()
		options = append(options, simulate.WithSchedulerConfig(config))
	}
	return options, nil
}

func (f *explainFlags) explainOptions(ctx context.Context, loader snapshot.Loader) ([]explain.Option, error) {
	options := []explain.Option{explain.WithSources(loader.Sources)}
	for _, path := range f.values {
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(loader.Sources.AddValues(path, file), file.Close())
		}
		if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
	}
	if f.noFixes {
		options = append(options, explain.WithoutFixes())
	}
	for _, path := range f.nodeTemplates {
		templates, err := loader.Load(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("--node-template: %w", err)
		}
		nodes := templates.Nodes()
		if len(nodes) == 0 {
			return nil, fmt.Errorf("--node-template: %s holds no Node", path)
		}
		options = append(options, explain.WithNodeTemplates(nodes...))
	}
	return options, nil
}
