package main

import (
	"fmt"
	"maps"
	"math/rand/v2"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// This file makes a scenario's nodes, namespaces and queues.

const (
	stepsPerScenario = 5
	// sharedPrefix begins the names of the objects that all scenarios use.
	sharedPrefix = "all"

	poolLabel, rackLabel    = "example.com/pool", "example.com/rack"
	appLabel, revisionLabel = "app", "revision"

	gpu v1.ResourceName = "example.com/gpu"
)

var spot = v1.Taint{Key: "spot", Value: "true", Effect: v1.TaintEffectNoSchedule}

// scenario is some queues, and the workloads that are applied to them in turn. Its names begin with its prefix, so that many
// can share a cluster.
type scenario struct {
	*rand.Rand
	seed   uint64
	prefix string
	setup  []client.Object
	steps  []step

	queues     []*kueue.ClusterQueue
	hasRacks   bool
	hasDefault bool
}

func generate(seed uint64) *scenario {
	s := &scenario{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, prefix: fmt.Sprint("s", seed)} // it must repeat
	s.addNamespace()
	s.addFlavors()
	cohorts := s.addCohorts()
	for i := range 1 + s.IntN(3) {
		s.addQueue(i, pick(s, cohorts...))
	}
	for range stepsPerScenario {
		s.steps = append(s.steps, s.nextStep())
	}
	return s
}

func (s *scenario) chance(percent int) bool { return s.IntN(100) < percent }

func pick[T any](s *scenario, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *scenario) name(own string) string { return s.prefix + "-" + own }

func (s *scenario) namespace() string { return s.name("team") }

func (s *scenario) add(objects ...client.Object) { s.setup = append(s.setup, objects...) }

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

// amounts takes each resource's name, and then its quantity.
func amounts(pairs ...v1.ResourceName) v1.ResourceList {
	list := v1.ResourceList{}
	for i := 0; i < len(pairs); i += 2 {
		list[pairs[i]] = resource.MustParse(string(pairs[i+1]))
	}
	return list
}

func node(name string, labels map[string]string, cpu v1.ResourceName, taints ...v1.Taint) *v1.Node {
	room := amounts("cpu", cpu, "memory", "100Ti", "ephemeral-storage", "100Ti", "pods", "10000", gpu, "10000")
	n := &v1.Node{ObjectMeta: named(name), Spec: v1.NodeSpec{Taints: taints}, Status: v1.NodeStatus{Capacity: room, Allocatable: room}}
	n.Labels = map[string]string{v1.LabelHostname: name}
	maps.Copy(n.Labels, labels)
	n.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}
	return n
}

// sharedObjects has nodes that never fill, so that no scenario is in another's way.
func sharedObjects() []client.Object {
	return []client.Object{
		node("all-a", map[string]string{poolLabel: "a"}, "100k"), node("all-b", map[string]string{poolLabel: "b"}, "100k"),
		node("all-spot", map[string]string{poolLabel: "spot"}, "100k", spot),
		&nodev1.RuntimeClass{ObjectMeta: named("all-sandbox"), Handler: "sandbox", Overhead: &nodev1.Overhead{PodFixed: amounts("cpu", "500m")}},
		&schedulingv1.PriorityClass{ObjectMeta: named("all-urgent"), Value: 500, PreemptionPolicy: new(v1.PreemptNever)},
		&kueue.WorkloadPriorityClass{ObjectMeta: named("all-high"), Value: 1000},
		&kueue.WorkloadPriorityClass{ObjectMeta: named("all-low"), Value: -10},
		&kueue.AdmissionCheck{ObjectMeta: named("all-" + passingCheck), Spec: kueue.AdmissionCheckSpec{ControllerName: "example.com/checker"}},
		&kueue.AdmissionCheck{ObjectMeta: named("all-waits"), Spec: kueue.AdmissionCheckSpec{ControllerName: "example.com/checker"}},
		&kueue.Topology{ObjectMeta: named("all-racks"), Spec: kueue.TopologySpec{
			Levels: []kueue.TopologyLevel{{NodeLabel: rackLabel}, {NodeLabel: v1.LabelHostname}},
		}},
	}
}

