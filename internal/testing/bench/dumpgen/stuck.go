package dumpgen

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const exporterPort = 9100

// fault is one way for a Deployment's pods to be unschedulable.
type fault struct {
	pool     string
	priority priority
	// onePerZone gives the Deployment a running replica in each zone.
	onePerZone bool
	// apply runs once every running pod is placed.
	apply func(w *workload)
}

var faults = []fault{
	{pool: generalPool, apply: func(w *workload) { w.request.cpu = w.pool.mostFreeFor(w.priority).cpu + 250 }},
	{pool: generalPool, onePerZone: true, apply: func(w *workload) { w.constrain = avoidOwnReplicas(w, corev1.LabelTopologyZone) }},
	{pool: memoryPool, priority: highPriority, apply: func(w *workload) { w.request.memory = w.pool.mostFreeFor(w.priority).memory + 64 }},
	{pool: spotPool, apply: func(w *workload) { w.constrain = func(spec *corev1.PodSpec) { spec.Tolerations = nil } }},
	{pool: generalPool, apply: func(w *workload) { w.claim = &claim{class: sharedClass, zone: retiredZone} }},
	{pool: generalPool, onePerZone: true, apply: func(w *workload) { w.constrain = spreadOverZones(w, 1, ptr.To[int32](4)) }},
	{pool: gpuPool, apply: func(w *workload) { w.request.gpus = w.pool.mostFreeFor(w.priority).gpus + 1 }},
	{pool: generalPool, apply: func(w *workload) {
		w.constrain = func(spec *corev1.PodSpec) { spec.NodeSelector[poolLabel] = "genral" }
	}},
	{pool: generalPool, priority: highPriority, apply: func(w *workload) {
		w.constrain = func(spec *corev1.PodSpec) { useHostNetwork(spec, exporterPort) }
	}},
	{pool: memoryPool, apply: func(w *workload) { w.claim = &claim{class: localClass} }},
	{pool: generalPool, apply: func(w *workload) {
		w.constrain = func(spec *corev1.PodSpec) {
			spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: affinityTerms("session-store", corev1.LabelHostname),
			}}
		}
	}},
	{pool: generalPool, apply: func(w *workload) { w.claim = &claim{class: sharedClass} }},
}

// stuckWorkload is a Deployment that is about to get its pending pods.
type stuckWorkload struct {
	workload *workload
	fault    fault
	pending  int
}

// planStuckWorkloads must run before fill, because it relies on the general pool's next node being in the first zone.
func (c *cluster) planStuckWorkloads() ([]stuckWorkload, error) {
	stuck := make([]stuckWorkload, c.config.Specs)
	for i := range stuck {
		f := faults[i%len(faults)]
		w := c.newDeployment(c.pools[f.pool])
		w.priority = f.priority
		w.request = amounts{cpu: pick[int64](c.random, 100, 250, 500, 1000), memory: pick[int64](c.random, 256, 512, 1024, 2048)}
		if f.onePerZone {
			if w.pool.vacancies < len(zones) {
				return nil, errors.New("too many specs for a cluster of this size")
			}
			c.place(w, len(zones))
		}
		stuck[i] = stuckWorkload{w, f, (c.config.Pending + i) / len(stuck)}
	}
	return stuck, nil
}

func (s stuckWorkload) finish(c *cluster) {
	s.fault.apply(s.workload)
	for range s.pending {
		c.addPod(s.workload, nil)
	}
}

func selectApp(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: name}}
}

func affinityTerms(app, topologyKey string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{LabelSelector: selectApp(app), TopologyKey: topologyKey}}
}

func avoidOwnReplicas(w *workload, topologyKey string) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: affinityTerms(w.name, topologyKey),
		}}
	}
}

func spreadOverZones(w *workload, maxSkew int32, minDomains *int32) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: maxSkew, MinDomains: minDomains, TopologyKey: corev1.LabelTopologyZone,
			WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selectApp(w.name),
		}}
	}
}

func useHostNetwork(spec *corev1.PodSpec, port int32) {
	spec.HostNetwork = true
	spec.Containers[0].Ports[0].ContainerPort = port
}
