package rule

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
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// claims explains each claim that the pod cannot mount on a class of nodes.
func claims(s *PodContext, c *NodeSet) []Diagnosis {
	refused := slices.ContainsFunc(s.refusals(), func(r simulate.Refusal) bool { return r.Kind == "PersistentVolumeClaim" })
	var all []Diagnosis
	for _, problem := range c.claimProblems() {
		if refused && problem.Fault == predicates.ClaimMissing {
			continue
		}
		d, remedies := badClaim{originOf(s, problem.Claim), c, problem}.diagnosis()
		all = append(all, d.at(s.fieldPath("volumes")).withRemedy(remedies))
		if problem.Fault != predicates.ClaimNotOwned && problem.Fault != predicates.ClaimDeleting {
			all = append(all, originOf(s, problem.Claim).defaultClassNote()...)
		}
		if problem.Fault == predicates.ClaimUnbound {
			all = append(all, mixedBindingModes(s, problem.Claim)...)
		}
	}
	return all
}

func mixedBindingModes(s *PodContext, immediate string) []Diagnosis {
	for _, claim := range volumes.Claims(s.objects, s.pod) {
		if volumes.Delayed(s.objects, claim) {
			return found("MixedBindingModes", rankNote,
				"Claim %s is WaitForFirstConsumer and is only waiting for the pod; the Immediate claim %s is what holds both up.",
				claim.Name, immediate).asList()
		}
	}
	return nil
}

// badClaim is one claim that the pod cannot mount on a class of nodes.
type badClaim struct {
	claimOrigin
	class *NodeSet
	predicates.ClaimProblem
}

func (b badClaim) fault() string { return prose.Sentence(b.String()) }

func (b badClaim) diagnosis() (_ Diagnosis, remedies func() fix.Choice) {
	switch b.Fault {
	case predicates.ClaimMissing:
		return b.missing()
	case predicates.ClaimDeleting:
		return b.unusable().advise(
			"find out what holds up the deletion of claim %s, usually a pod that still mounts it, then create the claim again",
			b.Claim), func() fix.Choice { return nil }
	case predicates.ClaimNotOwned:
		return b.unusable(), func() fix.Choice {
			return fix.Choice{b.discarding("which is in the way of the ephemeral volume's own")}
		}
	case predicates.ClaimVolumeMissing:
		return found("ClaimUnbound", rankMistake, "%s%s.", b.fault(), similarObjectHint(b.PodContext, "PersistentVolume", b.Volume)).
			withBrief("the missing volume %s", b.Volume), b.restoringVolume
	case predicates.ClaimElsewhere:
		return b.unreachable().withBrief("the location of volume %s", b.Volume), b.reaching
	case predicates.ClaimOtherNode:
		return b.reserved()
	case predicates.ClaimClassMissing:
		return b.classMissing(), b.binding
	case predicates.ClaimNoVolume, predicates.ClaimTopology, predicates.ClaimNoCapacity:
		d := found("NoVolumeForNode", rankFilter, "On %s, %s.", b.class.node.Name, b.String()).withBrief("no volume for claim %s", b.Claim)
		if b.Fault == predicates.ClaimNoCapacity && b.Available != nil {
			d = d.withBrief("too little storage for claim %s (%s wanted, %s at most)", b.Claim, b.Requested, b.Available)
		}
		return d, b.binding
	}
	d := b.unbound()
	if d.needsRepair = b.Provisioner != "" && b.Volume == ""; d.needsRepair {
		d = d.blamingProvisioner(b.PodContext, b.Provisioner, b.Claim)
	}
	return d, b.binding
}

func (b badClaim) unusable() Diagnosis {
	return found("ClaimMissing", rankFilter, "%s.", b.fault()).withBrief("the unusable claim %s", b.Claim)
}

