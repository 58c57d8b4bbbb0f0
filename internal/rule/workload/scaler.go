package workload

import (
	"context"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file is about the HorizontalPodAutoscaler or ScaledObject that sets a workload's count.

func ScalerMinimum(s *diagnose.PodContext) []diagnose.Diagnosis {
	by := s.Subject.Scaler
	if by == nil || s.Result == nil || by.Min < 2 || s.Subject.Desired != by.Min || s.Subject.Displaced {
		return nil
	}
	return diagnose.Found("ScalerMinimum", diagnose.RankNote, "%s %s keeps it at %d replicas or more.", by.Kind, by.Name, by.Min).AsList()
}

// ScalerMaximum says how many replicas fit, if the scaler may ask for more.
func ScalerMaximum(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	// A maximum beyond this stands for none.
	const mostTried = 2000
	by := s.Subject.Scaler
	if by == nil || !s.Subject.OK || s.Subject.Desired >= min(by.Max, mostTried) || s.Subject.Displaced || s.Subject.Headroom != nil {
		return nil, nil
	}
	step := fix.ToWorkload("scale-out", fix.CostAdjust).Doing(remedy.SetScalerMinimum(s, min(by.Max, mostTried)))
	outcome, err := s.Verifier(s.PodTemplate).Try(ctx, fix.Plan{step})
	if outcome == nil {
		return nil, err
	}
	for i := range outcome.Subjects {
		if scaled := &outcome.Subjects[i]; diagnose.RefOf(scaled) == s.Owner && !scaled.OK {
			fit := scaled.Running + len(xslices.Filter(scaled.Pods, func(r simulate.PodResult) bool { return r.Placed() }))
			return diagnose.Found("ScalerMaximum", diagnose.RankNote, "%s %s may scale it to %d replicas, and only %d would fit.",
				by.Kind, by.Name, by.Max, fit).AsList(), nil
		}
	}
	return nil, nil
}
