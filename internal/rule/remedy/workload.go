package remedy

import (
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// recreatePendingPods is for a step that changes what admission gives new pods. Those that wait have the old
// value, and so are deleted or, if nothing would make them again, made again by hand. renew gives a
// pod the new value, and reports whether it had the old.
func recreatePendingPods(s *diagnose.PodContext, step fix.Step, renew func(*v1.Pod) bool) fix.Step {
	asked := sets.New[string]()
	for i := range s.Outcome.Subjects {
		for _, result := range s.Outcome.Subjects[i].Pods {
			asked.Insert(store.Name(result.Pod))
		}
	}
	remade, owners := 0, map[string]*workload.Owners{}
	for _, pod := range xslices.Filter(s.PodsOn()[""], func(pod *v1.Pod) bool { return store.Stored(pod) && renew(pod.DeepCopy()) }) {
		if owners[pod.Namespace] == nil {
			owners[pod.Namespace] = workload.OwnersIn(s.Supplied, pod.Namespace)
		}
		switch top, controller := owners[pod.Namespace].Top(pod); {
		case !asked.Has(store.Name(pod)) && s.Owner != (simulate.Ref{Kind: top.Kind, Namespace: pod.Namespace, Name: top.Name}):
			continue
		case controller != nil && controller != pod:
			step = step.Doing(fix.Deleting(pod))
		default:
			step = step.Doing(fix.Changing(pod, func(own *v1.Pod) { renew(own) }))
		}
		remade++
	}
	if remade > 0 {
		step = step.Saying("%s, and have the waiting %s made again", step.Summary, prose.Pick(remade, "pod", "pods"))
	}
	return step
}

func RemoveNodeName(s *diagnose.PodContext) fix.Step {
	step := fix.ToWorkload("unpin", fix.CostAdjust).Saying("remove nodeName, so that the scheduler chooses")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) { spec.NodeName = "" })
}

func DropHostPorts(spec *v1.PodSpec) {
	spec.HostNetwork = false
	for _, c := range workload.Containers(spec) {
		for i := range c.Ports {
			c.Ports[i].HostPort = 0
		}
	}
}

func UseRecreateStrategy(s *diagnose.PodContext, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("recreate", cost).
		Saying("use the Recreate strategy, which stops the old pods before it starts new ones").
		Warning("The %s then has no pod for a moment at each update.", s.Subject.Kind)
	return s.EditWorkload(step, func(obj store.Object) { workload.ControlsOf(obj).Recreate() })
}

func Scale(s *diagnose.PodContext, replicas int) fix.Step {
	step := fix.ToWorkload("scale", fix.CostShrink, strconv.Itoa(replicas), strconv.Itoa(s.Subject.Desired)).In("replicas").
		Saying("run %s at a time instead of %d", prose.Count(replicas, "pod"), s.Subject.Desired)
	if by := s.Subject.Scaler; by != nil && replicas < by.Min {
		step = step.Saying("%s, by lowering the minimum of %s %s", step.Summary, by.Kind, by.Name).Doing(SetScalerMinimum(s, replicas))
		if s.Set.Size() <= replicas {
			return step
		}
	}
	return s.EditPodSet(step, func(set workload.PodSet) { *set.Count = new(int32(replicas)) })
}

func SetScalerMinimum(s *diagnose.PodContext, replicas int) fix.Edit {
	scaler, setMinimum := workload.ScalerNamed(s.Subject.Scaler.Kind, s.Subject.Namespace, s.Subject.Scaler.Name)
	return fix.Changing(scaler, func(own store.Object) { setMinimum(own, replicas) })
}
