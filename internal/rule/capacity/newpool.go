package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file proposes nodes of a kind that the cluster does not have.

// newPoolPlans takes the trial node that comes nearest to fitting, and gives it what it lacks.
func newPoolPlans(s *diagnose.PodContext) []fix.Plan {
	nearestFirst := slices.SortedStableFunc(slices.Values(triedNodes(s)), func(x, y *trialNode) int {
		return cmp.Or(
			cmp.Compare(diagnose.SelectorDistance(s.ClusterContext, &x.NodeSet), diagnose.SelectorDistance(s.ClusterContext, &y.NodeSet)),
			cmp.Compare(x.MissingDevices(), y.MissingDevices()),
			cmp.Compare(x.ReservedLevel(), y.ReservedLevel()),
			cmp.Compare(len(x.Rejections), len(y.Rejections)))
	})
	for _, p := range nearestFirst {
		if m := nodeNeedsOf(s, p); m != nil {
			node := p.Node.DeepCopy()
			m.applyTo(node)
			var plan fix.Plan
			for _, name := range pools.FreshNames(s.Objects, p.pool.Name, nodesNeeded(s, node, p.daemons)) {
				plan = append(plan, addNode(s, p, name, fix.CostNewPool, m.growth(p), m.applyTo))
			}
			return []fix.Plan{plan}
		}
	}
	return nil
}

// nodeNeeds are what a new node needs beyond what its pool's nodes have.
type nodeNeeds struct {
	sizes    v1.ResourceList
	labels   []predicates.LabelMismatch
	features []string
	// taints are those that it must do without.
	taints []v1.Taint
}

// nodeNeedsOf returns nil if no size, label or kubelet would make a trial node fit, or if its model shows no size at all.
func nodeNeedsOf(s *diagnose.PodContext, p *trialNode) *nodeNeeds {
	if len(p.Node.Status.Allocatable) == 0 {
		return nil
	}
	m := &nodeNeeds{sizes: v1.ResourceList{}, labels: diagnose.LabelMismatches(s.ClusterContext, &p.NodeSet)}
	for _, b := range p.Rejections {
		switch short := b.Shortage; {
		case short != nil:
			size := sizeFor(short)
			if !convention.IsAvailableSize(short.Resource, size) || remedy.IntendedResource(s.ClusterContext, short.Resource) != "" {
				return nil
			}
			m.sizes[short.Resource] = size
		case len(b.Taints) > 0 && !remedy.BelongsOn(s, &p.NodeSet, b.Taints[0]):
			m.taints = b.Taints
		case len(b.Claims) == 1 && len(b.Claims[0].Labels) > 0:
			m.labels = append(m.labels, b.Claims[0].Labels[0])
		case len(b.Labels) == 0 && len(b.Features) == 0:
			return nil
		}
		m.features = append(m.features, b.Features...)
	}
	seen := sets.New("", v1.LabelHostname, metav1.ObjectNameField)
	for _, label := range m.labels {
		_, possible := remedy.ValueFor(label)
		if !possible || seen.Has(label.Key) || strings.HasPrefix(label.Key, "node-role.") || s.IsMistake(label, p.Node) {
			return nil
		}
		seen.Insert(label.Key)
	}
	return m
}

// sizeFor returns the next size of machine that holds the pod, or just enough where that one is not sold.
func sizeFor(short *predicates.Shortage) resource.Quantity {
	name := short.Resource
	needed := units.Of(name, short.Used) + units.Of(name, short.Requested)
	if size := units.Quantity(name, remedy.MachineSize(name, needed)); convention.IsAvailableSize(name, size) {
		return size
	}
	return units.Quantity(name, needed)
}

func (m *nodeNeeds) growth(p *trialNode) fix.Growth {
	var traits []string
	model := slices.Clone(m.features)
	for _, name := range slices.Sorted(maps.Keys(m.sizes)) {
		size := m.sizes[name]
		traits = append(traits, fmt.Sprintf("%s %s", prose.Amount(size), name))
		model = append(model, string(name), size.String())
	}
	for _, label := range m.labels {
		traits, model = append(traits, label.Requirement()), append(model, diagnose.DetailsOf(label)...)
	}
	if len(m.features) > 0 {
		traits = append(traits, "a kubelet that declares "+prose.List(m.features))
	}
	for _, taint := range m.taints {
		traits, model = append(traits, "no taint "+taint.Key), append(model, taint.ToString())
	}
	like := "like " + p.model.Name
	if p.pool.Label != "" {
		like = "like those of pool " + p.pool.Name
	}
	return fix.Growth{Model: like + strings.Join(model, " "), Place: like + " but with " + prose.List(traits)}
}

func (m *nodeNeeds) applyTo(node *v1.Node) {
	node.Status.DeclaredFeatures = slices.Sorted(slices.Values(slices.Concat(node.Status.DeclaredFeatures, m.features)))
	node.Spec.Taints = xslices.Filter(node.Spec.Taints, func(t v1.Taint) bool { return !slices.Contains(m.taints, t) })
	for name, size := range m.sizes {
		node.Status.Capacity[name], node.Status.Allocatable[name] = size, size
	}
	for _, label := range m.labels {
		node.Labels[label.Key], _ = remedy.ValueFor(label)
	}
}
