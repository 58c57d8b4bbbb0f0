package oracle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/utils/ptr"
)

func (g *generator) priority() *int32 { return ptr.To(pick[int32](g, -10, 0, 0, 0, 100, 1000)) }

func (g *generator) container(name string) corev1.Container {
	requests := corev1.ResourceList{}
	if g.chance(90) {
		requests[corev1.ResourceCPU] = resource.MustParse(pick(g, "100m", "250m", "500m", "1", "1500m"))
		requests[corev1.ResourceMemory] = resource.MustParse(pick(g, "128Mi", "512Mi", "1Gi", "2Gi"))
	}
	return corev1.Container{Name: name, Image: "registry.example.com/app:1", Resources: corev1.ResourceRequirements{Requests: requests}}
}

// podTemplate returns a pod with no name or UID. It gets each trait with that trait's probability.
func (g *generator) podTemplate(traits []trait) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pick(g, namespaces...), Labels: map[string]string{"app": pick(g, apps...), "track": pick(g, "stable", "canary")},
		},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{g.container("main")},
			Priority:   g.priority(), PreemptionPolicy: ptr.To(corev1.PreemptLowerPriority),
		},
	}
	for _, t := range traits {
		if g.chance(t.percent) {
			t.give(g, pod)
		}
	}
	return pod
}

// addPod stores a copy of the template, and the claims that controllers make for it.
func (g *generator) addPod(podTemplate *corev1.Pod, prefix string) *corev1.Pod {
	pod := podTemplate.DeepCopy()
	labels := pod.Labels
	pod.ObjectMeta = g.uniqueMeta(pod.Namespace, prefix)
	pod.Labels = labels
	coredefaults.SetObjectDefaults_Pod(pod)
	g.add(pod)
	g.addEphemeralClaims(pod)
	g.addTemplateClaims(pod)
	return pod
}

// addRunningPods does not check that the pods fit: real nodes get overcommitted, tainted and relabelled too.
func (g *generator) addRunningPods() {
	most := pick(g, 2, 4, 6)
	for _, node := range g.nodes {
		for range g.IntN(most + 1) {
			pod := g.addPod(g.podTemplate(runningTraits), "running")
			pod.Spec.NodeName, pod.Status.Phase = node.Name, corev1.PodRunning
			// The hours shuffle the start times; the creation times keep them distinct.
			pod.Status.StartTime = &metav1.Time{Time: pod.CreationTimestamp.Add(time.Duration(g.IntN(50)) * time.Hour)}
			switch roll := g.IntN(100); {
			case roll < 5:
				pod.Status.Phase = pick(g, corev1.PodSucceeded, corev1.PodFailed)
			case roll < 7:
				pod.Spec.NodeName = "deleted-node"
			case roll < 15:
				g.terminate(pod)
			case roll < 22:
				g.resize(pod)
			}
		}
	}
}

func (g *generator) terminate(pod *corev1.Pod) {
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = pod.Status.StartTime, ptr.To[int64](30)
	if g.chance(70) {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler},
		}
	}
}

// resize leaves the pod holding other resources than its spec asks for.
func (g *generator) resize(pod *corev1.Pod) {
	allocated, actuated := g.container("main").Resources, g.container("main").Resources
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", AllocatedResources: allocated.Requests, Resources: &actuated}}
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: pick(g, corev1.PodReasonDeferred, corev1.PodReasonInfeasible),
	}}
}

// addPendingFamily adds up to limit pods that are equal or differ in one respect:
// the pods that a cache of answers would confuse.
func (g *generator) addPendingFamily(limit int) {
	podTemplate := g.podTemplate(pendingTraits)
	if g.chance(8) {
		nominate(g, podTemplate)
	}
	for i := range min(limit, pick(g, 1, 1, 2, 3, 4)) {
		member := podTemplate.DeepCopy()
		if i > 0 && g.chance(75) {
			pick(g, differences...)(g, member)
		}
		pod := g.addPod(member, "pending")
		pod.Status.Phase = corev1.PodPending
		g.cluster.Pending = append(g.cluster.Pending, pod)
	}
}

func nominate(g *generator, pod *corev1.Pod) {
	pod.Status.NominatedNodeName = pick(g, g.nodeName(), g.nodeName(), g.nodeName(), "deleted-node")
}

var differences = []func(*generator, *corev1.Pod){
	nominate,
	func(g *generator, pod *corev1.Pod) { pod.Labels["app"] = pick(g, apps...) },
	func(g *generator, pod *corev1.Pod) { pod.Spec.Priority = g.priority() },
	func(_ *generator, pod *corev1.Pod) {
		pod.Namespace = namespaces[(slices.Index(namespaces, pod.Namespace)+1)%len(namespaces)]
	},
	func(g *generator, pod *corev1.Pod) { pick(g, pendingTraits...).give(g, pod) },
}
