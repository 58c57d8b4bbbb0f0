package typo

import (
	"cmp"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/workload"
)

// UnitMistakes finds the quantities of containers whose unit was probably left out or mistyped, also where the pods run.
func UnitMistakes(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, c := range workload.Containers(s.TemplateSpec()) {
		for _, name := range remedy.ComputeResources {
			for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
				if meant, mistaken := intendedQuantity(s.ClusterContext, name, list[name]); mistaken {
					all = append(all, unitMistake(s, c.Name, name, list[name], meant))
					break
				}
			}
		}
	}
	return all
}

// unitMistake is a cause if the quantity is far too large and a pod is stuck. It is only a note if the quantity
// may be what the user wants, and otherwise a trap.
func unitMistake(s *diagnose.PodContext, container string, name v1.ResourceName, written, meant resource.Quantity) diagnose.Diagnosis {
	tooMuch := written.Cmp(meant) > 0
	correctUnit := func(cost fix.Cost, lead string) fix.Step {
		step := fix.ToWorkload("correct-unit", cost, container, string(name), meant.String()).
			Saying("%swrite %s instead of %s for the %s of %s", lead, &meant, &written, name, container)
		return s.EditPodSpec(step, func(spec *v1.PodSpec) {
			c := workload.ContainerNamed(spec, container)
			for _, list := range []v1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
				if meant, mistaken := intendedQuantity(s.ClusterContext, name, list[name]); mistaken {
					list[name] = meant
				}
			}
		})
	}
	if tooMuch && isPlausible(s.ClusterContext, workload.ContainerNamed(s.TemplateSpec(), container), name, written) {
		d := diagnose.Found("UnitSlip", diagnose.RankNote,
			"Clouds sell machines with %s %s, so it is only a guess that %s was meant for container %s.", &written, name, &meant, container).
			At(s.FieldPath("containers[].resources"))
		d.WholePlans = func() []fix.Plan { return []fix.Plan{{correctUnit(fix.CostShrink-1, "if the unit was left out, ")}} }
		return d
	}
	rank, reading := diagnose.RankTrap, fmt.Sprintf("%g bytes", written.AsApproximateFloat64())
	if tooMuch {
		reading = "far more than any node has"
		if s.Result != nil {
			rank = diagnose.RankRefusal
		}
	}
	d := diagnose.Found("UnitSlip", rank, "Container %s requests %s %s, which is %s; %s was probably meant.",
		container, &written, name, reading, &meant).At(s.FieldPath("containers[].resources"))
	if !tooMuch {
		return d
	}
	d = d.Keyed("unit-mistake", container, string(name), written.String(), meant.String())
	d.ApplyFirst = true
	return d.WithRemedy(func() fix.Choice { return fix.Choice{correctUnit(fix.CostTypo, "")} })
}

// isPlausible reports whether someone might want an amount that is far larger than this cluster's nodes.
// A multiple of 50 cpu is taken to be millicores, and no machine has more than 32Gi of memory for each cpu.
func isPlausible(s *diagnose.ClusterContext, c *v1.Container, name v1.ResourceName, q resource.Quantity) bool {
	if !convention.IsAvailableSize(name, q) {
		return false
	} else if name == v1.ResourceCPU {
		return q.Value()%50 != 0
	}
	cpu := cmp.Or(c.Resources.Requests[v1.ResourceCPU], c.Resources.Limits[v1.ResourceCPU])
	if _, mistaken := intendedQuantity(s, v1.ResourceCPU, cpu); mistaken && !isPlausible(s, c, v1.ResourceCPU, cpu) {
		return false
	}
	return cpu.IsZero() || q.Value()>>30 <= 32*cpu.Value()
}
