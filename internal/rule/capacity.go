package rule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

var poolReasons = map[string]string{
	PoolTooSmall:   "would have too little for it",
	PoolTainted:    "would be tainted",
	PoolLacksLabel: "would lack a label that it needs",
	PoolWrongZone:  "would be in the wrong zone",
}

// scaleUp says whether new nodes would take the pod, and why an autoscaler adds none.
func scaleUp(ctx context.Context, s *PodContext) ([]Diagnosis, error) {
	if !s.hasVerdict(simulate.Unschedulable) || s.NoPools && !s.autoscaled() {
		return nil, nil
	}
	if err := s.simulateScaleUp(ctx); err != nil {
		return nil, err
	}
	left := s.afterScaleUp()
	if left == nil {
		return awaitingNodes(s).asList(), nil
	}
	offers, err := poolAnswers(ctx, left)
	if len(offers) == 0 {
		return nil, err
	}
	told := fromAutoscalers(left, offers)
	if plain := where(offers, func(o poolAnswer) bool { return o.Code == "" && o.could == "" && o.Reason != PoolUnknown }); len(plain) > 0 &&
		!s.NoPools {
		told = append(told, fromPlainPools(left, plain, len(plain) == len(offers)))
	}
	if left != s && len(told) > 0 && told[0].rank == rankSupply {
		told[0].Summary = fmt.Sprintf("%s, and %s %s then left. %s", prose.Sentence(layout.NewNodes(s.afterScaling.NewNodes)),
			prose.Count(left.unplaced(), "pod"), prose.Pick(left.unplaced(), "is", "are"), told[0].Summary)
	}
	return told, nil
}

// fromAutoscalers tells of the groups that come nearest to adding a node. The others only lend their remedies.
func fromAutoscalers(s *PodContext, offers []poolAnswer) (told []Diagnosis) {
	const mostTold = 3
	if i := slices.IndexFunc(offers, func(o poolAnswer) bool { return o.could != "" }); i >= 0 && s.autoscaled() {
		return noNodeAdded(s, offers[i].could).asList()
	} else if i >= 0 {
		return found("ScaleUpHelps", rankNote, "%s for it.", prose.Sentence(offers[i].could)).asList()
	}
	// A slip in the pod, or a claim that cannot bind, is the cause whatever the pools allow.
	slipped := slices.ContainsFunc(s.findings(), func(d Diagnosis) bool {
		return d.Severity == severityCause && d.rank <= rankMistake && d.Code != "LabelOnNoNode" && d.Code != "NearestNodes" &&
			d.Code != "VolumeUnreachable" &&
			d.Code != "SpreadHeldDown"
	})
	for _, o := range slices.SortedStableFunc(slices.Values(offers), func(a, b poolAnswer) int { return cmp.Compare(a.obstacles, b.obstacles) }) {
		switch d := o.Diagnosis; {
		case d.Code == "":
		case len(told) >= mostTold:
			told = append(told, Diagnosis{wholePlans: d.wholePlans})
		default:
			if slipped || len(told) > 0 && told[0].Code == "PoolUnseen" {
				d.rank = rankSecondary
			}
			d.needsRepair = d.needsRepair && len(told) == 0
			told = append(told, d)
		}
	}
	return told
}

// fromPlainPools speaks of the pools that a person scales. all is set if there are no others.
func fromPlainPools(s *PodContext, report []poolAnswer, all bool) Diagnosis {
	var helpful, useless []string
	byReason, explained := map[string][]string{}, 0
	for _, entry := range report {
		place := (&pools.Pool{Label: entry.Label, Name: entry.Name}).Place()
		if entry.Helps {
			helpful = append(helpful, place)
		} else if why := poolReasons[entry.Reason]; why != "" {
			byReason[why], explained = append(byReason[why], place), explained+1
		}
	}
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		useless = append(useless, fmt.Sprintf("%s %s %s", prose.Pick(len(useless)+1, "a new node", "one"), prose.AnyOf(byReason[why]), why))
	}
	d := found("ScaleUpCannotHelp", rankNote, "Scaling up an existing pool cannot help: %s.", prose.Few(useless))
	switch {
	case len(helpful) > 0:
		d = found("ScaleUpHelps", rankNote, "A new node %s would take it.", prose.AnyOf(helpful))
		d.wholePlans = func() []fix.Plan {
			return growingPools(s, where(s.pools(), func(p *pools.Pool) bool { return len(groupsOf(s, p)) == 0 }), "")
		}
		return d
	case !all:
		return Diagnosis{}
	case report[0].Reason == PoolDaemonSetPod:
		d = found("ScaleUpCannotHelp", rankNote, "Adding nodes cannot help: %s.", report[0].Detail)
	case explained < len(report):
		d = found("ScaleUpCannotHelp", rankNote, "Scaling up alone cannot help: a new node would be rejected too.")
	}
	d.wholePlans = func() []fix.Plan { return newPoolPlans(s) }
	return d
}

