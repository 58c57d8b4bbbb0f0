package simulate

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/apiserver"
	"github.com/podfit/podfit/internal/cluster"
	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/store"
)

var workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicaSet", "ReplicationController"}

func awaitsScheduler(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !cluster.Finished(pod)
}

func troubled(pod *v1.Pod) bool {
	return awaitsScheduler(pod) || pod.DeletionTimestamp == nil && stuckOnKubelet(pod)
}

// discover finds what is worth inspecting, by namespace, name and kind.
func (in *inspection) discover() []*inspectionCase {
	objects := in.cluster.State.Objects()
	namespaces := sets.New[string]()
	for _, kind := range append(slices.Clone(workloadKinds), "Pod") {
		last := ""
		for obj := range objects.Objects(store.KindNamed(kind), "") {
			if obj.GetNamespace() != last {
				last = obj.GetNamespace()
				namespaces.Insert(last)
			}
		}
	}
	var cases []*inspectionCase
	for _, namespace := range sets.List(namespaces) {
		found := in.discoverIn(controller.OwnersIn(objects, namespace), namespace)
		slices.SortFunc(found, func(a, b *inspectionCase) int {
			return cmp.Or(cmp.Compare(a.subject.Name, b.subject.Name), cmp.Compare(a.subject.Kind, b.subject.Kind))
		})
		cases = append(cases, found...)
	}
	return cases
}

func (in *inspection) discoverIn(owners *controller.Owners, namespace string) []*inspectionCase {
	objects := in.cluster.State.Objects()
	var cases []*inspectionCase
	byTop := map[controller.Owner]*inspectionCase{}
	caseOf := func(top controller.Owner, obj store.Object) *inspectionCase {
		if byTop[top] == nil {
			byTop[top] = in.newCase(owners, namespace, top, obj)
			cases = append(cases, byTop[top])
		}
		return byTop[top]
	}

	covered := sets.New[*v1.Pod]()
	for _, kind := range workloadKinds {
		for obj := range objects.Objects(store.KindNamed(kind), namespace) {
			top, topObject := owners.Top(obj)
			if topObject != obj || obj.GetDeletionTimestamp() != nil {
				continue
			}
			for _, workload := range runsOf(obj, owners) {
				pods := owners.Pods(workload)
				if recordedPods(workload) > len(pods) && in.podsAsLoaded() {
					// A gap in the snapshot. Any troubled pods that it does hold are picked up below.
					in.podless = append(in.podless, store.Describe(workload))
				} else if slices.ContainsFunc(pods, troubled) || mayLackPods(workload, len(pods)) {
					c := caseOf(top, obj)
					c.workloads = append(c.workloads, workload)
					covered.Insert(pods...)
				}
			}
		}
	}
	for pod := range store.In[*v1.Pod](objects, namespace) {
		if troubled(pod) && !covered.Has(pod) {
			c := caseOf(owners.Top(pod))
			c.pods = append(c.pods, pod)
		}
	}
	return cases
}

// podsAsLoaded is false once a derived snapshot has added or removed pods, after which the
// workloads' statuses are out of date.
func (in *inspection) podsAsLoaded() bool {
	return store.Same(in.contents().Origin(), in.contents().Objects(), store.KindFor[*v1.Pod]())
}

// runsOf returns the workload itself, or the unfinished Jobs of a CronJob.
func runsOf(obj store.Object, owners *controller.Owners) []store.Object {
	if _, isCron := obj.(*batchv1.CronJob); !isCron {
		return []store.Object{obj}
	}
	return slices.DeleteFunc(slices.Clone(owners.Children(obj)), func(child store.Object) bool {
		job, ok := child.(*batchv1.Job)
		return !ok || controller.JobEnded(job)
	})
}

// recordedPods returns how many pods a workload's status says it has.
func recordedPods(obj store.Object) int {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return int(obj.Status.Replicas)
	case *appsv1.ReplicaSet:
		return int(obj.Status.Replicas)
	case *v1.ReplicationController:
		return int(obj.Status.Replicas)
	case *appsv1.StatefulSet:
		return int(obj.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		return int(obj.Status.CurrentNumberScheduled)
	case *batchv1.Job:
		return int(obj.Status.Active)
	}
	return 0
}

// mayLackPods is a quick test that lets the healthy bulk of a cluster go unsimulated.
func mayLackPods(obj store.Object, pods int) bool {
	if unobserved(obj) {
		return true
	}
	switch obj := obj.(type) {
	case *appsv1.DaemonSet:
		return true // only its controller's rules tell how many it wants
	case *batchv1.Job:
		return !controller.JobEnded(obj) && pods < int(ptr.Deref(obj.Spec.Parallelism, 1))
	case *appsv1.Deployment:
		if !apiserver.Simulated(obj) && obj.Status.UpdatedReplicas < obj.Status.Replicas {
			return true
		}
	}
	replicas := int(ptr.Deref(*controller.Replicas(obj), 1))
	return pods < replicas || replicas == 0
}
