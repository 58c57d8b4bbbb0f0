// Package controller turns workloads into pods as kube-controller-manager does.
//
// A Workload plans one step at a time from the pods that it has. It changes nothing: the
// caller admits, places and deletes pods, and asks again until nothing moves.
package controller

import (
	"iter"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/apiserver"
	"github.com/podfit/podfit/internal/store"
)

// Hold is why a controller creates no pod although nothing refuses one.
type Hold string

// The holds.
const (
	Paused         Hold = "Paused"
	Suspended      Hold = "Suspended"
	ZeroReplicas   Hold = "ZeroReplicas"
	NoMatchingNode Hold = "NoMatchingNode"
	Finished       Hold = "Finished"
)

// Workload is one controller at work.
type Workload struct {
	Desired int
	Hold    Hold
	// Children are what the controller must create before any pod: a ReplicaSet or a Job.
	Children []store.Object
	// Current are the active pods of the present template at the start, Old those of earlier ones.
	Current, Old []*v1.Pod
	// Sync plans the next step.
	Sync func(current, old []*v1.Pod) Plan
	// Extra yields replicas beyond those desired, without end. It is nil for a DaemonSet.
	Extra iter.Seq[Creation]
	// Unpinned is a DaemonSet's pod before it is tied to a node, and SkippedNodes those that get none.
	Unpinned     *v1.Pod
	SkippedNodes map[string]bool
}

// Plan is a controller's next step.
type Plan struct {
	Delete []*v1.Pod
	// Stuck are outdated pods that the controller will not replace until a person deletes them.
	Stuck []*v1.Pod
	// Create yields the pods to create now, and Later those that have to wait. Either may be nil.
	Create, Later iter.Seq[Creation]
	// WaitingOn is the pod that an ordered StatefulSet needs ready first.
	WaitingOn string
}

// Creation is a pod as its controller sends it to the API server.
type Creation struct {
	Pod *v1.Pod
	// Claims are created before the pod.
	Claims []*v1.PersistentVolumeClaim
	// Twin is set when the pod differs from the workload's others by name alone.
	Twin bool
}

// For returns the controller of a workload, given what its namespace holds. The workload
// is as the API server stores it. Its namesake in owners, if any, is the earlier version.
func For(obj store.Object, owners *Owners) *Workload {
	obj = defaulted(obj)
	var w *Workload
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		w = forDeployment(obj, owners)
	case *appsv1.ReplicaSet:
		w = forReplicas(obj, *obj.Spec.Replicas, owners)
	case *v1.ReplicationController:
		w = forReplicas(obj, *obj.Spec.Replicas, owners)
	case *appsv1.StatefulSet:
		w = forStatefulSet(obj, owners)
	case *appsv1.DaemonSet:
		w = forDaemonSet(obj, owners)
	case *batchv1.Job:
		w = forJob(obj, owners)
	case *batchv1.CronJob:
		w = forCronJob(obj, owners)
	case *v1.Pod:
		w = forPod(obj, owners)
	}
	if w.Desired == 0 && w.Hold == "" {
		w.Hold = ZeroReplicas
	}
	return w
}

// Template returns the metadata and spec, inside obj, that its pods get. Both are nil
// if obj is not a workload.
func Template(obj store.Object) (*metav1.ObjectMeta, *v1.PodSpec) {
	var template *v1.PodTemplateSpec
	switch obj := obj.(type) {
	case *v1.Pod:
		return &obj.ObjectMeta, &obj.Spec
	case *appsv1.Deployment:
		template = &obj.Spec.Template
	case *appsv1.ReplicaSet:
		template = &obj.Spec.Template
	case *v1.ReplicationController:
		template = obj.Spec.Template
	case *appsv1.StatefulSet:
		template = &obj.Spec.Template
	case *appsv1.DaemonSet:
		template = &obj.Spec.Template
	case *batchv1.Job:
		template = &obj.Spec.Template
	case *batchv1.CronJob:
		template = &obj.Spec.JobTemplate.Spec.Template
	}
	if template == nil {
		return nil, nil
	}
	return &template.ObjectMeta, &template.Spec
}

