package remedy

import (
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// RemoveNodeName proposes to remove nodeName from the pod spec.
func RemoveNodeName(s *diagnose.PodContext) fix.Step {
	step := fix.ToWorkload("unpin", fix.CostAdjust).Saying("remove nodeName, so that the scheduler chooses")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.NodeName = "" })
}

// DropHostPorts removes every hostPort from a pod spec, and turns hostNetwork off.
func DropHostPorts(spec *v1.PodSpec) {
	spec.HostNetwork = false
	for _, c := range workload.Containers(spec) {
		for i := range c.Ports {
			c.Ports[i].HostPort = 0
		}
	}
}

// UseRecreateStrategy proposes the Recreate strategy. The subject's Controls must have Recreate.
func UseRecreateStrategy(s *diagnose.PodContext, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("recreate", cost).
		Saying("use the Recreate strategy, which stops the old pods before it starts new ones").
		Warning("The %s then has no pod for a moment at each update.", s.Subject.Kind)
	return s.EditWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Recreate() })
}

// Scale proposes a number of replicas, and lowers the autoscaler's minimum if that is higher. The pod set must have a Count.
func Scale(s *diagnose.PodContext, replicas int) fix.Step {
	step := fix.ToWorkload("scale", fix.CostShrink, strconv.Itoa(replicas), strconv.Itoa(s.Subject.Desired)).In("replicas").
		Saying("run %s at a time instead of %d", prose.Count(replicas, "pod"), s.Subject.Desired)
	if scaler := s.Subject.Scaler; scaler != nil && replicas < scaler.Min {
		step = step.Saying("%s, by lowering the minimum of %s %s", step.Summary, scaler.Kind, scaler.Name).
			Doing(SetScalerMinimum(s, replicas))
		if s.Set.Size() <= replicas {
			return step
		}
	}
	return s.EditPodSet(step, func(set workload.PodSet) { *set.Count = new(int32(replicas)) })
}

// SetScalerMinimum returns the edit that sets the minimum of the subject's autoscaler, which must exist.
func SetScalerMinimum(s *diagnose.PodContext, replicas int) fix.Edit {
	scaler, setMinimum := workload.ScalerNamed(s.Subject.Scaler.Kind, s.Subject.Namespace, s.Subject.Scaler.Name)
	return fix.Changing(scaler, func(own store.Object) { setMinimum(own, replicas) })
}
