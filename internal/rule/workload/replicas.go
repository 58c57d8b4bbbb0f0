package workload

import (
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file is about the number of replicas, and the HorizontalPodAutoscaler or ScaledObject that sets it.

// ScalerMinimum notes that an autoscaler's minimum sets the replicas of a stuck workload.
func ScalerMinimum(s *diagnose.PodContext) []diagnose.Diagnosis {
	scaler := s.Subject.Scaler
	if scaler == nil || s.Result == nil || scaler.Min < 2 || s.Subject.Desired != scaler.Min || s.Subject.Displaced {
		return nil
	}
	return diagnose.Found("ScalerMinimum", diagnose.RankNote,
		"%s %s keeps it at %d replicas or more.", scaler.Kind, scaler.Name, scaler.Min).AsList()
}

// ScalerMaximum notes how many replicas fit, if the autoscaler's maximum is higher than that.
func ScalerMaximum(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	// A higher maximum usually means "no limit", and would be slow to simulate.
	const maxReplicasTried = 2000
	scaler := s.Subject.Scaler
	if scaler == nil || !s.Subject.OK || s.Subject.Desired >= min(scaler.Max, maxReplicasTried) ||
		s.Subject.Displaced || s.Subject.Headroom != nil {
		return nil, nil
	}
	step := fix.ToWorkload("scale-out", fix.CostAdjust).Doing(remedy.SetScalerMinimum(s, min(scaler.Max, maxReplicasTried)))
	outcome, err := s.Verifier(s.PodTemplate).Try(ctx, fix.Plan{step})
	if err != nil || outcome == nil {
		return nil, fix.Fatal(ctx, err)
	}
	for i := range outcome.Subjects {
		if scaled := &outcome.Subjects[i]; diagnose.RefOf(scaled) == s.Owner && !scaled.OK {
			fit := scaled.Running + len(xslices.Filter(scaled.Pods, func(r simulate.PodResult) bool { return r.Placed() }))
			return diagnose.Found("ScalerMaximum", diagnose.RankNote, "%s %s may scale it to %d replicas, and only %d would fit.",
				scaler.Kind, scaler.Name, scaler.Max, fit).AsList(), nil
		}
	}
	return nil, nil
}

// AfterScalingFromZero warns if a workload with zero replicas could not run one.
func AfterScalingFromZero(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if s.Subject.Hold != simulate.ZeroReplicas || s.Set.Count == nil || s.Subject.Scaler != nil || s.Coverage().Lacks(store.KindFor[*v1.Node]()) {
		return nil, nil
	}
	return warnOfOutcome(ctx, s, fix.Plan{remedy.Scale(s, 1)}, "Scaling up alone would not help.")
}

// FewerReplicas has no finding. It proposes to run only the replicas that fit, whatever stops the others.
// It leaves out StatefulSets and their like, whose pods are members of a cluster that may not survive shrinking.
func FewerReplicas(s *diagnose.PodContext) []diagnose.Diagnosis {
	fit := s.Subject.Desired - s.Unplaced()
	if fit <= 0 || s.Set.Count == nil || s.Traits().Identity || s.Subject.Displaced || s.Subject.Headroom != nil {
		return nil
	}
	return diagnose.Diagnosis{WholePlans: func() []fix.Plan { return []fix.Plan{{remedy.Scale(s, fit)}} }}.AsList()
}
