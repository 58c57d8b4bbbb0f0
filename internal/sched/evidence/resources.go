package evidence

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/predicates"
)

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

// Room returns what Of would give as a shortage's Free and Allocatable, without going over the node's pods.
func (s *Source) Room(reason string, node int) (free, allocatable resource.Quantity) {
	info := s.state.Nodes()[node]
	name, known := s.resourceOf()[reason]
	if !known || name == v1.ResourcePods || len(s.state.NominatedPods(info.Node().Name)) > 0 {
		short := ptr.Deref(s.shortage(info, reason), predicates.Shortage{})
		return short.Free(), short.Allocatable
	}
	total := amountOf(info.GetAllocatable(), name)
	return units.Quantity(name, max(0, total-amountOf(info.GetRequested(), name))), units.Quantity(name, total)
}

// shortage returns nil for a reason that is about no resource.
func (s *Source) shortage(info fwk.NodeInfo, reason string) *predicates.Shortage {
	wanted, known := s.resourceOf()[reason]
	if !known {
		return nil
	}
	return new(predicates.ShortageOf(s.pod, info.Node(), wanted, func(yield func(*v1.Pod, int64) bool) {
		for _, other := range s.podsWithNominated(info) {
			if !yield(other.GetPod(), amountOf(other.CalculateResource().Resource, wanted)) {
				return
			}
		}
	}))
}
