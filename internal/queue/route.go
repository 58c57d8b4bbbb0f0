package queue

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// This file says which LocalQueue a workload goes to, as Kueue's webhooks do in their default configuration.

// Integration is how Kueue treats a kind.
type Integration struct {
	// Whole is set if it admits all the pods at once. Otherwise each pod is a Workload of its own.
	Whole bool
	// Tested is set if podfit is held against Kueue for the kind.
	Tested bool
	// Partial is set if it may be admitted with fewer pods, and FixedSize if its replicas may change only from or to zero.
	Partial, FixedSize bool
}

// integrations has the kinds whose own label Kueue reads, by kind and group. For any other it sees only the pods.
var integrations = map[string]Integration{
	"Pod":                    {Tested: true},
	"Deployment.apps":        {Tested: true},
	"StatefulSet.apps":       {Whole: true, Tested: true, FixedSize: true},
	"Job.batch":              {Whole: true, Tested: true, Partial: true},
	"CronJob.batch":          {Whole: true, Tested: true, Partial: true},
	"JobSet.jobset.x-k8s.io": {Whole: true, Tested: true},

	"LeaderWorkerSet.leaderworkerset.x-k8s.io": {Whole: true},

	"RayCluster.ray.io": {Whole: true}, "RayJob.ray.io": {Whole: true}, "RayService.ray.io": {Whole: true},

	"JAXJob.kubeflow.org": {Whole: true}, "MPIJob.kubeflow.org": {Whole: true}, "PaddleJob.kubeflow.org": {Whole: true},
	"PyTorchJob.kubeflow.org": {Whole: true}, "TFJob.kubeflow.org": {Whole: true}, "XGBoostJob.kubeflow.org": {Whole: true},
}

// unmanaged are the namespaces that Kueue leaves alone.
var unmanaged = []string{metav1.NamespaceSystem, "kueue-system"}

const defaultQueue = "default"

// Route is a workload's way into Kueue.
type Route struct {
	Integration
	// Queue is the LocalQueue, or "" if Kueue leaves the workload alone. ByDefault is set if no label names it.
	Queue     string
	ByDefault bool
	// Meta has the labels and annotations that Kueue reads.
	Meta metav1.Object
}

// RouteOf takes a pod or a workload. sent says whether it has yet to pass Kueue's webhook, which names the default queue.
func RouteOf(objects store.Store, obj store.Object, sent bool) Route {
	sets := workload.PodSets(obj)
	if len(sets) == 0 || slices.Contains(unmanaged, obj.GetNamespace()) {
		return Route{}
	}
	fallback := ""
	if objects.Get(thirdparty.LocalQueues.Kind, obj.GetNamespace(), defaultQueue) != nil {
		fallback = defaultQueue
	}
	integration, integrated := integrations[store.KindOf(obj).GroupKind().String()]
	route := Route{Integration: integration, Meta: obj}
	if sets[0].Outer != nil && workload.Of(obj).Traits().Runs {
		route.Meta = sets[0].Outer
	}
	switch route.Queue = route.Meta.GetLabels()[thirdparty.QueueLabel]; {
	case route.Queue != "" && integrated:
		return route
	case route.Queue != "" && !store.KindOf(obj).Typed(): // Kueue can be told of more kinds
		route.Whole = true
		return route
	case integrated && sent && fallback != "":
		route.Queue, route.ByDefault = fallback, true
		return route
	}
	for _, set := range sets {
		if set.Outer != nil && set.Outer.Labels[thirdparty.QueueLabel] != "" {
			return Route{Integration: Integration{Whole: true}, Queue: set.Outer.Labels[thirdparty.QueueLabel], Meta: set.Outer}
		}
	}
	for _, set := range sets {
		if name := set.Meta.Labels[thirdparty.QueueLabel]; name != "" {
			return Route{Integration: Integration{Tested: len(sets) == 1}, Queue: name, Meta: set.Meta}
		}
	}
	// A pod in a cluster has its label already, and a child's pods are admitted with its owner.
	if _, isPod := obj.(*v1.Pod); !sent && (isPod || metav1.GetControllerOf(obj) != nil) {
		return Route{}
	}
	return Route{Integration: Integration{Tested: true}, Queue: fallback, ByDefault: true, Meta: sets[0].Meta}
}

// PassedOver reports whether some pods show that Kueue does not give such pods the default queue: one that is younger than the
// queue lacks its label.
func (r Route) PassedOver(objects store.Store, pods []*v1.Pod) bool {
	return r.ByDefault && slices.ContainsFunc(pods, func(pod *v1.Pod) bool {
		local := objects.Get(thirdparty.LocalQueues.Kind, pod.Namespace, r.Queue)
		return store.Stored(local) && pod.CreationTimestamp.After(local.GetCreationTimestamp().Time) && pod.Labels[thirdparty.QueueLabel] == ""
	})
}

// IsGate reports whether a scheduling gate is Kueue's to lift.
func IsGate(gate v1.PodSchedulingGate) bool {
	return strings.HasPrefix(gate.Name, thirdparty.KueuePrefix)
}

// IsGated reports whether a pod has such a gate.
func IsGated(pod *v1.Pod) bool { return slices.ContainsFunc(pod.Spec.SchedulingGates, IsGate) }

// knownKeys are Kueue's labels and annotations, without their prefix, that podfit follows or that play no part in admission.
var knownKeys = []string{
	"queue-name", "priority-class", "job-min-parallelism", "podset-required-topology", "podset-preferred-topology", "podset-unconstrained-topology",
	"managed", "podset", "role-hash", "workload", "local-queue-name", "cluster-queue-name", "pod-suspending-parent", "max-exec-time-seconds",
}

// unknownKey returns one of Kueue's labels or annotations that may change its decision in a way that podfit does not follow, or "".
func unknownKey(meta metav1.Object) string {
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(meta.GetLabels(), meta.GetAnnotations()))) {
		if own, isKueues := strings.CutPrefix(key, thirdparty.KueuePrefix); isKueues && !slices.Contains(knownKeys, own) {
			return key
		}
	}
	return ""
}

func (r Route) priorityClass(set Set) string {
	if own := r.Meta.GetLabels()[thirdparty.PriorityLabel]; r.Whole {
		return own
	}
	return cmp.Or(r.Meta.GetLabels()[thirdparty.PriorityLabel], set.Meta.Labels[thirdparty.PriorityLabel])
}
