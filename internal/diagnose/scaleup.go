package diagnose

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file works out what is left of a problem once the autoscalers have acted.

// Autoscaled reports whether an autoscaler's nodes count for the question.
func (s *ClusterContext) Autoscaled() bool {
	return len(s.Outcome.Subjects) > 0 && !s.Scope.FixedNodes &&
		s.Session().HasAutoscaler((*store.Contents)(s.Outcome.Subjects[0].After).Objects())
}

// askScaledUp asks the question again, with the autoscalers at work.
func (s *ClusterContext) askScaledUp(ctx context.Context) (*simulate.Outcome, error) {
	type key struct{}
	return askOnce(s, key{}, func() (*simulate.Outcome, error) {
		if !s.Scope.ReadOnly {
			return s.Verifier().Try(ctx, nil)
		}
		var names []simulate.Ref
		for i := range s.Outcome.Scope.Targets {
			names = append(names, RefOf(&s.Outcome.Subjects[min(i, len(s.Outcome.Subjects)-1)]))
		}
		return fix.InMode(s.Sim, session.Mode{Trial: true, ScaleUp: true}).Inspect(ctx, names...)
	})
}

// SimulateScaleUp sets AfterScaling, unless the autoscalers have had their turn already.
func (s *PodContext) SimulateScaleUp(ctx context.Context) error {
	if s.AfterScaling != nil || s.scaled || s.Session().Shared().ScaleUp || !s.Autoscaled() {
		return nil
	}
	outcome, err := s.askScaledUp(ctx)
	if outcome != nil {
		if i := slices.IndexFunc(outcome.Subjects, func(other simulate.Subject) bool { return RefOf(&other) == s.Owner }); i >= 0 {
			s.AfterScaling = &outcome.Subjects[i]
		}
	}
	return err
}

// AfterScaleUp returns the context of the same pods once the new nodes have come, or nil if all of them then run.
func (s *PodContext) AfterScaleUp() *PodContext {
	if s.AfterScaling == nil || len(s.AfterScaling.NewNodes) == 0 && !s.AfterScaling.OK {
		return s
	}
	own := s.PodTemplate
	own.Subject = s.AfterScaling
	if s.Title != "" {
		stuck := xslices.Filter(s.AfterScaling.Pods, func(r simulate.PodResult) bool { return !r.Placed() && s.isOwn(r.Pod) })
		own.Subject = withPods(s.AfterScaling, stuck, s.Subject.Desired)
	}
	if firstStuck(own.Subject) == nil {
		return nil
	}
	next := s.podContextOf(own)
	next.scaled, next.nameWorkload, next.peers, next.IsPeer, next.Start = true, s.nameWorkload, s.peers, s.IsPeer, s.Start
	return next
}

// isOwn reports whether a pod of the subject comes from the context's template.
func (s *PodContext) isOwn(pod *v1.Pod) bool {
	if obj := WorkloadOf(s.Subject); obj != nil {
		return workload.SetOf(workload.PodSets(obj), pod).Name == s.Set.Name
	}
	return slices.ContainsFunc(s.Subject.Pods, func(r simulate.PodResult) bool { return r.Name == pod.Name })
}

// Groups returns the autoscalers' groups in the simulated cluster.
func (s *PodContext) Groups() []*autoscale.Group {
	if s.ownGroups == nil {
		s.ownGroups = append([]*autoscale.Group{}, s.Session().AutoscalerGroups(s.Objects)...)
	}
	return s.ownGroups
}
