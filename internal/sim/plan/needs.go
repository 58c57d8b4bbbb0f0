package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// need is one rule that a node may fail. Each resource is one of its own, by its reason.
type need struct {
	rule   predicates.Name
	reason string
}

// lasting are the rules that hold whatever else runs on a node, the most telling first.
var lasting = []predicates.Name{
	predicates.NodeName, predicates.NodeAffinity, predicates.VolumeBinding, predicates.VolumeZone, predicates.NodeUnschedulable, predicates.TaintToleration,
}

// unmetNeeds words a few needs of a pod that none of some nodes meets together, and of which none can be left out.
// It returns "" if one of the nodes rejects nothing.
func unmetNeeds(pod *v1.Pod, matrix *sim.Matrix, among []*v1.Node) string {
	names := sets.New(xslices.Map(among, (*v1.Node).GetName)...)
	var rows [][]need
	evidence := map[need]func() predicates.Evidence{}
	for row := range matrix.Rows() {
		if !names.Has(row.Node) {
			continue
		}
		failed := xslices.Map(row.Rejections, needOf)
		if slices.ContainsFunc(rows, func(other []need) bool { return slices.Equal(other, failed) }) {
			continue
		}
		rows = append(rows, failed)
		for i, r := range row.Rejections {
			evidence[failed[i]] = func() predicates.Evidence { return matrix.Evidence.Of(r.Predicate, r.Reason, row.Index) }
		}
	}
	rank := func(n need) int { return cmp.Or(slices.Index(lasting, n.rule)+1, len(lasting)+1) }
	needs := slices.SortedFunc(maps.Keys(evidence), func(a, b need) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.rule, b.rule), cmp.Compare(a.reason, b.reason))
	})
	rejectAll := func(needs []need) bool {
		return !slices.ContainsFunc(rows, func(failed []need) bool { return !sets.New(failed...).HasAny(needs...) })
	}
	if len(rows) == 0 || !rejectAll(needs) {
		return ""
	}
	for i := len(needs) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(needs), i, i+1); rejectAll(fewer) {
			needs = fewer
		}
	}
	nodes := "no other node "
	closed := func(n need) bool {
		return n.rule == predicates.TaintToleration || n.rule == predicates.NodeUnschedulable
	}
	if rest := slices.DeleteFunc(slices.Clone(needs), closed); len(rest) > 0 && len(rest) < len(needs) {
		nodes, needs = "no other usable node ", rest
	}
	var phrases []string
	for _, n := range needs {
		phrases = xslices.AppendNew(phrases, n.met(pod, evidence[n]()))
	}
	return nodes + prose.List(phrases)
}

func needOf(r sim.Rejection) need {
	if r.Predicate == predicates.NodeResourcesFit {
		return need{r.Predicate, r.Reason}
	}
	return need{rule: r.Predicate}
}

// met says what is true of a node that meets the need, given the evidence of one that does not.
func (n need) met(pod *v1.Pod, e predicates.Evidence) string {
	switch {
	case e.Shortage != nil && e.Shortage.Resource == v1.ResourcePods:
		return "has room for one more pod"
	case e.Shortage != nil:
		return "has " + prose.Amount(e.Shortage.Requested) + " " + string(e.Shortage.Resource) + " free"
	case n.rule == predicates.NodeAffinity && len(e.Labels) > 0:
		// A node with no labels fails all that the pod asks for, and so names it.
		wanted := slices.Concat(predicates.UnmetNodeSelector(pod, &v1.Node{}), predicates.UnmetNodeAffinity(pod, &v1.Node{}), e.Labels)
		if requirements := xslices.AppendNew(nil, xslices.Map(wanted, predicates.LabelMismatch.Requirement)...); len(requirements) <= 2 &&
			!slices.ContainsFunc(wanted, func(m predicates.LabelMismatch) bool { return m.Term > 0 || m.Key == "" }) {
			return "matches " + strings.Join(requirements, ", ")
		}
	case len(e.Claims) > 0 && len(e.Claims[0].Labels) > 0 && len(e.Claims[0].Labels[0].Wanted) > 0 && e.Claims[0].Volume != "":
		return "can reach its volume (" + strings.Join(e.Claims[0].Labels[0].Wanted, ", ") + ")"
	case len(e.Affinity) > 0 && e.Affinity[0].Rule == predicates.OwnAffinity:
		return "meets its pod affinity"
	}
	return cmp.Or(whenMet[n.rule], "passes "+string(n.rule))
}

var whenMet = map[predicates.Name]string{
	predicates.NodeName:           "has the name that it asks for",
	predicates.NodeAffinity:       "has the labels that it selects",
	predicates.VolumeBinding:      "can give it its volumes",
	predicates.VolumeZone:         "can give it its volumes",
	predicates.VolumeRestrictions: "can give it its volumes",
	predicates.NodeVolumeLimits:   "can attach more volumes",
	predicates.TaintToleration:    "has only taints that it tolerates",
	predicates.NodeUnschedulable:  "is uncordoned",
	predicates.NodePorts:          "has its host port free",
	predicates.PodTopologySpread:  "keeps its topology spread",
	predicates.InterPodAffinity:   "is allowed by pod anti-affinity",
	predicates.DynamicResources:   "has its devices free",
}
