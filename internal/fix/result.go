package fix

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// Result is where each workload's pods ran in the trial of a fix.
type Result struct {
	placements map[simulate.Ref]placement
	// newNodes are those that the fix adds.
	newNodes []string
	// whole, unless it is empty, is all that there is to say.
	whole string
}

type placement struct {
	nodes, victims []string
	launched       []simulate.NewNode
}

func resultOf(outcome *simulate.Outcome, changes []Change) Result {
	r := Result{placements: map[simulate.Ref]placement{}}
	for _, subject := range outcome.Subjects {
		p := placement{launched: subject.NewNodes}
		for _, pod := range subject.Pods {
			if p.victims = append(p.victims, pod.Victims...); pod.Placed() {
				p.nodes = append(p.nodes, pod.Node)
			}
		}
		r.placements[simulate.Ref{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}] = p
	}
	for _, c := range changes {
		if c.addsNode() {
			r.newNodes = append(r.newNodes, c.Target.GetName())
		}
	}
	if undecided(outcome) {
		r.whole = "podfit then sees nothing in the way, but cannot see all"
	} else if len(outcome.Subjects) > 0 && outcome.Subjects[0].Headroom != nil {
		r.whole = "room for " + prose.Count(*outcome.Subjects[0].Headroom, "more replica")
	}
	return r
}

func undecided(outcome *simulate.Outcome) bool {
	return slices.ContainsFunc(outcome.Subjects, func(s simulate.Subject) bool {
		return slices.ContainsFunc(s.Pods, func(r simulate.PodResult) bool { return r.Verdict == simulate.Unknown })
	})
}

// Has reports whether the trial had a subject.
func (r Result) Has(subject simulate.Ref) bool {
	_, has := r.placements[subject]
	return has
}

// For says where the pods of some subjects ran. needsAll is false if they use only some of the nodes that the fix adds.
func (r Result) For(subjects sets.Set[simulate.Ref]) (text string, needsAll bool) {
	nodes := sets.New[string]()
	var victims []string
	var launched []simulate.NewNode
	for _, ref := range slices.SortedFunc(maps.Keys(subjects), func(a, b simulate.Ref) int { return strings.Compare(a.Name+a.Kind, b.Name+b.Kind) }) {
		p := r.placements[ref]
		nodes.Insert(p.nodes...)
		victims, launched = append(victims, p.victims...), append(launched, p.launched...)
	}
	switch {
	case r.whole != "":
		return r.whole, true
	case len(launched) > 0:
		text = layout.NewNodes(launched)
	case len(nodes) > 0:
		text = "runs on " + prose.Few(sets.List(nodes))
	default:
		text = "every pod runs"
	}
	if len(victims) > 0 {
		text += ", evicting " + prose.Few(victims)
	}
	return text, len(nodes) == 0 || nodes.HasAll(r.newNodes...)
}
