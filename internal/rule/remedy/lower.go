package remedy

import (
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
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file has the step that lowers a pod's total request or limit.

// LowerTotal proposes to lower the pod's total to target, which is in the scheduler's units. The more it cuts, the more it costs.
func LowerTotal(s *diagnose.PodContext, a Amount, target int64) fix.Choice {
	r := reduceTo(s, a, target)
	if r == nil {
		return nil
	}
	var texts, details []string
	cut, total := int64(0), r.total
	for _, part := range r.parts {
		// This step replaces any earlier one that lowered the amount, so it starts from the original.
		original, to := originalAmount(s, a, part), r.to[part.Name]
		cut += units.Of(a.Name, original) - units.Of(a.Name, to)
		total += units.Of(a.Name, original) - units.Of(a.Name, part.Amount)
		details = append(details, part.Name, original.String(), to.String())
		texts = append(texts, fmt.Sprintf("%s from %s to %s", nameOfPart(part), prose.Amount(original), prose.Amount(to)))
	}
	lost := float64(cut) / float64(total)
	isInit := r.parts[0].Kind == predicates.PartInitContainer
	// If the amount is one that a machine can have, the pod may really need it, and would not work with under a fifth.
	if lost > 0.8 && !isInit && convention.IsAvailableSize(a.Name, units.Quantity(a.Name, total)) {
		return nil
	}
	step := fix.ToWorkload("lower", fix.CostTrim+fix.Cost(60*lost*lost), details...).In(a.Slot(r.parts[0].Name)...).
		Saying("lower the %s of %s", a, prose.List(texts))
	if !helper.IsOvercommitAllowed(a.Name) {
		step.Cost = max(step.Cost, fix.CostLoosen) // a program cannot make do with fewer devices or huge pages
	}
	if lost > 0.25 && !isInit {
		step = step.Warning(LowerAmountWarning, a.Name)
	}
	return fix.Choice{s.EditPodSpec(step, r.apply)}
}

func nameOfPart(part predicates.RequestPart) string {
	if part.Name == "" {
		return "the pod"
	}
	return "container " + part.Name
}

// originalAmount returns a container's amount before any step, or the present amount if that is higher.
func originalAmount(s *diagnose.PodContext, a Amount, present predicates.RequestPart) resource.Quantity {
	for _, subject := range s.SubjectsByName()[types.NamespacedName{Namespace: s.Owner.Namespace, Name: s.Owner.Name}] {
		if len(subject.Pods) == 0 {
			continue
		}
		// If the owner's pods differ from each other, use the one with this pod's name.
		i := slices.IndexFunc(subject.Pods, func(r simulate.PodResult) bool { return s.Title != "" && r.Name == s.Pod.Name })
		if i < 0 {
			i = len(subject.Pods) - 1
		}
		if c := workload.ContainerNamed(&subject.Pods[i].Pod.Spec, present.Name); c != nil {
			if original := a.in(c.Resources); original.Cmp(present.Amount) > 0 {
				return original
			}
		}
	}
	return present.Amount
}

// reduction says how to lower a pod's total request or limit.
type reduction struct {
	Amount
	// parts are those that are lowered, and to has the new amount of each, by container name.
	parts []predicates.RequestPart
	to    map[string]resource.Quantity
	// total is the pod's total before the reduction.
	total int64
}

// reduceTo lowers only the largest part if that keeps at least a quarter of it, and otherwise all parts in proportion.
// Overhead and what is injected stay as they are. It returns nil if the total is within target, or cannot be brought there.
func reduceTo(s *diagnose.PodContext, a Amount, target int64) *reduction {
	parts := a.PartsOf(&s.Pod.Spec)
	r := &reduction{Amount: a, total: a.Sum(parts), to: map[string]resource.Quantity{}}
	editable := func(p predicates.RequestPart) bool {
		return p.Kind != predicates.PartOverhead && !s.IsInjected(p.Name) && s.InjectedRequest(p.Name, a.Name) == nil
	}
	r.parts = xslices.Filter(parts, editable)
	cut := r.total - target
	if cut <= 0 || cut >= a.Sum(r.parts) {
		return nil
	}
	if cut <= a.Sum(r.parts[:1])*3/4 {
		r.parts = r.parts[:1]
	}
	kept := float64(a.Sum(r.parts)-cut) / float64(a.Sum(r.parts))
	for _, part := range r.parts {
		lowered := RoundDown(a.Name, int64(math.Round(float64(units.Of(a.Name, part.Amount))*kept*1000))/1000)
		if lowered == 0 {
			return nil
		}
		r.to[part.Name] = units.Quantity(a.Name, lowered)
	}
	return r
}

func (r *reduction) apply(spec *v1.PodSpec) {
	for name, to := range r.to {
		if container := workload.ContainerNamed(spec, name); container != nil {
			r.set(&container.Resources, to)
		} else if name == "" && spec.Resources != nil {
			r.set(spec.Resources, to)
		}
	}
}
