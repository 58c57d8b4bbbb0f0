package rule

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file has the steps that change what a pod requests or is limited to.

// amountList is one of the two lists of a container's resources.
type amountList string

const (
	requests amountList = "requests"
	limits   amountList = "limits"
)

var computeResources = []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage}

const enoughCaution = "Check that the workload can do with that much %s."

// amount is the request or the limit of one resource.
type amount struct {
	list amountList
	name v1.ResourceName
}

// String gives "cpu request" and the like.
func (a amount) String() string {
	if a.list == limits {
		return string(a.name) + " limit"
	}
	return string(a.name) + " request"
}

func (a amount) slot(container string) []string {
	return []string{string(a.list), string(a.name), container}
}

func (a amount) in(r v1.ResourceRequirements) resource.Quantity {
	if a.list == limits {
		return r.Limits[a.name]
	}
	return r.Requests[a.name]
}

// set also moves the other of the two where the API requires it.
func (a amount) set(r *v1.ResourceRequirements, to resource.Quantity) {
	put := func(list *v1.ResourceList) {
		if *list == nil {
			*list = v1.ResourceList{}
		}
		(*list)[a.name] = to
	}
	request, requested := r.Requests[a.name]
	limit, limited := r.Limits[a.name]
	mustEqual := !helper.IsOvercommitAllowed(a.name)
	if a.list == limits || mustEqual || limited && limit.Cmp(to) < 0 {
		put(&r.Limits)
	}
	if a.list == requests && (requested || !mustEqual) || requested && (mustEqual || request.Cmp(to) > 0) {
		put(&r.Requests)
	}
}

// setting proposes one container's request or limit.
func setting(s *Scene, container string, a amount, to resource.Quantity, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("set-amount", cost, to.String()).In(a.slot(container)...).
		Saying("set the %s of %s to %s", a, container, prose.Amount(to))
	return onAmount(s, step, container, a, to)
}

func onAmount(s *Scene, step fix.Step, container string, a amount, to resource.Quantity) fix.Step {
	return s.onPod(step, func(spec *v1.PodSpec) {
		if c := containerNamed(spec, container); c != nil {
			a.set(&c.Resources, to)
		}
	})
}

// stating proposes a request or limit for every container that has none.
func stating(s *Scene, a amount) fix.Step {
	modest := resource.MustParse("128Mi")
	if a.name == v1.ResourceCPU {
		modest = resource.MustParse("100m")
	}
	step := fix.ToWorkload("state-amount", fix.CostTolerate, a.slot("")...).Saying("give every container a %s", a).
		Warning("The amounts are placeholders: use what the containers need.")
	return s.onPod(step, func(spec *v1.PodSpec) {
		for _, c := range workload.Containers(spec) {
			request, requested := c.Resources.Requests[a.name]
			if _, limited := c.Resources.Limits[a.name]; !limited && (a.list == limits || !requested) {
				a.set(&c.Resources, cmp.Or(request, modest))
			}
		}
	})
}

// roundDown gives an amount the shape that a person would write.
func roundDown(name v1.ResourceName, units int64) int64 {
	grain := int64(1)
	switch quantity := evidence.Quantity(name, units); {
	case name == v1.ResourceCPU && units >= 100:
		grain = 10
	case quantity.Format == resource.BinarySI:
		grain = 1 << 20
	}
	return units / grain * grain
}

// partsOf splits the pod's total request or limit into what adds up to it, largest first.
func (a amount) partsOf(spec *v1.PodSpec) []predicates.RequestPart {
	if a.list == limits {
		spec = spec.DeepCopy()
		for _, c := range workload.Containers(spec) {
			c.Resources.Requests = c.Resources.Limits
		}
		if spec.Resources != nil {
			spec.Resources.Requests = spec.Resources.Limits
		}
	}
	return evidence.Parts(spec, a.name)
}

func (a amount) sum(parts []predicates.RequestPart) (units int64) {
	for _, part := range parts {
		units += evidence.Units(a.name, part.Amount)
	}
	return units
}

// lowering proposes to bring the pod's total down to target. The largest part gives way if it
// can; otherwise all shrink in proportion.
func lowering(s *Scene, a amount, target int64) fix.Choice {
	parts := a.partsOf(&s.pod.Spec)
	total := a.sum(parts)
	parts = where(parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartOverhead && !s.isInjected(p.Name) })
	cut := total - target
	if cut <= 0 || cut >= a.sum(parts) {
		return nil
	}
	if cut <= a.sum(parts[:1])*3/4 {
		parts = parts[:1]
	}

	kept := float64(a.sum(parts)-cut) / float64(a.sum(parts))
	lowered := map[string]resource.Quantity{}
	var texts, details []string
	for _, part := range parts {
		was := evidence.Units(a.name, part.Amount)
		units := roundDown(a.name, int64(math.Round(float64(was)*kept*1000))/1000)
		if units == 0 {
			return nil
		}
		lowered[part.Name] = evidence.Quantity(a.name, units)
		// An earlier step may have lowered it already, and this one takes its place.
		original := originalAmount(s, a, part)
		earlierCut := evidence.Units(a.name, original) - was
		cut, total = cut+earlierCut, total+earlierCut
		details = append(details, part.Name, strconv.FormatInt(units, 10))
		texts = append(texts, fmt.Sprintf("%s from %s to %s",
			cmp.Or(part.Name, "the pod"), prose.Amount(original), prose.Amount(lowered[part.Name])))
	}
	// A trim is cheap. Asking for a fraction of what was wanted is another workload.
	lost := float64(cut) / float64(total)
	step := fix.ToWorkload("lower", fix.CostAdjust+fix.Cost(60*lost*lost), details...).In(a.slot(parts[0].Name)...).
		Saying("lower the %s of %s", a, prose.List(texts))
	if !helper.IsOvercommitAllowed(a.name) {
		step.Cost = max(step.Cost, fix.CostNewPool) // a program cannot make do with fewer devices or huge pages
	}
	if lost > 0.25 && parts[0].Kind != predicates.PartInitContainer {
		step = step.Warning(enoughCaution, a.name)
	}
	return fix.Choice{s.onPod(step, func(spec *v1.PodSpec) {
		for container, to := range lowered {
			if c := containerNamed(spec, container); c != nil {
				a.set(&c.Resources, to)
			} else if container == "" && spec.Resources != nil {
				a.set(spec.Resources, to)
			}
		}
	})}
}

// originalAmount returns a container's amount before any step, if that is above the present one.
func originalAmount(s *Scene, a amount, present predicates.RequestPart) resource.Quantity {
	for _, subject := range s.outcome.Subjects {
		if subject.Name != s.owner.Name || subject.Namespace != s.owner.Namespace || len(subject.Pods) == 0 {
			continue
		}
		// An owner's pods may be unlike, and then the pod's own is the one to go by.
		i := slices.IndexFunc(subject.Pods, func(r simulate.PodResult) bool { return s.title != "" && r.Name == s.pod.Name })
		if i < 0 {
			i = len(subject.Pods) - 1
		}
		if c := containerNamed(&subject.Pods[i].Pod.Spec, present.Name); c != nil {
			if original := a.in(c.Resources); original.Cmp(present.Amount) > 0 {
				return original
			}
		}
	}
	return present.Amount
}
