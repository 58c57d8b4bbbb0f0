package oracle

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// trait is something that a share of pods have. A pod may be given one twice.
type trait struct {
	percent int
	give    func(*generator, *corev1.Pod)
}

var runningTraits = []trait{
	{15, useHostPort}, {12, requirePodAntiAffinity}, {5, requirePodAffinity}, {5, preferPods}, {10, requestWidgets}, {10, addInitContainer},
	{5, addOverhead}, {5, requestAtPodLevel}, {25, mountClaim}, {8, mountDisk}, {5, mountEphemeralVolume},
}

var pinnedTraits = []trait{{40, tolerate}, {20, selectNodes}, {20, useHostPort}, {20, requestMuch}, {20, requirePodAntiAffinity}}

var pendingTraits = []trait{
	{40, tolerate}, {15, selectNodes}, {15, requireNodes}, {6, requireNodeNames}, {10, preferNodes}, {15, useHostPort},
	{25, requestMuch}, {8, requestWidgets}, {10, addInitContainer}, {5, addOverhead}, {5, requestAtPodLevel},
	{15, requirePodAntiAffinity}, {10, requirePodAffinity}, {8, preferPods}, {20, spread}, {5, spread},
	{20, mountClaim}, {6, mountClaim}, {6, mountDisk}, {6, mountEphemeralVolume},
	{8, shareDeviceClaim}, {6, claimDevicesByTemplate}, {5, requestGPUs}, {6, restartAllContainers},
	{6, func(_ *generator, pod *corev1.Pod) { pod.Spec.PreemptionPolicy = ptr.To(corev1.PreemptNever) }},
	{2, func(_ *generator, pod *corev1.Pod) {
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}
	}},
	{2, func(_ *generator, pod *corev1.Pod) { pod.Spec.SchedulerName = "other-scheduler" }},
}

func tolerate(g *generator, pod *corev1.Pod) {
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, pick(g,
		corev1.Toleration{Operator: corev1.TolerationOpExists},
		corev1.Toleration{Key: pick(g, taintKeys...), Operator: corev1.TolerationOpExists},
		corev1.Toleration{Key: pick(g, taintKeys...), Value: "batch", Effect: g.taintEffect()},
		corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists},
	))
}

func selectNodes(g *generator, pod *corev1.Pod) {
	pod.Spec.NodeSelector = pick(g, map[string]string{diskLabel: pick(g, "ssd", "hdd", "nvme")},
		map[string]string{corev1.LabelTopologyZone: pick(g, zones...)})
}

func (g *generator) nodeTerm() corev1.NodeSelectorTerm {
	var term corev1.NodeSelectorTerm
	for range pick(g, 1, 1, 2) {
		term.MatchExpressions = append(term.MatchExpressions, pick(g,
			corev1.NodeSelectorRequirement{
				Key: corev1.LabelTopologyZone, Operator: pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn),
				Values: []string{pick(g, zones...)},
			},
			corev1.NodeSelectorRequirement{
				Key: rackLabel, Operator: pick(g, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist),
			},
			corev1.NodeSelectorRequirement{
				Key: rackLabel, Operator: pick(g, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{"2"},
			},
		))
	}
	return term
}

func affinity(pod *corev1.Pod) *corev1.Affinity { return ensure(&pod.Spec.Affinity) }

func ensure[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}

