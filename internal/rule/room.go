package rule

import (
	"maps"
	"math"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// shortageSummary is one resource on all the nodes that fail for the same reasons as some class.
type shortageSummary struct {
	// roomiest is the node with the most free, and best its shortage.
	roomiest string
	best     *predicates.Shortage
	nodes    []string
	// free is what each node has left, in the scheduler's units.
	free    map[string]int64
	total   int64
	largest resource.Quantity
}

// shortageKey is the first row that fails in some way, and the index of one of its blockers.
type shortageKey struct {
	row *simulate.Row
	// rows tells a whole matrix from the one row of a pod that has its node.
	rows    int
	blocker int
}

// summarizeShortage measures the resource of a class's blocker.
func summarizeShortage(s *PodContext, like *NodeSet, blocker int) *shortageSummary {
	alike := where(s.nodeSets, func(c *NodeSet) bool { return like.failsLike(c) && c.missingDevices() == like.missingDevices() })
	own := *cached(s.ClusterContext, shortageKey{alike[0].rows[0], len(s.matrix), blocker}, func() *shortageSummary { return measure(alike, blocker) })
	own.best = new(*own.best) // printing a quantity writes to it
	return &own
}

func measure(alike []*NodeSet, blocker int) *shortageSummary {
	r := &shortageSummary{free: map[string]int64{}}
	type short struct {
		node string
		*predicates.Shortage
	}
	var all []short
	for _, c := range alike {
		for _, row := range c.rows {
			all = append(all, short{row.Node, row.Rejections[blocker].Evidence().Shortage})
		}
	}
	// Nodes that could never hold the pod are beside the point while others could.
	if large := where(all, func(on short) bool { return !exceedsAllocatable(on.Shortage) }); len(large) > 0 {
		all = large
	}
	for _, on := range all {
		shortage := on.Shortage
		free := evidence.Units(shortage.Resource, shortage.Free())
		if r.best == nil || free > r.free[r.roomiest] {
			r.roomiest, r.best = on.node, shortage
		}
		if shortage.Allocatable.Cmp(r.largest) > 0 {
			r.largest = shortage.Allocatable
		}
		r.free[on.node], r.total = free, r.total+free
	}
	r.nodes = slices.Sorted(maps.Keys(r.free))
	return r
}

// largestRequest returns the most that each pod could request with all of them fitting.
func (r *shortageSummary) largestRequest(s *PodContext) int64 {
	if len(r.free) == 1 && isPinned(s) {
		return r.free[r.roomiest]
	}
	now := evidence.Units(r.best.Resource, r.best.Requested)
	pods, regained := int64(s.unplaced()), map[string]int64{}
	for _, result := range s.subject.Pods {
		if _, here := r.free[result.Node]; here && result.Placed() {
			regained[result.Node] += now
			pods++
		}
	}
	// Only the roomiest nodes can matter, one for each pod.
	free := make([]int64, 0, len(r.free))
	for node, units := range r.free {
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

// isPinned reports whether each of the subject's pods has nodes of its own, by its kind or by its volume.
func isPinned(s *PodContext) bool {
	return s.traits().PerNode || s.traits().Identity && volumeTie(s) != ""
}

// describeNodes names the room's nodes.
func (r *shortageSummary) describeNodes(s *PodContext) string {
	switch {
	case len(r.free) == len(s.nodes):
		return "any node"
	case len(r.free) == 1:
		return r.roomiest + ", the one node that it can use"
	}
	return "any node that it can use"
}
