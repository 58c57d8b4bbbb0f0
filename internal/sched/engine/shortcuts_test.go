package engine

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/podfit/podfit/internal/sched/release"
	"github.com/podfit/podfit/internal/sched/view"
)

// nonLocalFilters says, for each filter that is not node-local, what it reads besides the node and the pod's signature.
var nonLocalFilters = map[string]string{
	names.DeferredPodScheduling: "the pod's status",
	names.DynamicResources:      "the devices that pods on other nodes hold, and the claims that the pod owns",
	names.InterPodAffinity:      "the pods on other nodes of a topology domain",
	names.PodTopologySpread:     "the pods on all nodes",
	names.VolumeRestrictions:    "the pods on other nodes that use a ReadWriteOncePod claim",
}

func TestEveryInTreeFilterIsClassedAsNodeLocalOrNot(t *testing.T) {
	classed := slices.Concat(localFilters[:], uncachedLocalFilters, slices.Collect(maps.Keys(nonLocalFilters)))
	assert.ElementsMatch(t, inTreeFilters(t), classed,
		"each filter belongs in exactly one of localFilters, uncachedLocalFilters and nonLocalFilters")
}

// inTreeFilters builds every plugin of upstream's registry, also those that no default profile enables, to see which are filters.
func inTreeFilters(t *testing.T) (filters []string) {
	config, err := NewConfig(nil, nil, release.Latest())
	require.NoError(t, err)
	e, err := New(t.Context(), config, view.New())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	profile := e.profiles[v1.DefaultSchedulerName]
	args := map[string]runtime.Object{}
	for _, plugin := range profile.args {
		args[plugin.Name] = plugin.Args
	}
	for name, build := range plugins.NewInTreeRegistry() {
		plugin := profile.plugins[name]
		if plugin == nil {
			plugin, err = build(t.Context(), args[name], profile.Framework)
			require.NoError(t, err, name)
		}
		if _, isFilter := plugin.(fwk.FilterPlugin); isFilter {
			filters = append(filters, name)
		}
	}
	return filters
}
