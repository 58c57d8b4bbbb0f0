package simtest

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file has the assertions about where pods are.

// OnlyOn asserts that the pods are on nodes that match a label selector, such as "disk=ssd"
// or "pool in (a, b)", and that no other node would have taken one. A node that is merely
// full counts as not taking it; [Result.NeverOn] is stricter. At least one pod must have a node.
func (r *Result) OnlyOn(selector string) *Result {
	r.t.Helper()
	wanted := r.parse(selector)
	return r.checkPlacement(func(s *simulate.Subject) string {
		nodes := nodesOf(s)
		if nodes.Len() == 0 {
			return fmt.Sprintf("want pods only on nodes with %s, but no pod has a node", selector)
		}
		for i := range s.Pods {
			if s.Pods[i].Verdict == simulate.Schedulable {
				nodes.Insert(s.Pods[i].Feasible()...)
			}
		}
		strays := slices.DeleteFunc(sets.List(nodes), func(node string) bool { return wanted.Matches(labelsOf(s, node)) })
		if len(strays) == 0 {
			return ""
		}
		return fmt.Sprintf("want pods only on nodes with %s, but they can run on %s\n%s", selector, listOr(strays, ""), whyAllowed(s, strays[0]))
	})
}

// NeverOn asserts that a rule keeps every pod, running or new, off each node that matches a label selector: a taint, the pod's
// selector or affinity, its volume, a device that the node lacks, or an out-of-tree plugin. That a node is full, cordoned or unhealthy
// does not count, and nor do the other pods on it, since those change. It fails if no node matches, or the subject has no pod.
func (r *Result) NeverOn(selector string) *Result {
	r.t.Helper()
	unwanted := r.parse(selector)
	matching := xslices.Filter(r.sim.Snapshot().Nodes(), func(node *v1.Node) bool { return unwanted.Matches(labels.Set(node.Labels)) })
	if len(matching) == 0 {
		r.t.Errorf("want no pod on nodes with %s, but no node has that, so nothing was checked", prose.Printable(selector))
		return r
	}
	return r.checkPlacement(func(s *simulate.Subject) string {
		pods := podsOf(s)
		if len(pods) == 0 {
			return fmt.Sprintf("want no pod on nodes with %s, but it has no pod to check", selector)
		}
		cluster := predicates.Cluster{
			Nodes: matching, Claims: snapshot.List[*v1.PersistentVolumeClaim](s.After), Volumes: snapshot.List[*v1.PersistentVolume](s.After),
		}
		open := sets.New[string]()
		for _, pod := range pods {
			for _, row := range predicates.Check(pod, cluster).Rows {
				named := pod.Spec.NodeName == row.Node
				if named || !slices.ContainsFunc(row.Rejections, isLasting) && !profileRejects(s, row.Node) {
					open.Insert(row.Node)
				}
			}
		}
		if open.Len() == 0 {
			return ""
		}
		nodes := sets.List(open)
		return fmt.Sprintf("want no pod on nodes with %s, but no rule keeps them off %s\n%s", selector, listOr(nodes, ""), whyAllowed(s, nodes[0]))
	})
}

// isLasting reports whether a rejection holds whatever runs on the node, and whatever state that is in.
func isLasting(r predicates.Rejection) bool {
	switch r.Predicate {
	case predicates.TaintToleration:
		return slices.ContainsFunc(r.Evidence.Taints, func(t v1.Taint) bool { return !convention.IsTransient(t) && !diagnose.IsCordon(t) })
	case predicates.NodeResourcesFit:
		short := r.Evidence.Shortage
		return short.Allocatable.IsZero() && !diagnose.Divisible(short.Resource) && short.Resource != v1.ResourcePods
	}
	return r.Predicate != predicates.NodeUnschedulable
}

// profileRejects reports whether the scheduler's profile keeps a subject's pods off a node, by its added affinity or an out-of-tree plugin.
func profileRejects(s *simulate.Subject, node string) bool {
	added := func(m predicates.LabelMismatch) bool { return m.Source == predicates.FromScheduler }
	return slices.ContainsFunc(rejectionsOn(s, node), func(r simulate.Rejection) bool {
		return grid.Position(string(r.Predicate)) < 0 && !r.Preemptible || slices.ContainsFunc(r.Evidence().Labels, added)
	})
}

func rejectionsOn(s *simulate.Subject, node string) []simulate.Rejection {
	matrix := tellingMatrix(s)
	if i := slices.IndexFunc(matrix, func(row simulate.Row) bool { return row.Node == node }); i >= 0 {
		return matrix[i].Rejections
	}
	return nil
}

