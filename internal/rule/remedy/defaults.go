package remedy

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file is about the requests and limits that a pod gets by default, mostly from a LimitRange.

func (a Amount) defaultsOf(item *v1.LimitRangeItem) *v1.ResourceList {
	if a.List == Limits {
		return &item.Default
	}
	return &item.DefaultRequest
}

// DefaultBehind returns the LimitRange default from which a container of the stuck pod got an amount, or nil.
func DefaultBehind(s *diagnose.PodContext, a Amount, part predicates.RequestPart) *predicates.InjectedDefault {
	written, field := workload.ContainerNamed(s.WrittenSpec(), part.Name), strings.TrimSuffix(string(a.List), "s")
	if written == nil {
		return nil
	}
	_, requested := written.Resources.Requests[a.Name]
	_, limited := written.Resources.Limits[a.Name]
	// A pod from a cluster has the defaults in its spec. Only LimitRanger's annotation shows that they are defaults.
	if (limited || requested && a.List == Requests) && !notedAsDefault(s.Pod, string(a.Name), field, part.Name) {
		return nil
	}
	for limitRange := range store.In[*v1.LimitRange](s.Objects, s.Subject.Namespace) {
		for i := range limitRange.Spec.Limits {
			if value, has := (*a.defaultsOf(&limitRange.Spec.Limits[i]))[a.Name]; has && value.Equal(part.Amount) {
				return &predicates.InjectedDefault{
					LimitRange: limitRange.Name, Container: part.Name, Field: field, Resource: a.Name, Value: value,
				}
			}
		}
	}
	return nil
}

// notedAsDefault reports whether LimitRanger's annotation lists an amount of a container.
// The annotation reads "LimitRanger plugin set: cpu, memory request for container app; …".
func notedAsDefault(pod *v1.Pod, name, field, container string) bool {
	for clause := range strings.SplitSeq(pod.Annotations["kubernetes.io/limit-ranger"], "; ") {
		names, rest, _ := strings.Cut(clause, " "+field+" for ")
		if strings.Contains(names, name) && strings.HasSuffix(rest, " "+container) {
			return true
		}
	}
	return false
}

// OverrideDefault proposes two ways to lower the pod's total to target when the amounts come from a LimitRange's default:
// lowering that default, and setting a value in the pod. Both are cheap, since nobody chose the number for this pod.
// It proposes nothing unless atFault is set or an earlier step has already overridden the default.
func OverrideDefault(s *diagnose.PodContext, a Amount, target int64, atFault bool) (inLimitRange, inPod fix.Choice) {
	c := reduceTo(s, a, target)
	if c == nil {
		return nil, nil
	}
	var containers []string
	var origin *predicates.InjectedDefault
	for _, part := range c.parts {
		if origin = DefaultBehind(s, a, part); origin == nil && s.Start != nil && s.Start.Owner == s.Owner {
			if was := workload.ContainerNamed(&s.Start.Pod.Spec, part.Name); was != nil {
				origin, atFault = DefaultBehind(s.Start, a, predicates.RequestPart{Name: part.Name, Amount: a.in(was.Resources)}), true
			}
		}
		if origin == nil || !atFault {
			return nil, nil
		}
		containers = append(containers, part.Name)
	}
	to := c.to[containers[0]]
	own := fix.ToWorkload("override-default", fix.CostUndo, containers...).Also(to.String()).In(a.Slot(containers[0])...).
		Saying("set the %s of %s to %s, instead of the default of %s from LimitRange %s",
			a, prose.List(containers), prose.Amount(to), prose.Amount(origin.Value), origin.LimitRange).
		Warning(LowerAmountWarning, a.Name)
	return fix.Choice{lowerDefault(s, a, origin, to)}, fix.Choice{s.EditPodSpec(own, c.apply)}
}

func lowerDefault(s *diagnose.PodContext, a Amount, origin *predicates.InjectedDefault, to resource.Quantity) fix.Step {
	step := fix.ToCluster("lower-default", fix.CostUndo, to.String()).In("default", origin.LimitRange, a.String()).
		Saying("lower the default %s in LimitRange %s to %s", a, origin.LimitRange, prose.Amount(to)).
		Warning("This affects every new container in %s that sets no %s.", s.Subject.Namespace, a)
	step = EditLimitRange(s, step, origin.LimitRange, func(item *v1.LimitRangeItem) {
		if item.Type != v1.LimitTypeContainer {
			return
		}
		own := v1.ResourceRequirements{Requests: item.DefaultRequest, Limits: item.Default}
		a.set(&own, to)
		item.DefaultRequest, item.Default = own.Requests, own.Limits
	})
	return RecreatePendingPods(s, step, func(pod *v1.Pod) (had bool) {
		for _, c := range workload.Containers(&pod.Spec) {
			if value := a.in(c.Resources); value.Cmp(to) > 0 && pod.Namespace == s.Subject.Namespace &&
				notedAsDefault(pod, string(a.Name), origin.Field, c.Name) {
				a.set(&c.Resources, to)
				had = true
			}
		}
		return had
	})
}

// CopiedFromPodLimit reports whether the API server copied the pod's request from its pod-level limit.
func CopiedFromPodLimit(s *diagnose.PodContext, part predicates.RequestPart, name v1.ResourceName) bool {
	podLevel := s.WrittenSpec().Resources
	return part.Kind == predicates.PartPodLevel && podLevel != nil && podLevel.Requests.Name(name, "").IsZero()
}

// EditLimitRange makes a step apply a change to each item of a LimitRange in the subject's namespace.
func EditLimitRange(s *diagnose.PodContext, step fix.Step, name string, change func(*v1.LimitRangeItem)) fix.Step {
	return step.Doing(fix.Changing(&v1.LimitRange{ObjectMeta: s.ObjectMeta(name)}, func(own *v1.LimitRange) {
		for i := range own.Spec.Limits {
			change(&own.Spec.Limits[i])
		}
	}))
}
