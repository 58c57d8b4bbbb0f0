package simtest

import (
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// PlanResult is a plan, with assertions that chain. It belongs to the test that asked.
type PlanResult struct {
	t    testing.TB
	plan *explain.Plan
}

// Plan asks whether the cluster survives any one outage or a rolling upgrade, or which of its nodes can go.
func Plan(t testing.TB, sim *simulate.Simulator, kind explain.PlanKind, options explain.PlanOptions) *PlanResult {
	t.Helper()
	plan, err := explain.MakePlan(t.Context(), sim, kind, options)
	must(t, err)
	return &PlanResult{t, plan}
}

// Plan returns the facts, for assertions of your own.
func (r *PlanResult) Plan() *explain.Plan { return r.plan }

// Holds asserts that every step is ok, under each of the scheduler's random choices that was tried.
func (r *PlanResult) Holds() *PlanResult {
	r.t.Helper()
	for _, step := range r.plan.Steps {
		if !step.OK || step.DependsOnTies {
			r.fail("want every step of the plan to hold")
			break
		}
	}
	return r
}

// Frees asserts that at least so many nodes can go. The plan must be [explain.Shrink].
func (r *PlanResult) Frees(nodes int) *PlanResult {
	r.t.Helper()
	if r.plan.Kind != explain.Shrink {
		r.t.Fatalf("simtest: Frees needs the plan shrink, not %s", r.plan.Kind)
	} else if len(r.plan.Steps) < nodes {
		r.fail("want " + prose.Count(nodes, "node") + " to be able to go")
	}
	return r
}

func (r *PlanResult) fail(complaint string) {
	r.t.Helper()
	var text strings.Builder
	must(r.t, r.plan.InFull().WriteText(&text, explain.TextOptions{}))
	r.t.Errorf("%s\n\n%s", complaint, inGo.Replace(strings.TrimSpace(text.String())))
}
