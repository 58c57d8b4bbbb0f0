package engine

import (
	"context"
	"reflect"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// spreadTally carries PodTopologySpread's scoring from one replica to the next. Left alone, the plugin counts all
// of a workload's pods twice for each that it places. Here it is given the counts, and only the nodes
// that have changed are counted again.
type spreadTally struct {
	// round ends when the pod's constraints, or the nodes that they take in, are others.
	round       int
	constraints []spreadConstraint
	shape       string
	namespace   string
	// counts has, for each constraint, the matching pods of each domain on the nodes that are counted.
	counts  []map[string]int64
	counted []*nodeView
	// numbers has each count that some node has, under its own digits.
	numbers map[string]*int64
	showing countedNode
}

// spreadConstraint is as much of one of the plugin's own as tells nodes apart.
type spreadConstraint struct {
	key      string
	selector labels.Selector
	needed   labelSketch
}

// spreadState is what PreScore has written, whose fields are exported although its type is not.
type spreadState struct {
	constraints reflect.Value
	counts      []map[string]*int64
}

func spreadStateIn(state fwk.CycleState) spreadState {
	data, err := state.Read("PreScore" + names.PodTopologySpread)
	if err != nil {
		panic(err)
	}
	fields := reflect.ValueOf(data).Elem()
	return spreadState{fields.FieldByName("Constraints"), fields.FieldByName("TopologyValueToPodCounts").Interface().([]map[string]*int64)}
}

func (s spreadState) read() (constraints []spreadConstraint) {
	for _, c := range s.constraints.Seq2() {
		selector := c.FieldByName("Selector").Interface().(labels.Selector)
		constraints = append(constraints, spreadConstraint{c.FieldByName("TopologyKey").String(), selector, neededBy(selector)})
	}
	return constraints
}

// preScore has the plugin set up for the feasible nodes with no pod in sight, and then gives it the counts.
func (t *spreadTally) preScore(ctx context.Context, c *cycle, plugin fwk.PreScorePlugin, feasible []fwk.NodeInfo) *fwk.Status {
	s := c.engine.world.shortcuts
	among := func(state fwk.CycleState, scored, listed []fwk.NodeInfo) *fwk.Status {
		defer func(all []fwk.NodeInfo) { s.all = all }(s.all)
		s.all = listed
		return plugin.PreScore(ctx, state, c.pod, scored)
	}
	if status := among(c.state, feasible, []fwk.NodeInfo{&nodeView{NodeInfo: feasible[0]}}); !status.IsSuccess() {
		return status
	}
	own := spreadStateIn(c.state)
	for sign, nodes := range t.turnTo(s, c.pod, own.read()) {
		if nodes = slices.DeleteFunc(nodes, t.countsNothing); len(nodes) == 0 {
			continue
		}
		state := framework.NewCycleState()
		if status := among(state, nodes, nodes); !status.IsSuccess() {
			t.counted = nil
			return status
		}
		for i, domains := range spreadStateIn(state).counts {
			for domain, count := range domains {
				t.counts[i][domain] += sign * *count
			}
		}
	}
	for i, constraint := range t.constraints {
		for domain, count := range own.counts[i] {
			*count = t.counts[i][domain]
		}
		if constraint.key == v1.LabelHostname {
			// Score would count a host's pods itself. It is sent to a label that has their number.
			own.constraints.Index(i).FieldByName("TopologyKey").SetString(countLabel(i))
			own.counts[i] = t.numbers
		}
	}
	return nil
}

func (t *spreadTally) countsNothing(node fwk.NodeInfo) bool {
	for i := range t.constraints {
		if node.(*nodeView).mayHave(&t.constraints[i].needed) {
			return false
		}
	}
	return true
}

// turnTo returns the nodes whose counts are to be added, under 1, and to be taken away, under -1.
func (t *spreadTally) turnTo(s *shortcuts, pod *v1.Pod, constraints []spreadConstraint) map[int64][]fwk.NodeInfo {
	var gone, come []fwk.NodeInfo
	same := s.likeness.Known() && s.likeness.Spec == t.shape && pod.Namespace == t.namespace && reflect.DeepEqual(constraints, t.constraints)
	if !same || !s.changes(t.counted, func(was, is *nodeView) { gone, come = append(gone, was), append(come, is) }) {
		*t = spreadTally{
			round: t.round + 1, constraints: constraints, shape: s.likeness.Spec, namespace: pod.Namespace, numbers: map[string]*int64{},
		}
		for range constraints {
			t.counts = append(t.counts, map[string]int64{})
		}
		gone, come = nil, slices.Clone(s.all)
	}
	t.counted = append(t.counted[:0], s.views...)
	return map[int64][]fwk.NodeInfo{-1: gone, 1: come}
}

// countLabel is no real label's key.
func countLabel(constraint int) string { return " " + strconv.Itoa(constraint) }

// countedNode is a node that has only its name, its domains and its counts.
type countedNode struct {
	fwk.NodeInfo
	node v1.Node
}

func (n *countedNode) Node() *v1.Node { return &n.node }

// shown returns a node as Score is to see it, until the next call.
func (t *spreadTally) shown(view *nodeView) fwk.NodeInfo {
	if view.spreadRound != t.round {
		view.spreadRound, view.spreadLabels = t.round, t.labelsOf(view)
	}
	t.showing.NodeInfo, t.showing.node.Name, t.showing.node.Labels = view, view.Node().Name, view.spreadLabels
	return &t.showing
}

func (t *spreadTally) labelsOf(view *nodeView) labels.Set {
	shown := labels.Set{}
	for i := range t.constraints {
		c := &t.constraints[i]
		domain, labelled := view.Node().Labels[c.key]
		if labelled && c.key == v1.LabelHostname {
			count := t.count(view, c)
			digits := strconv.FormatInt(count, 10)
			shown[countLabel(i)], t.numbers[digits] = digits, &count
		} else if labelled {
			shown[c.key] = domain
		}
	}
	return shown
}

func (t *spreadTally) count(view *nodeView, c *spreadConstraint) (count int64) {
	if c.selector.Empty() || !view.mayHave(&c.needed) {
		return 0
	}
	for _, p := range view.pods {
		if pod := p.GetPod(); pod.Namespace == t.namespace && pod.DeletionTimestamp == nil && c.selector.Matches(labels.Set(pod.Labels)) {
			count++
		}
	}
	return count
}
