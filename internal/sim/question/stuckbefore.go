package question

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// setAsideStuckBefore takes the subjects out of an answer that fail just as much if their manifests are the cluster's own objects.
func setAsideStuckBefore(ctx context.Context, runner sim.Runner, answer *Answer) error {
	var live []runtime.Object
	updates := func(s sim.Subject) bool { return s.Unchanged || len(s.Changes) > 0 }
	for _, s := range xslices.Filter(answer.Subjects, updates) {
		if obj := runner.Session.Supplied().Get(store.KindOf(s.Object), s.Namespace, s.Name); obj != nil {
			live = append(live, obj)
		}
	}
	if !slices.ContainsFunc(answer.Subjects, func(s sim.Subject) bool { return !s.OK && updates(s) }) {
		return nil
	}
	before, _, err := Apply{Manifests: live}.install(ctx, runner, false)
	if err != nil {
		return err
	}
	earlier := map[sim.Ref]*sim.Subject{}
	for i := range before.Subjects {
		earlier[before.Subjects[i].Ref] = &before.Subjects[i]
	}
	answer.Subjects = slices.DeleteFunc(answer.Subjects, func(s sim.Subject) bool {
		was := earlier[s.Ref]
		if s.OK || was == nil || was.OK || !updates(s) && s.PreemptedBy == "" || isWorse(&s, was) {
			return false
		}
		answer.StuckBefore = append(answer.StuckBefore, s.Ref)
		return true
	})
	return nil
}

// isWorse also holds for a workload whose requests or rules change, and that still does not run.
func isWorse(s, was *sim.Subject) bool {
	stuck := func(s *sim.Subject) int {
		return len(xslices.Filter(s.Pods, func(r sim.PodResult) bool { return !r.Placed() }))
	}
	isNew := func(r sim.Refusal) bool {
		return !slices.ContainsFunc(was.Refusals, func(earlier sim.Refusal) bool { return earlier.Code == r.Code })
	}
	return s.Moved || stuck(s) > stuck(was) || s.Outdated > was.Outdated || s.Hold != was.Hold || slices.ContainsFunc(s.Refusals, isNew)
}