func requireTerm(pod *corev1.Pod, term corev1.NodeSelectorTerm) {
	required := ensure(&ensure(&affinity(pod).NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution)
	required.NodeSelectorTerms = append(required.NodeSelectorTerms, term)
}

func requireNodes(g *generator, pod *corev1.Pod) {
	for range pick(g, 1, 1, 2) {
		requireTerm(pod, g.nodeTerm())
	}
}

// requireNodeNames makes PreFilter narrow the nodes, sometimes to none.
func requireNodeNames(g *generator, pod *corev1.Pod) {
	var term corev1.NodeSelectorTerm
	for range pick(g, 1, 1, 1, 2) {
		term.MatchFields = append(term.MatchFields, corev1.NodeSelectorRequirement{
			Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{
				pick(g, g.nodeName(), g.nodeName(), g.nodeName(), "deleted-node"),
			},
		})
	}
	requireTerm(pod, term)
}

func preferNodes(g *generator, pod *corev1.Pod) {
	ensure(&affinity(pod).NodeAffinity).PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{{Weight: 50,
		Preference: g.nodeTerm()}}
}

func useHostPort(g *generator, pod *corev1.Pod) {
	port := pick[int32](g, 80, 80, 443)
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{
		ContainerPort: port, HostPort: port, HostIP: pick(g, "", "", "192.0.2.1", "192.0.2.2"),
		Protocol: pick(g, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
	}}
}

func requestMuch(g *generator, pod *corev1.Pod) {
	requests := pod.Spec.Containers[0].Resources.Requests
	switch g.IntN(5) {
	case 0:
		requests[corev1.ResourceEphemeralStorage] = resource.MustParse("20Gi")
	case 1:
		requests[corev1.ResourceMemory] = resource.MustParse(pick(g, "4Gi", "7Gi"))
	default:
		requests[corev1.ResourceCPU] = resource.MustParse(pick(g, "2", "3", "4", "7"))
	}
}

func requestExtended(g *generator, pod *corev1.Pod, name corev1.ResourceName) {
	resources, count := &pod.Spec.Containers[0].Resources, resource.MustParse(pick(g, "1", "1", "2"))
	if resources.Limits == nil {
		resources.Limits = corev1.ResourceList{}
	}
	resources.Limits[name], resources.Requests[name] = count, count
}

func requestWidgets(g *generator, pod *corev1.Pod) { requestExtended(g, pod, widgetResource) }

func requestGPUs(g *generator, pod *corev1.Pod) { requestExtended(g, pod, gpuResource) }

func addInitContainer(g *generator, pod *corev1.Pod) {
	container := g.container("init")
	if g.chance(50) {
		container.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
		if g.chance(30) {
			container.Ports = []corev1.ContainerPort{{ContainerPort: 8443, HostPort: 8443}}
		}
	}
	pod.Spec.InitContainers = []corev1.Container{container}
}

func addOverhead(_ *generator, pod *corev1.Pod) {
	pod.Spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m")}
}

func requestAtPodLevel(_ *generator, pod *corev1.Pod) {
	pod.Spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("3")}}
}

func restartAllContainers(_ *generator, pod *corev1.Pod) {
	container := &pod.Spec.Containers[0]
	container.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyNever)
	container.RestartPolicyRules = []corev1.ContainerRestartRule{{
		Action:    corev1.ContainerRestartRuleActionRestartAllContainers,
		ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: corev1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{42}},
	}}
}

func (g *generator) podSelector() *metav1.LabelSelector {
	if g.chance(75) {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(g, apps...)}}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
		Key: "track", Operator: pick(g, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []string{"canary"},
	}}}
}

func (g *generator) podTerm() corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: g.podSelector(), TopologyKey: pick(g, topologyKeys...)}
	switch g.IntN(8) {
	case 0:
		term.Namespaces = []string{pick(g, namespaces...)}
	case 1:
		term.NamespaceSelector = &metav1.LabelSelector{}
	case 2:
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": "red"}}
	}
	return term
}

func requirePodAntiAffinity(g *generator, pod *corev1.Pod) {
	terms := &ensure(&affinity(pod).PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, g.podTerm())
}

func requirePodAffinity(g *generator, pod *corev1.Pod) {
	terms := &ensure(&affinity(pod).PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	for range pick(g, 1, 1, 1, 2) {
		*terms = append(*terms, g.podTerm())
	}
}

func preferPods(g *generator, pod *corev1.Pod) {
	terms := []corev1.WeightedPodAffinityTerm{{Weight: pick[int32](g, 10, 100), PodAffinityTerm: g.podTerm()}}
	if g.chance(50) {
		ensure(&affinity(pod).PodAffinity).PreferredDuringSchedulingIgnoredDuringExecution = terms
	} else {
		ensure(&affinity(pod).PodAntiAffinity).PreferredDuringSchedulingIgnoredDuringExecution = terms
	}
}

func spread(g *generator, pod *corev1.Pod) {
	constraint := corev1.TopologySpreadConstraint{
		MaxSkew: pick[int32](g, 1, 1, 2), TopologyKey: pick(g, topologyKeys...), LabelSelector: g.podSelector(),
		WhenUnsatisfiable: pick(g, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
	}
	for _, other := range pod.Spec.TopologySpreadConstraints {
		if other.TopologyKey == constraint.TopologyKey {
			return
		}
	}
	if g.chance(20) && constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
		constraint.MinDomains = ptr.To[int32](4)
	}
	if g.chance(25) {
		constraint.NodeTaintsPolicy = ptr.To(corev1.NodeInclusionPolicyHonor)
	}
	if g.chance(25) {
		constraint.NodeAffinityPolicy = ptr.To(corev1.NodeInclusionPolicyIgnore)
	}
	if g.chance(20) && constraint.LabelSelector.MatchLabels != nil {
		constraint.MatchLabelKeys = []string{"track"}
	}
	pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, constraint)
}
