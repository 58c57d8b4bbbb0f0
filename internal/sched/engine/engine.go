// Package engine drives the real scheduler framework over a cluster.State.
//
// It replaces the scheduler's private scheduling cycle and nothing else: every verdict
// is a plugin's. All plugin code runs on the caller's goroutine, which makes results
// repeatable and panics recoverable.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/sched/view"
)

// Engine is not safe for concurrent use.
type Engine struct {
	config   *Config
	view     *view.View
	lister   *snapshotLister
	dra      *draManager
	profiles map[string]*profile
	// results is a buffer that each cycle reuses.
	results []nodeResult
}

// profile is one scheduler framework and its plugins. The plugins are kept here because the framework does not expose them.
type profile struct {
	framework.Framework
	plugins    map[string]fwk.Plugin
	preFilters map[string]fwk.PreFilterPlugin
	filters    []filter
	preScorers []fwk.PreScorePlugin
	scorers    []scorer
	preemption *dryRun
	args       []config.PluginConfig
	// percentage is percentageOfNodesToScore.
	percentage int32
}

type filter struct {
	fwk.FilterPlugin
	name string
	// slot is the index in localFilters, or -1.
	slot int
}

type scorer struct {
	fwk.ScorePlugin
	weight int64
	// slot is the index in localScorers, or -1.
	slot int
	// isSpread is set for PodTopologySpread if its PreScore is enabled too.
	isSpread bool
}

// New builds a framework for each profile. Out-of-tree plugins may run until ctx ends.
func New(ctx context.Context, c *Config, v *view.View) (*Engine, error) {
	metrics.Register() // the plugins record into variables that are nil until then
	e := &Engine{config: c, view: v, profiles: map[string]*profile{}}
	e.lister = newSnapshotLister(func(name string) bool { return e.profiles[cmp.Or(name, v1.DefaultSchedulerName)] != nil })
	if !c.HasOutOfTree() {
		e.lister.shortcuts = &shortcuts{}
	}
	e.dra = &draManager{lister: e.lister}
	for i := range c.scheduler.Profiles {
		spec := &c.scheduler.Profiles[i]
		p, err := e.newProfile(ctx, spec)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("scheduler profile %s: %w", spec.SchedulerName, err), e.Close())
		}
		e.profiles[spec.SchedulerName] = p
	}
	for _, name := range c.SecondProfiles {
		e.profiles[name] = e.profiles[v1.DefaultSchedulerName]
	}
	return e, nil
}

func (e *Engine) newProfile(ctx context.Context, spec *config.KubeSchedulerProfile) (*profile, error) {
	p := &profile{
		plugins: map[string]fwk.Plugin{}, preFilters: map[string]fwk.PreFilterPlugin{}, args: spec.PluginConfig,
		percentage: ptr.Deref(spec.PercentageOfNodesToScore, ptr.Deref(e.config.scheduler.PercentageOfNodesToScore, 0)),
	}
	registry := plugins.NewInTreeRegistry()
	if err := registry.Merge(e.config.outOfTree); err != nil {
		return nil, err
	}
	for name, build := range registry {
		registry[name] = func(_ context.Context, args runtime.Object, h fwk.Handle) (fwk.Plugin, error) {
			plugin, err := build(ctx, args, handle{h})
			p.plugins[name] = e.adapt(p, plugin)
			return p.plugins[name], err
		}
	}
	// The framework's only goroutine flushes metrics until its context ends: end it first.
	ended, end := context.WithCancel(ctx)
	end()
	var err error
	p.Framework, err = frameworkruntime.NewFramework(ended, registry, spec,
		frameworkruntime.WithClientSet(e.view.Client()),
		frameworkruntime.WithInformerFactory(e.view.Informers()),
		frameworkruntime.WithEventRecorder(&events.FakeRecorder{}),
		frameworkruntime.WithSnapshotSharedLister(e.lister),
		frameworkruntime.WithMutableSnapshotLister(e.lister),
		frameworkruntime.WithPodNominator(e.lister),
		frameworkruntime.WithSharedDRAManager(e.dra),
		frameworkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(e.view.Informers().Storage().V1().CSINodes().Lister())),
		frameworkruntime.WithLogger(klog.FromContext(ctx)))
	if err != nil {
		return nil, err
	}
	p.listPlugins()
	return p, nil
}

// adapt wraps the plugins that podfit cannot use as they are. DefaultPreemption would evict pods, and the message of
// DynamicResources depends on the release. InterPodAffinity and VolumeBinding get their shortcuts.
func (e *Engine) adapt(p *profile, plugin fwk.Plugin) fwk.Plugin {
	switch plugin := plugin.(type) {
	case *defaultpreemption.DefaultPreemption:
		if plugin != nil {
			p.preemption = newDryRun(plugin, e)
			return p.preemption
		}
	case *dynamicresources.DynamicResources:
		return &draPlugin{plugin, e}
	case *interpodaffinity.InterPodAffinity:
		if e.lister.shortcuts != nil {
			return incrementalAffinity{plugin, e.lister}
		}
	case *volumebinding.VolumeBinding:
		if e.lister.shortcuts != nil {
			plugin.Binder = &cachingBinder{SchedulerVolumeBinder: plugin.Binder, engine: e, known: map[*v1.Node]binding{}}
		}
	}
	return plugin
}

func (p *profile) listPlugins() {
	enabled := p.ListPlugins()
	for _, plugin := range enabled.PreFilter.Enabled {
		p.preFilters[plugin.Name] = p.plugins[plugin.Name].(fwk.PreFilterPlugin)
	}
	for _, plugin := range enabled.Filter.Enabled {
		p.filters = append(p.filters, filter{
			p.plugins[plugin.Name].(fwk.FilterPlugin), plugin.Name, slices.Index(localFilters[:], plugin.Name),
		})
	}
	for _, plugin := range enabled.PreScore.Enabled {
		p.preScorers = append(p.preScorers, p.plugins[plugin.Name].(fwk.PreScorePlugin))
	}
	for _, plugin := range enabled.Score.Enabled {
		p.scorers = append(p.scorers, scorer{
			p.plugins[plugin.Name].(fwk.ScorePlugin), int64(plugin.Weight), slices.Index(localScorers[:], plugin.Name),
			plugin.Name == names.PodTopologySpread && slices.ContainsFunc(p.preScorers, isSpread),
		})
	}
}

func isSpread(plugin fwk.PreScorePlugin) bool { return plugin.Name() == names.PodTopologySpread }

// Close closes the plugins that can be closed.
func (e *Engine) Close() error {
	var errs []error
	for name, p := range e.profiles {
		if !slices.Contains(e.config.SecondProfiles, name) {
			errs = append(errs, p.Close())
		}
	}
	return errors.Join(errs...)
}

// handle gives plugins a parallelizer that starts no goroutine.
type handle struct{ fwk.Handle }

func (handle) Parallelizer() fwk.Parallelizer { return inOrder{} }

type inOrder struct{}

func (inOrder) Until(ctx context.Context, pieces int, work workqueue.DoWorkPieceFunc, _ string) {
	for i := 0; i < pieces && ctx.Err() == nil; i++ {
		work(i)
	}
}
