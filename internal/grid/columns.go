package grid

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
)

type title struct {
	rule string
	text string
}

// titles is in the scheduler's order. The volume rules that trip over the same faults share a column.
var titles = []title{
	{"NodeName", "name"}, {"NodeUnschedulable", "cordon"}, {"TaintToleration", "taints"},
	{"NodeAffinity", "selector"}, {"NodePorts", "ports"}, {"NodeResourcesFit", "resources"},
	{"VolumeRestrictions", "volumes"}, {"NodeVolumeLimits", "volumes"}, {"VolumeBinding", "volumes"},
	{"VolumeZone", "volumes"}, {"PodTopologySpread", "spread"}, {"InterPodAffinity", "affinity"},
	{"DynamicResources", "devices"}, {"NodeDeclaredFeatures", "features"},
}

// Position returns a rule's place in the scheduler's order, or -1 for one that the scheduler does not have.
func Position(rule string) int {
	return slices.IndexFunc(titles, func(t title) bool { return t.rule == rule })
}

// Column returns the title of a rejection's column. Each resource has one of its own.
func (r Rejection) Column() string {
	if r.Resource == v1.ResourcePods {
		return "pod slots"
	} else if r.Resource != "" {
		return string(r.Resource)
	} else if i := Position(r.Rule); i >= 0 {
		return titles[i].text
	}
	return r.Rule
}

// columnsOf lists the titles of the rules that reject anything, in the scheduler's order.
func columnsOf(matrix []Row) []string {
	rank := map[string]int{}
	for _, row := range matrix {
		for _, r := range row.Rejections {
			if name := r.Column(); rank[name] == 0 {
				rank[name] = cmp.Or(Position(r.Rule)+1, len(titles)+1)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(rank), func(a, b string) int { return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b)) })
}