// IsWorkload reports whether obj is a pod or has a template for one.
func IsWorkload(obj store.Object) bool {
	_, spec := Template(obj)
	return spec != nil
}

// Replicas returns the field, inside obj, that says how many pods run at once, or nil.
func Replicas(obj store.Object) **int32 {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Replicas
	case *appsv1.ReplicaSet:
		return &obj.Spec.Replicas
	case *v1.ReplicationController:
		return &obj.Spec.Replicas
	case *appsv1.StatefulSet:
		return &obj.Spec.Replicas
	case *batchv1.Job:
		return &obj.Spec.Parallelism
	case *batchv1.CronJob:
		return &obj.Spec.JobTemplate.Spec.Parallelism
	}
	return nil
}

func defaulted[T store.Object](obj T) T {
	obj = store.Copy(obj)
	apiserver.Default(obj)
	return obj
}

// unchanged reports whether the cluster already runs obj with the same template.
func unchanged(obj store.Object, owners *Owners) bool {
	earlier := owners.objects.Twin(obj)
	if earlier == nil || !IsWorkload(earlier) {
		return false
	}
	wasMeta, wasSpec := Template(defaulted(earlier))
	meta, spec := Template(obj)
	if _, isJob := obj.(*batchv1.Job); isJob {
		wasMeta = meta // a Job's labels hold its UID
	}
	return equality.Semantic.DeepEqual(wasSpec, spec) && equality.Semantic.DeepEqual(wasMeta, meta)
}

// splitPods makes a workload's pods current if its template is unchanged, and otherwise old.
func (w *Workload) splitPods(obj store.Object, owners *Owners) {
	if unchanged(obj, owners) {
		w.Current = owners.Pods(obj)
	} else {
		w.Old = owners.Pods(obj)
	}
}

// Ready reports whether a pod counts as available. One that was written by hand or
// simulated is taken to start once it has a node.
func Ready(pod *v1.Pod) bool {
	if _, condition := podutil.GetPodCondition(&pod.Status, v1.PodReady); condition != nil {
		return condition.Status == v1.ConditionTrue
	}
	return pod.Spec.NodeName != "" && (apiserver.Simulated(pod) || pod.Status.Phase == v1.PodRunning)
}

func partition(pods []*v1.Pod, first func(*v1.Pod) bool) (yes, no []*v1.Pod) {
	for _, pod := range pods {
		if first(pod) {
			yes = append(yes, pod)
		} else {
			no = append(no, pod)
		}
	}
	return yes, no
}

func unscheduled(pod *v1.Pod) bool { return pod.Spec.NodeName == "" }

// surplus returns the pods beyond a count, those least missed first.
func surplus(pods []*v1.Pod, keep int) []*v1.Pod {
	if len(pods) <= keep {
		return nil
	}
	pending, placed := partition(pods, unscheduled)
	ready, unready := partition(placed, Ready)
	return slices.Concat(pending, unready, ready)[:len(pods)-keep]
}

func take(creations iter.Seq[Creation], n int) iter.Seq[Creation] {
	if n <= 0 {
		return nil
	}
	return func(yield func(Creation) bool) {
		left := n
		for creation := range creations {
			if left--; !yield(creation) || left == 0 {
				return
			}
		}
	}
}

func podOf(owner store.Object, meta *metav1.ObjectMeta, spec *v1.PodSpec) *v1.Pod {
	pod := &v1.Pod{Spec: *spec.DeepCopy()}
	meta = meta.DeepCopy()
	pod.ObjectMeta = metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-", Labels: meta.Labels, Annotations: meta.Annotations,
		OwnerReferences: ownedBy(owner),
	}
	return pod
}

func ownedBy(owner store.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, store.KindOf(owner).GroupVersionKind)}
}

// twins yields copies of a pod without end. They have no name: the API server gives it.
func twins(pod *v1.Pod) iter.Seq[Creation] {
	return func(yield func(Creation) bool) {
		for yield(Creation{Pod: pod, Twin: true}) {
		}
	}
}
