package dumpgen

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	batchdefaults "k8s.io/kubernetes/pkg/apis/batch/v1"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/utils/ptr"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// rollouts is how many ReplicaSets a Deployment has; all but the newest are empty.
func (c *cluster) rollouts(w *workload) int { return 1 + c.digest("rollouts", w.name).below(2) }

func (c *cluster) workloadMeta(kind metav1.TypeMeta, w *workload) metav1.ObjectMeta {
	meta := c.meta(kind.Kind, w.namespace, w.name, 30*day)
	meta.Labels, meta.Generation = map[string]string{appLabel: w.name}, 1
	return meta
}

func (c *cluster) workloadObject(w *workload) runtime.Object {
	meta, template, selector := c.workloadMeta(w.kind, w), c.template(w), selectApp(w.name)
	replicas, ready := int32(len(w.pods)), w.running()
	switch w.kind {
	case statefulSetType:
		revision := w.name + "-" + c.revision(w, 0)
		object := &appsv1.StatefulSet{TypeMeta: w.kind, ObjectMeta: meta,
			Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector, Template: template, ServiceName: w.name,
				VolumeClaimTemplates: []corev1.PersistentVolumeClaim{
					{ObjectMeta: metav1.ObjectMeta{Name: dataVolume}, Spec: claimSpec(blockClass)},
				}},
			Status: appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready,
				CurrentReplicas: replicas, UpdatedReplicas: replicas, CurrentRevision: revision, UpdateRevision: revision},
		}
		appsdefaults.SetObjectDefaults_StatefulSet(object)
		return object
	case daemonSetType:
		object := &appsv1.DaemonSet{TypeMeta: w.kind, ObjectMeta: meta,
			Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template},
			Status: appsv1.DaemonSetStatus{ObservedGeneration: 1, DesiredNumberScheduled: replicas, CurrentNumberScheduled: replicas,
				UpdatedNumberScheduled: replicas, NumberReady: ready, NumberAvailable: ready},
		}
		appsdefaults.SetObjectDefaults_DaemonSet(object)
		return object
	case jobType:
		selector.MatchLabels = map[string]string{batchv1.ControllerUidLabel: string(meta.UID)}
		object := &batchv1.Job{TypeMeta: w.kind, ObjectMeta: meta,
			Spec:   batchv1.JobSpec{Parallelism: &replicas, Completions: &replicas, Selector: selector, Template: template},
			Status: batchv1.JobStatus{Active: replicas, Ready: &ready, StartTime: &meta.CreationTimestamp},
		}
		batchdefaults.SetObjectDefaults_Job(object)
		return object
	}

	meta.Annotations = map[string]string{revisionAnnotation: strconv.Itoa(c.rollouts(w))}
	available := appsv1.DeploymentCondition{
		Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable",
		Message:        "Deployment has minimum availability.",
		LastUpdateTime: meta.CreationTimestamp, LastTransitionTime: meta.CreationTimestamp,
	}
	if ready < replicas-replicas/4 {
		available.Status, available.Reason = corev1.ConditionFalse, "MinimumReplicasUnavailable"
		available.Message = "Deployment does not have minimum availability."
	}
	object := &appsv1.Deployment{TypeMeta: w.kind, ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template},
		Status: appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: ready,
			AvailableReplicas: ready, UnavailableReplicas: replicas - ready, Conditions: []appsv1.DeploymentCondition{available}},
	}
	appsdefaults.SetObjectDefaults_Deployment(object)
	return object
}

// replicaSetObject builds the Deployment's ReplicaSet of age rollouts ago.
func (c *cluster) replicaSetObject(w *workload, age int) *appsv1.ReplicaSet {
	hash, template, selector := c.revision(w, age), c.template(w), selectApp(w.name)
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	selector.MatchLabels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	replicas, ready, createdAgo := int32(len(w.pods)), w.running(), 3*day
	if age > 0 {
		replicas, ready, createdAgo = 0, 0, 10*day
		template.Spec.Containers[0].Image += "-rc" + strconv.Itoa(age)
	}
	meta := c.meta(replicaSetType.Kind, w.namespace, w.name+"-"+hash, createdAgo)
	meta.Labels, meta.Generation, meta.OwnerReferences = template.Labels, 1, c.ownedBy(deploymentType, w.namespace, w.name)
	meta.Annotations = map[string]string{revisionAnnotation: strconv.Itoa(c.rollouts(w) - age)}
	object := &appsv1.ReplicaSet{TypeMeta: replicaSetType, ObjectMeta: meta,
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: template},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: 1, Replicas: replicas, FullyLabeledReplicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready,
		},
	}
	appsdefaults.SetObjectDefaults_ReplicaSet(object)
	return object
}

func (c *cluster) serviceObject(w *workload) *corev1.Service {
	object := &corev1.Service{TypeMeta: typeOf("v1", "Service"), Spec: corev1.ServiceSpec{
		Selector: selectApp(w.name).MatchLabels, ClusterIP: corev1.ClusterIPNone, ClusterIPs: []string{corev1.ClusterIPNone},
		Ports: []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
	}}
	object.ObjectMeta = c.workloadMeta(object.TypeMeta, w)
	coredefaults.SetObjectDefaults_Service(object)
	return object
}

func (c *cluster) budgetObject(w *workload) *policyv1.PodDisruptionBudget {
	expected, healthy := int32(len(w.pods)), w.running()
	object := &policyv1.PodDisruptionBudget{
		TypeMeta: typeOf("policy/v1", "PodDisruptionBudget"),
		Spec:     policyv1.PodDisruptionBudgetSpec{Selector: selectApp(w.name), MaxUnavailable: ptr.To(intstr.FromInt32(1))},
		Status: policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, ExpectedPods: expected, CurrentHealthy: healthy,
			DesiredHealthy: expected - 1, DisruptionsAllowed: max(0, healthy-expected+1)},
	}
	object.ObjectMeta = c.workloadMeta(object.TypeMeta, w)
	return object
}
