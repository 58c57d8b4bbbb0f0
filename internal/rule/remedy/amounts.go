package remedy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sched/evidence"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file has the steps that change what a pod requests or is limited to.

// AmountList is one of the two lists of a container's resources.
type AmountList string

const (
	Requests AmountList = "requests"
	Limits   AmountList = "limits"
)

var ComputeResources = []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage}

const EnoughCaution = "Check that the workload can do with that much %s."

// Amount is the request or the limit of one resource.
type Amount struct {
	List AmountList
	Name v1.ResourceName
}

// Request returns the request of a resource.
func Request(name v1.ResourceName) Amount { return Amount{Requests, name} }

// Limit returns the limit of a resource.
func Limit(name v1.ResourceName) Amount { return Amount{Limits, name} }

// String gives "cpu request" and the like.
func (a Amount) String() string {
	if a.List == Limits {
		return string(a.Name) + " limit"
	}
	return string(a.Name) + " request"
}

func (a Amount) Slot(container string) []string {
	return []string{string(a.List), string(a.Name), container}
}

func (a Amount) in(r v1.ResourceRequirements) resource.Quantity {
	if a.List == Limits {
		return r.Limits[a.Name]
	}
	return r.Requests[a.Name]
}

// set also moves the other of the two where the API requires it.
func (a Amount) set(r *v1.ResourceRequirements, to resource.Quantity) {
	put := func(list *v1.ResourceList) {
		if *list == nil {
			*list = v1.ResourceList{}
		}
		(*list)[a.Name] = to
	}
	request, requested := r.Requests[a.Name]
	limit, limited := r.Limits[a.Name]
	mustEqual := !helper.IsOvercommitAllowed(a.Name)
	if a.List == Limits || mustEqual || limited && limit.Cmp(to) < 0 {
		put(&r.Limits)
	}
	if a.List == Requests && (requested || !mustEqual) || requested && (mustEqual || request.Cmp(to) > 0) {
		put(&r.Requests)
	}
}

// SetAmount proposes one container's request or limit.
func SetAmount(s *diagnose.PodContext, container string, a Amount, to resource.Quantity, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("set-amount", cost, to.String()).In(a.Slot(container)...).
		Saying("set the %s of %s to %s", a, container, prose.Amount(to))
	return OnAmount(s, step, container, a, to)
}

func OnAmount(s *diagnose.PodContext, step fix.Step, container string, a Amount, to resource.Quantity) fix.Step {
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		if c := diagnose.ContainerNamed(spec, container); c != nil {
			a.set(&c.Resources, to)
		}
	})
}

// AddMissingAmounts proposes a request or limit for every container that has none.
func AddMissingAmounts(s *diagnose.PodContext, a Amount) fix.Step {
	modest := resource.MustParse("128Mi")
	if a.Name == v1.ResourceCPU {
		modest = resource.MustParse("100m")
	}
	step := fix.ToWorkload("state-amount", fix.CostSupply, a.Slot("")...).Saying("give every container a %s", a).
		Warning("The amounts are placeholders: use what the containers need.")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		for _, c := range workload.Containers(spec) {
			request, requested := c.Resources.Requests[a.Name]
			if _, limited := c.Resources.Limits[a.Name]; !limited && (a.List == Limits || !requested) {
				a.set(&c.Resources, cmp.Or(request, modest))
			}
		}
	})
}

// PartsOf splits the pod's total request or limit into what adds up to it, largest first.
func (a Amount) PartsOf(spec *v1.PodSpec) []predicates.RequestPart {
	if a.List == Limits {
		spec = spec.DeepCopy()
		for _, c := range workload.Containers(spec) {
			c.Resources.Requests = c.Resources.Limits
		}
		if spec.Resources != nil {
			spec.Resources.Requests = spec.Resources.Limits
		}
	}
	return evidence.Parts(spec, a.Name)
}

func (a Amount) Sum(parts []predicates.RequestPart) (units int64) {
	for _, part := range parts {
		units += evidence.Units(a.Name, part.Amount)
	}
	return units
}

// cutting is a pod's total brought down to a target.
type cutting struct {
	Amount
	// parts are those that give way, and to what each comes down to, by container.
	parts []predicates.RequestPart
	to    map[string]resource.Quantity
	total int64
}

