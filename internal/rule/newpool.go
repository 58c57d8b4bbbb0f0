package rule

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
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/predicates"
)

// This file proposes nodes of a kind that the cluster does not have.

// madeToMeasure takes the new node that comes nearest, and gives it what it lacks.
func madeToMeasure(s *Scene) []fix.Plan {
	nearestFirst := slices.SortedStableFunc(slices.Values(s.probed), func(x, y *probe) int {
		return cmp.Or(
			cmp.Compare(selectorDistance(s.Survey, &x.Class), selectorDistance(s.Survey, &y.Class)),
			cmp.Compare(x.unequipped(), y.unequipped()),
			cmp.Compare(x.reserved(), y.reserved()),
			cmp.Compare(len(x.blockers), len(y.blockers)))
	})
	for _, p := range nearestFirst {
		if m := measurementsFor(s, p); m != nil {
			node := p.node.DeepCopy()
			m.tailor(node)
			var plan fix.Plan
			for _, name := range pools.FreshNames(s.objects, p.pool.Name, nodesNeeded(s, node, p.daemons)) {
				plan = append(plan, addingNode(s, p, name, fix.CostNewPool, m.growth(p), m.tailor))
			}
			return []fix.Plan{plan}
		}
	}
	return nil
}

// measurements are what a new node needs beyond its pool's.
type measurements struct {
	sizes    v1.ResourceList
	labels   []predicates.LabelMismatch
	features []string
	// taints are those that it must do without.
	taints []v1.Taint
}

// measurementsFor returns nil if no size, label or kubelet would make a probe's node do.
func measurementsFor(s *Scene, p *probe) *measurements {
	m := &measurements{sizes: v1.ResourceList{}, labels: mismatches(s.Survey, &p.Class)}
	for _, b := range p.blockers {
		switch short := b.Shortage; {
		case short != nil:
			size := sizeFor(short)
			if !convention.Sold(short.Resource, size) || intendedResource(s.Survey, short.Resource) != "" {
				return nil
			}
			m.sizes[short.Resource] = size
		case len(b.Taints) > 0 && !belongs(s, &p.Class, b.Taints[0]):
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
		_, possible := valueFor(label)
		if !possible || seen.Has(label.Key) || strings.HasPrefix(label.Key, "node-role.") || isSlip(s.Survey, label, p.node) {
			return nil
		}
		seen.Insert(label.Key)
	}
	return m
}

// sizeFor returns the next size of machine that holds the pod, or just enough where that one is not sold.
func sizeFor(short *predicates.Shortage) resource.Quantity {
	name := short.Resource
	needed := evidence.Units(name, short.Used) + evidence.Units(name, short.Requested)
	if size := evidence.Quantity(name, machineSize(name, needed)); convention.Sold(name, size) {
		return size
	}
	return evidence.Quantity(name, needed)
}

func (m *measurements) growth(p *probe) fix.Growth {
	var traits []string
	model := slices.Clone(m.features)
	for _, name := range slices.Sorted(maps.Keys(m.sizes)) {
		size := m.sizes[name]
		traits = append(traits, fmt.Sprintf("%s %s", prose.Amount(size), name))
		model = append(model, string(name), size.String())
	}
	for _, label := range m.labels {
		traits, model = append(traits, label.Requirement()), append(model, detailsOf(label)...)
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

func (m *measurements) tailor(node *v1.Node) {
	node.Status.DeclaredFeatures = slices.Sorted(slices.Values(slices.Concat(node.Status.DeclaredFeatures, m.features)))
	node.Spec.Taints = where(node.Spec.Taints, func(t v1.Taint) bool { return !slices.Contains(m.taints, t) })
	if node.Status.Capacity == nil {
		node.Status.Capacity = node.Status.Allocatable.DeepCopy()
	}
	for name, size := range m.sizes {
		node.Status.Capacity[name], node.Status.Allocatable[name] = size, size
	}
	for _, label := range m.labels {
		node.Labels[label.Key], _ = valueFor(label)
	}
}
