package rule

import (
	"context"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// This file is about the HorizontalPodAutoscaler or ScaledObject that sets a workload's count.

func scalerMinimum(s *PodContext) []Diagnosis {
	by := s.subject.Scaler
	if by == nil || s.result == nil || by.Min < 2 || s.subject.Desired != by.Min || s.subject.Displaced {
		return nil
	}
	return found("ScalerMinimum", rankNote, "%s %s keeps it at %d replicas or more.", by.Kind, by.Name, by.Min).asList()
}

// scalerMaximum says how many replicas fit, if the scaler may ask for more.
func scalerMaximum(ctx context.Context, s *PodContext) ([]Diagnosis, error) {
	// A maximum beyond this stands for none.
	const mostTried = 2000
	by := s.subject.Scaler
	if by == nil || !s.subject.OK || s.subject.Desired >= min(by.Max, mostTried) || s.subject.Displaced || s.subject.Headroom != nil {
		return nil, nil
	}
	step := fix.ToWorkload("scale-out", fix.CostAdjust).Doing(setScalerMinimum(s, min(by.Max, mostTried)))
	outcome, err := s.verifier(s.podTemplate).Try(ctx, fix.Plan{step})
	if outcome == nil {
		return nil, err
	}
	for i := range outcome.Subjects {
		if scaled := &outcome.Subjects[i]; refOf(scaled) == s.owner && !scaled.OK {
			fit := scaled.Running + len(where(scaled.Pods, func(r simulate.PodResult) bool { return r.Placed() }))
			return found("ScalerMaximum", rankNote, "%s %s may scale it to %d replicas, and only %d would fit.",
				by.Kind, by.Name, by.Max, fit).asList(), nil
		}
	}
	return nil, nil
}

func setScalerMinimum(s *PodContext, replicas int) fix.Edit {
	scaler, setMinimum := workload.ScalerNamed(s.subject.Scaler.Kind, s.subject.Namespace, s.subject.Scaler.Name)
	return fix.Changing(scaler, func(own store.Object) { setMinimum(own, replicas) })
}