// growingPools proposes to grow each of some pools that helps. how follows the pool's name.
func growingPools(s *PodContext, candidates []*pools.Pool, how string) []fix.Plan {
	const mostPools = 3
	var plans []fix.Plan
	for _, pool := range candidates {
		zones := where(s.probed, func(p *trialNode) bool { return p.pool == pool && len(p.rejections) == 0 })
		if len(zones) == 0 || len(plans) == mostPools {
			continue
		}
		var plan fix.Plan
		for i, name := range pools.FreshNames(s.objects, pool.Name, nodesNeeded(s, zones[0].node, zones[0].daemons)) {
			p := zones[i%len(zones)]
			growth := fix.Growth{Model: pool.Label + "=" + pool.Name, Place: "to pool " + pool.Name}
			if pool.Label == "" {
				growth = fix.Growth{Model: p.model.Name, Place: "like " + p.model.Name}
			}
			growth.Place += how
			plan = append(plan, addingNode(s, p, name, fix.CostNode, growth, func(*v1.Node) {}))
		}
		plans = append(plans, plan)
	}
	return plans
}

// nodesNeeded estimates how many new nodes of a kind take all the pods that wait for the scene's cause.
func nodesNeeded(s *PodContext, node *v1.Node, daemons []store.Object) int {
	const mostNodes = 5000 // which is as many as Kubernetes supports
	// Replicas that shun each other need a node each, and may share those with other workloads.
	apart, shares := 1, 0.0
	for _, scene := range s.withSameCause() {
		repelsItself := func(t v1.PodAffinityTerm) bool { return selects(t, scene.pod) }
		if scene.pod.Spec.HostNetwork || slices.ContainsFunc(*podTerms(&scene.pod.Spec, predicates.OwnAntiAffinity), repelsItself) {
			apart = max(apart, scene.unplaced())
		}
		shares += float64(scene.unplaced()) / float64(replicasPerNode(scene.pod, node, daemons))
	}
	return min(mostNodes, max(apart, int(math.Ceil(shares-1e-9))))
}

func replicasPerNode(pod *v1.Pod, node *v1.Node, daemons []store.Object) int64 {
	requestsOf := func(pod *v1.Pod) v1.ResourceList {
		return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	}
	perNode := node.Status.Allocatable.Pods().Value() - int64(len(daemons))
	for name, each := range requestsOf(pod) {
		free := evidence.Units(name, node.Status.Allocatable[name])
		for _, daemon := range daemons {
			free -= evidence.Units(name, requestsOf(daemon.(*v1.Pod))[name])
		}
		if units := evidence.Units(name, each); units > 0 {
			perNode = min(perNode, free/units)
		}
	}
	return max(1, perNode)
}

// addingNode returns the step for a further node like a probe's.
func addingNode(s *PodContext, p *trialNode, name string, cost fix.Cost, growth fix.Growth, tailor func(*v1.Node)) fix.Step {
	node, published := pools.NewNode(s.objects, p.model, name)
	tailor(node)
	growth.Zone = pools.Zone(node)
	step := fix.AddNode(cost, node.Name, growth).Doing(fix.Creating(node))
	if sick := where(p.model.Spec.Taints, failing); len(sick) > 0 {
		step = step.Warning("%s is %s. This takes a new node to come up healthy.", p.model.Name, convention.LifecycleOf(sick[0]).State())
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

// failing reports whether a taint tells of a fault that the next node may have too.
func failing(taint v1.Taint) bool {
	stage := convention.LifecycleOf(taint).Stage
	return stage == convention.Unhealthy || stage == convention.Starting
}

func needsCSINode(s *PodContext) bool {
	for driver := range store.All[*storagev1.CSIDriver](s.objects) {
		if ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false) {
			return len(volumes.Claims(s.objects, s.pod)) > 0
		}
	}
	return false
}
