package storage

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file is about volumes that exist, or are about to. claims.go is about getting one.

const provisionerErrorAdvice = "repair what the provisioner reports about claim %s"

// blameProvisioner adds a provisioner's own error, if the snapshot has one, and the advice that follows.
func blameProvisioner(s *diagnose.PodContext, d diagnose.Diagnosis, provisioner, claim string) diagnose.Diagnosis {
	d = d.SharedAs("%s has made no volume for their claims.", provisioner).Keyed("not-provisioned", provisioner)
	if failure := s.RecordOf(simulate.StageProvision, "PersistentVolumeClaim", claim); failure != nil {
		return d.Cite(failure).Advise(provisionerErrorAdvice, claim)
	}
	return d.Advise("check that %s is running, and read the events of claim %s", provisioner, claim)
}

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
		d = blameProvisioner(s, d, provisioner, claim)
	}
	return d.AsList()
}

func VolumesInUse(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range c.Rejections {
		for _, conflict := range b.VolumesInUse {
			d := diagnose.Found("VolumeInUse", diagnose.RankFilter, "%s.", prose.Sentence(conflict.String())).
				Keyed("volume-in-use", conflict.String()).
				At(s.FieldPath("volumes")).WithBrief("a volume that %s has to itself", conflict.Holder)
			all = append(all, d.WithoutRemedy().Advise("wait for %s to end, or give each pod a volume of its own", conflict.Holder))
		}
	}
	return all
}

func AttachLimits(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range c.Rejections {
		for _, limit := range b.AttachLimits {
			d := diagnose.Found("AttachLimitReached", diagnose.RankFilter, "On %s, %s.", c.Node.Name, limit).
				Keyed("attach-limit", c.Node.Name, limit.String()).At(s.FieldPath("volumes")).
				WithBrief("the limit of %d attached volumes (%d there, %d more needed)", limit.Limit, limit.Attached, limit.Needed)
			if limit.NotInstalled {
				d = d.WithBrief("the missing driver %s", limit.Driver).AdviseRepair("install the CSI driver %s on the nodes", limit.Driver)
			}
			all = append(all, d.WithoutRemedy())
		}
	}
	return all
}

// VolumesApart finds two bound claims whose volumes no one node could reach.
func VolumesApart(s *diagnose.PodContext) []diagnose.Diagnosis {
	type anchor struct {
		claim string
		needs v1.NodeSelectorRequirement
	}
	if len(s.Candidates) == 0 {
		return nil
	}
	var anchors []anchor
	for _, claim := range volumes.Claims(s.Objects, s.Pod) {
		for _, needs := range diagnose.VolumeRequirements(store.Get[*v1.PersistentVolume](s.Objects, "", claim.Spec.VolumeName)) {
			clashes := func(a anchor) bool { return a.claim != claim.Name && diagnose.Exclusive(a.needs, needs) }
			if i := slices.IndexFunc(anchors, clashes); i >= 0 {
				facts := []string{anchors[i].claim, anchors[i].needs.String(), claim.Name, needs.String()}
				return diagnose.Found("VolumesApart", diagnose.RankContradiction,
					"No node can reach both its volumes: claim %s needs %s, and claim %s needs %s.",
					anchors[i].claim, diagnose.DescribeRequirement(anchors[i].needs), claim.Name, diagnose.DescribeRequirement(needs)).
					Keyed("volumes-apart", facts...).At(s.FieldPath("volumes")).AsList()
			}
			anchors = append(anchors, anchor{claim.Name, needs})
		}
	}
	return nil
}

func SharedReadWriteOnce(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, source := range s.WrittenSpec().Volumes {
		if claim := source.PersistentVolumeClaim; claim != nil && s.Subject.Desired > 1 && volumes.ReadWriteOnce(s.ClaimNamed(claim.ClaimName)) {
			all = append(all, diagnose.Found("SharedReadWriteOnce", diagnose.RankTrap,
				"Its %d replicas share the ReadWriteOnce claim %s, which the scheduler does not check: "+
					"those on a second node will fail to attach it.",
				s.Subject.Desired, claim.ClaimName).At(s.FieldPath("volumes")))
		}
	}
	return all
}

// ProvisionRecord quotes a provisioner's error.
func ProvisionRecord(r *simulate.Record) []diagnose.Diagnosis {
	if r.Stage != simulate.StageProvision {
		return nil
	}
	return diagnose.Found("WaitingOnProvisioner", diagnose.RankHold, "Claim %s gets no volume.", r.Name).
		Keyed("provisioning-failed", r.Name).Advise(provisionerErrorAdvice, r.Name).AsList()
}
