// Package storage has the rules about PersistentVolumeClaims and their volumes.
package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// solvedByVolume are the faults that a new volume would end.
var solvedByVolume = []predicates.ClaimFault{predicates.ClaimUnbound, predicates.ClaimNoVolume, predicates.ClaimVolumeMissing}

// Claims explains each claim that the pod cannot mount on a set of nodes.
func Claims(s *diagnose.PodContext, nodes *diagnose.NodeSet) []diagnose.Diagnosis {
	refused := slices.ContainsFunc(s.Refusals(), func(r simulate.Refusal) bool { return r.Kind == "PersistentVolumeClaim" })
	var all []diagnose.Diagnosis
	for _, problem := range nodes.ClaimProblems() {
		if refused && problem.Fault == predicates.ClaimMissing {
			continue // an admission rule says why the claim was not created
		}
		if problem.Fault == predicates.ClaimVolumeMissing && s.Coverage().Exists(store.KindNamed("PersistentVolume"), "", problem.Volume) == store.Yes {
			continue // the snapshot only leaves it out
		}
		p := claimProblem{originOf(s, problem.Claim), nodes, problem}
		d, remedies := p.diagnosis()
		if !p.knowsSize() && slices.Contains(solvedByVolume, p.Fault) && p.Provisioner == "" {
			d = d.Advise("create a PersistentVolume with the class, size and access modes that claim %s asks for", p.Claim)
		}
		all = append(all, d.At(s.FieldPath("volumes")).WithRemedy(remedies))
		if problem.Fault != predicates.ClaimNotOwned && problem.Fault != predicates.ClaimDeleting {
			all = append(all, originOf(s, problem.Claim).defaultClassNote()...)
		}
		if problem.Fault == predicates.ClaimUnbound {
			all = append(all, mixedBindingModes(s, problem.Claim)...)
		}
	}
	return all
}

// mixedBindingModes notes that a WaitForFirstConsumer claim is Pending only because an Immediate one is.
func mixedBindingModes(s *diagnose.PodContext, immediate string) []diagnose.Diagnosis {
	for _, claim := range volumes.Claims(s.Objects, s.Pod) {
		if volumes.Delayed(s.Objects, claim) {
			return diagnose.Found("MixedBindingModes", diagnose.RankNote,
				"Claim %s is not at fault: it is WaitForFirstConsumer, and waits for the pod. The pod waits for claim %s, which is Immediate.",
				claim.Name, immediate).AsList()
		}
	}
	return nil
}

// claimProblem is one claim that the pod cannot mount on a set of nodes.
type claimProblem struct {
	claimOrigin
	nodes *diagnose.NodeSet
	predicates.ClaimProblem
}

func (p claimProblem) sentence() string { return prose.Sentence(p.String()) }

// diagnosis returns the finding for the claim's fault, and a function that proposes the fixes.
func (p claimProblem) diagnosis() (_ diagnose.Diagnosis, remedies func() fix.Choice) {
	switch p.Fault {
	case predicates.ClaimMissing:
		return p.missing()
	case predicates.ClaimDeleting:
		return p.unusable().Advise(
			"delete the pods that still mount claim %s, which hold up its deletion, then create the claim again",
			p.Claim), func() fix.Choice { return nil }
	case predicates.ClaimNotOwned:
		return p.unusable(), func() fix.Choice {
			return fix.Choice{p.deleteClaim("so that the ephemeral volume can have its own claim of that name")}
		}
	case predicates.ClaimVolumeMissing:
		hint := remedy.SimilarObjectHint(p.PodContext, "PersistentVolume", p.Volume)
		return diagnose.Found("ClaimUnbound", diagnose.RankMistake, "%s%s.", p.sentence(), hint).
			Keyed("volume-missing", p.String()).WithBrief("volume %s does not exist", p.Volume), p.restoreVolume
	case predicates.ClaimElsewhere:
		return p.unreachable().WithBrief("volume %s cannot be used there", p.Volume), p.makeReachable
	case predicates.ClaimOtherNode:
		return p.selectedElsewhere()
	case predicates.ClaimClassMissing:
		return p.classMissing(), p.bindingSteps
	case predicates.ClaimNoVolume, predicates.ClaimTopology, predicates.ClaimNoCapacity:
		d := diagnose.Found("NoVolumeForNode", diagnose.RankFilter, "On %s, %s.", p.nodes.Node.Name, p.String()).
			Keyed("no-volume-for-node", p.nodes.Node.Name, p.String()).WithBrief("claim %s can get no volume there", p.Claim)
		if p.Fault == predicates.ClaimNoCapacity && p.Available != nil {
			d = d.WithBrief("claim %s needs %s, and at most %s of storage is free there", p.Claim, p.Requested, p.Available)
		}
		return d, p.bindingSteps
	}
	d := p.unbound()
	if d.NeedsRepair = p.Provisioner != "" && p.Volume == ""; d.NeedsRepair {
		d = waitsForProvisioner(p.PodContext, d, p.Provisioner, p.Claim)
	}
	return d, p.bindingSteps
}

func (p claimProblem) unusable() diagnose.Diagnosis {
	return diagnose.Found("ClaimMissing", diagnose.RankFilter, "%s.", p.sentence()).
		Keyed("claim-unusable", p.String()).WithBrief("%s", p.String())
}

func (p claimProblem) unbound() diagnose.Diagnosis {
	if len(p.Nearest) > 0 && strings.HasPrefix(p.Nearest[0].Differences[0].Field, "claimRef.") {
		near := p.Nearest[0]
		return diagnose.Found("VolumeReleased", diagnose.RankMistake, "Claim %s cannot bind: volume %s %s.",
			p.Claim, near.Name, near.Differences[0]).
			Keyed("volume-released", p.Claim, near.Name, near.Differences[0].String()).WithBrief("volume %s is still reserved for an earlier claim", near.Name)
	}
	text := p.sentence()
	for _, near := range p.Nearest[min(1, len(p.Nearest)):] {
		text += ". Then comes volume " + near.String()
	}
	if p.Provisioner != "" && p.Volume == "" && !p.wasSupplied() {
		text = fmt.Sprintf("The pod waits until %s provisions its new claim %s. "+
			"That is normal if the provisioner runs, but the snapshot shows no sign of it", p.Provisioner, p.Claim)
	}
	return diagnose.Found("ClaimUnbound", diagnose.RankFilter, "%s.", text).
		Keyed("claim-unbound", append([]string{p.String()}, prose.Strings(p.Nearest)...)...).WithBrief("claim %s has no volume", p.Claim)
}
