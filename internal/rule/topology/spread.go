package topology

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

func Spread(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range c.Rejections {
		for _, skew := range b.Spread {
			d := spreading{s, c, skew}.diagnosis()
			if skew.Constraint >= 0 {
				d = d.At(s.FieldPath(fmt.Sprintf("topologySpreadConstraints[%d]", skew.Constraint)))
			}
			all = append(all, d.WithBrief("its spread over %s", skew.TopologyKey))
		}
	}
	return all
}

// spreading is one constraint that a class of nodes would break.
type spreading struct {
	*diagnose.PodContext
	class *diagnose.NodeSet
	skew  predicates.Skew
}

func (s spreading) diagnosis() diagnose.Diagnosis {
	skew, key, maxSkew := s.skew, s.skew.TopologyKey, strconv.Itoa(s.skew.MaxSkew)
	var d diagnose.Diagnosis
	var inside *diagnose.NodeSet
	switch {
	case skew.MissingLabel:
		missing, facts := lackOf(s.ClusterContext, key, s.class.Node)
		d = diagnose.Found("TopologyLabelMissing", diagnose.RankMistake,
			"It must spread over %s, and %s, so the constraint rejects %s outright.",
			key, missing, prose.Pick(min(1, len(s.NodeLabels()[key])), "it", "them all")).
			Keyed("spread-topology-label-missing", facts...)
		unlabelled := xslices.Filter(s.Candidates, func(c *diagnose.NodeSet) bool { return !metav1.HasLabel(c.Node.ObjectMeta, key) })
		if diagnose.IntendedKey(s.ClusterContext, key, s.class.Node) == "" {
			d = d.Advise("label %s with the true %s", prose.Few(diagnose.NodeNames(unlabelled)), key)
		}
		return d.WithRemedy(func() fix.Choice { return append(s.softening(), s.correctingKey()...) })
	case skew.MinDomains > 0:
		d = diagnose.Found("MoreReplicasThanDomains", diagnose.RankFilter,
			"Its spread over %s wants minDomains %d and there are only %d, so each takes at most %s.",
			key, skew.MinDomains, skew.DomainsTotal, prose.Count(skew.MaxSkew, "pod")).
			Keyed("fewer-domains-than-minimum", key, strconv.Itoa(skew.MinDomains), strconv.Itoa(skew.DomainsTotal), maxSkew)
	case len(skew.Domains) == 0:
		d = diagnose.Found("SpreadHeldDown", diagnose.RankFilter, "On %s, %s.", s.class.Node.Name, skew).
			Keyed("max-skew-exceeded", s.class.Node.Name, skew.String())
	default:
		emptiest := skew.Domains[0]
		inside = s.nearestIn(emptiest.Name)
		why, facts := s.whyEmpty(inside)
		d = diagnose.Found("SpreadHeldDown", diagnose.RankMistake, "%s has %s and %s, so one more in any other %s would break maxSkew %d.",
			emptiest.Name, prose.Count(emptiest.Pods, "pod"), why, key, skew.MaxSkew).
			Keyed("emptiest-domain-unusable", append(facts, emptiest.Name, strconv.Itoa(emptiest.Pods), key, maxSkew)...)
	}
	return d.WithRemedy(func() fix.Choice { return slices.Concat(s.softening(), s.countingFewer(inside), s.widening()) })
}

// nearestIn returns the class with the fewest rejections in a topology domain, or nil.
func (s spreading) nearestIn(domain string) *diagnose.NodeSet {
	inDomain := func(row *simulate.Row) bool { return s.NodeNamed(row.Node).Labels[s.skew.TopologyKey] == domain }
	for _, c := range s.NodeSets {
		if slices.ContainsFunc(c.Rows, inDomain) {
			return c
		}
	}
	return nil
}

// whyEmpty says why the emptiest domain takes no pod, and returns the facts for the cause's key. inside may be nil.
func (s spreading) whyEmpty(inside *diagnose.NodeSet) (text string, facts []string) {
	switch {
	case inside == nil:
		return "takes no more", nil
	case s.IsRemoved(inside.Node):
		return "is taken away, yet still counts", []string{"removed"}
	case len(inside.Taints()) > 0:
		taint := inside.Taints()[0].ToString()
		return fmt.Sprintf("is tainted %s, yet still counts", taint), []string{"tainted", taint}
	case inside.Cordoned():
		return "is cordoned, yet still counts", []string{"cordoned"}
	case len(diagnose.LabelMismatches(s.ClusterContext, inside)) > 0:
		return "is not selected, yet still counts under nodeAffinityPolicy: Ignore", []string{"unselected"}
	}
	evidence := inside.Rejections[0].Evidence.String()
	return fmt.Sprintf("can take no more (%s: %s)", inside.Node.Name, evidence), []string{"rejected", inside.Node.Name, evidence}
}

// lackOf says that a node does not have a topology key as a label, and returns the facts for the cause's key.
func lackOf(s *diagnose.ClusterContext, key string, node *v1.Node) (text string, facts []string) {
	if len(s.NodeLabels()[key]) > 0 {
		return node.Name + " has no such label", []string{key, "node", node.Name}
	}
	if meant := diagnose.IntendedKey(s, key, node); meant != "" {
		return "no node has that label (they have " + meant + ")", []string{key, "label", meant}
	}
	return "no node has that label", []string{key}
}

