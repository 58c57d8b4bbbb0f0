package dumpgen

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// objects yields kind after kind, as kubectl does.
func (c *cluster) objects(yield func(runtime.Object) bool) {
	namespaces := slices.Sorted(slices.Values(append([]string{metav1.NamespaceDefault, metav1.NamespaceSystem}, c.namespaces...)))
	claims := c.claims()
	ofKind := func(kind metav1.TypeMeta) []*workload {
		return only(c.workloads, func(w *workload) bool { return w.kind == kind })
	}
	served := only(c.workloads, func(w *workload) bool { return w.kind == deploymentType || w.kind == statefulSetType })

	_ = each(yield, c.nodes, c.nodeObject) &&
		each(yield, namespaces, c.namespaceObject) &&
		each(yield, c.pods(), c.podObject) &&
		each(yield, only(claims, func(cl claim) bool { return cl.zone != "" }), c.volumeObject) &&
		each(yield, claims, c.claimObject) &&
		each(yield, []string{blockClass, localClass, sharedClass}, c.storageClassObject) &&
		each(yield, c.nodes, c.csiNodeObject) &&
		each(yield, only(claims, func(cl claim) bool { return cl.attachedTo != nil }), c.attachmentObject) &&
		each(yield, []priority{batchPriority, highPriority, criticalPriority}, c.priorityClassObject) &&
		each(yield, namespaces, c.accountObject) &&
		each(yield, only(served, func(w *workload) bool { return len(w.pods) >= 12 }), c.budgetObject) &&
		each(yield, served, c.serviceObject) &&
		each(yield, ofKind(deploymentType), c.workloadObject) &&
		c.replicaSets(yield, ofKind(deploymentType)) &&
		each(yield, ofKind(statefulSetType), c.workloadObject) &&
		each(yield, ofKind(daemonSetType), c.workloadObject) &&
		each(yield, ofKind(jobType), c.workloadObject) &&
		each(yield, c.events(), c.eventObject)
}

// each yields the object built from each plan, and reports whether to go on.
func each[P any, O runtime.Object](yield func(runtime.Object) bool, plans []P, build func(P) O) bool {
	for _, p := range plans {
		if !yield(build(p)) {
			return false
		}
	}
	return true
}

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func (c *cluster) replicaSets(yield func(runtime.Object) bool, deployments []*workload) bool {
	for _, w := range deployments {
		for age := range c.rollouts(w) {
			if !yield(c.replicaSetObject(w, age)) {
				return false
			}
		}
	}
	return true
}

func (c *cluster) pods() []*pod {
	var pods []*pod
	for _, w := range c.workloads {
		pods = append(pods, w.pods...)
	}
	slices.SortFunc(pods, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(a.owner.namespace, b.owner.namespace), cmp.Compare(a.name, b.name))
	})
	return pods
}

func (c *cluster) namespaceObject(name string) *corev1.Namespace {
	meta := c.meta("Namespace", "", name, 200*day)
	meta.Labels = map[string]string{corev1.LabelMetadataName: name}
	return &corev1.Namespace{
		TypeMeta: typeOf("v1", "Namespace"), ObjectMeta: meta,
		Spec:   corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	}
}

func (c *cluster) accountObject(namespace string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		TypeMeta: typeOf("v1", "ServiceAccount"), ObjectMeta: c.meta("ServiceAccount", namespace, defaultAccount, 100*day),
	}
}

func (c *cluster) priorityClassObject(p priority) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		TypeMeta: typeOf("scheduling.k8s.io/v1", "PriorityClass"), ObjectMeta: c.meta("PriorityClass", "", p.class, 200*day),
		Value: p.value, PreemptionPolicy: ptr.To(corev1.PreemptLowerPriority),
	}
}
