package engine

import (
	"context"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
)

// spreadScope is the set of pods that PodTopologySpread's scoring can count for the current pod. The plugin is shown only
// these, and counts them itself. Replicas have the same scope, so a node's other pods are ruled out once for all of them.
type spreadScope struct {
	namespace string
	selectors []labels.Selector
	// generation goes up whenever the namespace or the selectors change.
	generation int
	// latest is the representative that was last returned.
	latest fwk.PodInfo
	// nodes is the buffer for the list that PreScore sees.
	nodes []fwk.NodeInfo
}

// spreadView is a nodeView that shows only the pods in the spreadScope.
type spreadView nodeView

func (v *spreadView) GetPods() []fwk.PodInfo { return v.spreadPods }

// preScoreSpread runs PodTopologySpread's PreScore with the lister narrowed to the nodes that have pods in scope.
func (c *cycle) preScoreSpread(ctx context.Context, plugin fwk.PreScorePlugin, feasible []fwk.NodeInfo) *fwk.Status {
	s := c.engine.lister.shortcuts
	scope := &s.spread
	scope.set(c.pod.Namespace, softSpreadSelectors(c.pod, c.engine.view.Informers()))
	scope.nodes = scope.nodes[:0]
	for i, view := range s.views {
		// The first node always stays, because the plugin skips scoring if the list is empty.
		if scope.narrow(view); i == 0 || len(view.spreadPods) > 0 {
			scope.nodes = append(scope.nodes, (*spreadView)(view))
		}
	}
	defer func(all []fwk.NodeInfo) { s.all = all }(s.all)
	s.all = scope.nodes
	return plugin.PreScore(ctx, c.state, c.pod, feasible)
}

// softSpreadSelectors returns selectors that match at least the pods that the pod's ScheduleAnyway constraints count.
// It ignores matchLabelKeys, which can only narrow a selector.
func softSpreadSelectors(pod *v1.Pod, factory informers.SharedInformerFactory) (selectors []labels.Selector) {
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		core, apps := factory.Core().V1(), factory.Apps().V1()
		selector := helper.DefaultSelector(pod,
			core.Services().Lister(), core.ReplicationControllers().Lister(), apps.ReplicaSets().Lister(), apps.StatefulSets().Lister())
		if selector.Empty() {
			return nil
		}
		return []labels.Selector{selector}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable != v1.ScheduleAnyway || constraint.LabelSelector == nil {
			continue
		}
		// The plugin itself reports a selector that does not parse.
		if selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector); err == nil {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

func (s *spreadScope) set(namespace string, selectors []labels.Selector) {
	if namespace != s.namespace || !slices.EqualFunc(selectors, s.selectors, sameSelector) {
		s.namespace, s.selectors = namespace, selectors
		s.generation++
	}
}

func sameSelector(a, b labels.Selector) bool {
	x, _ := a.Requirements()
	y, _ := b.Requirements()
	return slices.EqualFunc(x, y, labels.Requirement.Equal)
}

// narrow brings a view's spreadPods up to date.
func (s *spreadScope) narrow(view *nodeView) {
	if view.spreadGeneration == s.generation {
		return
	}
	view.spreadGeneration, view.spreadPods = s.generation, view.spreadPods[:0]
	for _, info := range view.pods {
		pod := info.GetPod()
		matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) }
		if slices.ContainsFunc(s.selectors, matches) && pod.Namespace == s.namespace {
			view.spreadPods = append(view.spreadPods, s.representative(info))
		}
	}
}

// representative returns a pod that the plugin counts exactly as it counts the given one. Replicas all get the same one, so
// the plugin's loop over them reads one pod's memory and not thousands.
func (s *spreadScope) representative(info fwk.PodInfo) fwk.PodInfo {
	if s.latest == nil || !countAlike(s.latest.GetPod(), info.GetPod()) {
		s.latest = info
	}
	return s.latest
}

// countAlike compares all that the plugin reads of a pod that it counts.
func countAlike(a, b *v1.Pod) bool {
	return a.Namespace == b.Namespace && (a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) && maps.Equal(a.Labels, b.Labels)
}
