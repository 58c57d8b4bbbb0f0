package oracle

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// Filters names the default profile's filters, in its order.
var Filters = []string{
	names.NodeName, names.NodeUnschedulable, names.TaintToleration, names.NodeAffinity, names.NodePorts,
	names.NodeResourcesFit, names.VolumeRestrictions, names.NodeVolumeLimits, names.VolumeBinding, names.VolumeZone,
	names.PodTopologySpread, names.InterPodAffinity, names.DynamicResources, names.NodeDeclaredFeatures,
}

// profilesForEachFilter returns the default profile and, named after each filter,
// a profile that has no other.
func profilesForEachFilter() ([]config.KubeSchedulerProfile, error) {
	defaults, err := latest.Default()
	if err != nil {
		return nil, err
	}
	profiles := slices.Clone(defaults.Profiles)
	for _, filter := range Filters {
		profile := defaults.Profiles[0].DeepCopy()
		profile.SchedulerName = filter
		profile.Plugins.MultiPoint.Enabled = []config.Plugin{{Name: names.PrioritySort}, {Name: filter}, {Name: names.DefaultBinder}}
		profiles = append(profiles, *profile)
	}
	return profiles, nil
}

// Cell is one reason for which one filter rejects one node.
type Cell struct {
	Node, Filter, Reason string
	// Failed is set when the filter ended in an error; Reason is then the error's text.
	Failed bool
}

// Matrix asks each filter about each node, through a profile that has only that filter.
func (o *Oracle) Matrix(ctx context.Context, pod *corev1.Pod) []Cell {
	var cells []Cell
	for _, filter := range Filters {
		profile, state := o.scheduler.Profiles[filter], framework.NewCycleState()
		_, everywhere, _ := profile.RunPreFilterPlugins(ctx, state, pod)
		for _, node := range o.nodes {
			status := everywhere
			if status.IsSuccess() {
				status = profile.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
			}
			if status.IsSuccess() {
				continue
			}
			for _, reason := range status.Reasons() {
				cells = append(cells, Cell{node.Node().Name, filter, reason, !status.IsRejected()})
			}
		}
	}
	return cells
}

// DefaultFilters asks the running scheduler which filters its default profile has.
func (o *Oracle) DefaultFilters() []string {
	var filters []string
	for _, plugin := range o.scheduler.Profiles[corev1.DefaultSchedulerName].ListPlugins().Filter.Enabled {
		filters = append(filters, plugin.Name)
	}
	return filters
}
