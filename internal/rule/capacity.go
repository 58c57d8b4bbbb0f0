package rule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/pools"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

var poolReasons = map[string]string{
	PoolTooSmall:   "would have too little for it",
	PoolTainted:    "would be tainted",
	PoolLacksLabel: "would lack a label that it needs",
	PoolWrongZone:  "would be in the wrong zone",
}

// scaleUp says whether new nodes would take the pod.
func scaleUp(ctx context.Context, s *Scene) ([]Diagnosis, error) {
	report, err := poolReport(ctx, s)
	if len(report) == 0 {
		return nil, err
	}
	var helpful, useless []string
	for _, entry := range report {
		place := (&pools.Pool{Label: entry.Label, Name: entry.Name}).Place()
		if entry.Helps {
			helpful = append(helpful, place)
		} else if why := poolReasons[entry.Reason]; why != "" {
			useless = append(useless, fmt.Sprintf("%s %s %s", prose.Pick(len(useless)+1, "a new node", "one"), place, why))
		}
	}
	d := found("ScaleUpCannotHelp", rankNote, "Scaling up an existing pool cannot help: %s.", prose.Few(useless))
	switch {
	case len(helpful) > 0:
		d = found("ScaleUpHelps", rankNote, "A new node %s would take it.", prose.AnyOf(helpful))
		d.detours = func() []fix.Plan { return growingPools(s) }
		return d.alone(), nil
	case report[0].Reason == PoolDaemonSetPod:
		d = found("ScaleUpCannotHelp", rankNote, "Adding nodes cannot help: %s.", report[0].Detail)
	case len(useless) < len(report):
		d = found("ScaleUpCannotHelp", rankNote, "Scaling up alone cannot help: a new node would be rejected too.")
	}
	d.detours = func() []fix.Plan { return madeToMeasure(s) }
	return d.alone(), nil
}

// growingPools proposes to grow each pool that helps.
func growingPools(s *Scene) []fix.Plan {
	const mostPools, mostNodes = 3, 200
	var plans []fix.Plan
	for _, pool := range s.pools() {
		zones := where(s.probed, func(p *probe) bool { return p.pool == pool && len(p.blockers) == 0 })
		if len(zones) == 0 || len(plans) == mostPools {
			continue
		}
		var plan fix.Plan
		perNode := replicasPerNode(s, zones[0])
		for i := range min(mostNodes, (s.unplaced()+perNode-1)/perNode) {
			p := zones[i%len(zones)]
			growth := fix.Growth{Model: pool.Label + "=" + pool.Name, Place: "to pool " + pool.Name}
			if pool.Label == "" {
				growth = fix.Growth{Model: p.model.Name, Place: "like " + p.model.Name}
			}
			plan = append(plan, addingNode(s, p, i, fix.CostNode, growth, func(*v1.Node) {}))
		}
		plans = append(plans, plan)
	}
	return plans
}

// replicasPerNode estimates how many of the scene's pods a new node takes.
func replicasPerNode(s *Scene, p *probe) int {
	requestsOf := func(pod *v1.Pod) v1.ResourceList {
		return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	}
	repelsItself := func(t v1.PodAffinityTerm) bool { return selects(t, s.pod) }
	if s.pod.Spec.HostNetwork || slices.ContainsFunc(*podTerms(&s.pod.Spec, predicates.OwnAntiAffinity), repelsItself) {
		return 1
	}
	perNode := int64(s.unplaced())
	for name, each := range requestsOf(s.pod) {
		free := evidence.Units(name, p.node.Status.Allocatable[name])
		for _, daemon := range p.daemons {
			free -= evidence.Units(name, requestsOf(daemon.(*v1.Pod))[name])
		}
		if units := evidence.Units(name, each); units > 0 {
			perNode = min(perNode, free/units)
		}
	}
	return int(max(1, perNode))
}

