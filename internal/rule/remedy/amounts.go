package remedy

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// This file reads and sets the requests and limits of containers.

// AmountList says whether an Amount is a request or a limit.
type AmountList string

// The values are the field names in a container's resources.
const (
	Requests AmountList = "requests"
	Limits   AmountList = "limits"
)

// ComputeResources are those that a ResourceQuota may name without the prefix "requests.".
var ComputeResources = []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceEphemeralStorage}

// Amount is the request or the limit of one resource.
type Amount struct {
	List AmountList
	Name v1.ResourceName
}

// Request returns the request of a resource.
func Request(name v1.ResourceName) Amount { return Amount{Requests, name} }

// Limit returns the limit of a resource.
func Limit(name v1.ResourceName) Amount { return Amount{Limits, name} }

// String returns a phrase such as "cpu request".
func (a Amount) String() string {
	if a.List == Limits {
		return string(a.Name) + " limit"
	}
	return string(a.Name) + " request"
}

// Slot identifies this amount of one container for fix.Step.In, so that a later step that sets it replaces an earlier one.
func (a Amount) Slot(container string) []string {
	return []string{string(a.List), string(a.Name), container}
}

func (a Amount) in(r v1.ResourceRequirements) resource.Quantity {
	if a.List == Limits {
		return r.Limits[a.Name]
	}
	return r.Requests[a.Name]
}

// set writes the amount. It also changes the matching request or limit if the container would otherwise be invalid.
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

// PartsOf returns the containers and the overhead that add up to the pod's total, largest first.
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
	return predicates.RequestParts(spec, a.Name)
}

// Sum adds up parts, in the scheduler's units: millicores for cpu, and otherwise bytes or a count.
func (a Amount) Sum(parts []predicates.RequestPart) (sum int64) {
	for _, part := range parts {
		sum += units.Of(a.Name, part.Amount)
	}
	return sum
}

// SetAmount proposes a new value for one container's request or limit.
func SetAmount(s *diagnose.PodContext, container string, a Amount, to resource.Quantity, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("set-amount", cost, to.String()).In(a.Slot(container)...).
		Saying("set the %s of %s to %s", a, container, prose.Amount(to))
	return EditAmount(s, step, container, a, to)
}

// EditAmount makes a step set one container's request or limit.
func EditAmount(s *diagnose.PodContext, step fix.Step, container string, a Amount, to resource.Quantity) fix.Step {
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		if c := workload.ContainerNamed(spec, container); c != nil {
			a.set(&c.Resources, to)
		}
	})
}

// AddMissingAmounts proposes a request or limit for every container that has none.
func AddMissingAmounts(s *diagnose.PodContext, a Amount) fix.Step {
	guess := resource.MustParse("128Mi")
	if a.Name == v1.ResourceCPU {
		guess = resource.MustParse("100m")
	}
	step := fix.ToWorkload("state-amount", fix.CostSupply, a.Slot("")...).Saying("give every container a %s", a).
		Warning("The amounts are guesses: set what the containers need.")
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		for _, c := range workload.Containers(spec) {
			request, requested := c.Resources.Requests[a.Name]
			if _, limited := c.Resources.Limits[a.Name]; !limited && (a.List == Limits || !requested) {
				a.set(&c.Resources, cmp.Or(request, guess))
			}
		}
	})
}

// LowerAmountWarning is the warning for a step that lowers an amount. Its argument is the resource's name.
const LowerAmountWarning = "Check that the workload can run with that amount of %s."
