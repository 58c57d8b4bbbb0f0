package simtest

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	v1helper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
)

const appLabel = "app"

// PodBuilder describes a pod with one container. Each method returns a changed copy.
type PodBuilder struct{ steps recipe[v1.Pod] }

// Pod starts a pod in the default namespace that requests nothing and has the label app=NAME.
func Pod(name string) PodBuilder {
	return PodBuilder{}.then(func(pod *v1.Pod) { pod.Name, pod.Labels[appLabel] = name, name })
}

func (b PodBuilder) then(step func(*v1.Pod)) PodBuilder { return PodBuilder{b.steps.then(step)} }

// Namespace sets the namespace.
func (b PodBuilder) Namespace(namespace string) PodBuilder {
	return b.then(func(pod *v1.Pod) { pod.Namespace = namespace })
}

// Label sets a label.
func (b PodBuilder) Label(key, value string) PodBuilder {
	return b.then(func(pod *v1.Pod) { pod.Labels[key] = value })
}

// CPU sets the CPU request.
func (b PodBuilder) CPU(amount string) PodBuilder { return b.Request(v1.ResourceCPU, amount) }

// Memory sets the memory request.
func (b PodBuilder) Memory(amount string) PodBuilder { return b.Request(v1.ResourceMemory, amount) }

// Request sets the request for any resource. Huge pages and extended resources get an equal
// limit, which the API server insists on.
func (b PodBuilder) Request(name v1.ResourceName, amount string) PodBuilder {
	if !v1helper.IsOvercommitAllowed(name) {
		b = b.Limit(name, amount)
	}
	return PodBuilder{b.steps.try(func(pod *v1.Pod) error { return setAmount(&pod.Spec.Containers[0].Resources.Requests, name, amount) })}
}

// Limit sets the limit for a resource.
func (b PodBuilder) Limit(name v1.ResourceName, amount string) PodBuilder {
	return PodBuilder{b.steps.try(func(pod *v1.Pod) error { return setAmount(&pod.Spec.Containers[0].Resources.Limits, name, amount) })}
}

// NodeSelector requires a label of the node.
func (b PodBuilder) NodeSelector(key, value string) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		if pod.Spec.NodeSelector == nil {
			pod.Spec.NodeSelector = map[string]string{}
		}
		pod.Spec.NodeSelector[key] = value
	})
}

// Tolerate tolerates every taint with a key.
func (b PodBuilder) Tolerate(key string) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, v1.Toleration{Key: key, Operator: v1.TolerationOpExists})
	})
}

// HostPort takes a TCP port of the node.
func (b PodBuilder) HostPort(port int32) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		container := &pod.Spec.Containers[0]
		container.Ports = append(container.Ports, v1.ContainerPort{ContainerPort: port, HostPort: port})
	})
}

// Mount adds a volume for a PersistentVolumeClaim.
func (b PodBuilder) Mount(claim string) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		source := v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: claim, VolumeSource: source})
	})
}

// SpreadBy requires the pods with this pod's app label to spread over the values of a node label.
func (b PodBuilder) SpreadBy(topologyKey string, maxSkew int32) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, v1.TopologySpreadConstraint{
			TopologyKey: topologyKey, MaxSkew: maxSkew, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: selectApp(pod.Labels[appLabel]),
		})
	})
}

// Near requires a pod labelled app=APP on a node with the same value of a label.
func (b PodBuilder) Near(app, topologyKey string) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		terms := &made(&made(&pod.Spec.Affinity).PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, v1.PodAffinityTerm{LabelSelector: selectApp(app), TopologyKey: topologyKey})
	})
}

// AwayFrom forbids a pod labelled app=APP on a node with the same value of a label.
func (b PodBuilder) AwayFrom(app, topologyKey string) PodBuilder {
	return b.then(func(pod *v1.Pod) {
		terms := &made(&made(&pod.Spec.Affinity).PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, v1.PodAffinityTerm{LabelSelector: selectApp(app), TopologyKey: topologyKey})
	})
}

// PriorityClass names the pod's PriorityClass.
func (b PodBuilder) PriorityClass(name string) PodBuilder {
	return b.then(func(pod *v1.Pod) { pod.Spec.PriorityClassName = name })
}

// RunningOn makes it a pod that runs on a node already, for use in [New].
func (b PodBuilder) RunningOn(node string) PodBuilder {
	return b.then(func(pod *v1.Pod) { pod.Spec.NodeName, pod.Status.Phase = node, v1.PodRunning })
}

// Replicated gives the pod a ReplicaSet as its controller. Without one, a drain or a lost zone loses it.
func (b PodBuilder) Replicated() PodBuilder {
	return b.then(func(pod *v1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: pod.Name, UID: types.UID("replicaset-" + pod.Name), Controller: new(true)},
		}
	})
}

// Build returns a new pod.
func (b PodBuilder) Build(t testing.TB) *v1.Pod {
	t.Helper()
	return b.steps.build(t, &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Labels: map[string]string{}},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "main", Image: "app"}}},
	})
}

// BuildDeployment returns a new Deployment of such pods.
func (b PodBuilder) BuildDeployment(t testing.TB, replicas int32) *appsv1.Deployment {
	t.Helper()
	meta, selector, template := asTemplate(b.Build(t))
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}}
}

// BuildStatefulSet returns a new StatefulSet of such pods, with a volume of its own for each claim template.
func (b PodBuilder) BuildStatefulSet(t testing.TB, replicas int32, templates ...ClaimBuilder) *appsv1.StatefulSet {
	t.Helper()
	meta, selector, template := asTemplate(b.Build(t))
	set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector, Template: template}}
	for _, claim := range templates {
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *claim.Namespace("").Build(t))
	}
	return set
}

// BuildDaemonSet returns a new DaemonSet of such pods.
func (b PodBuilder) BuildDaemonSet(t testing.TB) *appsv1.DaemonSet {
	t.Helper()
	meta, selector, template := asTemplate(b.Build(t))
	return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
}

func asTemplate(pod *v1.Pod) (metav1.ObjectMeta, *metav1.LabelSelector, v1.PodTemplateSpec) {
	return metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, selectApp(pod.Labels[appLabel]),
		v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
}

func selectApp(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: app}}
}

// made returns what a field points to, which it makes if need be.
func made[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