// addingNode returns the step for the nth further node like a probe's.
func addingNode(s *Scene, p *probe, n int, cost fix.Cost, growth fix.Growth, tailor func(*v1.Node)) fix.Step {
	node, published := pools.NewNode(s.objects, p.model, newNodeName(s, p.pool, n))
	tailor(node)
	growth.Zone = pools.Zone(node)
	step := fix.AddNode(cost, node.Name, growth).Doing(fix.Creating(node))
	if sick := where(p.model.Spec.Taints, func(t v1.Taint) bool { return pools.Ailment(t) != "" }); len(sick) > 0 {
		step = step.Warning("%s is %s. This takes a new node to come up healthy.", p.model.Name, pools.Ailment(sick[0]))
	}
	for _, obj := range slices.Concat(published, pools.Daemons(s.objects, s.podsOn()[p.model.Name], node)) {
		// What the pod cannot run without is listed. The rest arrives by itself and only takes room away.
		if kind := store.KindOf(obj).Kind; kind == "ResourceSlice" || kind == "CSINode" && needsCSINode(s) {
			step = step.Doing(fix.Creating(obj))
		} else {
			step = step.Doing(fix.Implying(obj))
		}
	}
	return step
}

// newNodeName returns the nth name that no node has yet.
func newNodeName(s *Scene, pool *pools.Pool, n int) (name string) {
	stem := strings.ToLower(pool.Name)
	if len(validation.IsDNS1123Label(stem+"-new-000")) > 0 {
		stem = "node"
	}
	for i := 1; n >= 0; i++ {
		if name = fmt.Sprintf("%s-new-%d", stem, i); s.node(name) == nil {
			n--
		}
	}
	return name
}

func needsCSINode(s *Scene) bool {
	for driver := range store.All[*storagev1.CSIDriver](s.objects) {
		if ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false) {
			return len(volumes.Claims(s.objects, s.pod)) > 0
		}
	}
	return false
}

// madeToMeasure takes the new node that comes nearest, and gives it what it lacks.
func madeToMeasure(s *Scene) []fix.Plan {
	nearestFirst := slices.SortedStableFunc(slices.Values(s.probed), func(x, y *probe) int {
		return cmp.Or(
			cmp.Compare(selectorDistance(s.Survey, &x.Class), selectorDistance(s.Survey, &y.Class)),
			cmp.Compare(len(x.blockers), len(y.blockers)))
	})
	for _, p := range nearestFirst {
		if m := measurementsFor(s, p); m != nil {
			return []fix.Plan{{addingNode(s, p, 0, fix.CostNewPool, m.growth(), m.tailor)}}
		}
	}
	return nil
}

// measurements are what a new node needs beyond its pool's.
type measurements struct {
	sizes    v1.ResourceList
	labels   []predicates.LabelMismatch
	features []string
}

// measurementsFor returns nil if no size, label or kubelet would make a probe's node do.
func measurementsFor(s *Scene, p *probe) *measurements {
	m := &measurements{sizes: v1.ResourceList{}, labels: mismatches(s.Survey, &p.Class)}
	for _, b := range p.blockers {
		switch short := b.Shortage; {
		case short != nil && p.node.Status.Capacity != nil && intendedResource(s.Survey, short.Resource) == "":
			needed := evidence.Units(short.Resource, short.Used) + evidence.Units(short.Resource, short.Requested)
			m.sizes[short.Resource] = evidence.Quantity(short.Resource, needed)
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

func (m *measurements) growth() fix.Growth {
	var traits []string
	model := slices.Clone(m.features)
	for _, name := range slices.Sorted(maps.Keys(m.sizes)) {
		size := m.sizes[name]
		traits = append(traits, fmt.Sprintf("%s allocatable %s", prose.Amount(size), name))
		model = append(model, string(name), size.String())
	}
	for _, label := range m.labels {
		traits, model = append(traits, label.Requirement()), append(model, detailsOf(label)...)
	}
	if len(m.features) > 0 {
		traits = append(traits, "a kubelet that declares "+prose.List(m.features))
	}
	return fix.Growth{Model: strings.Join(model, " "), Place: "with " + prose.List(traits)}
}

func (m *measurements) tailor(node *v1.Node) {
	node.Status.DeclaredFeatures = slices.Sorted(slices.Values(slices.Concat(node.Status.DeclaredFeatures, m.features)))
	for name, size := range m.sizes {
		node.Status.Capacity[name], node.Status.Allocatable[name] = size, size
	}
	for _, label := range m.labels {
		node.Labels[label.Key], _ = valueFor(label)
	}
}
