package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/evidence"
	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
)

// capacityBundles proposes to grow each pool that helps or, if none does, to add a node made to measure.
func (b *blockage) capacityBundles(ctx context.Context) []plan {
	const mostPools, mostNodes = 3, 200
	var bundles []plan
	for _, pool := range b.pools() {
		zones := slices.DeleteFunc(slices.Clone(b.probes(ctx)), func(p *probe) bool { return p.pool != pool || len(p.blockers) > 0 })
		if len(zones) == 0 || len(bundles) == mostPools {
			continue
		}
		var bundle plan
		perNode := b.replicasPerNode(zones[0])
		for i := range min(mostNodes, (b.unplaced()+perNode-1)/perNode) {
			p, place := zones[i%len(zones)], pool.Place()
			if pool.Label == "" {
				place = "like " + p.model.Name
			}
			bundle = append(bundle, b.adding(p, i, costNode, place, func(*v1.Node) {}))
		}
		bundles = append(bundles, bundle)
	}
	if len(bundles) > 0 {
		return bundles
	}
	return b.madeToMeasure(b.probes(ctx))
}

// replicasPerNode estimates how many of the subject's pods a new node takes.
func (b *blockage) replicasPerNode(p *probe) int {
	perNode := int64(b.unplaced())
	for name, each := range resourcehelpers.PodRequests(b.pod, resourcehelpers.PodResourcesOptions{}) {
		free := evidence.Units(name, p.node.Status.Allocatable[name]) - p.daemonUse(name)
		if units := evidence.Units(name, each); units > 0 {
			perNode = min(perNode, free/units)
		}
	}
	exclusive := slices.ContainsFunc(*podTerms(&b.pod.Spec, predicates.OwnAntiAffinity), func(t v1.PodAffinityTerm) bool { return selects(t, b.pod) })
	if exclusive || b.pod.Spec.HostNetwork {
		return 1
	}
	return int(max(1, perNode))
}

func (p *probe) daemonUse(name v1.ResourceName) (units int64) {
	for _, obj := range p.daemons {
		units += evidence.Units(name, resourcehelpers.PodRequests(obj.(*v1.Pod), resourcehelpers.PodResourcesOptions{})[name])
	}
	return units
}

// adding returns the step for the nth further node like a probe's.
func (b *blockage) adding(p *probe, n int, c cost, place string, tailor func(*v1.Node)) step {
	stem := strings.ToLower(p.pool.Name)
	if len(validation.IsDNS1123Label(stem+"-new-000")) > 0 {
		stem = "node"
	}
	name := ""
	for i := 1; n >= 0; i++ {
		if name = fmt.Sprintf("%s-new-%d", stem, i); b.node(name) == nil {
			n--
		}
	}
	node, published := pools.NewNode(b.objects, p.model, name)
	tailor(node)
	s := propose(AddCapacity, c, "add node %s %s", name, place).doing(creating(node))
	if sick := slices.IndexFunc(p.model.Spec.Taints, func(t v1.Taint) bool { return pools.Ailment(t) != "" }); sick >= 0 {
		s = s.warning("%s is %s. This takes a new node to come up healthy.", p.model.Name, pools.Ailment(p.model.Spec.Taints[sick]))
	}
	s.pool = &growth{place, pools.Zone(node)}
	for _, obj := range slices.Concat(published, pools.Daemons(b.objects, b.podsOn()[p.model.Name], node)) {
		// What the pod cannot run without is listed. The rest arrives by itself and only takes room away.
		kind := store.KindOf(obj).Kind
		s = s.doing(edit{object: obj, implied: kind != "ResourceSlice" && (kind != "CSINode" || !b.needsCSINode())})
	}
	return s
}

func (b *blockage) needsCSINode() bool {
	for driver := range store.All[*storagev1.CSIDriver](b.objects) {
		if ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false) {
			return len(volumes.Claims(b.objects, b.pod)) > 0
		}
	}
	return false
}

// madeToMeasure takes the new node that comes nearest, and gives it the size and labels that it lacks.
func (b *blockage) madeToMeasure(probes []*probe) []plan {
	probes = slices.Clone(probes)
	slices.SortStableFunc(probes, func(x, y *probe) int {
		return cmp.Or(cmp.Compare(b.selectorDistance(&x.class), b.selectorDistance(&y.class)), cmp.Compare(len(x.blockers), len(y.blockers)))
	})
	for _, p := range probes {
		labels, sizes, fits := b.measurements(p)
		if !fits {
			continue
		}
		var traits []string
		for _, name := range slices.Sorted(maps.Keys(sizes)) {
			traits = append(traits, fmt.Sprintf("%s allocatable %s", prose.Amount(sizes[name]), name))
		}
		for _, m := range labels {
			traits = append(traits, m.Requirement())
		}
		var features []string
		for _, x := range p.blockers {
			features = append(features, x.Features...)
		}
		if len(features) > 0 {
			traits = append(traits, "a kubelet that declares "+prose.List(features))
		}
		return []plan{{b.adding(p, 0, costNewPool, "with "+prose.List(traits), func(node *v1.Node) {
			node.Status.DeclaredFeatures = slices.Sorted(slices.Values(slices.Concat(node.Status.DeclaredFeatures, features)))
			for name, size := range sizes {
				node.Status.Capacity[name], node.Status.Allocatable[name] = size, size
			}
			for _, m := range labels {
				node.Labels[m.Key] = append(slices.Clip(m.Wanted), "")[0]
			}
		})}}
	}
	return nil
}

func (b *blockage) measurements(p *probe) (labels []predicates.LabelMismatch, sizes v1.ResourceList, possible bool) {
	labels, sizes = b.mismatches(&p.class), v1.ResourceList{}
	for _, x := range p.blockers {
		switch {
		case x.Shortage != nil && p.node.Status.Capacity != nil && b.intendedResource(x.Shortage.Resource) == "":
			each := evidence.Units(x.Shortage.Resource, x.Shortage.Requested)
			sizes[x.Shortage.Resource] = evidence.Quantity(x.Shortage.Resource, evidence.Units(x.Shortage.Resource, x.Shortage.Used)+each)
		case len(x.Claims) == 1 && len(x.Claims[0].Labels) > 0:
			labels = append(labels, x.Claims[0].Labels[0])
		case len(x.Labels) == 0 && len(x.Features) == 0:
			return nil, nil, false
		}
	}
	for i, m := range labels {
		_, mistake := b.correction(m, p.node)
		unique := m.Key == v1.LabelHostname || m.Key == "" || strings.HasPrefix(m.Key, "metadata.") || strings.HasPrefix(m.Key, "node-role.") || mistake != ""
		clashes := slices.ContainsFunc(labels[:i], func(other predicates.LabelMismatch) bool { return other.Key == m.Key })
		if unique || clashes || m.Operator != v1.NodeSelectorOpIn && m.Operator != v1.NodeSelectorOpExists {
			return nil, nil, false
		}
	}
	return labels, sizes, true
}
