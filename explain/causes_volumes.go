package explain

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

func (b *blockage) volumeCauses(c *class) []cause {
	var causes []cause
	refused := slices.ContainsFunc(b.refusals(), func(r simulate.Refusal) bool { return r.Kind == "PersistentVolumeClaim" })
	for _, problem := range c.claims() {
		if refused && problem.Fault == predicates.ClaimMissing {
			continue
		}
		causes = append(causes, b.claimCause(c, problem).at(b.field("volumes")))
		if waiting := b.delayedClaim(); problem.Fault == predicates.ClaimUnbound && waiting != "" {
			causes = append(causes, found(MixedBindingModes, rankNote, "Claim %s is WaitForFirstConsumer and is only waiting for the pod; the Immediate claim %s is what holds both up.", waiting, problem.Claim))
		}
	}
	for _, blocker := range c.blockers {
		for _, conflict := range blocker.VolumesInUse {
			causes = append(causes, found(VolumeInUse, rankRule, "%s.", sentence(conflict.String())).at(b.field("volumes")).briefly("a volume that %s has to itself", conflict.Holder))
		}
		for _, limit := range blocker.AttachLimits {
			brief := fmt.Sprintf("the limit of %d attached volumes (%d there, %d more needed)", limit.Limit, limit.Attached, limit.Needed)
			if limit.NotInstalled {
				brief = "the missing driver " + limit.Driver
			}
			causes = append(causes, found(AttachLimitReached, rankRule, "On %s, %s.", c.node.Name, limit).at(b.field("volumes")).briefly("%s", brief))
		}
	}
	return causes
}

func (b *blockage) delayedClaim() string {
	for _, claim := range volumes.Claims(b.objects, b.pod) {
		if volumes.Delayed(b.objects, claim) {
			return claim.Name
		}
	}
	return ""
}

// intendedClaim returns the claim that a missing one was probably meant as: one with a
// similar name, or else the one that starts alike and that no pod mounts.
func (b *blockage) intendedClaim(name string) string {
	if similar := b.similarName("PersistentVolumeClaim", name); similar != "" {
		return similar
	}
	idle := objectNames[*v1.PersistentVolumeClaim](b.objects, b.subject.Namespace)
	for pod := range store.In[*v1.Pod](b.objects, b.subject.Namespace) {
		for i := range pod.Spec.Volumes {
			mounted := volumes.ClaimName(pod, &pod.Spec.Volumes[i])
			idle = slices.DeleteFunc(idle, func(claim string) bool { return claim == mounted })
		}
	}
	stem, _, _ := strings.Cut(name, "-")
	if idle = slices.DeleteFunc(idle, func(claim string) bool { return !strings.HasPrefix(claim, stem) }); len(idle) == 1 {
		return idle[0]
	}
	return ""
}

