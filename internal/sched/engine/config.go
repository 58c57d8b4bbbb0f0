package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/sched/release"
)

// Config is a scheduler's set-up. Any number of engines may share one.
type Config struct {
	// Unregistered are the plugins that the configuration enables and nothing provides.
	Unregistered []string
	// Extenders are the URLs of the extenders, which are never called.
	Extenders []string
	// SecondProfiles are further schedulerNames that the default profile serves.
	SecondProfiles []string

	scheduler      *config.KubeSchedulerConfiguration
	outOfTree      frameworkruntime.Registry
	release        release.Release
	failedSearches failedSearches
}

// NewConfig reads a KubeSchedulerConfiguration, or takes the default if file is nil. An
// out-of-tree plugin that the file never mentions is enabled in every profile.
func NewConfig(file []byte, outOfTree frameworkruntime.Registry, wording release.Release) (*Config, error) {
	scheduler, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("scheduler configuration: %w", err)
	}
	c := &Config{scheduler: scheduler, outOfTree: outOfTree, release: wording}
	c.failedSearches.minDuration = 20 * time.Millisecond
	if file == nil {
		c.SecondProfiles = convention.SecondProfiles
	}
	for _, extender := range scheduler.Extenders {
		c.Extenders = append(c.Extenders, extender.URLPrefix)
	}
	registry := plugins.NewInTreeRegistry()
	if err := registry.Merge(outOfTree); err != nil {
		return nil, err
	}
	mentioned, unregistered := sets.New[string](), sets.New[string]()
	for _, profile := range scheduler.Profiles {
		for _, set := range extensionPoints(profile.Plugins) {
			for _, plugin := range slices.Concat(set.Enabled, set.Disabled) {
				mentioned.Insert(plugin.Name)
			}
			set.Enabled = slices.DeleteFunc(set.Enabled, func(plugin config.Plugin) bool {
				if registry[plugin.Name] == nil {
					unregistered.Insert(plugin.Name)
				}
				return registry[plugin.Name] == nil
			})
		}
		// The framework requires both, though nothing is queued or bound here.
		profile.Plugins.QueueSort = only(names.PrioritySort)
		profile.Plugins.Bind = only(names.DefaultBinder)
	}
	for _, name := range slices.Sorted(maps.Keys(outOfTree)) {
		for _, profile := range scheduler.Profiles {
			if !mentioned.Has(name) {
				profile.Plugins.MultiPoint.Enabled = append(profile.Plugins.MultiPoint.Enabled, config.Plugin{Name: name})
			}
		}
	}
	c.Unregistered = sets.List(unregistered)
	return c, nil
}

func decode(file []byte) (*config.KubeSchedulerConfiguration, error) {
	if file == nil {
		return latest.Default()
	}
	obj, kind, err := scheme.Codecs.UniversalDecoder().Decode(file, nil, nil)
	if err != nil {
		return nil, err
	}
	scheduler, ok := obj.(*config.KubeSchedulerConfiguration)
	if !ok {
		return nil, fmt.Errorf("want a KubeSchedulerConfiguration, got a %s", kind.Kind)
	}
	scheduler.APIVersion = kind.GroupVersion().String()
	if errs := validation.ValidateKubeSchedulerConfiguration(scheduler); errs != nil {
		return nil, errs
	}
	return scheduler, nil
}

func only(name string) config.PluginSet {
	return config.PluginSet{Enabled: []config.Plugin{{Name: name}}, Disabled: []config.Plugin{{Name: "*"}}}
}

func extensionPoints(p *config.Plugins) []*config.PluginSet {
	return []*config.PluginSet{
		&p.MultiPoint, &p.PreEnqueue, &p.QueueSort, &p.PreFilter, &p.Filter, &p.PostFilter, &p.PreScore,
		&p.Score, &p.Reserve, &p.Permit, &p.PreBind, &p.Bind, &p.PostBind,
	}
}

// Schedulers returns the names of the configuration's own profiles.
func (c *Config) Schedulers() []string {
	schedulers := make([]string, len(c.scheduler.Profiles))
	for i, profile := range c.scheduler.Profiles {
		schedulers[i] = profile.SchedulerName
	}
	return schedulers
}

// HasOutOfTree reports whether a plugin may look at more of a pod than the in-tree ones do.
func (c *Config) HasOutOfTree() bool { return len(c.outOfTree) > 0 }
