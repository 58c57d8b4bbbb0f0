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

	"github.com/podfit/podfit/internal/sched/cluster"
)

// spreadScope is the set of pods that PodTopologySpread's scoring can count for the current pod. The plugin is shown only
// these, and counts them itself. Replicas have the same scope, so a node's other pods are ruled out once for all of them.
type spreadScope struct {
	namespace string
	selectors []labels.Selector
	required  cluster.LabelBits
	// key is the result of domainKey.
	key string
	// generation goes up whenever one of those changes.
	generation int
	// latest is the representative that was last returned.
	latest fwk.PodInfo
	// nodes is the buffer for the list that PreScore sees.
	nodes []fwk.NodeInfo
}

// spreadView is a nodeView that shows only the pods in the spreadScope.
type spreadView nodeView

func (v *spreadView) GetPods() []fwk.PodInfo { return v.spreadPods }

// preScoreSpread runs PodTopologySpread's PreScore with the lister narrowed to the wanted nodes that have pods in scope.
func (c *cycle) preScoreSpread(
	ctx context.Context, plugin fwk.PreScorePlugin, state fwk.CycleState, feasible []fwk.NodeInfo, wanted func(*nodeView) bool,
) *fwk.Status {
	s := c.engine.lister.shortcuts
	scope := &s.spread
	scope.nodes = scope.nodes[:0]
	for _, view := range s.views {
		if len(view.spreadPods) > 0 && wanted(view) {
			scope.nodes = append(scope.nodes, (*spreadView)(view))
		}
	}
	if len(scope.nodes) == 0 {
		// The plugin skips scoring if the list is empty. This node adds to no count that is read.
		scope.nodes = append(scope.nodes, (*spreadView)(s.views[0]))
	}
	defer func(all []fwk.NodeInfo) { s.all = all }(s.all)
	s.all = scope.nodes
	return plugin.PreScore(ctx, state, c.pod, feasible)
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

func (s *spreadScope) set(namespace string, selectors []labels.Selector, key string) {
	if namespace != s.namespace || key != s.key || !slices.EqualFunc(selectors, s.selectors, sameSelector) {
		s.namespace, s.selectors, s.required, s.key = namespace, selectors, cluster.RequiredBits(selectors), key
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
	view.spreadGeneration, view.spreadPods, view.spreadAlike = s.generation, view.spreadPods[:0], true
	for i, info := range view.pods {
		if !view.labels[i].Has(s.required) {
			continue
		}
		pod := info.GetPod()
		matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) }
		if slices.ContainsFunc(s.selectors, matches) && pod.Namespace == s.namespace {
			view.spreadPods = append(view.spreadPods, s.representative(info))
			view.spreadAlike = view.spreadAlike && s.latest == view.spreadPods[0]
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
