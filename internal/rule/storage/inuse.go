package storage

import (
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/prose"
)

// This file is about the limits on sharing volumes and on attaching them.

// VolumesInUse explains a ReadWriteOncePod claim, or a disk, that another pod is using.
func VolumesInUse(s *diagnose.PodContext, nodes *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range nodes.Rejections {
		for _, conflict := range rejection.VolumesInUse {
			d := diagnose.Found("VolumeInUse", diagnose.RankFilter, "%s.", prose.Sentence(conflict.String())).
				Keyed("volume-in-use", conflict.String()).
				At(s.FieldPath("volumes")).WithBrief("%s uses its volume, which only one pod may use", conflict.Holder)
			all = append(all, d.WithoutRemedy().Advise("wait for %s to end, or give each pod a volume of its own", conflict.Holder))
		}
	}
	return all
}

// AttachLimits explains nodes that can attach no more volumes of a CSI driver, or that lack the driver.
func AttachLimits(s *diagnose.PodContext, nodes *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range nodes.Rejections {
		for _, limit := range rejection.AttachLimits {
			d := diagnose.Found("AttachLimitReached", diagnose.RankFilter, "On %s, %s.", nodes.Node.Name, limit).
				Keyed("attach-limit", nodes.Node.Name, limit.String()).At(s.FieldPath("volumes")).
				WithBrief("the node can attach %d volumes and has %d, and the pod needs %d more", limit.Limit, limit.Attached, limit.Needed)
			if limit.NotInstalled {
				d = d.WithBrief("the CSI driver %s is not installed there", limit.Driver).AdviseRepair("install the CSI driver %s on the nodes", limit.Driver)
			}
			all = append(all, d.WithoutRemedy())
		}
	}
	return all
}

// SharedReadWriteOnce warns of replicas that share a ReadWriteOnce claim, which the scheduler does not check.
func SharedReadWriteOnce(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, source := range s.TemplateSpec().Volumes {
		claim := source.PersistentVolumeClaim
		if claim != nil && s.Subject.Desired > 1 && volumes.ReadWriteOnce(s.ClaimNamed(claim.ClaimName)) {
			all = append(all, diagnose.Found("SharedReadWriteOnce", diagnose.RankTrap,
				"Its %d replicas share the ReadWriteOnce claim %s, which the scheduler does not check: "+
					"those on a second node will fail to attach it.",
				s.Subject.Desired, claim.ClaimName).At(s.FieldPath("volumes")))
		}
	}
	return all
}
