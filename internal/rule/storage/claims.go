// Package storage has the rules about PersistentVolumeClaims and their volumes.
package storage

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Claims explains each claim that the pod cannot mount on a class of nodes.
func Claims(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	refused := slices.ContainsFunc(s.Refusals(), func(r simulate.Refusal) bool { return r.Kind == "PersistentVolumeClaim" })
	var all []diagnose.Diagnosis
	for _, problem := range c.ClaimProblems() {
		if refused && problem.Fault == predicates.ClaimMissing {
			continue
		}
		d, remedies := badClaim{originOf(s, problem.Claim), c, problem}.diagnosis()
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

func mixedBindingModes(s *diagnose.PodContext, immediate string) []diagnose.Diagnosis {
	for _, claim := range volumes.Claims(s.Objects, s.Pod) {
		if volumes.Delayed(s.Objects, claim) {
			return diagnose.Found("MixedBindingModes", diagnose.RankNote,
				"Claim %s is WaitForFirstConsumer and is only waiting for the pod; the Immediate claim %s is what holds both up.",
				claim.Name, immediate).AsList()
		}
	}
	return nil
}

// badClaim is one claim that the pod cannot mount on a class of nodes.
type badClaim struct {
	claimOrigin
	class *diagnose.NodeSet
	predicates.ClaimProblem
}

func (b badClaim) fault() string { return prose.Sentence(b.String()) }

func (b badClaim) diagnosis() (_ diagnose.Diagnosis, remedies func() fix.Choice) {
	switch b.Fault {
	case predicates.ClaimMissing:
		return b.missing()
	case predicates.ClaimDeleting:
		return b.unusable().Advise(
			"find out what holds up the deletion of claim %s, usually a pod that still mounts it, then create the claim again",
			b.Claim), func() fix.Choice { return nil }
	case predicates.ClaimNotOwned:
		return b.unusable(), func() fix.Choice {
			return fix.Choice{b.discarding("which is in the way of the ephemeral volume's own")}
		}
	case predicates.ClaimVolumeMissing:
		hint := remedy.SimilarObjectHint(b.PodContext, "PersistentVolume", b.Volume)
		return diagnose.Found("ClaimUnbound", diagnose.RankMistake, "%s%s.", b.fault(), hint).
			Keyed("volume-missing", b.String()).WithBrief("the missing volume %s", b.Volume), b.restoringVolume
	case predicates.ClaimElsewhere:
		return b.unreachable().WithBrief("the location of volume %s", b.Volume), b.reaching
	case predicates.ClaimOtherNode:
		return b.reserved()
	case predicates.ClaimClassMissing:
		return b.classMissing(), b.binding
	case predicates.ClaimNoVolume, predicates.ClaimTopology, predicates.ClaimNoCapacity:
		d := diagnose.Found("NoVolumeForNode", diagnose.RankFilter, "On %s, %s.", b.class.Node.Name, b.String()).
			Keyed("no-volume-for-node", b.class.Node.Name, b.String()).WithBrief("no volume for claim %s", b.Claim)
		if b.Fault == predicates.ClaimNoCapacity && b.Available != nil {
			d = d.WithBrief("too little storage for claim %s (%s wanted, %s at most)", b.Claim, b.Requested, b.Available)
		}
		return d, b.binding
	}
	d := b.unbound()
	if d.NeedsRepair = b.Provisioner != "" && b.Volume == ""; d.NeedsRepair {
		d = blameProvisioner(b.PodContext, d, b.Provisioner, b.Claim)
	}
	return d, b.binding
}

func (b badClaim) unusable() diagnose.Diagnosis {
	return diagnose.Found("ClaimMissing", diagnose.RankFilter, "%s.", b.fault()).
		Keyed("claim-unusable", b.String()).WithBrief("the unusable claim %s", b.Claim)
}

func (b badClaim) missing() (diagnose.Diagnosis, func() fix.Choice) {
	name, meant := b.Claim, b.intendedClaim()
	hint, facts := remedy.SimilarObjectHint(b.PodContext, "PersistentVolumeClaim", name), []string{name}
	if meant != "" {
		hint, facts = fmt.Sprintf("; %s does, and was probably meant", meant), []string{name, meant}
	} else if other := remedy.FindInAnyNamespace(b.PodContext, "PersistentVolumeClaim", name); other != nil {
		facts = []string{name, store.Name(other)}
	}
	// Without a hint, this is the same cause as the one that package scheduler finds for an undecided pod.
	d := diagnose.Found("ClaimMissing", diagnose.RankMistake, "It mounts claim %s, which does not exist%s.", name, hint).
		Keyed("claim-missing", facts...)
	return d.WithBrief("the missing claim %s", name), func() fix.Choice {
		claim := &v1.PersistentVolumeClaim{ObjectMeta: b.ObjectMeta(name)}
		claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
		claim.Spec.Resources.Requests = v1.ResourceList{v1.ResourceStorage: resource.MustParse("1Gi")}
		options := fix.Choice{fix.ToCluster("create-claim", fix.CostCluster, name).Saying("create claim %s", name).
			Warning("The new claim is empty, and its size is a placeholder.").Doing(fix.Creating(claim))}
		if meant != "" {
			step := fix.ToWorkload("correct-claim", fix.CostTypo, name, meant).Saying("mount claim %s instead of %s", meant, name)
			options = append(options, b.remounting(step, meant))
		}
		return options
	}
}

// intendedClaim returns the claim that a missing one was probably meant as: one with a
// similar name, or else the one that starts alike and that no pod mounts.
func (b badClaim) intendedClaim() string {
	names := remedy.NamesOf(b.PodContext, "PersistentVolumeClaim")
	if similar := nearmiss.Closest(b.Claim, names); similar != "" {
		return similar
	}
	stem, _, _ := strings.Cut(b.Claim, "-")
	idle := sets.New(xslices.Filter(names, func(claim string) bool { return strings.HasPrefix(claim, stem) })...)
	for pod := range store.In[*v1.Pod](b.Objects, b.Subject.Namespace) {
		for i := range pod.Spec.Volumes {
			idle.Delete(volumes.ClaimName(pod, &pod.Spec.Volumes[i]))
		}
	}
	if len(idle) != 1 {
		return ""
	}
	return sets.List(idle)[0]
}

func (b badClaim) restoringVolume() fix.Choice {
	options := fix.Choice{b.supplying(nil)}
	if meant := remedy.SimilarName(b.PodContext, "PersistentVolume", b.Volume); meant != "" {
		step := fix.ToWorkload("correct-volume-name", fix.CostTypo, b.Claim, meant).
			Saying("set the volumeName of claim %s to %s", b.Claim, meant)
		options = append(options, b.changing(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.VolumeName = meant }))
	}
	if b.template != "" {
		options = append(options, b.discarding("so that the "+b.Subject.Kind+" makes a new one"))
	}
	return options
}

// unreachable explains a bound volume that even the nearest node cannot reach.
func (b badClaim) unreachable() diagnose.Diagnosis {
	m, node := b.Labels[0], b.class.Node
	what := fmt.Sprintf("Volume %s of claim %s", b.Volume, b.Claim)
	facts := append([]string{b.Volume, b.Claim}, diagnose.DetailsOf(m)...)
	switch meant, kind := diagnose.Correction(b.ClusterContext, m, node); {
	case kind != diagnose.NoMistake:
		return diagnose.Found("VolumeUnreachable", diagnose.RankMistake, "%s needs %s, but %s has %s.",
			what, m.Requirement(), node.Name, meant.Requirement()).
			Keyed("volume-label-near-miss", slices.Concat(facts, []string{node.Name}, diagnose.DetailsOf(meant))...)
	case diagnose.MetByAnyNode(b.ClusterContext, m):
		return diagnose.Found("VolumeUnreachable", diagnose.RankFilter, "%s, so %s cannot reach it.", b.fault(), node.Name).
			Keyed("volume-elsewhere", b.String(), node.Name)
	case len(b.NodeLabels()[m.Key]) == 0 && (strings.HasSuffix(m.Key, "zone") || strings.HasSuffix(m.Key, "region")):
		return diagnose.Found("ZoneLabelsMissing", diagnose.RankMistake, "%s needs %s, and no node has that label at all.", what, m.Requirement()).
			Keyed("volume-zone-label-missing", facts...)
	case m.Key == v1.LabelHostname:
		return diagnose.Found("VolumeUnreachable", diagnose.RankMistake, "%s is on node %s, which is gone.", what, prose.List(m.Wanted)).
			SharedAs("Their volumes are on node %s, which is gone.", prose.List(m.Wanted)).Keyed("volume-node-gone", m.Wanted...).
			Advise("bring node %s back, if its disk is still there", prose.List(m.Wanted))
	}
	return diagnose.Found("VolumeUnreachable", diagnose.RankMistake, "%s needs %s, and no node is there.", what, m.Requirement()).
		SharedAs("Their volumes need %s, and no node is there.", m.Requirement()).Keyed("no-node-at-volume", diagnose.DetailsOf(m)...)
}

// reaching brings the node to the volume, or the volume to the node.
func (b badClaim) reaching() (options fix.Choice) {
	m := b.Labels[0]
	if len(b.Labels) == 1 && len(b.NodeLabels()[m.Key]) == 0 {
		options = remedy.LabelNode(b.PodContext, b.class.Node, m)
	}
	if b.Traits().PerNode && len(m.Wanted) > 0 {
		step := fix.ToWorkload("follow-volume", fix.CostLoosen, m.Key, m.Wanted[0]).
			Saying("run it only on nodes with %s=%s, which reach its volume", m.Key, m.Wanted[0])
		options = append(options, b.EditPodSpec(step, func(spec *v1.PodSpec) {
			spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{m.Key: m.Wanted[0]})
		}))
	}
	if b.template != "" {
		return append(options, b.replacing()...)
	}
	return append(options, b.relocating(b.class.Node, m.Key))
}