func (s *scenario) addNamespace() {
	s.add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace(), Labels: map[string]string{"team": "ours"}}})
	if s.chance(30) {
		item := pick(s,
			v1.LimitRangeItem{DefaultRequest: amounts("cpu", "1")},
			v1.LimitRangeItem{DefaultRequest: amounts("cpu", "1500m", "memory", "1Gi")},
			v1.LimitRangeItem{Default: amounts("cpu", "2", "memory", "4Gi")},
			v1.LimitRangeItem{DefaultRequest: amounts("ephemeral-storage", "1Gi")},
			v1.LimitRangeItem{Max: amounts("cpu", "2"), DefaultRequest: amounts("cpu", "250m")},
		)
		item.Type = v1.LimitTypeContainer
		s.add(&v1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace(), Name: "limits"}, Spec: v1.LimitRangeSpec{Limits: []v1.LimitRangeItem{item}}})
	}
}

func tolerating(taint v1.Taint) []v1.Toleration {
	return []v1.Toleration{{Key: taint.Key, Operator: v1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect}}
}

// addFlavors adds one for each pool. The pool "empty" has no node, and the small nodes of "racks" are the scenario's own.
func (s *scenario) addFlavors() {
	flavor := func(name, pool string) *kueue.ResourceFlavorSpec {
		f := &kueue.ResourceFlavor{ObjectMeta: named(s.name(name))}
		if s.add(f); pool != "" {
			f.Spec.NodeLabels = map[string]string{poolLabel: pool}
		}
		return &f.Spec
	}
	for _, name := range []string{"plain", "cards"} {
		flavor(name, "")
	}
	for _, pool := range []string{"a", "b", "empty"} {
		flavor(pool, pool)
	}
	cheap := flavor("spot", "spot")
	if s.chance(80) {
		cheap.NodeTaints = []v1.Taint{spot}
	}
	if s.chance(40) {
		cheap.Tolerations = tolerating(spot)
	}
	if s.hasRacks = s.chance(12); s.hasRacks {
		own, racks := v1.Taint{Key: "scenario", Value: s.prefix, Effect: v1.TaintEffectNoSchedule}, flavor("racks", s.name("racks"))
		racks.TopologyName, racks.Tolerations = new(kueue.TopologyReference("all-racks")), tolerating(own)
		for i := range 4 {
			labels := map[string]string{poolLabel: s.name("racks"), rackLabel: s.name(fmt.Sprint("rack-", i/2))}
			s.add(node(s.name(fmt.Sprint("node-", i)), labels, pick[v1.ResourceName](s, "2", "3", "4"), own))
		}
	}
}

// addCohorts returns the names from which each queue takes its cohort's.
func (s *scenario) addCohorts() []kueue.CohortReference {
	left, right, top := kueue.CohortReference(s.name("left")), kueue.CohortReference(s.name("right")), kueue.CohortReference(s.name("top"))
	if s.chance(35) {
		return []kueue.CohortReference{""}
	} else if s.chance(60) {
		return []kueue.CohortReference{left}
	}
	for _, name := range []kueue.CohortReference{left, right, top} {
		cohort := &kueue.Cohort{ObjectMeta: named(string(name))}
		if name != top {
			cohort.Spec.ParentName = top
		}
		if s.chance(50) {
			cohort.Spec.ResourceGroups = []kueue.ResourceGroup{s.group(name != top, []v1.ResourceName{"cpu", "memory"}, "a", "plain")}
		}
		if name != top || s.chance(70) {
			s.add(cohort)
		}
	}
	return []kueue.CohortReference{left, right}
}

var quotas = map[v1.ResourceName][]string{
	"cpu": {"0", "2", "4", "4", "6", "6", "8", "12", "16"}, "memory": {"8Gi", "32Gi", "64Gi", "64Gi"}, "ephemeral-storage": {"4Gi", "100Gi"},
	"pods": {"3", "6", "20"}, gpu: {"0", "2", "4", "8"},
}

func (s *scenario) group(inCohort bool, covered []v1.ResourceName, flavors ...string) kueue.ResourceGroup {
	group := kueue.ResourceGroup{CoveredResources: covered}
	for _, flavor := range flavors {
		offer := kueue.FlavorQuotas{Name: kueue.ResourceFlavorReference(s.name(flavor))}
		for _, name := range covered {
			quota := kueue.ResourceQuota{Name: name, NominalQuota: resource.MustParse(pick(s, quotas[name]...))}
			part := func() *resource.Quantity {
				return resource.NewQuantity(quota.NominalQuota.Value()*s.Int64N(3)/2, quota.NominalQuota.Format)
			}
			if inCohort && s.chance(25) {
				quota.BorrowingLimit = part()
			}
			if inCohort && s.chance(30) {
				quota.LendingLimit = part()
			}
			offer.Resources = append(offer.Resources, quota)
		}
		group.Flavors = append(group.Flavors, offer)
	}
	return group
}