// changing makes a step change the constraint, if the template has it.
func (s spreading) changing(step fix.Step, change func(*v1.TopologySpreadConstraint)) fix.Choice {
	i, written := s.skew.Constraint, s.WrittenSpec().TopologySpreadConstraints
	if i < 0 || i >= len(written) || written[i].TopologyKey != s.skew.TopologyKey {
		return nil
	}
	return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { change(&spec.TopologySpreadConstraints[i]) })}
}

func (s spreading) softening() fix.Choice {
	key := s.skew.TopologyKey
	step := fix.ToWorkload("soften-spread", fix.CostLoosen, key).Saying("make the spread over %s ScheduleAnyway", key)
	return s.changing(step, func(t *v1.TopologySpreadConstraint) { t.WhenUnsatisfiable, t.MinDomains = v1.ScheduleAnyway, nil })
}

func (s spreading) correctingKey() fix.Choice {
	key := s.skew.TopologyKey
	meant := diagnose.IntendedKey(s.ClusterContext, key, s.class.Node)
	if meant == "" {
		return nil
	}
	step := fix.ToWorkload("correct-spread-key", fix.CostTypo, key, meant).Saying("spread over %s instead of %s", meant, key)
	return s.changing(step, func(t *v1.TopologySpreadConstraint) { t.TopologyKey = meant })
}

// countingFewer stops counting the domains that hold the others down. inside is the emptiest one's nearest class, or nil.
func (s spreading) countingFewer(inside *diagnose.NodeSet) (options fix.Choice) {
	key := s.skew.TopologyKey
	if s.skew.MinDomains > 0 {
		step := fix.ToWorkload("drop-min-domains", fix.CostTrim, key).Saying("remove minDomains from the spread over %s", key)
		return s.changing(step, func(t *v1.TopologySpreadConstraint) { t.MinDomains = nil })
	}
	if inside != nil && len(diagnose.LabelMismatches(s.ClusterContext, inside)) > 0 {
		step := fix.ToWorkload("honour-affinity", fix.CostSupply, key).
			Saying("remove nodeAffinityPolicy, so that the spread over %s leaves out nodes that the pod does not select", key)
		options = s.changing(step, func(t *v1.TopologySpreadConstraint) { t.NodeAffinityPolicy = nil })
	}
	if inside != nil && (len(inside.Taints()) > 0 || inside.Cordoned()) {
		step := fix.ToWorkload("honour-taints", fix.CostSupply, key).
			Saying("set nodeTaintsPolicy: Honor, so that the spread over %s leaves out nodes that the pod does not tolerate", key)
		honour := func(t *v1.TopologySpreadConstraint) { t.NodeTaintsPolicy = new(v1.NodeInclusionPolicyHonor) }
		options = append(options, s.changing(step, honour)...)
	}
	return options
}

func (s spreading) widening() fix.Choice {
	// The pods still to come share the domains that can take any.
	wider := s.skew.Skew + (s.Unplaced()-1)/max(1, s.skew.DomainsTotal-1)
	step := fix.ToWorkload("raise-skew", fix.CostTrim+5, strconv.Itoa(wider)).In("maxSkew", s.skew.TopologyKey).
		Saying("raise maxSkew over %s to %d", s.skew.TopologyKey, wider)
	return s.changing(step, func(t *v1.TopologySpreadConstraint) { t.MaxSkew = int32(wider) })
}

// UnknownTopologyKeys warns of the pod's rules that pass every node, since their key is on none.
func UnknownTopologyKeys(s *diagnose.PodContext) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	check := func(name, key, field string) {
		if len(s.NodeLabels()[key]) > 0 || len(s.Nodes) == 0 {
			return
		}
		aside := ""
		near := func(other string) bool { return other == nearmiss.Successor(key) || nearmiss.Key(key, other) }
		if keys := xslices.Filter(slices.Sorted(maps.Keys(s.NodeLabels())), near); len(keys) > 0 {
			aside = "; the nodes have " + keys[0]
		}
		all = append(all, diagnose.Found("UnknownTopologyKey", diagnose.RankTrap, "Its %s does nothing, because no node has the topology key %s%s.",
			name, key, aside).At(s.FieldPath(field)))
	}
	for _, c := range s.Pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == v1.ScheduleAnyway {
			check("spread constraint", c.TopologyKey, "topologySpreadConstraints")
		}
	}
	for _, term := range *diagnose.PodTerms(&s.Pod.Spec, predicates.OwnAntiAffinity) {
		check("anti-affinity", term.TopologyKey, antiAffinityField)
	}
	if a := s.Pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			check("preferred anti-affinity", term.PodAffinityTerm.TopologyKey, "affinity.podAntiAffinity")
		}
	}
	if a := s.Pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		for _, term := range a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			check("preferred affinity", term.PodAffinityTerm.TopologyKey, "affinity.podAffinity")
		}
	}
	return all
}