func (b badClaim) missing() (Diagnosis, func() fix.Choice) {
	name, meant := b.Claim, b.intendedClaim()
	aside := similarObjectHint(b.PodContext, "PersistentVolumeClaim", name)
	if meant != "" {
		aside = fmt.Sprintf("; %s does, and was probably meant", meant)
	}
	d := found("ClaimMissing", rankMistake, "It mounts claim %s, which does not exist%s.", name, aside)
	return d.withBrief("the missing claim %s", name), func() fix.Choice {
		claim := &v1.PersistentVolumeClaim{ObjectMeta: b.objectMeta(name)}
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
	names := namesOf(b.PodContext, "PersistentVolumeClaim")
	if similar := nearmiss.Closest(b.Claim, names); similar != "" {
		return similar
	}
	stem, _, _ := strings.Cut(b.Claim, "-")
	idle := sets.New(where(names, func(claim string) bool { return strings.HasPrefix(claim, stem) })...)
	for pod := range store.In[*v1.Pod](b.objects, b.subject.Namespace) {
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
	if meant := similarName(b.PodContext, "PersistentVolume", b.Volume); meant != "" {
		step := fix.ToWorkload("correct-volume-name", fix.CostTypo, b.Claim, meant).
			Saying("set the volumeName of claim %s to %s", b.Claim, meant)
		options = append(options, b.changing(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.VolumeName = meant }))
	}
	if b.template != "" {
		options = append(options, b.discarding("so that the "+b.subject.Kind+" makes a new one"))
	}
	return options
}

// unreachable explains a bound volume that even the nearest node cannot reach.
func (b badClaim) unreachable() Diagnosis {
	m, node := b.Labels[0], b.class.node
	what := fmt.Sprintf("Volume %s of claim %s", b.Volume, b.Claim)
	switch meant, kind := correction(b.ClusterContext, m, node); {
	case kind != noMistake:
		return found("VolumeUnreachable", rankMistake, "%s needs %s, but %s has %s.", what, m.Requirement(), node.Name, meant.Requirement())
	case metByAnyNode(b.ClusterContext, m):
		return found("VolumeUnreachable", rankFilter, "%s, so %s cannot reach it.", b.fault(), node.Name)
	case len(b.nodeLabels()[m.Key]) == 0 && (strings.HasSuffix(m.Key, "zone") || strings.HasSuffix(m.Key, "region")):
		return found("ZoneLabelsMissing", rankMistake, "%s needs %s, and no node has that label at all.", what, m.Requirement())
	case m.Key == v1.LabelHostname:
		return found("VolumeUnreachable", rankMistake, "%s is on node %s, which is gone.", what, prose.List(m.Wanted)).
			sharedAs("Their volumes are on node %s, which is gone.", prose.List(m.Wanted)).
			advise("bring node %s back, if its disk is still there", prose.List(m.Wanted))
	}
	return found("VolumeUnreachable", rankMistake, "%s needs %s, and no node is there.", what, m.Requirement()).
		sharedAs("Their volumes need %s, and no node is there.", m.Requirement())
}

// reaching brings the node to the volume, or the volume to the node.
func (b badClaim) reaching() (options fix.Choice) {
	m := b.Labels[0]
	if len(b.Labels) == 1 && len(b.nodeLabels()[m.Key]) == 0 {
		options = labelNode(b.PodContext, b.class.node, m)
	}
	if b.traits().PerNode && len(m.Wanted) > 0 {
		step := fix.ToWorkload("follow-volume", fix.CostLoosen, m.Key, m.Wanted[0]).
			Saying("run it only on nodes with %s=%s, which reach its volume", m.Key, m.Wanted[0])
		options = append(options, b.editPodSpec(step, func(spec *v1.PodSpec) {
			spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{m.Key: m.Wanted[0]})
		}))
	}
	if b.template != "" {
		return append(options, b.replacing()...)
	}
	return append(options, b.relocating(b.class.node, m.Key))
}

// reserved explains a claim that is being provisioned for another node.
func (b badClaim) reserved() (Diagnosis, func() fix.Choice) {
	// Its provisioner may still be at work.
	cost := fix.CostNewPool
	d := found("NoVolumeForNode", rankFilter, "%s, so no other node can take the pod.", b.fault()).
		withBrief("the reservation of claim %s", b.Claim)
	if b.nodeNamed(b.Node) == nil {
		cost = fix.CostTolerate
		d = found("VolumeUnreachable", rankMistake, "Claim %s is reserved by its selected-node annotation for %s, which is gone.",
			b.Claim, b.Node).withBrief("the stale claim %s", b.Claim)
	}
	return d, func() fix.Choice {
		release := func(claim *v1.PersistentVolumeClaim) { delete(claim.Annotations, volume.AnnSelectedNode) }
		return fix.Choice{fix.ToCluster("release-claim", cost, b.Claim).Doing(fix.Changing(b.live, release)).
			Saying("remove the selected-node annotation from claim %s, so that a node is chosen again", b.Claim)}
	}
}

func (b badClaim) classMissing() Diagnosis {
	classes, aside := namesOf(b.PodContext, "StorageClass"), ""
	if meant := nearmiss.Closest(b.Class, classes); meant != "" {
		aside = fmt.Sprintf("; %s was probably meant", meant)
	} else if len(classes) > 0 {
		aside = "; the cluster has " + prose.Few(classes)
	}
	return found("StorageClassMissing", rankMistake, "Claim %s asks for StorageClass %s, which does not exist%s.",
		b.Claim, b.Class, aside).sharedAs("Their claims ask for StorageClass %s, which does not exist%s.", b.Class, aside).
		withBrief("the missing class %s", b.Class)
}

func (b badClaim) unbound() Diagnosis {
	if len(b.Nearest) > 0 && strings.HasPrefix(b.Nearest[0].Differences[0].Field, "claimRef.") {
		near := b.Nearest[0]
		return found("VolumeReleased", rankMistake, "Claim %s cannot bind: volume %s %s.", b.Claim, near.Name, near.Differences[0]).
			withBrief("the Released volume %s", near.Name)
	}
	text := b.fault()
	for _, near := range b.Nearest[min(1, len(b.Nearest)):] {
		text += "; then " + near.String()
	}
	if b.Provisioner != "" && b.Volume == "" && !b.wasSupplied() {
		text = fmt.Sprintf("The pod waits until %s provisions its new claim %s. "+
			"That is normal if the provisioner runs, but the snapshot shows no sign of it", b.Provisioner, b.Claim)
	}
	return found("ClaimUnbound", rankFilter, "%s.", text).withBrief("the unbound claim %s", b.Claim)
}
