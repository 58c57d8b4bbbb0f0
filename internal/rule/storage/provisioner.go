package storage

import (
	"slices"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/simulate"
)

// WaitingOnProvisioner explains the first pod for which the scheduler has chosen a node, and whose volume is not yet provisioned.
func WaitingOnProvisioner(s *diagnose.PodContext) []diagnose.Diagnosis {
	i := slices.IndexFunc(s.Subject.Pods, func(r simulate.PodResult) bool { return len(r.Provisioning) > 0 })
	if i < 0 {
		return nil
	}
	pod := &s.Subject.Pods[i]
	claim := pod.Provisioning[0]
	provisioner := originOf(s, claim).provisioner()
	d := diagnose.Found("WaitingOnProvisioner", diagnose.RankSecondary,
		"The scheduler has chosen %s and is waiting for %s to provision claim %s.", pod.Node, provisioner, claim).
		Keyed("waiting-on-provisioner", pod.Node, provisioner, claim).At(s.FieldPath("volumes"))
	if pod == s.Result {
		d.Rank, d.NoFix = diagnose.RankHold, true
		d = waitsForProvisioner(s, d, provisioner, claim)
	}
	return d.AsList()
}

// ProvisionRecord explains a recorded failure to provision a claim.
func ProvisionRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageProvision {
		return nil
	}
	return diagnose.Found("WaitingOnProvisioner", diagnose.RankHold, "Claim %s gets no volume.", r.Name).
		Keyed("provisioning-failed", r.Name).Advise(provisionerErrorAdvice, r.Name).AsList()
}

const provisionerErrorAdvice = "repair what the provisioner reports about claim %s"

// waitsForProvisioner makes the provisioner the shared cause of a finding, and quotes its error if the snapshot has one.
func waitsForProvisioner(s *diagnose.PodContext, d diagnose.Diagnosis, provisioner, claim string) diagnose.Diagnosis {
	d = d.SharedAs("%s has made no volume for their claims.", provisioner).Keyed("not-provisioned", provisioner)
	if failure := s.RecordOf(simulate.StageProvision, "PersistentVolumeClaim", claim); failure != nil {
		return d.Cite(failure).Advise(provisionerErrorAdvice, claim)
	}
	return d.Advise("check that %s is running, and read the events of claim %s", provisioner, claim)
}
