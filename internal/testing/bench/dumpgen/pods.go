package dumpgen

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"
	"k8s.io/utils/ptr"
)

const (
	appLabel       = "app.kubernetes.io/name"
	dataVolume     = "data"
	defaultAccount = "default"
)

func (c *cluster) image(w *workload) string {
	d := c.digest("image", w.name)
	return fmt.Sprintf("registry.example.com/%s:%d.%d.%d", w.name, 1+d[0]%4, d[1]%30, d[2]%10)
}

func (c *cluster) imageID(w *workload) string {
	return "registry.example.com/" + w.name + "@sha256:" + c.digest("image", w.name).hex()
}

// template builds a fresh copy of the workload's pod template, before defaults.
func (c *cluster) template(w *workload) corev1.PodTemplateSpec {
	container := corev1.Container{
		Name: "app", Image: c.image(w),
		Resources: corev1.ResourceRequirements{Requests: w.request.resources()},
	}
	if w.kind != jobType {
		container.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}}
	}
	if w.request.gpus > 0 {
		container.Resources.Limits = w.request.resources()
	}
	extras := c.digest("extras", w.name)
	if extras[0]%4 == 0 {
		container.Env = []corev1.EnvVar{{Name: "LOG_LEVEL", Value: "info"}, {Name: "SERVICE_NAME", Value: w.name}}
	}
	if extras[1]%4 == 0 && w.kind != jobType {
		container.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString("http")},
		}}
	}
	if w.kind == statefulSetType || w.claim != nil {
		container.VolumeMounts = []corev1.VolumeMount{{Name: dataVolume, MountPath: "/data"}}
	}

	labels := map[string]string{appLabel: w.name}
	spec := corev1.PodSpec{Containers: []corev1.Container{container}, PriorityClassName: w.priority.class}
	if extras[2]%2 == 0 && w.kind != daemonSetType {
		spec.AutomountServiceAccountToken = ptr.To(false)
	}
	if w.kind == jobType {
		spec.RestartPolicy = corev1.RestartPolicyNever
		uid := string(c.digest(jobType.Kind, w.namespace, w.name).uid())
		maps.Copy(labels, map[string]string{
			batchv1.ControllerUidLabel: uid, "controller-uid": uid, batchv1.JobNameLabel: w.name, "job-name": w.name,
		})
	}
	if w.claim != nil {
		spec.Volumes = []corev1.Volume{claimVolume(w.name)}
	}
	if w.pool == nil {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	} else {
		spec.NodeSelector = map[string]string{poolLabel: w.pool.name}
		if w.pool.tainted {
			spec.Tolerations = []corev1.Toleration{
				{Key: poolLabel, Operator: corev1.TolerationOpEqual, Value: w.pool.name, Effect: corev1.TaintEffectNoSchedule},
			}
		}
	}
	if w.constrain != nil {
		w.constrain(&spec)
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}
}

func claimVolume(claimName string) corev1.Volume {
	return corev1.Volume{Name: dataVolume, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName},
	}}
}

func (c *cluster) podObject(p *pod) *corev1.Pod {
	w := p.owner
	template := c.template(w)
	object := &corev1.Pod{TypeMeta: typeOf("v1", "Pod"), ObjectMeta: c.meta("Pod", w.namespace, p.name, day), Spec: template.Spec}
	object.Labels, object.Generation, object.GenerateName = template.Labels, 1, c.controllerName(w)+"-"

	owner := w.kind
	switch w.kind {
	case deploymentType:
		owner = replicaSetType
		object.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = c.revision(w, 0)
	case statefulSetType:
		object.Labels[appsv1.ControllerRevisionHashLabelKey] = w.name + "-" + c.revision(w, 0)
		object.Labels[appsv1.StatefulSetPodNameLabel] = p.name
		object.Labels[appsv1.PodIndexLabel] = strconv.Itoa(p.ordinal)
		object.Spec.Hostname, object.Spec.Subdomain = p.name, w.name
		object.Spec.Volumes = []corev1.Volume{claimVolume(dataVolume + "-" + p.name)}
	case daemonSetType:
		object.Labels[appsv1.ControllerRevisionHashLabelKey] = c.revision(w, 0)
		object.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(nil, p.node.name)
		daemonutil.AddOrUpdateDaemonPodTolerations(&object.Spec)
	case jobType:
		object.Finalizers = []string{batchv1.JobTrackingFinalizer}
	}
	object.OwnerReferences = c.ownedBy(owner, w.namespace, c.controllerName(w))
	c.admit(object, w)
	coredefaults.SetObjectDefaults_Pod(object)

	if p.node == nil {
		object.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: corev1.PodQOSBurstable, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
			LastTransitionTime: object.CreationTimestamp,
		}}}
	} else {
		object.Spec.NodeName = p.node.name
		object.Status = c.runningStatus(p, object)
	}
	if w.request.gpus > 0 {
		object.Status.QOSClass = corev1.PodQOSGuaranteed
	}
	return object
}

// admit adds what the default admission plugins would. The token volume has a
// different name in each pod, so replicas that mount it never have equal specs.
func (c *cluster) admit(object *corev1.Pod, w *workload) {
	spec := &object.Spec
	spec.Priority, spec.PreemptionPolicy = ptr.To(w.priority.value), ptr.To(corev1.PreemptLowerPriority)
	spec.ServiceAccountName = defaultAccount
	if w.kind != daemonSetType {
		for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](300),
			})
		}
	}
	if !ptr.Deref(spec.AutomountServiceAccountToken, true) {
		return
	}
	token := "kube-api-access-" + c.digest("token", object.Name).suffix(5)
	spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts,
		corev1.VolumeMount{Name: token, ReadOnly: true, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"})
	spec.Volumes = append(spec.Volumes,
		corev1.Volume{Name: token, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
			Sources: []corev1.VolumeProjection{
				{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: ptr.To[int64](3607)}},
				{ConfigMap: &corev1.ConfigMapProjection{
					LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
					Items:                []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
				}},
				{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
					{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
				}}},
			},
		}}})
}

func (c *cluster) runningStatus(p *pod, object *corev1.Pod) corev1.PodStatus {
	created := object.CreationTimestamp
	started := metav1.NewTime(created.Add(4 * time.Second))
	ip := p.node.podCIDRPrefix() + strconv.Itoa(2+slices.Index(p.node.pods, p))
	if object.Spec.HostNetwork {
		ip = p.node.ip
	}
	container := object.Spec.Containers[0]
	status := corev1.PodStatus{
		Phase: corev1.PodRunning, QOSClass: corev1.PodQOSBurstable, StartTime: &created,
		HostIP: p.node.ip, HostIPs: []corev1.HostIP{{IP: p.node.ip}}, PodIP: ip, PodIPs: []corev1.PodIP{{IP: ip}},
		ContainerStatuses: []corev1.ContainerStatus{{
			Name: container.Name, Image: container.Image, ImageID: c.imageID(p.owner),
			ContainerID: "containerd://" + c.digest("container", p.name).hex(),
			Ready:       true, Started: ptr.To(true),
			State:              corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
			AllocatedResources: container.Resources.Requests, Resources: &container.Resources,
		}},
	}
	for _, kind := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady,
	} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{
			Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: started,
		})
	}
	status.Conditions = append(status.Conditions, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: created,
	})
	return status
}
