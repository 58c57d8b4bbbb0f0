package topology

import (
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
			all = append(all, d.WithBrief("its spread over %s", skew.TopologyKey))
		}
	}
	return all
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
			"It must spread over %s, and %s, so the constraint rejects %s outright.",
			key, missing, prose.Pick(min(1, len(s.NodeLabels()[key])), "it", "them all")).
			Keyed("spread-topology-label-missing", facts...)
		unlabelled := xslices.Filter(s.Candidates, func(c *diagnose.NodeSet) bool { return !metav1.HasLabel(c.Node.ObjectMeta, key) })
		if s.IntendedKey(key, s.nodes.Node) == "" {
			d = d.Advise("label %s with the true %s", prose.Few(diagnose.NodeNames(unlabelled)), key)
		}
		return d.WithRemedy(func() fix.Choice { return append(s.scheduleAnyway(), s.correctKey()...) })
	case skew.MinDomains > 0:
		d = diagnose.Found("MoreReplicasThanDomains", diagnose.RankFilter,
			"Its spread over %s wants minDomains %d and there are only %d, so each takes at most %s.",
			key, skew.MinDomains, skew.DomainsTotal, prose.Count(skew.MaxSkew, "pod")).
			Keyed("fewer-domains-than-minimum", key, strconv.Itoa(skew.MinDomains), strconv.Itoa(skew.DomainsTotal), maxSkew)
	case len(skew.Domains) == 0:
		d = diagnose.Found("SpreadHeldDown", diagnose.RankFilter, "On %s, %s.", s.nodes.Node.Name, skew).
			Keyed("max-skew-exceeded", s.nodes.Node.Name, skew.String())
	default:
		emptiest := skew.Domains[0]
		emptiestNodes = s.closestNodesIn(emptiest.Name)
		why, facts := s.whyUnusable(emptiestNodes)
		d = diagnose.Found("SpreadHeldDown", diagnose.RankMistake,
			"%s has %s and %s, so one more in any other %s would break maxSkew %d.",
			emptiest.Name, prose.Count(emptiest.Pods, "pod"), why, key, skew.MaxSkew).
			Keyed("emptiest-domain-unusable", append(facts, emptiest.Name, strconv.Itoa(emptiest.Pods), key, maxSkew)...)
	}
	return d.WithRemedy(func() fix.Choice {
		return slices.Concat(s.scheduleAnyway(), s.countFewerDomains(emptiestNodes), s.raiseMaxSkew())
	})
}

// closestNodesIn returns the nodes of a topology domain that have the fewest rejections, or nil.
func (s violatedConstraint) closestNodesIn(domain string) *diagnose.NodeSet {
	inDomain := func(row *simulate.Row) bool { return s.NodeNamed(row.Node).Labels[s.skew.TopologyKey] == domain }
	for _, c := range s.NodeSets {
		if slices.ContainsFunc(c.Rows, inDomain) {
			return c
		}
	}
	return nil
}

// whyUnusable says why the emptiest domain takes no pod, and returns the facts for the cause's key. emptiestNodes may be nil.
func (s violatedConstraint) whyUnusable(emptiestNodes *diagnose.NodeSet) (text string, facts []string) {
	switch {
	case emptiestNodes == nil:
		return "takes no more", nil
	case s.IsRemoved(emptiestNodes.Node):
		return "is taken away, yet still counts", []string{"removed"}
	case len(emptiestNodes.Taints()) > 0:
		taint := emptiestNodes.Taints()[0].ToString()
		return fmt.Sprintf("is tainted %s, yet still counts", taint), []string{"tainted", taint}
	case emptiestNodes.Cordoned():
		return "is cordoned, yet still counts", []string{"cordoned"}
	case len(diagnose.LabelMismatches(s.ClusterContext, emptiestNodes)) > 0:
		return "is not selected, yet still counts under nodeAffinityPolicy: Ignore", []string{"unselected"}
	}
	node, evidence := emptiestNodes.Node.Name, emptiestNodes.Rejections[0].String()
	return fmt.Sprintf("can take no more (%s: %s)", node, evidence), []string{"rejected", node, evidence}
}