// reserved explains a claim that is being provisioned for another node.
func (b badClaim) reserved() (diagnose.Diagnosis, func() fix.Choice) {
	// Its provisioner may still be at work.
	cost := fix.CostNewPool
	d := diagnose.Found("NoVolumeForNode", diagnose.RankFilter, "%s, so no other node can take the pod.", b.fault()).
		Keyed("claim-has-selected-node", b.String()).WithBrief("the reservation of claim %s", b.Claim)
	if b.NodeNamed(b.Node) == nil {
		cost = fix.CostTolerate
		d = diagnose.Found("VolumeUnreachable", diagnose.RankMistake,
			"Claim %s is reserved by its selected-node annotation for %s, which is gone.", b.Claim, b.Node).
			Keyed("selected-node-gone", b.Claim, b.Node).WithBrief("the stale claim %s", b.Claim)
	}
	return d, func() fix.Choice {
		release := func(claim *v1.PersistentVolumeClaim) { delete(claim.Annotations, volume.AnnSelectedNode) }
		return fix.Choice{fix.ToCluster("release-claim", cost, b.Claim).Doing(fix.Changing(b.live, release)).
			Saying("remove the selected-node annotation from claim %s, so that a node is chosen again", b.Claim)}
	}
}

func (b badClaim) classMissing() diagnose.Diagnosis {
	classes, aside := remedy.NamesOf(b.PodContext, "StorageClass"), ""
	if meant := nearmiss.Closest(b.Class, classes); meant != "" {
		aside = fmt.Sprintf("; %s was probably meant", meant)
	} else if len(classes) > 0 {
		aside = "; the cluster has " + prose.Few(classes)
	}
	return diagnose.Found("StorageClassMissing", diagnose.RankMistake, "Claim %s asks for StorageClass %s, which does not exist%s.",
		b.Claim, b.Class, aside).SharedAs("Their claims ask for StorageClass %s, which does not exist%s.", b.Class, aside).
		Keyed("storage-class-missing", b.Class).WithBrief("the missing class %s", b.Class)
}

func (b badClaim) unbound() diagnose.Diagnosis {
	if len(b.Nearest) > 0 && strings.HasPrefix(b.Nearest[0].Differences[0].Field, "claimRef.") {
		near := b.Nearest[0]
		return diagnose.Found("VolumeReleased", diagnose.RankMistake, "Claim %s cannot bind: volume %s %s.",
			b.Claim, near.Name, near.Differences[0]).
			Keyed("volume-released", b.Claim, near.Name, near.Differences[0].String()).WithBrief("the Released volume %s", near.Name)
	}
	text := b.fault()
	for _, near := range b.Nearest[min(1, len(b.Nearest)):] {
		text += "; then " + near.String()
	}
	if b.Provisioner != "" && b.Volume == "" && !b.wasSupplied() {
		text = fmt.Sprintf("The pod waits until %s provisions its new claim %s. "+
			"That is normal if the provisioner runs, but the snapshot shows no sign of it", b.Provisioner, b.Claim)
	}
	return diagnose.Found("ClaimUnbound", diagnose.RankFilter, "%s.", text).
		Keyed("claim-unbound", append([]string{b.String()}, prose.Strings(b.Nearest)...)...).WithBrief("the unbound claim %s", b.Claim)
}
