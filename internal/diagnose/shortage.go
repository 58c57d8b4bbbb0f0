package diagnose

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// ShortageSummary is one resource on all the nodes that reject the pod for the same reasons.
type ShortageSummary struct {
	// MostFree is the node with the most free, and Best is its shortage.
	MostFree string
	Best     *predicates.Shortage
	Nodes    []string
	// free is what each of the Nodes has left, in the scheduler's units.
	free    []int64
	Total   int64
	Largest resource.Quantity
}

// shortageKey is the first row that fails in some way, and the index of one of its rejections.
type shortageKey struct {
	row *simulate.Row
	// rows tells a whole matrix from the one row of a pod that has its node.
	rows      int
	rejection int
}

// SummarizeShortage sums up the resource of one of a node set's rejections, given by its index.
func SummarizeShortage(s *PodContext, like *NodeSet, rejection int) *ShortageSummary {
	alike := xslices.Filter(s.NodeSets, func(c *NodeSet) bool { return like.failsLike(c) && c.MissingDevices() == like.MissingDevices() })
	key := shortageKey{alike[0].Rows[0], len(s.matrix), rejection}
	own := *Cached(s.ClusterContext, key, func() *ShortageSummary { return measure(alike, rejection) })
	own.Best = new(*own.Best) // printing a quantity writes to it
	return &own
}

// measure gathers the whole evidence only for the node with the most free.
func measure(alike []*NodeSet, rejection int) *ShortageSummary {
	type room struct {
		row               *simulate.Row
		free, allocatable int64
	}
	like, rows := alike[0].Rejections[rejection].Shortage, 0
	for _, c := range alike {
		rows += len(c.Rows)
	}
	name, rooms := like.Resource, make([]room, 0, rows)
	for _, c := range alike {
		for _, row := range c.Rows {
			free, allocatable := row.Rejections[rejection].Room()
			rooms = append(rooms, room{row, units.Of(name, free), units.Of(name, allocatable)})
		}
	}
	// Nodes that could never hold the pod are left out if others could.
	requested := units.Of(name, like.Requested)
	if slices.ContainsFunc(rooms, func(r room) bool { return r.allocatable >= requested }) {
		rooms = slices.DeleteFunc(rooms, func(r room) bool { return r.allocatable < requested })
	}
	best := slices.MaxFunc(rooms, func(a, b room) int { return cmp.Compare(a.free, b.free) })
	largest := slices.MaxFunc(rooms, func(a, b room) int { return cmp.Compare(a.allocatable, b.allocatable) })
	summary := &ShortageSummary{
		MostFree: best.row.Node, Best: best.row.Rejections[rejection].Evidence().Shortage, Largest: units.Quantity(name, largest.allocatable),
		Nodes: make([]string, len(rooms)), free: make([]int64, len(rooms)),
	}
	slices.SortFunc(rooms, func(a, b room) int { return strings.Compare(a.row.Node, b.row.Node) })
	for i, r := range rooms {
		summary.Nodes[i], summary.free[i], summary.Total = r.row.Node, r.free, summary.Total+r.free
	}
	return summary
}

// LargestRequest returns the most that each pod could request with all of them fitting.
func (r *ShortageSummary) LargestRequest(s *PodContext) int64 {
	if len(r.Nodes) == 1 && IsPinned(s) {
		return r.free[0]
	}
	now := units.Of(r.Best.Resource, r.Best.Requested)
	pods, free := int64(s.Unplaced()), slices.Clone(r.free)
	for _, result := range s.Subject.Pods {
		if i, here := slices.BinarySearch(r.Nodes, result.Node); here && result.Placed() {
			free[i] += now
			pods++
		}
	}
	// Only the roomiest nodes can matter, one for each pod.
	slices.Sort(free)
	free = free[max(0, len(free)-int(pods)):]
	return int64(sort.Search(int(min(now, math.MaxInt)), func(i int) bool {
		slots := int64(0)
		for _, units := range free {
			slots += units / int64(i+1)
		}
		return slots < pods
	}))
}

// IsPinned reports whether each of the subject's pods has nodes of its own, by its kind or by its volume.
func IsPinned(s *PodContext) bool {
	return s.Traits().PerNode || s.Traits().Identity && volumeTie(s) != ""
}

// DescribeNodes names the nodes for a sentence.
func (r *ShortageSummary) DescribeNodes(s *PodContext) string {
	switch {
	case len(r.Nodes) == len(s.Nodes):
		return "any node"
	case len(r.Nodes) == 1:
		return r.MostFree + ", the only node that it can use"
	}
	return "any node that it can use"
}