func (b *blockage) claimCause(c *class, p predicates.ClaimProblem) cause {
	brief := "claim " + p.Claim
	switch p.Fault {
	case predicates.ClaimMissing:
		aside := b.elsewhere("PersistentVolumeClaim", p.Claim)
		if meant := b.intendedClaim(p.Claim); meant != "" {
			aside = fmt.Sprintf("; %s does, and was probably meant", meant)
		}
		return found(ClaimMissing, rankMistake, "It mounts claim %s, which does not exist%s.", p.Claim, aside).briefly("the missing %s", brief)
	case predicates.ClaimDeleting, predicates.ClaimNotOwned:
		return found(ClaimMissing, rankRule, "%s.", sentence(p.String())).briefly("the unusable %s", brief)
	case predicates.ClaimVolumeMissing:
		return found(ClaimUnbound, rankMistake, "%s%s.", sentence(p.String()), b.elsewhere("PersistentVolume", p.Volume)).briefly("the missing volume %s", p.Volume)
	case predicates.ClaimClassMissing:
		classes := objectNames[*storagev1.StorageClass](b.objects, "")
		aside := ""
		if meant := nearmiss.Closest(p.Class, classes); meant != "" {
			aside = fmt.Sprintf("; %s was probably meant", meant)
		} else if len(classes) > 0 {
			aside = "; the cluster has " + prose.Few(classes)
		}
		return found(StorageClassMissing, rankMistake, "Claim %s asks for StorageClass %s, which does not exist%s.", p.Claim, p.Class, aside).briefly("the missing class %s", p.Class)
	case predicates.ClaimElsewhere:
		return b.unreachableCause(c, p).briefly("the location of volume %s", p.Volume)
	case predicates.ClaimOtherNode:
		if b.node(p.Node) == nil {
			return found(VolumeUnreachable, rankMistake, "Claim %s is reserved by its selected-node annotation for %s, which is gone.", p.Claim, p.Node).briefly("the stale %s", brief)
		}
		return found(NoVolumeForNode, rankRule, "%s, so no other node can take the pod.", sentence(p.String())).briefly("the reservation of %s", brief)
	case predicates.ClaimNoVolume, predicates.ClaimTopology, predicates.ClaimNoCapacity:
		if p.Fault == predicates.ClaimNoCapacity && p.Available != nil {
			brief = fmt.Sprintf("too little storage for claim %s (%s wanted, %s at most)", p.Claim, p.Requested, p.Available)
		} else {
			brief = "no volume for " + brief
		}
		return found(NoVolumeForNode, rankRule, "On %s, %s.", c.node.Name, p).briefly("%s", brief)
	}
	if len(p.Nearest) > 0 && strings.HasPrefix(p.Nearest[0].Differences[0].Field, "claimRef.") {
		return found(VolumeReleased, rankMistake, "Claim %s cannot bind: volume %s %s.", p.Claim, p.Nearest[0].Name, p.Nearest[0].Differences[0]).briefly("the Released volume %s", p.Nearest[0].Name)
	}
	text := sentence(p.String())
	if p.Provisioner != "" && p.Volume == "" && store.Get[*v1.PersistentVolumeClaim](b.supplied, b.subject.Namespace, p.Claim) == nil {
		return found(ClaimUnbound, rankRule, "The pod waits until %s provisions its new claim %s. That is normal if the provisioner runs, but the snapshot shows no sign of it.",
			p.Provisioner, p.Claim).briefly("the unbound %s", brief)
	}
	for _, near := range p.Nearest[min(1, len(p.Nearest)):] {
		text += "; then " + near.String()
	}
	return found(ClaimUnbound, rankRule, "%s.", text).briefly("the unbound %s", brief)
}

// unreachableCause explains a bound volume that even the nearest node cannot reach.
func (b *blockage) unreachableCause(c *class, p predicates.ClaimProblem) cause {
	m := p.Labels[0]
	switch meant, code := b.correction(m, c.node); {
	case code != "":
		return found(VolumeUnreachable, rankMistake, "Volume %s of claim %s needs %s, but %s has %s.", p.Volume, p.Claim, m.Requirement(), c.node.Name, meant.Requirement())
	case b.metByAnyNode(m):
		return found(VolumeUnreachable, rankRule, "%s, so %s cannot reach it.", sentence(p.String()), c.node.Name)
	case len(b.labels()[m.Key]) == 0 && (strings.HasSuffix(m.Key, "zone") || strings.HasSuffix(m.Key, "region")):
		return found(ZoneLabelsMissing, rankMistake, "Volume %s of claim %s needs %s, and no node has that label at all.", p.Volume, p.Claim, m.Requirement())
	case m.Key == v1.LabelHostname:
		return found(VolumeUnreachable, rankMistake, "Volume %s of claim %s is on node %s, which is gone.", p.Volume, p.Claim, prose.List(m.Wanted))
	}
	return found(VolumeUnreachable, rankMistake, "Volume %s of claim %s needs %s, and no node is there.", p.Volume, p.Claim, m.Requirement())
}
