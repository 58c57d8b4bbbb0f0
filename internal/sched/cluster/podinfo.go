package cluster

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"
)

// podInfos parses pods for the scheduler. Those with the same requests and affinity share their parsed terms and summed requests.
func podInfos(pods []*v1.Pod) []*framework.PodInfo {
	type likeness struct {
		containers  int
		cpu, memory resource.Quantity
		affinity    v1.Affinity
	}
	infos, latest := make([]*framework.PodInfo, len(pods)), map[likeness]*framework.PodInfo{}
	for i, pod := range pods {
		key := likeness{containers: len(pod.Spec.Containers), affinity: ptr.Deref(pod.Spec.Affinity, v1.Affinity{})}
		if key.containers > 0 {
			requests := pod.Spec.Containers[0].Resources.Requests
			key.cpu, key.memory = requests[v1.ResourceCPU], requests[v1.ResourceMemory]
		}
		if like := latest[key]; like != nil && sameRequestsAndAffinity(like.Pod, pod) {
			infos[i] = new(*like)
			infos[i].Pod = pod
			continue
		}
		// Like NodeInfo.AddPod, go on with the affinity terms that do parse.
		infos[i], _ = framework.NewPodInfo(pod)
		infos[i].CalculateResource() // fills a cache that readers would otherwise race to fill
		latest[key] = infos[i]
	}
	return infos
}

// sameRequestsAndAffinity compares the parts of the affinities by pointer, so it may return false for equal pods.
func sameRequestsAndAffinity(a, b *v1.Pod) bool {
	sameRequests := func(x, y v1.Container) bool {
		return ptr.Equal(x.RestartPolicy, y.RestartPolicy) && maps.Equal(x.Resources.Requests, y.Resources.Requests)
	}
	return (a.Spec.Affinity == nil || a.Namespace == b.Namespace) && ptr.Equal(a.Spec.Affinity, b.Spec.Affinity) && !resized(a) && !resized(b) &&
		a.Spec.Resources == nil && b.Spec.Resources == nil && maps.Equal(a.Spec.Overhead, b.Spec.Overhead) &&
		slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, sameRequests) &&
		slices.EqualFunc(a.Spec.InitContainers, b.Spec.InitContainers, sameRequests)
}

// resized reports whether a pod's status affects its requests, as it does during an in-place resize.
func resized(pod *v1.Pod) bool {
	hasResources := func(s v1.ContainerStatus) bool { return s.Resources != nil || s.AllocatedResources != nil }
	return pod.Status.Resources != nil || pod.Status.AllocatedResources != nil ||
		slices.ContainsFunc(pod.Status.ContainerStatuses, hasResources) ||
		slices.ContainsFunc(pod.Status.InitContainerStatuses, hasResources) ||
		slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.PodResizePending })
}
