package rule

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// This file is about volumes that exist, or are about to. claims.go is about getting one.

const provisionerErrorAdvice = "repair what the provisioner reports about claim %s"

// blamingProvisioner adds a provisioner's own error, if the snapshot has one, and the advice that follows.
func (d Diagnosis) blamingProvisioner(s *PodContext, provisioner, claim string) Diagnosis {
	d = d.sharedAs("%s has made no volume for their claims.", provisioner)
	if failure := s.recordOf(simulate.StageProvision, "PersistentVolumeClaim", claim); failure != nil {
		return d.cite(failure).advise(provisionerErrorAdvice, claim)
	}
	return d.advise("check that %s is running, and read the events of claim %s", provisioner, claim)
}

func waitingOnProvisioner(s *PodContext) []Diagnosis {
	i := slices.IndexFunc(s.subject.Pods, func(r simulate.PodResult) bool { return len(r.Provisioning) > 0 })
	if i < 0 {
		return nil
	}
	pod := &s.subject.Pods[i]
	claim := pod.Provisioning[0]
	provisioner := originOf(s, claim).provisioner()
	d := found("WaitingOnProvisioner", rankSecondary, "The scheduler has chosen %s and is waiting for %s to provision claim %s.",
		pod.Node, provisioner, claim).at(s.fieldPath("volumes"))
	if pod == s.result {
		d.rank, d.noFix = rankHold, true
		d = d.blamingProvisioner(s, provisioner, claim)
	}
	return d.asList()
}

func volumesInUse(s *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for _, b := range c.rejections {
		for _, conflict := range b.VolumesInUse {
			d := found("VolumeInUse", rankFilter, "%s.", prose.Sentence(conflict.String())).
				at(s.fieldPath("volumes")).withBrief("a volume that %s has to itself", conflict.Holder)
			all = append(all, d.withoutRemedy().advise("wait for %s to end, or give each pod a volume of its own", conflict.Holder))
		}
	}
	return all
}

func attachLimits(s *PodContext, c *NodeSet) []Diagnosis {
	var all []Diagnosis
	for _, b := range c.rejections {
		for _, limit := range b.AttachLimits {
			d := found("AttachLimitReached", rankFilter, "On %s, %s.", c.node.Name, limit).at(s.fieldPath("volumes")).
				withBrief("the limit of %d attached volumes (%d there, %d more needed)", limit.Limit, limit.Attached, limit.Needed)
			if limit.NotInstalled {
				d = d.withBrief("the missing driver %s", limit.Driver).adviseRepair("install the CSI driver %s on the nodes", limit.Driver)
			}
			all = append(all, d.withoutRemedy())
		}
	}
	return all
}

// volumesApart finds two bound claims whose volumes no one node could reach.
func volumesApart(s *PodContext) []Diagnosis {
	type anchor struct {
		claim string
		needs v1.NodeSelectorRequirement
	}
	if len(s.candidates) == 0 {
		return nil
	}
	var anchors []anchor
	for _, claim := range volumes.Claims(s.objects, s.pod) {
		for _, needs := range volumeRequirements(store.Get[*v1.PersistentVolume](s.objects, "", claim.Spec.VolumeName)) {
			clashes := func(a anchor) bool { return a.claim != claim.Name && exclusive(a.needs, needs) }
			if i := slices.IndexFunc(anchors, clashes); i >= 0 {
				return found("VolumesApart", rankContradiction,
					"No node can reach both its volumes: claim %s needs %s, and claim %s needs %s.",
					anchors[i].claim, describeRequirement(anchors[i].needs), claim.Name, describeRequirement(needs)).at(s.fieldPath("volumes")).asList()
			}
			anchors = append(anchors, anchor{claim.Name, needs})
		}
	}
	return nil
}

// volumeRequirements returns what every node that reaches a volume must meet. The volume may be nil.
func volumeRequirements(pv *v1.PersistentVolume) (anchors []v1.NodeSelectorRequirement) {
	if pv == nil {
		return nil
	}
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil && len(a.Required.NodeSelectorTerms) == 1 {
		anchors = slices.Clone(a.Required.NodeSelectorTerms[0].MatchExpressions)
	}
	for _, key := range []string{v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone} {
		if zone := pv.Labels[key]; zone != "" {
			anchors = append(anchors, v1.NodeSelectorRequirement{
				Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn, Values: volumes.Zones(zone),
			})
		}
	}
	return anchors
}

func sharedReadWriteOnce(s *PodContext) []Diagnosis {
	var all []Diagnosis
	for _, source := range s.writtenSpec().Volumes {
		if claim := source.PersistentVolumeClaim; claim != nil && s.subject.Desired > 1 && volumes.ReadWriteOnce(s.claimNamed(claim.ClaimName)) {
			all = append(all, found("SharedReadWriteOnce", rankTrap,
				"Its %d replicas share the ReadWriteOnce claim %s, which the scheduler does not check: "+
					"those on a second node will fail to attach it.",
				s.subject.Desired, claim.ClaimName).at(s.fieldPath("volumes")))
		}
	}
	return all
}
