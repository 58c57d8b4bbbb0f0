package workload

import (
	"context"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
)

// warnOfOutcome simulates a plan for a subject that is OK now. If the subject then fails, it returns the first finding
// as a trap that begins with lead.
func warnOfOutcome(ctx context.Context, s *diagnose.PodContext, plan fix.Plan, lead string) ([]diagnose.Diagnosis, error) {
	outcome, err := s.Verifier(s.PodTemplate).Try(ctx, plan)
	if err != nil && fix.Fatal(ctx, err) == nil {
		// For one, a hand-written object in a snapshot need not be valid as a manifest.
		return diagnose.Found("Refused", diagnose.RankNote, "What comes next could not be simulated: %s.", err).AsList(), nil
	} else if outcome == nil {
		return nil, err
	}
	for i := range outcome.Subjects {
		scaled := &outcome.Subjects[i]
		if scaled.OK || s.Owner != diagnose.RefOf(scaled) {
			continue
		}
		tried, err := s.ContextOf(scaled)
		if err != nil {
			return nil, err
		}
		if findings := tried.Pods[0].Findings(); len(findings) > 0 {
			d := diagnose.Found(findings[0].Code, diagnose.RankNote, "%s %s", lead, findings[0].Summary)
			d.Severity = diagnose.SeverityTrap
			return d.At(findings[0].Field).AsList(), nil
		}
	}
	return nil, nil
}
