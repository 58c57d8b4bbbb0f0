package node

import (
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
)

// ZoneDown says first of all that the pod is stuck because no node of a zone is ready. The other findings say how that stops it.
func ZoneDown(s *diagnose.PodContext) []diagnose.Diagnosis {
	o := s.Outage()
	if o == nil || o.Zone == "" {
		return nil
	}
	d := diagnose.Found("ZoneDown", diagnose.RankOutage, "Zone %s is down: %s (%s).", o.Zone,
		prose.Pick(len(o.Nodes), "its only node is not ready", "none of its nodes is ready"), prose.Few(o.Nodes)).Keyed("zone-down", o.Zone)
	d.Symptom = true
	return d.AsList()
}