// cutTo takes the cut from the largest part if that can bear it, and otherwise from all in proportion.
// It returns nil if there is no such cut.
func cutTo(s *diagnose.PodContext, a Amount, target int64) *cutting {
	parts := a.PartsOf(&s.Pod.Spec)
	c := &cutting{Amount: a, total: a.Sum(parts), to: map[string]resource.Quantity{}}
	c.parts = xslices.Filter(parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartOverhead && !s.IsInjected(p.Name) })
	cut := c.total - target
	if cut <= 0 || cut >= a.Sum(c.parts) {
		return nil
	}
	if cut <= a.Sum(c.parts[:1])*3/4 {
		c.parts = c.parts[:1]
	}
	kept := float64(a.Sum(c.parts)-cut) / float64(a.Sum(c.parts))
	for _, part := range c.parts {
		units := RoundDown(a.Name, int64(math.Round(float64(evidence.Units(a.Name, part.Amount))*kept*1000))/1000)
		if units == 0 {
			return nil
		}
		c.to[part.Name] = evidence.Quantity(a.Name, units)
	}
	return c
}

func (c *cutting) apply(spec *v1.PodSpec) {
	for name, to := range c.to {
		if container := diagnose.ContainerNamed(spec, name); container != nil {
			c.set(&container.Resources, to)
		} else if name == "" && spec.Resources != nil {
			c.set(spec.Resources, to)
		}
	}
}

// LowerTotal proposes to bring the pod's total down to target.
func LowerTotal(s *diagnose.PodContext, a Amount, target int64) fix.Choice {
	c := cutTo(s, a, target)
	if c == nil {
		return nil
	}
	var texts, details []string
	cut, total := int64(0), c.total
	for _, part := range c.parts {
		// An earlier step may have lowered it already, and this one takes its place.
		original, to := originalAmount(s, a, part), c.to[part.Name]
		cut += evidence.Units(a.Name, original) - evidence.Units(a.Name, to)
		total += evidence.Units(a.Name, original) - evidence.Units(a.Name, part.Amount)
		details = append(details, part.Name, original.String(), to.String())
		texts = append(texts, fmt.Sprintf("%s from %s to %s", cmp.Or(part.Name, "the pod"), prose.Amount(original), prose.Amount(to)))
	}
	// A trim is cheap. Asking for a fraction of what was wanted is another workload.
	lost := float64(cut) / float64(total)
	if lost > 0.8 && c.parts[0].Kind != predicates.PartInitContainer && convention.IsAvailableSize(a.Name, evidence.Quantity(a.Name, total)) {
		return nil
	}
	step := fix.ToWorkload("lower", fix.CostTrim+fix.Cost(60*lost*lost), details...).In(a.Slot(c.parts[0].Name)...).
		Saying("lower the %s of %s", a, prose.List(texts))
	if !helper.IsOvercommitAllowed(a.Name) {
		step.Cost = max(step.Cost, fix.CostLoosen) // a program cannot make do with fewer devices or huge pages
	}
	if lost > 0.25 && c.parts[0].Kind != predicates.PartInitContainer {
		step = step.Warning(EnoughCaution, a.Name)
	}
	return fix.Choice{s.EditPodSpec(step, c.apply)}
}

// originalAmount returns a container's amount before any step, if that is above the present one.
func originalAmount(s *diagnose.PodContext, a Amount, present predicates.RequestPart) resource.Quantity {
	for _, subject := range s.SubjectsByName()[types.NamespacedName{Namespace: s.Owner.Namespace, Name: s.Owner.Name}] {
		if len(subject.Pods) == 0 {
			continue
		}
		// An owner's pods may be unlike, and then the pod's own is the one to go by.
		i := slices.IndexFunc(subject.Pods, func(r simulate.PodResult) bool { return s.Title != "" && r.Name == s.Pod.Name })
		if i < 0 {
			i = len(subject.Pods) - 1
		}
		if c := diagnose.ContainerNamed(&subject.Pods[i].Pod.Spec, present.Name); c != nil {
			if original := a.in(c.Resources); original.Cmp(present.Amount) > 0 {
				return original
			}
		}
	}
	return present.Amount
}
