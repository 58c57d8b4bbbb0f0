package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Spread explains each topology spread constraint that keeps the pod off the nodes.
func Spread(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, rejection := range c.Rejections {
		for _, skew := range rejection.Spread {
			d := violatedConstraint{s, c, skew}.diagnose()
			if skew.Constraint >= 0 {
				d = d.At(s.FieldPath(fmt.Sprintf("topologySpreadConstraints[%d]", skew.Constraint)))
			}
			all = append(all, d.WithBrief("%s", briefOf(skew)))
		}
	}
	return all
}

func briefOf(skew predicates.Skew) string {
	if skew.MissingLabel {
		return "its topology spread needs the label " + skew.TopologyKey + ", which the node lacks"
	}
	return "its topology spread over " + skew.TopologyKey + " allows no further pod there"
}

// violatedConstraint is one topology spread constraint that the pod would violate on some nodes.
type violatedConstraint struct {
	*diagnose.PodContext
	nodes *diagnose.NodeSet
	skew  predicates.Skew
}

func (s violatedConstraint) diagnose() diagnose.Diagnosis {
	skew, key, maxSkew := s.skew, s.skew.TopologyKey, strconv.Itoa(s.skew.MaxSkew)
	var d diagnose.Diagnosis
	var emptiestNodes *diagnose.NodeSet
	switch {
	case skew.MissingLabel:
		missing, facts := describeMissingKey(s.ClusterContext, key, s.nodes.Node)
		d = diagnose.Found("TopologyLabelMissing", diagnose.RankMistake,
			"Its topology spread allows only nodes with the label %s, and %s.", key, missing).
			Keyed("spread-topology-label-missing", facts...)
		unlabelled := xslices.Filter(s.Candidates, func(c *diagnose.NodeSet) bool { return !metav1.HasLabel(c.Node.ObjectMeta, key) })
		if s.IntendedKey(key, s.nodes.Node) == "" {
			d = d.Advise("give %s the label %s, with its true value", prose.Few(diagnose.NodeNames(unlabelled)), key)
		}
		return d.WithRemedy(s.scheduleAnyway)
	case skew.MinDomains > 0:
		d = diagnose.Found("MoreReplicasThanDomains", diagnose.RankFilter,
			"Its topology spread over %s has minDomains %d, and there are only %d. So each %s takes at most %s.",
			key, skew.MinDomains, skew.DomainsTotal, domainWord(key), prose.Count(skew.MaxSkew, "pod")).
			Keyed("fewer-domains-than-minimum", key, strconv.Itoa(skew.MinDomains), strconv.Itoa(skew.DomainsTotal), maxSkew)
	case len(skew.Domains) == 0:
		d = diagnose.Found("SpreadHeldDown", diagnose.RankFilter, "On %s, %s.", s.nodes.Node.Name, skew).
			Keyed("max-skew-exceeded", s.nodes.Node.Name, skew.String())
	default:
		// A pod may join the domains that would then be at most maxSkew above the emptiest.
		open := xslices.Filter(skew.Domains, func(domain predicates.DomainCount) bool { return domain.Pods < skew.Domains[0].Pods+skew.MaxSkew })
		names := xslices.Map(open, func(domain predicates.DomainCount) string { return domain.Name })
		emptiestNodes = s.closestNodesIn(names)
		where := domainWord(key) + " " + prose.AnyOf(names)
		if key == v1.LabelHostname {
			where = "on " + where
		} else {
			where = "in " + where
		}
		why := s.whyUnusable(emptiestNodes, len(names))
		d = diagnose.Found("SpreadHeldDown", diagnose.RankMistake, "Topology spread (maxSkew %d) allows the next pod only %s%s.", skew.MaxSkew, where, why).
			Keyed("emptiest-domain-unusable", key, maxSkew, where, why)
	}
	return d.WithRemedy(func() fix.Choice {
		return slices.Concat(s.scheduleAnyway(), s.countFewerDomains(emptiestNodes), s.raiseMaxSkew())
	})
}

// closestNodesIn returns the nodes of some topology domains that come nearest to taking the pod, or nil. A node that is
// kept for other pods says nothing about a domain that has usable ones.
func (s violatedConstraint) closestNodesIn(domains []string) *diagnose.NodeSet {
	inDomain := func(row *simulate.Row) bool {
		return slices.Contains(domains, s.NodeNamed(row.Node).Labels[s.skew.TopologyKey])
	}
	there := xslices.Filter(s.NodeSets, func(c *diagnose.NodeSet) bool { return slices.ContainsFunc(c.Rows, inDomain) })
	if len(there) == 0 {
		return nil
	}
	return slices.MinFunc(there, func(a, b *diagnose.NodeSet) int {
		return cmp.Or(cmp.Compare(diagnose.SelectorDistance(s.ClusterContext, a), diagnose.SelectorDistance(s.ClusterContext, b)),
			cmp.Compare(a.ReservedLevel(), b.ReservedLevel()), cmp.Compare(len(a.Taints()), len(b.Taints())))
	})
}

// whyUnusable ends the sentence about so many open domains with the reason why they take no pod. nodes may be nil.
func (s violatedConstraint) whyUnusable(nodes *diagnose.NodeSet, domains int) string {
	if nodes == nil {
		return ", where no node fits"
	}
	name, isNode := nodes.Node.Name, s.skew.TopologyKey == v1.LabelHostname
	state := func(words string) string {
		if isNode && domains == 1 {
			return ", which is " + words
		}
		return ". There, node " + name + " is " + words
	}
	outage := s.Outage()
	switch taints := nodes.Taints(); {
	case domains == 1 && !isNode && (s.InLostZone(nodes.Node) || outage != nil && outage.Zone == nodes.Node.Labels[s.skew.TopologyKey]):
		return ", which is down"
	case s.IsLost(nodes.Node):
		return state("down")
	case s.IsRemoved(nodes.Node):
		return state("being drained")
	case len(diagnose.LabelMismatches(s.ClusterContext, nodes)) > 0:
		return ". The pod selects no node there, and with nodeAffinityPolicy: Ignore such nodes still count"
	case len(taints) > 0 && convention.IsTransient(taints[0]):
		return state(convention.LifecycleOf(taints[0]).State())
	case len(taints) > 0:
		return state("tainted "+taints[0].ToString()) + ", and the pod does not tolerate that. Such a node still counts for the spread"
	case nodes.Cordoned():
		return state("cordoned") + ". A cordoned node still counts for the spread"
	}
	if short := nodes.Rejections[0].Shortage; short != nil && short.Resource != v1.ResourcePods {
		summary := diagnose.SummarizeShortage(s.PodContext, nodes, 0)
		which := "The usable node with the most room there"
		if len(summary.Nodes) == 1 {
			which = "The only usable node there"
		}
		return fmt.Sprintf(". %s, %s, has %s %s free, and the pod requests %s %[4]s", which, summary.MostFree, prose.Amount(summary.Best.Free()),
			short.Resource, prose.Amount(short.Requested))
	}
	return fmt.Sprintf(". There, node %s rejects it: %s", name, nodes.Rejections[0].String())
}
