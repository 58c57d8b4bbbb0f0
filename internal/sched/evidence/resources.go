package evidence

import (
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (s *Source) sumRequests() v1.ResourceList {
	return resourcehelpers.PodRequests(s.pod, resourcehelpers.PodResourcesOptions{})
}

// resourcesByReason maps each of upstream's reasons to its resource. It gets them by asking upstream about a node with no
// resources.
func (s *Source) resourcesByReason() map[string]v1.ResourceName {
	names := map[string]v1.ResourceName{}
	options := noderesources.ResourceRequestsOptions{EnablePodLevelResources: true}
	for _, lacking := range noderesources.Fits(s.pod, framework.NewNodeInfo(), nil, options) {
		names[lacking.Reason] = lacking.ResourceName
	}
	return names
}

// shortage returns nil for a reason that is about no resource.
func (s *Source) shortage(info fwk.NodeInfo, reason string) *predicates.Shortage {
	wanted, known := s.resourceOf()[reason]
	if !known {
		return nil
	}
	podsWithNominated := s.podsWithNominated(info)
	if wanted == v1.ResourcePods {
		return newShortage(wanted, 1, int64(len(podsWithNominated)), int64(info.GetAllocatable().GetAllowedPodNumber()))
	}

	type share struct {
		pod    *v1.Pod
		amount int64
	}
	ahead := func(a, b share) bool {
		return a.amount > b.amount || a.amount == b.amount && store.Compare(a.pod, b.pod) < 0
	}
	var used int64
	var top [3]share
	for _, other := range podsWithNominated {
		next := share{other.GetPod(), amountOf(other.CalculateResource().Resource, wanted)}
		used += next.amount
		for i := 0; i < len(top) && next.amount > 0; i++ {
			if ahead(next, top[i]) {
				top[i], next = next, top[i]
			}
		}
	}

	shortage := newShortage(wanted, Units(wanted, s.requests()[wanted]), used, amountOf(info.GetAllocatable(), wanted))
	shortage.Parts = Parts(&s.pod.Spec, wanted)
	for _, share := range top {
		if share.pod != nil {
			shortage.Holders = append(shortage.Holders, predicates.Holder{
				Name: store.Name(share.pod), Amount: Quantity(wanted, share.amount),
			})
		}
	}
	return shortage
}

func newShortage(name v1.ResourceName, requested, used, allocatable int64) *predicates.Shortage {
	return &predicates.Shortage{
		Resource: name, Requested: Quantity(name, requested), Used: Quantity(name, used),
		Allocatable: Quantity(name, allocatable), Short: Quantity(name, requested+used-allocatable),
	}
}

func amountOf(r fwk.Resource, name v1.ResourceName) int64 {
	switch name {
	case v1.ResourceCPU:
		return r.GetMilliCPU()
	case v1.ResourceMemory:
		return r.GetMemory()
	case v1.ResourceEphemeralStorage:
		return r.GetEphemeralStorage()
	}
	return r.GetScalarResources()[name]
}

// Units returns a quantity as the scheduler counts it: CPU in thousandths, the rest whole.
func Units(name v1.ResourceName, q resource.Quantity) int64 {
	if name == v1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

// Quantity undoes Units.
func Quantity(name v1.ResourceName, units int64) resource.Quantity {
	switch {
	case name == v1.ResourceCPU:
		return *resource.NewMilliQuantity(units, resource.DecimalSI)
	case name == v1.ResourceMemory || name == v1.ResourceEphemeralStorage || strings.HasPrefix(string(name), v1.ResourceHugePagesPrefix):
		return *resource.NewQuantity(units, resource.BinarySI)
	}
	return *resource.NewQuantity(units, resource.DecimalSI)
}

// Parts splits a pod's request for a resource into the amounts that add up to it, largest first. Besides the overhead, they are
// the pod-level request if there is one, or else the containers that run together when the pod needs most.
func Parts(spec *v1.PodSpec, name v1.ResourceName) []predicates.RequestPart {
	add := func(parts []predicates.RequestPart, kind predicates.PartKind, container string,
		requests v1.ResourceList) []predicates.RequestPart {
		if amount := requests[name]; !amount.IsZero() {
			return append(slices.Clip(parts), predicates.RequestPart{Kind: kind, Name: container, Amount: amount})
		}
		return parts
	}
	total := func(parts []predicates.RequestPart) (sum int64) {
		for _, part := range parts {
			sum += Units(name, part.Amount)
		}
		return sum
	}
	var running, heaviestInit []predicates.RequestPart
	for _, c := range spec.InitContainers {
		if podutil.IsRestartableInitContainer(&c) {
			running = add(running, predicates.PartSidecar, c.Name, c.Resources.Requests)
		} else if phase := add(running, predicates.PartInitContainer, c.Name, c.Resources.Requests); total(phase) > total(heaviestInit) {
			heaviestInit = phase
		}
	}
	for _, c := range spec.Containers {
		running = add(running, predicates.PartContainer, c.Name, c.Resources.Requests)
	}
	parts := running
	if total(heaviestInit) > total(running) {
		parts = heaviestInit
	}
	if spec.Resources != nil {
		if podLevel := add(nil, predicates.PartPodLevel, "", spec.Resources.Requests); len(podLevel) > 0 {
			parts = podLevel
		}
	}
	parts = add(parts, predicates.PartOverhead, "", spec.Overhead)
	slices.SortStableFunc(parts, func(a, b predicates.RequestPart) int { return b.Amount.Cmp(a.Amount) })
	return parts
}
