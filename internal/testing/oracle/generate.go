package oracle

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/utils/ptr"
)

// Cluster is a random cluster, as a dump would show it: every object has a UID,
// a creation time and the API's defaults.
type Cluster struct {
	Objects []runtime.Object
	// Pending holds the pods among Objects that have no node.
	Pending []*corev1.Pod
	// Pinned is the manifest of a new pod that names its node. Only such a pod can
	// fail the NodeName filter, and it never enters the scheduler's queue.
	Pinned *corev1.Pod
}

// Generate returns the cluster of a seed, with the given number of pending pods.
// Values come from small sets, so that rules often collide. No two running pods
// have the same start time, which leaves preemption nothing to choose at random.
func Generate(seed uint64, pending int) Cluster {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.addNamespaces()
	g.addNodes()
	g.addStorage()
	g.addDevices()
	g.addRunningPods()
	g.addBudgetsAndServices()
	for len(g.cluster.Pending) < pending {
		g.addPendingFamily(pending - len(g.cluster.Pending))
	}
	g.cluster.Pinned = g.podTemplate(pinnedTraits)
	g.cluster.Pinned.Name, g.cluster.Pinned.Spec.NodeName, g.cluster.Pinned.Spec.Priority = "pinned", g.nodeName(), nil
	return g.cluster
}

type generator struct {
	*rand.Rand
	cluster Cluster
	serial  int
	nodes   []*corev1.Node
	// Names of the claims that pods may share, by namespace.
	volumeClaims, deviceClaims map[string][]string
	devices                    []device
}

const (
	diskLabel      = "example.com/disk"
	rackLabel      = "example.com/rack"
	widgetResource = "example.com/widget"
)

var (
	epoch        = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	namespaces   = []string{"blue", "green"}
	zones        = []string{"zone-a", "zone-b", "zone-c"}
	apps         = []string{"web", "db", "cache"}
	taintKeys    = []string{"dedicated", "maintenance"}
	topologyKeys = []string{corev1.LabelHostname, corev1.LabelTopologyZone, rackLabel}
)

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// nodeName names a node that exists, if there is one.
func (g *generator) nodeName() string { return fmt.Sprintf("node-%d", g.IntN(max(1, len(g.nodes)))) }

func (g *generator) meta(namespace, name string) metav1.ObjectMeta {
	g.serial++
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, ResourceVersion: strconv.Itoa(g.serial),
		UID:               types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", g.serial)),
		CreationTimestamp: metav1.NewTime(epoch.Add(time.Duration(g.serial) * time.Second)),
	}
}

// uniqueMeta names an object with a prefix and a number.
func (g *generator) uniqueMeta(namespace, prefix string) metav1.ObjectMeta {
	return g.meta(namespace, fmt.Sprintf("%s-%d", prefix, g.serial))
}

func (g *generator) add(objects ...runtime.Object) {
	g.cluster.Objects = append(g.cluster.Objects, objects...)
}

func (g *generator) addNamespaces() {
	for _, name := range namespaces {
		namespace := &corev1.Namespace{ObjectMeta: g.meta("", name)}
		namespace.Labels = map[string]string{"team": pick(g, "red", name)}
		coredefaults.SetObjectDefaults_Namespace(namespace)
		g.add(namespace)
	}
}

func (g *generator) addNodes() {
	count := 1 + g.IntN(7)
	if g.chance(1) {
		count = 0
	} else if g.chance(5) {
		// Counts of ten or more sort differently in the message.
		count = 12 + g.IntN(8)
	}
	for i := range count {
		node := &corev1.Node{ObjectMeta: g.meta("", fmt.Sprintf("node-%d", i))}
		node.Labels = map[string]string{corev1.LabelHostname: node.Name, diskLabel: pick(g, "ssd", "hdd")}
		if g.chance(90) {
			node.Labels[corev1.LabelTopologyZone] = pick(g, zones...)
		}
		if g.chance(70) {
			node.Labels[rackLabel] = pick(g, "1", "2", "3")
		}
		for _, key := range taintKeys {
			if g.chance(15) {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: pick(g, "", "batch"), Effect: g.taintEffect()})
			}
		}
		if g.chance(8) {
			node.Spec.Unschedulable = true
			if g.chance(70) {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
					Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule,
				})
			}
		}
		node.Status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:              resource.MustParse(pick(g, "2", "4", "4", "8")),
			corev1.ResourceMemory:           resource.MustParse(pick(g, "4Gi", "8Gi", "16Gi")),
			corev1.ResourceEphemeralStorage: resource.MustParse(pick(g, "10Gi", "50Gi")),
			corev1.ResourcePods:             resource.MustParse(pick(g, "4", "110", "110", "110")),
		}
		if g.chance(30) {
			node.Status.Capacity[pick[corev1.ResourceName](g, widgetResource, widgetResource, gpuResource)] = resource.MustParse(pick(g,
				"1", "2"))
		}
		if g.chance(50) {
			node.Status.DeclaredFeatures = []string{"RestartAllContainersOnContainerExits"}
		}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		coredefaults.SetObjectDefaults_Node(node)
		g.nodes = append(g.nodes, node)
		g.add(node)
	}
}

func (g *generator) taintEffect() corev1.TaintEffect {
	return pick(g, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute,
		corev1.TaintEffectPreferNoSchedule)
}

func (g *generator) addBudgetsAndServices() {
	for range g.IntN(4) {
		g.add(&policyv1.PodDisruptionBudget{
			ObjectMeta: g.uniqueMeta(pick(g, namespaces...), "budget"),
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: g.podSelector(), MinAvailable: ptr.To(intstr.FromInt32(1))},
			Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: pick[int32](g, 0, 0, 1)},
		})
	}
	// Services feed the default spread constraints, which only score.
	for range g.IntN(3) {
		service := &corev1.Service{
			ObjectMeta: g.uniqueMeta(pick(g, namespaces...), "service"),
			Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": pick(g, apps...)}, Ports: []corev1.ServicePort{{Port: 80}}},
		}
		coredefaults.SetObjectDefaults_Service(service)
		g.add(service)
	}
}
