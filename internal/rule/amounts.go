package rule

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

// setAmount proposes one container's request or limit.
func setAmount(s *PodContext, container string, a amount, to resource.Quantity, cost fix.Cost) fix.Step {
	step := fix.ToWorkload("set-amount", cost, to.String()).In(a.slot(container)...).
		Saying("set the %s of %s to %s", a, container, prose.Amount(to))
	return onAmount(s, step, container, a, to)
}

func onAmount(s *PodContext, step fix.Step, container string, a amount, to resource.Quantity) fix.Step {
	return s.editPodSpec(step, func(spec *v1.PodSpec) {
		if c := containerNamed(spec, container); c != nil {
			a.set(&c.Resources, to)
		}
	})
}

// addMissingAmounts proposes a request or limit for every container that has none.
func addMissingAmounts(s *PodContext, a amount) fix.Step {
	modest := resource.MustParse("128Mi")
	if a.name == v1.ResourceCPU {
		modest = resource.MustParse("100m")
	}
	step := fix.ToWorkload("state-amount", fix.CostSupply, a.slot("")...).Saying("give every container a %s", a).
		Warning("The amounts are placeholders: use what the containers need.")
	return s.editPodSpec(step, func(spec *v1.PodSpec) {
		for _, c := range workload.Containers(spec) {
			request, requested := c.Resources.Requests[a.name]
			if _, limited := c.Resources.Limits[a.name]; !limited && (a.list == limits || !requested) {
				a.set(&c.Resources, cmp.Or(request, modest))
			}
		}
	})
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

// cutting is a pod's total brought down to a target.
type cutting struct {
	amount
	// parts are those that give way, and to what each comes down to, by container.
	parts []predicates.RequestPart
	to    map[string]resource.Quantity
	total int64
}

// cutTo takes the cut from the largest part if that can bear it, and otherwise from all in proportion.
// It returns nil if there is no such cut.
func cutTo(s *PodContext, a amount, target int64) *cutting {
	parts := a.partsOf(&s.pod.Spec)
	c := &cutting{amount: a, total: a.sum(parts), to: map[string]resource.Quantity{}}
	c.parts = where(parts, func(p predicates.RequestPart) bool { return p.Kind != predicates.PartOverhead && !s.isInjected(p.Name) })
	cut := c.total - target
	if cut <= 0 || cut >= a.sum(c.parts) {
		return nil
	}
	if cut <= a.sum(c.parts[:1])*3/4 {
		c.parts = c.parts[:1]
	}
	kept := float64(a.sum(c.parts)-cut) / float64(a.sum(c.parts))
	for _, part := range c.parts {
		units := roundDown(a.name, int64(math.Round(float64(evidence.Units(a.name, part.Amount))*kept*1000))/1000)
		if units == 0 {
			return nil
		}
		c.to[part.Name] = evidence.Quantity(a.name, units)
	}
	return c
}

func (c *cutting) apply(spec *v1.PodSpec) {
	for name, to := range c.to {
		if container := containerNamed(spec, name); container != nil {
			c.set(&container.Resources, to)
		} else if name == "" && spec.Resources != nil {
			c.set(spec.Resources, to)
		}
	}
}

// lowerTotal proposes to bring the pod's total down to target.
func lowerTotal(s *PodContext, a amount, target int64) fix.Choice {
	c := cutTo(s, a, target)
	if c == nil {
		return nil
	}
	var texts, details []string
	cut, total := int64(0), c.total
	for _, part := range c.parts {
		// An earlier step may have lowered it already, and this one takes its place.
		original, to := originalAmount(s, a, part), c.to[part.Name]
		cut += evidence.Units(a.name, original) - evidence.Units(a.name, to)
		total += evidence.Units(a.name, original) - evidence.Units(a.name, part.Amount)
		details = append(details, part.Name, original.String(), to.String())
		texts = append(texts, fmt.Sprintf("%s from %s to %s", cmp.Or(part.Name, "the pod"), prose.Amount(original), prose.Amount(to)))
	}
	// A trim is cheap. Asking for a fraction of what was wanted is another workload.
	lost := float64(cut) / float64(total)
	if lost > 0.8 && c.parts[0].Kind != predicates.PartInitContainer && convention.IsAvailableSize(a.name, evidence.Quantity(a.name, total)) {
		return nil
	}
	step := fix.ToWorkload("lower", fix.CostTrim+fix.Cost(60*lost*lost), details...).In(a.slot(c.parts[0].Name)...).
		Saying("lower the %s of %s", a, prose.List(texts))
	if !helper.IsOvercommitAllowed(a.name) {
		step.Cost = max(step.Cost, fix.CostLoosen) // a program cannot make do with fewer devices or huge pages
	}
	if lost > 0.25 && c.parts[0].Kind != predicates.PartInitContainer {
		step = step.Warning(enoughCaution, a.name)
	}
	return fix.Choice{s.editPodSpec(step, c.apply)}
}

// originalAmount returns a container's amount before any step, if that is above the present one.
func originalAmount(s *PodContext, a amount, present predicates.RequestPart) resource.Quantity {
	for _, subject := range s.subjectsByName()[types.NamespacedName{Namespace: s.owner.Namespace, Name: s.owner.Name}] {
		if len(subject.Pods) == 0 {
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
