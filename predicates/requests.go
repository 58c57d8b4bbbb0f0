package predicates

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/podfit/podfit/internal/units"
)

// Shortages returns each resource of which the node has too little for the pod, pod slots included, by name.
// Of the others, only those count that are bound to the node and have not finished.
//
// As in the API server, a container's limit stands in for a request that it leaves out, and a node's capacity for its allocatable.
func Shortages(pod *v1.Pod, node *v1.Node, others ...*v1.Pod) []Shortage {
	if pod = withDefaultRequests(pod); node.Status.Allocatable == nil {
		node = &v1.Node{ObjectMeta: node.ObjectMeta, Status: v1.NodeStatus{Allocatable: node.Status.Capacity}}
	}
	held := map[*v1.Pod]v1.ResourceList{}
	for _, other := range others {
		if other.Spec.NodeName == node.Name && other.Status.Phase != v1.PodSucceeded && other.Status.Phase != v1.PodFailed {
			held[other] = resourcehelpers.PodRequests(withDefaultRequests(other), whileResizing)
		}
	}
	requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	var shortages []Shortage
	for _, name := range slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(requests)), v1.ResourcePods))) {
		shortage := ShortageOf(pod, node, name, func(yield func(*v1.Pod, int64) bool) {
			for other, amounts := range held {
				if !yield(other, units.Of(name, amounts[name])) {
					return
				}
			}
		})
		if shortage.Requested.Sign() > 0 && shortage.Short.Sign() > 0 {
			shortages = append(shortages, shortage)
		}
	}
	return shortages
}

// whileResizing counts the larger of what a running pod asks for and what it still has.
var whileResizing = resourcehelpers.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}

// ShortageOf is [Shortages] for one resource and a caller that keeps its own sums. It applies no defaults, and Short is not positive if the pod fits.
// onNode yields each pod on the node with what it requests: cpu in thousandths, and the rest whole.
func ShortageOf(pod *v1.Pod, node *v1.Node, name v1.ResourceName, onNode iter.Seq2[*v1.Pod, int64]) Shortage {
	var used, pods int64
	var largest [3]share
	for other, amount := range onNode {
		used, pods = used+amount, pods+1
		next := share{other, amount}
		for i := 0; i < len(largest) && next.amount > 0; i++ {
			if next.outranks(largest[i]) {
				largest[i], next = next, largest[i]
			}
		}
	}
	requested := units.Of(name, resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})[name])
	if name == v1.ResourcePods {
		requested, used = 1, pods
	}
	allocatable := units.Of(name, node.Status.Allocatable[name])
	shortage := Shortage{
		Resource: name, Requested: units.Quantity(name, requested), Used: units.Quantity(name, used), Allocatable: units.Quantity(name, allocatable),
		Short: units.Quantity(name, requested+used-allocatable), Parts: RequestParts(&pod.Spec, name),
	}
	for _, s := range largest {
		if s.pod != nil {
			shortage.Holders = append(shortage.Holders, Holder{Name: namespaceOf(s.pod) + "/" + s.pod.Name, Amount: units.Quantity(name, s.amount)})
		}
	}
	return shortage
}

// share is what one pod requests of a resource.
type share struct {
	pod    *v1.Pod
	amount int64
}

func (s share) outranks(other share) bool {
	if s.amount != other.amount {
		return s.amount > other.amount
	}
	return cmp.Or(cmp.Compare(s.pod.Namespace, other.pod.Namespace), cmp.Compare(s.pod.Name, other.pod.Name)) < 0
}

// RequestParts splits a pod's request for a resource into the amounts that add up to it, largest first. Besides the overhead, they are
// the pod-level request if there is one, or else the containers that run together when the pod needs most.
func RequestParts(spec *v1.PodSpec, name v1.ResourceName) []RequestPart {
	add := func(parts []RequestPart, kind PartKind, container string, requests v1.ResourceList) []RequestPart {
		if amount := requests[name]; !amount.IsZero() {
			return append(slices.Clip(parts), RequestPart{Kind: kind, Name: container, Amount: amount})
		}
		return parts
	}
	total := func(parts []RequestPart) (sum int64) {
		for _, part := range parts {
			sum += units.Of(name, part.Amount)
		}
		return sum
	}
	var running, heaviestInit []RequestPart
	for _, c := range spec.InitContainers {
		if c.RestartPolicy != nil && *c.RestartPolicy == v1.ContainerRestartPolicyAlways {
			running = add(running, PartSidecar, c.Name, c.Resources.Requests)
		} else if phase := add(running, PartInitContainer, c.Name, c.Resources.Requests); total(phase) > total(heaviestInit) {
			heaviestInit = phase
		}
	}
	for _, c := range spec.Containers {
		running = add(running, PartContainer, c.Name, c.Resources.Requests)
	}
	parts := running
	if total(heaviestInit) > total(running) {
		parts = heaviestInit
	}
	if spec.Resources != nil {
		if podLevel := add(nil, PartPodLevel, "", spec.Resources.Requests); len(podLevel) > 0 {
			parts = podLevel
		}
	}
	parts = add(parts, PartOverhead, "", spec.Overhead)
	slices.SortStableFunc(parts, func(a, b RequestPart) int { return b.Amount.Cmp(a.Amount) })
	return parts
}

// withDefaultRequests returns a pod that requests what it only limits. A pod that an API server has stored does so already.
func withDefaultRequests(pod *v1.Pod) *v1.Pod {
	if pod.UID != "" {
		return pod
	}
	pod = pod.DeepCopy()
	for _, containers := range [][]v1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources, nil)
		}
	}
	if pod.Spec.Resources != nil {
		requestLimits(pod.Spec.Resources, resourcehelpers.AggregateContainerRequests(pod, resourcehelpers.PodResourcesOptions{}))
	}
	return pod
}

// requestLimits requests each limit that has no request, unless the containers within request that resource.
func requestLimits(resources *v1.ResourceRequirements, within v1.ResourceList) {
	requests := v1.ResourceList{}
	for name, limit := range resources.Limits {
		if _, requested := within[name]; !requested {
			requests[name] = limit
		}
	}
	maps.Copy(requests, resources.Requests)
	resources.Requests = requests
}
