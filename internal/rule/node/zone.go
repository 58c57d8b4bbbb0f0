package node

import (
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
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
	return d.AdviseRepair("bring the nodes of zone %s back: check with your provider that %s %s on, and can reach the API server",
		o.Zone, prose.Few(o.Nodes), prose.Pick(len(o.Nodes), "is", "are")).AsList()
}

// OnDeadNode warns of a workload that is ok, but has pods on a node that is not ready.
func OnDeadNode(s *diagnose.PodContext) []diagnose.Diagnosis {
	obj := diagnose.WorkloadOf(s.Subject)
	if obj == nil || !s.Subject.OK || !s.Scope.ReadOnly || !s.HasOutage() || s.Traits().PerNode {
		return nil
	}
	for _, pod := range s.Observed().PodsOf(obj) {
		if observed.NotReady(s.NodeNamed(pod.Spec.NodeName)) == nil {
			continue
		}
		state := "is on " + pod.Spec.NodeName + remedy.DescribeNodeHealth(s, pod.Spec.NodeName)
		if pod.DeletionTimestamp != nil {
			state, _ = remedy.DescribeTerminating(s, pod)
		}
		return diagnose.Found("UnhealthyNode", diagnose.RankTrap, "%s is not Pending, but may not be running: it %s.", pod.Name, state).AsList()
	}
	return nil
}
