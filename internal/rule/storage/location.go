package storage

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/store"
)

// This file is about volumes that only some nodes can reach.

// unreachable explains a bound volume whose node affinity the nodes do not match.
func (p claimProblem) unreachable() diagnose.Diagnosis {
	m, node := p.Labels[0], p.nodes.Node
	what := fmt.Sprintf("Volume %s of claim %s", p.Volume, p.Claim)
	facts := append([]string{p.Volume, p.Claim}, diagnose.DetailsOf(m)...)
	switch meant, kind := p.Correction(m, node); {
	case kind != labelcheck.NoMistake:
		return diagnose.Found("VolumeUnreachable", diagnose.RankMistake, "%s needs %s, but %s has %s.",
			what, m.Requirement(), node.Name, meant.Requirement()).
			Keyed("volume-label-near-miss", slices.Concat(facts, []string{node.Name}, diagnose.DetailsOf(meant))...)
	case p.MetByAnyNode(m):
		return diagnose.Found("VolumeUnreachable", diagnose.RankFilter, "%s, so %s cannot reach it.", p.sentence(), node.Name).
			Keyed("volume-elsewhere", p.String(), node.Name)
	case len(p.NodeLabels()[m.Key]) == 0 && (strings.HasSuffix(m.Key, "zone") || strings.HasSuffix(m.Key, "region")):
		return diagnose.Found("ZoneLabelsMissing", diagnose.RankMistake,
			"%s needs %s, and no node has that label at all.", what, m.Requirement()).Keyed("volume-zone-label-missing", facts...)
	case m.Key == v1.LabelHostname:
		return diagnose.Found("VolumeUnreachable", diagnose.RankMistake, "%s is on node %s, which is gone.", what, prose.List(m.Wanted)).
			SharedAs("Their volumes are on node %s, which is gone.", prose.List(m.Wanted)).Keyed("volume-node-gone", m.Wanted...).
			Advise("bring node %s back, if its disk is still there", prose.List(m.Wanted))
	}
	return diagnose.Found("VolumeUnreachable", diagnose.RankMistake, "%s can be used only on a node with %s, and there is none.", what, m.Requirement()).
		SharedAs("Their volumes can be used only on a node with %s, and there is none.", m.Requirement()).Keyed("no-node-at-volume", diagnose.DetailsOf(m)...)
}

// makeReachable proposes to label the node, to run the pod where its volume is, or to get a volume where the node is.
func (p claimProblem) makeReachable() (options fix.Choice) {
	m := p.Labels[0]
	if len(p.Labels) == 1 && len(p.NodeLabels()[m.Key]) == 0 {
		options = remedy.LabelNode(p.PodContext, p.nodes.Node, m)
	}
	if p.Traits().PerNode && len(m.Wanted) > 0 {
		step := fix.ToWorkload("follow-volume", fix.CostLoosen, m.Key, m.Wanted[0]).
			Saying("run it only on nodes with %s=%s, which reach its volume", m.Key, m.Wanted[0])
		options = append(options, p.EditPodSpec(step, func(spec *v1.PodSpec) {
			spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{m.Key: m.Wanted[0]})
		}))
	}
	if p.template != "" {
		return append(options, p.replaceClaim()...)
	}
	return append(options, p.copyVolume(p.nodes.Node, m.Key))
}

// selectedElsewhere explains a claim whose selected-node annotation names another node.
func (p claimProblem) selectedElsewhere() (diagnose.Diagnosis, func() fix.Choice) {
	// While that node exists, provisioning may still succeed, so removing the annotation has a high cost.
	cost := fix.CostNewPool
	d := diagnose.Found("NoVolumeForNode", diagnose.RankFilter, "%s, so no other node can take the pod.", p.sentence()).
		Keyed("claim-has-selected-node", p.String()).WithBrief("claim %s is being provisioned for another node", p.Claim)
	if p.NodeNamed(p.Node) == nil {
		cost = fix.CostTolerate
		d = diagnose.Found("VolumeUnreachable", diagnose.RankMistake,
			"Claim %s is reserved by its selected-node annotation for %s, which is gone.", p.Claim, p.Node).
			Keyed("selected-node-gone", p.Claim, p.Node).WithBrief("claim %s is reserved for a node that is gone", p.Claim)
	}
	return d, func() fix.Choice {
		release := func(claim *v1.PersistentVolumeClaim) { delete(claim.Annotations, volume.AnnSelectedNode) }
		return fix.Choice{fix.ToCluster("release-claim", cost, p.Claim).Doing(fix.Changing(p.live, release)).
			Saying("remove the selected-node annotation from claim %s, so that a node is chosen again", p.Claim)}
	}
}

// VolumesApart finds two bound claims whose volumes no single node can reach.
func VolumesApart(s *diagnose.PodContext) []diagnose.Diagnosis {
	type requirement struct {
		claim string
		needs v1.NodeSelectorRequirement
	}
	if len(s.Candidates) == 0 {
		return nil
	}
	var earlier []requirement
	for _, claim := range volumes.Claims(s.Objects, s.Pod) {
		for _, needs := range diagnose.VolumeRequirements(store.Get[*v1.PersistentVolume](s.Objects, "", claim.Spec.VolumeName)) {
			conflicts := func(a requirement) bool { return a.claim != claim.Name && diagnose.Exclusive(a.needs, needs) }
			if i := slices.IndexFunc(earlier, conflicts); i >= 0 {
				facts := []string{earlier[i].claim, earlier[i].needs.String(), claim.Name, needs.String()}
				return diagnose.Found("VolumesApart", diagnose.RankContradiction,
					"No node can reach both its volumes: claim %s needs %s, and claim %s needs %s.",
					earlier[i].claim, diagnose.DescribeRequirement(earlier[i].needs), claim.Name, diagnose.DescribeRequirement(needs)).
					Keyed("volumes-apart", facts...).At(s.FieldPath("volumes")).AsList()
			}
			earlier = append(earlier, requirement{claim.Name, needs})
		}
	}
	return nil
}