// whyAllowed says why neither a selector nor a taint keeps a subject's pods off a node.
func whyAllowed(s *simulate.Subject, name string) string {
	pods, node := podsOf(s), snapshot.Get[*v1.Node](s.After, "", name)
	if len(pods) == 0 || node == nil {
		return ""
	}
	pod := pods[max(0, slices.IndexFunc(pods, func(pod *v1.Pod) bool { return pod.Spec.NodeName == name }))]
	var asked []string
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		asked = append(asked, key+"="+pod.Spec.NodeSelector[key])
	}
	if match.RequiredAffinity(&pod.Spec) != nil {
		asked = append(asked, "required node affinity")
	}
	selects := "The pod has no nodeSelector and no required node affinity"
	if len(predicates.UnmetNodeSelector(pod, node))+len(predicates.UnmetNodeAffinity(pod, node)) > 0 {
		return fmt.Sprintf("Pod %s is on %s although that does not match its selector: a selector is not checked again.", pod.Name, name)
	} else if len(asked) > 0 {
		selects = fmt.Sprintf("Node %s meets the pod's %s", name, prose.List(asked))
	} else if pod.Spec.Affinity != nil && pod.Spec.Affinity.NodeAffinity != nil {
		selects = "The pod's node affinity is only preferred"
	}
	taints := xslices.Map(predicates.UntoleratedTaints(&v1.Pod{}, node), func(t v1.Taint) string { return t.ToString() })
	tainted := name + " has no taint"
	if len(predicates.UntoleratedTaints(pod, node)) > 0 {
		tainted = name + " is tainted only for now"
	} else if len(taints) > 0 {
		tainted = "it tolerates " + prose.List(taints)
	}
	why := fmt.Sprintf("%s, and %s.", selects, tainted)
	if rejections := rejectionsOn(s, name); len(rejections) > 0 {
		why += fmt.Sprintf(" What stops it today can change: %s.", rejections[0].Evidence())
	}
	return why
}

// SpreadsOver asserts that the pods, running and new, are on nodes with at least so many
// values of a label, such as three of [v1.LabelTopologyZone].
func (r *Result) SpreadsOver(topologyKey string, domains int) *Result {
	r.t.Helper()
	return r.checkPlacement(func(s *simulate.Subject) string {
		values := sets.New[string]()
		for node := range nodesOf(s) {
			if value, found := labelsOf(s, node)[topologyKey]; found {
				values.Insert(value)
			}
		}
		if values.Len() >= domains {
			return ""
		}
		return fmt.Sprintf("want pods in %s of %s, got %s\n%s", prose.Count(domains, "value"), topologyKey, listOr(sets.List(values), "none"),
			whyNotSpread(s, topologyKey, domains, values))
	})
}

// whyNotSpread says why a subject's pods are only in some domains.
func whyNotSpread(s *simulate.Subject, key string, wanted int, used sets.Set[string]) string {
	unused := map[string][]*v1.Node{}
	for _, node := range s.After.Nodes() {
		if value, has := node.Labels[key]; has && !used.Has(value) {
			unused[value] = append(unused[value], node)
		}
	}
	pods := podsOf(s)
	placed := len(xslices.Filter(pods, func(pod *v1.Pod) bool { return pod.Spec.NodeName != "" }))
	if all := used.Len() + len(unused); all < wanted {
		return fmt.Sprintf("The cluster's nodes have only %s of that label.", prose.Count(all, "value"))
	} else if len(pods) < wanted {
		return fmt.Sprintf("It has only %s.", prose.Count(len(pods), "pod"))
	} else if placed < wanted {
		return fmt.Sprintf("Only %d of its %d pods %s a node.", placed, len(pods), prose.Pick(placed, "has", "have"))
	}
	cluster := predicates.Cluster{
		Pods: s.After.Pods(), Claims: snapshot.List[*v1.PersistentVolumeClaim](s.After), Volumes: snapshot.List[*v1.PersistentVolume](s.After),
	}
	var closed []string
	for _, value := range slices.Sorted(maps.Keys(unused)) {
		cluster.Nodes = unused[value]
		if matrix := predicates.Check(pods[0], cluster); len(matrix.Feasible()) == 0 {
			row := matrix.Rows[0]
			closed = append(closed, fmt.Sprintf("%s (%s: %s)", value, row.Node, row.Rejections[0].Evidence))
		}
	}
	if used.Len()+len(unused)-len(closed) < wanted {
		return "No node takes the pod in " + prose.Few(closed) + "."
	}
	i := slices.IndexFunc(pods[0].Spec.TopologySpreadConstraints, func(c v1.TopologySpreadConstraint) bool { return c.TopologyKey == key })
	if i < 0 {
		return "The pod has no topology spread constraint for that label, so the scheduler is free to put its replicas together."
	} else if c := pods[0].Spec.TopologySpreadConstraints[i]; c.WhenUnsatisfiable == v1.DoNotSchedule {
		return fmt.Sprintf("Its topology spread constraint, with maxSkew %d, allows that. It is checked only when a pod is scheduled.", c.MaxSkew)
	}
	return "Its topology spread constraint is ScheduleAnyway, which is only a preference."
}

func (r *Result) parse(selector string) labels.Selector {
	r.t.Helper()
	parsed, err := labels.Parse(selector)
	if err != nil || parsed.Empty() {
		r.t.Fatalf("simtest: %q is not a label selector such as disk=ssd", selector)
	}
	return parsed
}
