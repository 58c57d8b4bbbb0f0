package diagnose

import (
	"maps"
	"math"
	"slices"
	"sort"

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
	// Free is what each node has left, in the scheduler's units.
	Free    map[string]int64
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

func measure(alike []*NodeSet, rejection int) *ShortageSummary {
	r := &ShortageSummary{Free: map[string]int64{}}
	type short struct {
		node string
		*predicates.Shortage
	}
	var all []short
	for _, c := range alike {
		for _, row := range c.Rows {
			all = append(all, short{row.Node, row.Rejections[rejection].Evidence().Shortage})
		}
	}
	// Nodes that could never hold the pod are left out if others could.
	if large := xslices.Filter(all, func(on short) bool { return !ExceedsAllocatable(on.Shortage) }); len(large) > 0 {
		all = large
	}
	for _, on := range all {
		shortage := on.Shortage
		free := units.Of(shortage.Resource, shortage.Free())
		if r.Best == nil || free > r.Free[r.MostFree] {
			r.MostFree, r.Best = on.node, shortage
		}
		if shortage.Allocatable.Cmp(r.Largest) > 0 {
			r.Largest = shortage.Allocatable
		}
		r.Free[on.node], r.Total = free, r.Total+free
	}
	r.Nodes = slices.Sorted(maps.Keys(r.Free))
	return r
}

// LargestRequest returns the most that each pod could request with all of them fitting.
func (r *ShortageSummary) LargestRequest(s *PodContext) int64 {
	if len(r.Free) == 1 && IsPinned(s) {
		return r.Free[r.MostFree]
	}
	now := units.Of(r.Best.Resource, r.Best.Requested)
	pods, regained := int64(s.Unplaced()), map[string]int64{}
	for _, result := range s.Subject.Pods {
		if _, here := r.Free[result.Node]; here && result.Placed() {
			regained[result.Node] += now
			pods++
		}
	}
	// Only the roomiest nodes can matter, one for each pod.
	free := make([]int64, 0, len(r.Free))
	for node, units := range r.Free {
		free = append(free, units+regained[node])
	}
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
	case len(r.Free) == len(s.Nodes):
		return "any node"
	case len(r.Free) == 1:
		return r.MostFree + ", the only node that it can use"
	}
	return "any node that it can use"
}