func (s *scenario) resourceGroups(inCohort bool) []kueue.ResourceGroup {
	flavors := pick(s, []string{"plain"}, []string{"plain"}, []string{"a"}, []string{"a"}, []string{"a", "b"}, []string{"a", "b"}, []string{"b", "a"},
		[]string{"spot", "a"}, []string{"a", "spot", "plain"}, []string{"a", "empty"})
	if s.hasRacks {
		flavors = pick(s, []string{"racks"}, []string{"racks"}, []string{"racks", "a"}, flavors)
	} else if s.chance(2) {
		flavors = append(flavors, "missing")
	}
	covered := []v1.ResourceName{"cpu"}
	for _, extra := range []struct {
		name    v1.ResourceName
		percent int
	}{{"memory", 94}, {"ephemeral-storage", 40}, {"pods", 15}} {
		if s.chance(extra.percent) {
			covered = append(covered, extra.name)
		}
	}
	groups := []kueue.ResourceGroup{s.group(inCohort, covered, flavors...)}
	if s.chance(60) {
		groups = append(groups, s.group(inCohort, []v1.ResourceName{gpu}, "cards"))
	}
	return groups
}

// addQueue adds a ClusterQueue, and a LocalQueue that leads to it.
func (s *scenario) addQueue(i int, cohort kueue.CohortReference) {
	name := fmt.Sprint("q", i)
	spec := kueue.ClusterQueueSpec{CohortName: cohort, NamespaceSelector: &metav1.LabelSelector{}, ResourceGroups: s.resourceGroups(cohort != "")}
	if s.chance(12) {
		team := func(name string) *metav1.LabelSelector {
			return &metav1.LabelSelector{MatchLabels: map[string]string{"team": name}}
		}
		spec.NamespaceSelector = pick(s, team("ours"), team("ours"), team("ours"), team("theirs"), nil)
	}
	if s.chance(20) {
		spec.QueueingStrategy = kueue.StrictFIFO
	}
	if s.chance(25) {
		spec.Preemption = &kueue.ClusterQueuePreemption{
			WithinClusterQueue:  pick(s, kueue.PreemptionPolicyNever, kueue.PreemptionPolicyLowerPriority, kueue.PreemptionPolicyLowerOrNewerEqualPriority),
			ReclaimWithinCohort: pick(s, kueue.PreemptionPolicyNever, kueue.PreemptionPolicyLowerPriority, kueue.PreemptionPolicyAny),
		}
	}
	if s.chance(25) {
		spec.FlavorFungibility = &kueue.FlavorFungibility{
			WhenCanBorrow: pick(s, kueue.MayStopSearch, kueue.TryNextFlavor), WhenCanPreempt: pick(s, kueue.MayStopSearch, kueue.TryNextFlavor),
		}
	}
	if s.chance(7) {
		rule := kueue.AdmissionCheckStrategyRule{Name: pick[kueue.AdmissionCheckReference](s, "all-"+passingCheck, "all-"+passingCheck, "all-waits", "all-missing")}
		if s.chance(40) {
			rule.OnFlavors = []kueue.ResourceFlavorReference{pick(s, spec.ResourceGroups[0].Flavors...).Name}
		}
		spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{AdmissionChecks: []kueue.AdmissionCheckStrategyRule{rule}}
	}
	spec.StopPolicy = s.stopPolicy(4)
	s.queues = append(s.queues, &kueue.ClusterQueue{ObjectMeta: named(s.name(name)), Spec: spec})
	s.add(s.queues[i].DeepCopy(), s.localQueue(name, name))
	if i == 0 && s.chance(25) {
		s.hasDefault = true
		s.add(s.localQueue("default", name))
	}
}

func (s *scenario) stopPolicy(percent int) *kueue.StopPolicy {
	if !s.chance(percent) {
		return nil
	}
	return new(pick(s, kueue.Hold, kueue.HoldAndDrain))
}

func (s *scenario) localQueue(name, clusterQueue string) *kueue.LocalQueue {
	if s.chance(1) {
		clusterQueue = "missing"
	}
	return &kueue.LocalQueue{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace(), Name: name},
		Spec:       kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(s.name(clusterQueue)), StopPolicy: s.stopPolicy(2)},
	}
}
